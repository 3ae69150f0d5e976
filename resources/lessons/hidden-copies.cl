// Takes each number 512 steps towards 1: about as long
// as its way over PCIe takes on the HD 7970.
__kernel void settle(__global float4 *data, float keep, float add)
{
    int i = get_global_id(0);
    float4 x = data[i];
    #pragma unroll 32
    for (int step = 0; step < 512; step++)
        x = mad(x, keep, add);
    data[i] = x;
}
