// A chain in which each multiply-add needs the one before it. Only a vector's elements are independent.
// T is the type, SCALAR its element, and STEP(a, b, c) one operation.
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

__kernel void multiply_add(__global SCALAR *out, __global const T *seeds, int rounds)
{
    T x = seeds[0];
    T y = (T)((SCALAR)get_local_id(0));
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int pair = 0; pair < PAIRS; pair++) {
            x = STEP(y, x, y);
            y = STEP(x, y, x);
        }
    }
    SCALAR sum = 0;
    for (int i = 0; i < sizeof(T) / sizeof(SCALAR); i++)
        sum += ((__private SCALAR *)&y)[i];
    out[get_global_id(0)] = sum;
}
