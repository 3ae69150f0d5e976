// Compaction: collects the indices of the values below a limit.

__kernel void compact(__global uint *list, __global uint *counter,
                      __global const float *in, float limit)
{
    uint i = get_global_id(0);
    bool keep = in[i] < limit;
#if METHOD == 0
    if (keep)
        list[atomic_inc(counter)] = i;
#elif METHOD == 1
    if (keep)
        list[gds_append(0)] = i;
#else
    // Every wave takes its turn, even one that keeps nothing.
    uint place = gds_ordered_append(0, keep);
    if (keep)
        list[place] = i;
#endif
}
