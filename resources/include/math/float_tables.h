// Written by tools/fit_polynomials.py. Coefficients run from the highest power down.

// exp(x) = 1 + x + x^2 P(x)
// P is within 1.4e-09 on [-0.3467, 0.3468].
__MATH_POLYNOMIAL(__math_exp_series, 1.98917776e-04f, 1.39336872e-03f, 8.33330999e-03f, 4.16664646e-02f,
    1.66666667e-01f, 5.00000001e-01f)

// atanh(x) = x + x^3 / 3 + x^5 P(x^2)
// P is within 7.8e-08 on [0, 0.0295].
__MATH_POLYNOMIAL(__math_log_series, 1.15249822e-01f, 1.42810990e-01f, 2.00000076e-01f)

// sin(x) = x + x^3 P(x^2)
// P is within 2.2e-08 on [0, 0.64].
__MATH_POLYNOMIAL(__math_sin_series, -1.95784440e-04f, 8.33270372e-03f, -1.66666644e-01f)

// cos(x) = 1 + x^2 P(x^2)
// P is within 3.6e-10 on [0, 0.64].
__MATH_POLYNOMIAL(__math_cos_series, 2.44511954e-05f, -1.38874902e-03f, 4.16666488e-02f, -5.00000000e-01f)

// asin(x) = x + x^3 P(x^2)
// P is within 7.2e-08 on [0, 0.25].
__MATH_POLYNOMIAL(__math_asin_series, 3.80850236e-02f, 2.65545422e-02f, 4.50013801e-02f, 7.49885507e-02f,
    1.66666724e-01f)

// atan(x) = x + x^3 P(x^2)
// P is within 1.6e-08 on [0, 1].
__MATH_POLYNOMIAL(__math_atan_series, -2.38699732e-03f, 1.35077714e-02f, -3.58715390e-02f, 6.25016944e-02f,
    -8.65688043e-02f, 1.10337641e-01f, -1.42785687e-01f, 1.99997393e-01f, -3.33333317e-01f)

// sinh(x) = x + x^3 P(x^2)
// P is within 2.0e-10 on [0, 1].
__MATH_POLYNOMIAL(__math_sinh_series, 2.80628026e-06f, 1.98381020e-04f, 8.33333968e-03f, 1.66666666e-01f)

// tanh(x) = x + x^3 P(x^2)
// P is within 4.3e-08 on [0, 0.3907].
__MATH_POLYNOMIAL(__math_tanh_series, -6.09629952e-03f, 2.09968940e-02f, -5.38508495e-02f, 1.33327693e-01f,
    -3.33333289e-01f)

// erf(x) = x + x P(x^2)
// P is within 1.2e-09 on [0, 1].
__MATH_POLYNOMIAL(__math_erf_series, 7.87587506e-05f, -8.01686429e-04f, 5.18908742e-03f, -2.68542120e-02f,
    1.12835947e-01f, -3.76126267e-01f, 1.28379166e-01f)

// erfc(x) = exp(-x^2) u P(2u - 1), where u = 3 / (3 + x)
// P is within 1.8e-08 on [-0.82, 1].
__MATH_POLYNOMIAL(__math_erfc_series, 9.32674843e-05f, -1.32491165e-04f, -1.02737138e-03f, -4.31795532e-04f,
    8.95300819e-03f, 3.98490371e-02f, 1.03486847e-01f, 1.96742244e-01f, 2.94464940e-01f, 3.58002310e-01f)

// 1 / gamma(1 + x) = 1 + x P(x)
// P is within 8.8e-09 on [-0.5, 0.5001].
__MATH_POLYNOMIAL(__math_gamma_series, -1.10144604e-03f, 7.10790285e-03f, -9.63189905e-03f, -4.21802188e-02f,
    1.66539106e-01f, -4.20035142e-02f, -6.55878075e-01f, 5.77215672e-01f)

// log gamma(x) = (x - 1/2) log x - x + log(2 pi) / 2 + P(1 / x^2) / x
// P is within 2.4e-08 on [0, 0.015625].
__MATH_POLYNOMIAL(__math_stirling_series, -2.76550180e-03f, 8.33333094e-02f)

// The binary digits of 2/pi, after one word for its integer part.
__MATH_TABLE word __math_two_over_pi_float[] = {0x00000000, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0,
    0xdb629599, 0x3c439041, 0xfe5163ab};
