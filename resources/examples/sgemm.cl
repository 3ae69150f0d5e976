// C = A * B for n x n matrices, where n is a multiple of
// TILE.
//
// A work-group computes one tile of C. It copies a tile of
// A and one of B into the local data share (LDS), where
// every element is used TILE times: memory traffic falls by
// that factor. Each multiply-add still needs two values
// from the LDS, which becomes the next limit.
//
// Try: tile = 8, which doubles the loads from memory.

#ifndef TILE
#define TILE 16
#endif

__attribute__((reqd_work_group_size(TILE, TILE, 1)))
__kernel void sgemm(__global float *c,
                    __global const float *a,
                    __global const float *b, int n)
{
    __local float a_tile[TILE][TILE];
    __local float b_tile[TILE][TILE];

    int tx = get_local_id(0);
    int ty = get_local_id(1);
    int col = get_global_id(0);
    int row = get_global_id(1);

    float sum = 0.0f;
    for (int start = 0; start < n; start += TILE) {
        a_tile[ty][tx] = a[row * n + start + tx];
        b_tile[ty][tx] = b[(start + ty) * n + col];
        barrier(CLK_LOCAL_MEM_FENCE);  // tiles are whole

        for (int k = 0; k < TILE; k++)
            sum += a_tile[ty][k] * b_tile[k][tx];
        barrier(CLK_LOCAL_MEM_FENCE);  // all are done
    }
    c[row * n + col] = sum;
}
