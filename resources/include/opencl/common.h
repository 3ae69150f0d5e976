// The common functions, with the integer forms of min, max and clamp.
#pragma once

#define __INTEGER_BOUNDS(T, S, U, ...)                       \
    __BUILTIN T __lesser(T x, T y) { return y < x ? y : x; } \
    __BUILTIN T __greater(T x, T y) { return x < y ? y : x; }
#define __REAL_BOUNDS(T, S, U, ...)                                             \
    __BUILTIN T __lesser(T x, T y) { return __builtin_elementwise_min(x, y); }  \
    __BUILTIN T __greater(T x, T y) { return __builtin_elementwise_max(x, y); } \
    __BUILTIN T __smoothstep(T low, T high, T x) {                              \
        T t = __lesser(__greater((x - low) / (high - low), (T)0), (T)1);        \
        return t * t * (3 - 2 * t);                                             \
    }
__INTEGERS(__INTEGER_BOUNDS)
__REALS(__REAL_BOUNDS)

// Each of these also takes scalars for some arguments beside vectors for the rest.
#define __SCALAR_YZ(n, T, name) __BUILTIN T##n name(T##n x, T y, T z) __LANEWISE(T, n, name(x[i], y, z))
#define __SCALAR_Z(n, T, name) __BUILTIN T##n name(T##n x, T##n y, T z) __LANEWISE(T, n, name(x[i], y[i], z))
#define __SCALAR_XY(n, T, name) __BUILTIN T##n name(T x, T y, T##n z) __LANEWISE(T, n, name(x, y, z[i]))
#define __SCALAR_X(n, T, name) __BUILTIN T##n name(T x, T##n y) __LANEWISE(T, n, name(x, y[i]))
#define __MIXED(T, S, U, name, form, scalars, value) form(T, S, U, name, value) __WIDTHS(scalars, T, name)

__DEFINE(min, __NUMBERS, __BINARY_OR_SCALAR_Y, __lesser(x, y))
__DEFINE(max, __NUMBERS, __BINARY_OR_SCALAR_Y, __greater(x, y))
__DEFINE(clamp, __NUMBERS, __MIXED, __TERNARY, __SCALAR_YZ, __lesser(__greater(x, y), z))
__DEFINE(mix, __REALS, __MIXED, __TERNARY, __SCALAR_Z, x + (y - x) * z)
__DEFINE(step, __REALS, __MIXED, __BINARY, __SCALAR_X, y < x ? 0.0f : 1.0f)
__DEFINE(smoothstep, __REALS, __MIXED, __TERNARY, __SCALAR_XY, __smoothstep(x, y, z))
__DEFINE(sign, __REALS, __UNARY, x > 0 ? 1 : x < 0 ? -1 : x == 0 ? x : 0)

__DEFINE(degrees, __FLOAT, __UNARY, x * 57.29577951f)
__DEFINE(degrees, __HALF, __UNARY, x * 57.29577951f)
__DEFINE(degrees, __DOUBLE, __UNARY, x * (double)57.295779513082320877L)
__DEFINE(radians, __FLOAT, __UNARY, x * 0.01745329252f)
__DEFINE(radians, __HALF, __UNARY, x * 0.01745329252f)
__DEFINE(radians, __DOUBLE, __UNARY, x * (double)0.017453292519943295769L)
