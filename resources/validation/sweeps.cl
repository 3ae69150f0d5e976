// Many loads or stores of type T, which has WIDTH floats, in each work-item.

float total(T value)
{
    float sum = 0;
    for (int i = 0; i < WIDTH; i++)
        sum += ((__private float *)&value)[i];
    return sum;
}

// Sixteen loads, a group's width apart or, with ACROSS_GRID, the grid's width apart.
__kernel void sum_of_sixteen(__global float *out, __global const T *in)
{
#if ACROSS_GRID
    int first = get_global_id(0), stride = get_global_size(0);
#else
    int first = 16 * get_group_id(0) * get_local_size(0) + get_local_id(0), stride = get_local_size(0);
#endif
    T sum = 0;
#pragma unroll
    for (int i = 0; i < 16; i++)
        sum += in[first + i * stride];
    out[get_global_id(0)] = total(sum);
}

#ifdef LOADS
// Every group reads the same LOADS rows again and again. `zero` keeps the loads inside the loop.
__kernel void reread(__global float *out, __global const T *in, int rounds, int zero)
{
    T sum = 0;
    in += get_local_id(0);
#pragma unroll LOADS > 32 ? 1 : 32 / LOADS
    for (int round = 0; round < rounds; round++) {
        in += zero;
#pragma unroll LOADS < 64 ? LOADS : 32
        for (int i = 0; i < LOADS; i++)
            sum += in[i * 256];
        sum *= 0.5f;
    }
    out[get_global_id(0)] = total(sum);
}

// Groups that are `period` apart read the same rows.
__kernel void cycle(__global float *out, __global const T *in, int period)
{
    T sum = 0;
    int size = get_local_size(0);
    for (int i = 0; i < LOADS; i++)
        sum += in[(i * period + (int)get_group_id(0) % period) * size + (int)get_local_id(0)];
    if (total(sum) == 7)
        out[0] = 1;
}
#endif

#ifdef WRITES
// The grid strides over the buffer. In each pass, a group takes the part that its neighbour had.
__kernel void stride(__global volatile T *data, int count, int passes)
{
    int width = get_global_size(0);
    for (int pass = 0; pass < passes; pass++)
        for (int i = (get_global_id(0) + pass * get_local_size(0)) % width; i < count; i += width)
#if WRITES
            __asm volatile("global_store_dwordx4 %0, %1, off" :: "v"(data + i), "v"((T)0));
#else
            __asm volatile("global_load_dwordx4 v[28:31], %0, off glc" :: "v"(data + i) : "v28", "v29", "v30", "v31");
#endif
}
#endif
