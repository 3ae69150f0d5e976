// Each work-item finds where a block of 8 x 8 pixels was in the
// frame before. It tries 64 places, and keeps the most alike.

// Adds the absolute differences of four pixels to a sum.
uint add_differences(uint a, uint b, uint sum)
{
#if SAD
    return amd_sad(a, b, sum);
#else
    for (int shift = 0; shift < 32; shift += 8) {
        uint p = a >> shift & 255, q = b >> shift & 255;
        sum += max(p, q) - min(p, q);
    }
    return sum;
#endif
}

// `before` has 8 more rows and columns than `now`.
__kernel void search(__global uint *motion, __global const uint *now,
                     __global const uint *before, uint width)
{
    uint column = get_global_id(0), row = get_global_id(1);
    uint pitch = width / 4, best = UINT_MAX;
    now += 8 * row * pitch + 2 * column;
    before += 8 * row * (pitch + 2) + 2 * column;

    #pragma unroll 1
    for (uint down = 0; down < 8; down++) {
        uint sums[8] = {0};
        #pragma unroll 2
        for (int y = 0; y < 8; y++) {
            uint2 block = vload2(0, now + y * pitch);
            uint4 line = vload4(0, before + (down + y) * (pitch + 2));
            #pragma unroll
            for (uint right = 0; right < 8; right++) {
                uint3 words = right < 4 ? line.xyz : line.yzw;
                uint low = amd_bytealign(words.y, words.x, right % 4);
                uint high = amd_bytealign(words.z, words.y, right % 4);
                sums[right] = add_differences(block.x, low, sums[right]);
                sums[right] = add_differences(block.y, high, sums[right]);
            }
        }
        #pragma unroll
        for (uint right = 0; right < 8; right++)
            best = min(best, sums[right] << 6 | down << 3 | right);
    }
    motion[row * get_global_size(0) + column] = best & 63;
}
