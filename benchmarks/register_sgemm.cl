// C = A * B. A group of 16 x 16 work-items makes a 64 x 64 tile of C, each holding 4 x 4 of it in registers.
#define TILE 64
#define DEPTH 16
#define EACH 4

__attribute__((reqd_work_group_size(16, 16, 1)))
__kernel void sgemm(__global float *c, __global const float *a, __global const float *b, int n)
{
    __local float a_tile[DEPTH][TILE + 1], b_tile[DEPTH][TILE];
    int tx = get_local_id(0), ty = get_local_id(1);
    int top = get_group_id(1) * TILE, left = get_group_id(0) * TILE;
    float sums[EACH][EACH] = {{0}};
    for (int start = 0; start < n; start += DEPTH) {
        for (int i = 0; i < EACH; i++) {
            a_tile[tx][ty + 16 * i] = a[(top + ty + 16 * i) * n + start + tx];
            b_tile[ty][tx + 16 * i] = b[(start + ty) * n + left + tx + 16 * i];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
#ifdef __R600__  // unrolled whole, a group needs more registers than the HD 5870 has
#pragma unroll 2
#endif
        for (int k = 0; k < DEPTH; k++)
            for (int i = 0; i < EACH; i++)
                for (int j = 0; j < EACH; j++)
                    sums[i][j] += a_tile[k][ty + 16 * i] * b_tile[k][tx + 16 * j];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < EACH; i++)
        for (int j = 0; j < EACH; j++)
            c[(top + ty + 16 * i) * n + left + tx + 16 * j] = sums[i][j];
}
