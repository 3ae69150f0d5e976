// Counts how often each value from 0 to 255 occurs.
//
// Many work-items want the same counter at once, so the
// additions must be atomic. Each work-group counts in the
// LDS, where atomics are quick, and adds its 256 counts to
// the global ones only at the end.
//
// Try: levels = 2, so that nearly all lanes meet at one
// counter. Or count straight into `bins`.

#define BINS 256

__attribute__((reqd_work_group_size(BINS, 1, 1)))
__kernel void histogram(__global uint *bins,
                        __global const uchar *pixels, int n)
{
    __local uint counts[BINS];
    int lid = get_local_id(0);

    // The LDS holds whatever the last work-group left.
    counts[lid] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    int stride = get_global_size(0);
    for (int i = get_global_id(0); i < n; i += stride)
        atomic_inc(&counts[pixels[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);

    atomic_add(&bins[lid], counts[lid]);
}
