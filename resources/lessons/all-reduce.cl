// Each of four GPUs has its own quarter of `data`: an array of four chunks.
// Afterwards, each holds the sum of all four arrays.
#define CHUNK get_global_size(0)
#define AT(gpu, chunk) data[((gpu) % 4 * 4 + (chunk) % 4) * CHUNK + get_global_id(0)]

// The ring. In each turn a GPU takes one chunk from the GPU before it.
// After three turns of adding, each GPU has one finished chunk.
__kernel void ring_add(__global int4 *data, uint gpu, uint turn)
{
    uint chunk = gpu + 3 - turn;
    AT(gpu, chunk) += AT(gpu + 3, chunk);
}

// Three more turns pass the finished chunks round.
__kernel void ring_pass(__global int4 *data, uint gpu, uint turn)
{
    uint chunk = gpu + 4 - turn;
    AT(gpu, chunk) = AT(gpu + 3, chunk);
}

// All links at once. A GPU adds up its own chunk of all four arrays,
__kernel void direct_add(__global int4 *data, uint gpu)
{
    AT(gpu, gpu) += AT(gpu + 1, gpu) + AT(gpu + 2, gpu) + AT(gpu + 3, gpu);
}

// and then fetches the chunks that the other three have finished.
__kernel void direct_fetch(__global int4 *data, uint gpu)
{
    int4 a = AT(gpu + 1, gpu + 1), b = AT(gpu + 2, gpu + 2), c = AT(gpu + 3, gpu + 3);
    AT(gpu, gpu + 1) = a;
    AT(gpu, gpu + 2) = b;
    AT(gpu, gpu + 3) = c;
}
