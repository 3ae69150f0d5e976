// One element of type T for each work-item. INDEX rearranges the work-item's id, i, within its wave.
#ifndef INDEX
#define INDEX i
#endif

__kernel void copy(__global T *out, __global const T *in)
{
    uint i = get_global_id(1) * get_global_size(0) + get_global_id(0);
    out[INDEX] = in[INDEX];
}

// The last argument takes LDS that is never used, to hold occupancy down.
__kernel void fill(__global T *out, __global const T *in, __local char *ballast)
{
    out[get_global_id(0)] = 2;
}

__kernel void read(__global T *out, __global const T *in, __local char *ballast)
{
    T value = in[get_global_id(0)];
    if (((__private int *)&value)[0] == 7)
        out[get_global_id(0)] = value;
}

__kernel void scale(__global T *out, __global const T *in, __local char *ballast)
{
    out[get_global_id(0)] = in[get_global_id(0)] * 3;
}
