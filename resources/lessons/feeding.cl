// One piece of a larger job. The pieces share no data, so
// they could all run at once.

__kernel void decay(__global float *data, uint piece,
                    float keep, float add)
{
    uint i = piece * get_global_size(0) + get_global_id(0);
    float x = data[i];
    #pragma unroll 32
    for (int step = 0; step < 512; step++)
        x = fma(x, keep, add);
    data[i] = x;
}
