// One element of type T for each work-item. INDEX rearranges the work-item's id, i, within its wave.
#ifndef INDEX
#define INDEX i
#endif

__kernel void copy(__global T *out, __global const T *in)
{
    uint i = get_global_id(1) * get_global_size(0) + get_global_id(0);
    out[INDEX] = in[INDEX];
}

// These are guarded as real kernels are. `ballast` is LDS that holds occupancy down; `never` is 0.
#define STREAM(name) \
    __kernel void name(__global T *out, __global const T *in, __local T *ballast, ulong count, int never)

STREAM(fill)
{
    size_t i = get_global_id(0);
    if (i >= count)
        return;
    if (never)
        ballast[get_local_id(0)] = in[i];
    out[i] = 2;
    if (never)
        out[i] = ballast[0];
}

STREAM(read)
{
    size_t i = get_global_id(0);
    if (i >= count)
        return;
    if (never)
        ballast[get_local_id(0)] = in[0];
    T value = in[i];
    if (never || ((__private int *)&value)[0] == 7)
        out[i] = value + ballast[0];
}

STREAM(scale)
{
    size_t i = get_global_id(0);
    if (i >= count)
        return;
    if (never)
        ballast[get_local_id(0)] = in[0];
    out[i] = in[i] * 3;
    if (never)
        out[i] = ballast[0];
}
