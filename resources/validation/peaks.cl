// Independent work, to find the most that a chip can do.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

__kernel void independent_fma(__global T *out, __global const T *seeds, int rounds)
{
    T sums[16];
    for (int i = 0; i < 16; i++)
        sums[i] = seeds[get_local_id(0) + i];
    T a = seeds[get_local_id(0) + 16], b = seeds[get_local_id(0) + 17];
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int i = 0; i < 64; i++)
            sums[i % 16] = fma(a, b, sums[i % 16]);
    }
    for (int i = 1; i < 16; i++)
        sums[0] += sums[i];
    out[get_global_id(0)] = sums[0];
}

#ifdef WMMA
__kernel void matrix(__global float8 *out, __global const MATRIX_INPUT *seeds, int rounds)
{
    MATRIX_INPUT a = seeds[get_local_id(0) & 15];
    float8 first = 0, second = 1;
    for (int round = 0; round < rounds; round++) {
        first = WMMA(a, a, first);
        second = WMMA(a, a, second);
    }
    out[get_global_id(0)] = first + second;
}
#endif
