// One multiply-add for each float, wherever it comes from.
// The size of `in` decides which cache can hold it.
#define REGISTERS 0
#define LDS 1

__kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void weigh(__global float *out, __global const float4 *in,
           uint size, uint stride, int reads, float weight)
{
    uint i = get_global_id(0), lane = get_local_id(0);
    float4 sum = 0;
#if PLACE == REGISTERS
    float4 x = in[lane];
#elif PLACE == LDS
    __local float4 copy[512];
    copy[lane] = copy[lane + 256] = in[lane];
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    #pragma unroll 8
    for (int r = 0; r < reads; r++) {
#if PLACE == LDS
        float4 x = copy[lane + r];
#elif PLACE != REGISTERS
        float4 x = in[(i + r * stride) & (size - 1)];
#endif
        sum = fma(x, weight, sum);
    }
    out[i] = sum.x + sum.y + sum.z + sum.w;
}
