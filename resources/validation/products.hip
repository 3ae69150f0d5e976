// Matrix products: C = A B on square floats, and y = W x on halves.
#include <hip/hip_runtime.h>

extern "C" __global__ void direct(const float *a, const float *b, float *c, int side) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    float total = 0;
    for (int k = 0; k < side; k++) total += a[y * side + k] * b[k * side + x];
    c[y * side + x] = total;
}

extern "C" __global__ void through_lds(const float *a, const float *b, float *c, int side) {
    constexpr int TILE = 32;
    __shared__ float left[TILE][TILE], right[TILE][TILE];
    const int u = threadIdx.x, v = threadIdx.y, x = blockIdx.x * TILE + u, y = blockIdx.y * TILE + v;
    float total = 0;
    for (int first = 0; first < side; first += TILE) {
        right[v][u] = b[(first + v) * side + x];
        left[v][u] = a[y * side + first + u];
        __syncthreads();
        for (int k = 0; k < TILE; k++) total += left[v][k] * right[k][u];
        __syncthreads();
    }
    c[y * side + x] = total;
}

typedef _Float16 Pair __attribute__((ext_vector_type(2)));

// A wave makes two rows, one after the other, 16 bytes per lane at a time. The shape is looked up in memory.
extern "C" __global__ __launch_bounds__(256) void matrix_vector(float *y, const uint4 *w, const uint4 *x, const int *shape) {
    const int rows = shape[0], chunks = shape[1] / 8, lane = threadIdx.x % 32;
    for (int turn = 0; turn < 2; turn++) {
        const int row = 16 * blockIdx.x + 2 * (threadIdx.x / 32) + turn;
        if (row >= rows) return;
        float total = 0;
        for (int chunk = lane; chunk < chunks; chunk += 32) {
            const uint4 weights = w[(size_t)row * chunks + chunk], inputs = x[chunk];
            const unsigned from_w[] = {weights.x, weights.y, weights.z, weights.w};
            const unsigned from_x[] = {inputs.x, inputs.y, inputs.z, inputs.w};
            for (int i = 0; i < 4; i++)
                total = __builtin_amdgcn_fdot2(__builtin_bit_cast(Pair, from_w[i]), __builtin_bit_cast(Pair, from_x[i]), total, false);
        }
        for (int apart = 16; apart; apart /= 2) total += __shfl_xor(total, apart, 32);
        if (lane == 0) y[row] = total;
    }
}
