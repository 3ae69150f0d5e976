// The same number of multiply-adds, as CHAINS chains that
// know nothing of each other. Within a chain, each step
// needs the result of the one before it.

#ifndef CHAINS
#define CHAINS 1
#endif
#define STEPS 400

__kernel void chains(__global float *out,
                     __global const float *in, float keep,
                     float add)
{
    int i = get_global_id(0);
    float x[CHAINS];

    #pragma unroll
    for (int c = 0; c < CHAINS; c++)
        x[c] = in[i] + c;

    #pragma unroll
    for (int step = 0; step < STEPS / CHAINS; step++) {
        #pragma unroll
        for (int c = 0; c < CHAINS; c++)
            x[c] = mad(x[c], keep, add);
    }

    float sum = 0.0f;
    #pragma unroll
    for (int c = 0; c < CHAINS; c++)
        sum += x[c];
    out[i] = sum;
}
