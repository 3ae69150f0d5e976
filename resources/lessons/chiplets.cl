// The data is a ring of 128-byte nodes. Every word of a
// node holds the number of the next, which lies far away.

// Counts the words that equal `wanted`. A group reads 16 KiB,
// and the grid goes round again at the end of the data.
__kernel void search(__global int *found,
                     __global const uint4 *data,
                     uint blocks, uint wanted)
{
    uint first = get_group_id(0) % blocks * 1024;
    int4 same = 0;
    #pragma unroll
    for (uint k = 0; k < 1024; k += 128)
        same -= data[first + k + get_local_id(0)] == wanted;
    if (any(same != 0))
        atomic_add(found, same.x + same.y + same.z + same.w);
}

// One wave follows the ring, with one load in flight.
__kernel void follow(__global uint *end,
                     __global const uint *data, uint hops)
{
    uint node = 0;
    #pragma unroll 1
    for (uint hop = 0; hop < hops; hop++)
        node = data[node * 32 + get_local_id(0)];
    end[get_local_id(0)] = node;
}
