// Copies a buffer into this GPU's own memory. The kernel
// cannot tell where `in` lies: only the time differs.

__kernel void fetch(__global float4 *out,
                    __global const float4 *in)
{
    out[get_global_id(0)] = in[get_global_id(0)];
}
