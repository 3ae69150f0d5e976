// Sums an array. Each work-group leaves one partial sum,
// and a second dispatch of one group adds those.
//
// A work-item first adds its share of the array in a
// register. The group then folds its 256 values in half
// eight times, in the LDS. With each fold half of the lanes
// fall idle, and then whole waves.
//
// Try: fewer groups, so that each does more of the cheap
// first part, until there are too few to fill the chip.

#define GROUP 256

__attribute__((reqd_work_group_size(GROUP, 1, 1)))
__kernel void reduction(__global float *sums,
                        __global const float *values, int n)
{
    __local float partial[GROUP];
    int lid = get_local_id(0);

    // Striding by the whole grid keeps neighbouring
    // work-items on neighbouring addresses.
    float sum = 0.0f;
    int stride = get_global_size(0);
    for (int i = get_global_id(0); i < n; i += stride)
        sum += values[i];
    partial[lid] = sum;

    for (int live = GROUP / 2; live > 0; live /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < live)
            partial[lid] += partial[lid + live];
    }

    if (lid == 0)
        sums[get_group_id(0)] = partial[0];
}
