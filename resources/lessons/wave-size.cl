// Work-items take different numbers of steps, and a wave
// lasts as long as its slowest. Each step makes a vector a
// little longer.
__kernel void divergent(__global float *out,
                        __global const float *in,
                        __global const int *steps,
                        float add)
{
    int i = get_global_id(0);
    float x = in[i];
    #pragma unroll 8
    for (int step = 0; step < steps[i]; step++)
        x = native_sqrt(fma(x, x, add));
    out[i] = x;
}

// Every work-item does the same: eight independent values
// decay towards 1.
__kernel void heavy(__global float *out,
                    __global const float *in,
                    float keep, float add)
{
    int i = get_global_id(0);
    float8 x = in[i] + (float8)(0, 1, 2, 3, 4, 5, 6, 7);
#ifdef LITERAL
    add = 0.0078125f;
#endif
    #pragma unroll 16
    for (int step = 0; step < 128; step++)
        x = fma(x, keep, add);
    float4 sum = x.lo + x.hi;
    out[i] = sum.x + sum.y + sum.z + sum.w;
}
