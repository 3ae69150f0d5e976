// Each work-item reads vectors from memory. With each one
// it does STEPS rounds of 12 multiply-adds and an LDS read.
__kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void burn(__global float *out, __global const float4 *in, int reads)
{
    __local float2 table[512];
    int i = get_global_id(0), lane = get_local_id(0);
    float4 a = 0, b = 0, c = 0, next = in[i];
    table[lane] = table[lane + 256] = 0.25f;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int r = 1; r <= reads; r++) {
        float4 x = next;
        if (r < reads)
            next = in[r * get_global_size(0) + i];
        __local float2 *own = table + lane + (r & 1) * 128;
        #pragma unroll
        for (int step = 0; step < STEPS; step++) {
            float4 y = (float4)(own[step], own[step + 32]);
            a = mad(a, y, x);
            b = mad(b, y, a);
            c = mad(c, y, b);
        }
    }
    out[i] = c.x + c.y + c.z + c.w;
}
