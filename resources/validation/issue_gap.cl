// COUNT additions in a row, written in assembly so that the compiler adds no scheduling hints.
#define TEXT(x) #x
#define REPEATED(count, lines) ".rept " TEXT(count) "\n" lines "\n.endr"

__kernel void issue_gap(__global float *out, int rounds)
{
    float sum = get_local_id(0), step = sum + 1;
#pragma nounroll
    for (int round = 0; round < rounds; round++) {
#if DEPENDENT
        __asm volatile(REPEATED(COUNT, "v_add_f32 %0, %0, %1") : "+v"(sum) : "v"(step));
#else
        __asm volatile(REPEATED(COUNT, "v_add_f32 %0, %1, %1") : "=&v"(sum) : "v"(step));
#endif
    }
    out[get_local_id(0)] = sum;
}

__kernel void empty(void) {}
