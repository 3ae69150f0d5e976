// Every work-item loads one float, `stride` floats on from
// its neighbour's: the first column of a matrix whose rows
// are that long.

__kernel void gather(__global float *out,
                     __global const float *in, uint stride)
{
    uint i = get_global_id(0);
    out[i] = in[i * stride];
}
