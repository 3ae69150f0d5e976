// One work-item follows a chain of loads. A start that depends on its id keeps the loads in the vector path.

__kernel void vector_offsets(__global uint *out, __global const uchar *chain, int hops)
{
    uint at = get_local_id(0);
#pragma unroll 8
    for (int hop = 0; hop < hops; hop++)
        at = *(__global const uint *)(chain + at);
    out[0] = at;
}

__kernel void scalar_offsets(__global uint *out, __constant uchar *chain, int hops)
{
    uint at = 0;
#pragma unroll 8
    for (int hop = 0; hop < hops; hop++)
        at = *(__constant uint *)(chain + at);
    out[0] = at;
}

__kernel void lds_offsets(__global uint *out, __global const uint *chain, int hops)
{
    __local uint copy[256];
    for (int i = 0; i < 256; i++)
        copy[i] = chain[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    uint at = get_local_id(0);
#pragma unroll 8
    for (int hop = 0; hop < hops; hop++)
        at = *(__local uint *)((__local uchar *)copy + at);
    out[0] = at;
}

// With indices, each hop also pays for turning one into an address.
__kernel void vector_indices(__global uint *out, __global const uint *chain, int hops)
{
    uint at = get_local_id(0);
#pragma unroll 8
    for (int hop = 0; hop < hops; hop++)
        at = chain[at];
    out[0] = at;
}

__kernel void scalar_indices(__global uint *out, __constant uint *chain, int hops)
{
    uint at = 0;
#pragma unroll 8
    for (int hop = 0; hop < hops; hop++)
        at = chain[at];
    out[0] = at;
}
