// Collects the indices of the values below a limit. Each one
// takes the next place in the list from a single counter.

#if GDS
#define NEXT_PLACE gds_append(0)
#elif MERGED
#define NEXT_PLACE atomic_inc(counter)
#else // this adds 0, but the compiler cannot tell
#define NEXT_PLACE atomic_inc(counter + (get_global_id(0) >> 31))
#endif

__kernel void collect(__global uint *list, __global uint *counter,
                      __global const float *in, float limit, uint n)
{
    for (uint i = get_global_id(0); i < n; i += get_global_size(0))
        if (in[i] < limit)
            list[NEXT_PLACE] = i;
}

// One work-item asks for one more place: that is the length.
__kernel void measure(__global uint *length, __global uint *counter)
{
    *length = NEXT_PLACE;
}
