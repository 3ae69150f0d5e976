// One step on one GPU's band of rows: each cell becomes the mean of its four neighbours.
// `above` and `below` are the rows just outside the band, which belong to other GPUs.
__kernel void relax(__global float *next, __global const float *now,
                    __global const float *above, __global const float *below)
{
    int x = get_global_id(0), width = get_global_size(0);
    int y = get_global_id(1), rows = get_global_size(1);
    __global const float *own = now + y * width;
    __global const float *up = y == 0 ? above : own - width;
    __global const float *down = y == rows - 1 ? below : own + width;

    float beside = own[x == 0 ? width - 1 : x - 1] + own[x == width - 1 ? 0 : x + 1];
    next[y * width + x] = 0.25f * (beside + up[x] + down[x]);
}
