// Two groups on two CUs. One leaves a message and raises a
// flag. The other waits for the flag, and reads the message.

#if FENCES
#define RELEASE memory_order_release
#define ACQUIRE memory_order_acquire
#else
#define RELEASE memory_order_relaxed
#define ACQUIRE memory_order_relaxed
#endif

__kernel void pass_on(__global uint *message, __global atomic_uint *flag,
                      __global uint *before, __global uint *after)
{
    uint lane = get_local_id(0);
    if (get_group_id(0) == 0) {
        while (atomic_load_explicit(flag, memory_order_acquire) != 1) {}
        message[lane] = 100 + lane;
        atomic_store_explicit(flag, 2, RELEASE);
    } else {
        // An early look leaves the old message in this CU's cache.
        before[lane] = message[lane];
        atomic_store_explicit(flag, 1, memory_order_release);
        while (atomic_load_explicit(flag, ACQUIRE) != 2) {}
        __asm volatile("" ::: "memory"); // the compiler must load again
        after[lane] = message[lane];
    }
}
