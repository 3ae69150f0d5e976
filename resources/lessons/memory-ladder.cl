// The data is a ring of 128-byte nodes. Every word of a
// node holds the number of the next, which lies far away.

// Bandwidth: each group reads `reads` blocks of 4 KiB, and
// goes round again if it comes to the end of the data.
__kernel void stream(__global uint *sums,
                     __global const uint4 *data,
                     uint blocks, uint reads)
{
    uint sum = 0;
    #pragma unroll 4
    for (uint k = 0; k < reads; k++) {
        uint block = (get_group_id(0) * reads + k) & (blocks - 1);
        uint4 words = data[block * 256 + get_local_id(0)];
        sum += words.x + words.y + words.z + words.w;
    }
    sums[get_global_id(0)] = sum;
}

// Latency: one wave, with one load in flight at a time.
__kernel void chase(__global uint *end,
                    __global const uint *data, uint hops)
{
    uint node = 0;
    #pragma unroll 8
    for (uint hop = 0; hop < hops; hop++)
        node = data[node * 32 + get_local_id(0)];
    end[get_local_id(0)] = node;
}
