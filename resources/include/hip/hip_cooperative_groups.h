// Cooperative groups within a block: the block itself, and its tiles of up to a warp.
#pragma once

#include "hip_runtime.h"

namespace cooperative_groups {

class thread_group {
    unsigned tile_size; // zero for the whole block

  public:
    __device__ explicit thread_group(unsigned tile_size) : tile_size(tile_size) {}
    __device__ unsigned size() const { return tile_size ? tile_size : blockDim.x * blockDim.y * blockDim.z; }
    __device__ unsigned num_threads() const { return size(); }
    __device__ unsigned thread_rank() const { return tile_size ? __thread_rank() % tile_size : __thread_rank(); }
    __device__ void sync() const { tile_size ? __syncwarp() : __syncthreads(); }
};

struct thread_block : thread_group {
    __device__ thread_block() : thread_group(0) {}
    __DEVICE dim3 group_index() { return blockIdx; }
    __DEVICE dim3 thread_index() { return threadIdx; }
    __DEVICE dim3 group_dim() { return blockDim; }
    __DEVICE dim3 dim_threads() { return blockDim; }
};

template <unsigned N, class Parent = void> struct thread_block_tile : thread_group {
    static_assert(N <= warpSize && (N & (N - 1)) == 0, "a tile's size is a power of two, and at most a warp");
    __device__ thread_block_tile() : thread_group(N) {}
    __DEVICE constexpr unsigned size() { return N; }
    __DEVICE unsigned meta_group_rank() { return __thread_rank() / N; }
    __DEVICE unsigned meta_group_size() { return (thread_block().size() + N - 1) / N; }
    template <class T> __DEVICE T shfl(__MAYBE_UNSET T value, int source) { return __shfl(value, source, N); }
    template <class T> __DEVICE T shfl_up(__MAYBE_UNSET T value, unsigned delta) { return __shfl_up(value, delta, N); }
    template <class T> __DEVICE T shfl_down(__MAYBE_UNSET T value, unsigned delta) { return __shfl_down(value, delta, N); }
    template <class T> __DEVICE T shfl_xor(__MAYBE_UNSET T value, int bits) { return __shfl_xor(value, bits, N); }
    __DEVICE unsigned long long ballot(int predicate) {
        return __ballot(predicate) >> (__lane_id() & -N) & ~0ull >> (64 - N);
    }
    __DEVICE int any(int predicate) { return ballot(predicate) != 0; }
    __DEVICE int all(int predicate) { return ballot(!predicate) == 0; }
};

__DEVICE thread_block this_thread_block() { return {}; }
__DEVICE thread_group tiled_partition(const thread_group &parent, unsigned size) { return thread_group(size); }
template <unsigned N> __DEVICE thread_block_tile<N> tiled_partition(const thread_group &parent) { return {}; }
__DEVICE void sync(const thread_group &group) { group.sync(); }

#define __COMBINER(name, result) \
    template <class T> struct name { __device__ T operator()(T a, T b) const { return result; } };
__COMBINER(plus, a + b) __COMBINER(less, b < a ? b : a) __COMBINER(greater, a < b ? b : a)
__COMBINER(bit_and, a & b) __COMBINER(bit_or, a | b) __COMBINER(bit_xor, a ^ b)

template <unsigned N, class Parent, class T, class Combine>
__DEVICE T reduce(const thread_block_tile<N, Parent> &tile, T value, Combine combine) {
#pragma unroll
    for (unsigned distance = N / 2; distance; distance /= 2) value = combine(value, tile.shfl_xor(value, distance));
    return value;
}

template <unsigned N, class Parent, class T, class Combine = plus<T>>
__DEVICE T inclusive_scan(const thread_block_tile<N, Parent> &tile, T value, Combine combine = {}) {
#pragma unroll
    for (unsigned distance = 1; distance < N; distance *= 2) {
        T before = tile.shfl_up(value, distance);
        if (tile.thread_rank() >= distance) value = combine(before, value);
    }
    return value;
}

template <unsigned N, class Parent, class T, class Combine = plus<T>>
__DEVICE T exclusive_scan(const thread_block_tile<N, Parent> &tile, T value, Combine combine = {}) {
    T before = tile.shfl_up(inclusive_scan(tile, value, combine), 1);
    return tile.thread_rank() ? before : T{};
}

} // namespace cooperative_groups
