// Each lane adds up one row of a table in the local data
// share (LDS). The lanes move along their rows together, so
// each read is of one column.

#ifndef PAD
#define PAD 0
#endif
#define ROWS 64
#define COLUMNS 32

__attribute__((reqd_work_group_size(256, 1, 1)))
__kernel void sum_rows(__global int *out,
                       __global const int *in,
                       int row_mask, int laps)
{
    // Volatile, so that every lap really reads the table.
    volatile __local int table[ROWS][COLUMNS + PAD];

    int id = get_local_id(0);
    for (int k = id; k < ROWS * COLUMNS; k += 256)
        table[k / COLUMNS][k % COLUMNS] = in[k];
    barrier(CLK_LOCAL_MEM_FENCE);

    int row = id & row_mask;
    int sum = 0;
    for (int lap = 0; lap < laps; lap++) {
        #pragma unroll
        for (int column = 0; column < COLUMNS; column++)
            sum += table[row][column];
    }
    out[get_global_id(0)] = sum;
}
