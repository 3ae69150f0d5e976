// Each work-item follows a chain of loads, in which one
// load gives the address of the next. A wave can do nothing
// while it waits, so only other waves can fill the time.

#ifndef LAST_VGPR
#define LAST_VGPR 23
#endif
#define QUOTED(text) #text
#define REGISTER(number) "v" QUOTED(number)

__kernel void follow(__global uint *out,
                     __global const uint *next, int hops)
{
    // Claims every vector register up to this one, as a
    // larger kernel would. It adds no instruction, so the
    // variants differ in nothing but occupancy.
    __asm volatile("" ::: REGISTER(LAST_VGPR));

    uint at = get_global_id(0);
    for (int hop = 0; hop < hops; hop++)
        at = next[at];
    out[get_global_id(0)] = at;
}
