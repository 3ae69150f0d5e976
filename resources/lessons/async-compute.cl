// Bound by the ALUs: STEPS multiply-adds for one store.
__kernel void crunch(__global float *out, float keep, float add)
{
    int i = get_global_id(0);
    float x = i & 1;
    #pragma unroll 64
    for (int step = 0; step < STEPS; step++)
        x = mad(x, keep, add);
    out[i] = x;
}

// Bound by memory: 48 bytes for four additions.
__kernel void stream(__global float4 *sum, __global const float4 *a,
                     __global const float4 *b)
{
    int i = get_global_id(0);
    sum[i] = a[i] + b[i];
}
