// Transposes a matrix through a tile in the local data
// share (LDS).
//
// Done directly, a transpose reads rows and writes columns,
// and each lane's store lands in a cache line of its own.
// Here the work-group turns a tile around in the LDS, so
// both sides use rows.
//
// Try: pad = 0. A column of the tile then lies in very few
// of the LDS's banks, and its reads queue up.

#ifndef PAD
#define PAD 1
#endif
#define TILE 16

__attribute__((reqd_work_group_size(TILE, TILE, 1)))
__kernel void transpose(__global float *out,
                        __global const float *in,
                        int width, int height)
{
    __local float tile[TILE][TILE + PAD];

    int tx = get_local_id(0);
    int ty = get_local_id(1);
    int left = get_group_id(0) * TILE;
    int top = get_group_id(1) * TILE;

    int in_row = top + ty, in_col = left + tx;
    if (in_row < height && in_col < width)
        tile[ty][tx] = in[in_row * width + in_col];

    // Each work-item now reads what another one wrote.
    barrier(CLK_LOCAL_MEM_FENCE);

    int out_row = left + ty, out_col = top + tx;
    if (out_row < width && out_col < height)
        out[out_row * height + out_col] = tile[tx][ty];
}
