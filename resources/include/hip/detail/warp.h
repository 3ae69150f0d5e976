// Shuffles and votes. The compiler sets __WAVE_SIZE, and __WARP_SIZE: for source written for CUDA's warps of
// 32 lanes, a wave of 64 acts as two of them.
#pragma once

static constexpr int warpSize = __WARP_SIZE;

// Often only the lane that is read has set its value. Without this, clang takes it that every lane has.
#define __MAYBE_UNSET __attribute__((maybe_undef))

__DEVICE unsigned __wave_lane() {
#ifdef __R600__
    return __thread_rank() % __WAVE_SIZE;
#else
    unsigned low = __builtin_amdgcn_mbcnt_lo(~0u, 0);
    return __WAVE_SIZE == 32 ? low : __builtin_amdgcn_mbcnt_hi(~0u, low);
#endif
}
__DEVICE unsigned __lane_id() { return __wave_lane() % warpSize; }

__DEVICE int __read_lane(int value, unsigned lane) {
#if defined(__GFX6__) || defined(__GFX7__) || (defined(__GFX10__) && __WAVE_SIZE == 64)
    // No instruction reaches across the wave here, or on r600, so each wave uses its own part of an array.
    __shared__ volatile int __emulated_shuffle[__MOST_THREADS];
    unsigned rank = __thread_rank();
    __emulated_shuffle[rank] = value;
    __builtin_amdgcn_wave_barrier();
    value = __emulated_shuffle[rank - rank % __WAVE_SIZE + lane];
    __builtin_amdgcn_wave_barrier();
    return value;
#elif __WAVE_SIZE == 64 && defined(__GFX11__)
    // RDNA 3's ds_bpermute stays within each half of a wave64.
    int near = __builtin_amdgcn_ds_bpermute(lane * 4, value);
    int far = __builtin_amdgcn_ds_bpermute(lane * 4, __builtin_amdgcn_permlane64(value));
    return (lane ^ __wave_lane()) & 32 ? far : near;
#else
    return __builtin_amdgcn_ds_bpermute(lane * 4, value);
#endif
}

template <class T> __DEVICE T __shuffle(T value, unsigned lane) {
    int words[(sizeof(T) + 3) / 4] = {};
    __builtin_memcpy(words, &value, sizeof(T));
#pragma unroll
    for (int &word : words) word = __read_lane(word, lane);
    __builtin_memcpy(&value, words, sizeof(T));
    return value;
}

// The warp is divided into runs of `width` lanes. A lane whose source is beyond its run keeps its own value.
template <class T> __DEVICE T __shfl(__MAYBE_UNSET T value, int source, int width = warpSize) {
    return __shuffle(value, (__wave_lane() & -width) + (source & (width - 1)));
}
template <class T> __DEVICE T __shfl_up(__MAYBE_UNSET T value, unsigned delta, int width = warpSize) {
    unsigned lane = __wave_lane();
    return __shuffle(value, (lane & (width - 1)) >= delta ? lane - delta : lane);
}
template <class T> __DEVICE T __shfl_down(__MAYBE_UNSET T value, unsigned delta, int width = warpSize) {
    unsigned lane = __wave_lane();
    return __shuffle(value, (lane & (width - 1)) + delta < width ? lane + delta : lane);
}
template <class T> __DEVICE T __shfl_xor(__MAYBE_UNSET T value, int bits, int width = warpSize) {
    unsigned lane = __wave_lane(), source = lane ^ bits;
    return __shuffle(value, bits < warpSize && source < (lane & -width) + width ? source : lane);
}

__DEVICE unsigned long long __ballot(int predicate) {
#if __WAVE_SIZE == 32
    return __builtin_amdgcn_ballot_w32(predicate);
#else
    unsigned long long votes = __builtin_amdgcn_ballot_w64(predicate);
    return warpSize == 64 ? votes : unsigned(votes >> (__wave_lane() & 32));
#endif
}
__DEVICE unsigned long long __activemask() { return __ballot(1); }
__DEVICE int __any(int predicate) { return __ballot(predicate) != 0; }
__DEVICE int __all(int predicate) { return __ballot(!predicate) == 0; }
__DEVICE unsigned long long __lanemask_lt() { return (1ull << __lane_id()) - 1; }

// The lanes that reach a call together are those that its mask names.
#define __SYNC_SHUFFLE(name)                                                                           \
    template <class T> __DEVICE T name##_sync(unsigned long long mask, __MAYBE_UNSET T value, int which, \
                                              int width = warpSize) {                                  \
        return name(value, which, width);                                                              \
    }
__SYNC_SHUFFLE(__shfl) __SYNC_SHUFFLE(__shfl_up) __SYNC_SHUFFLE(__shfl_down) __SYNC_SHUFFLE(__shfl_xor)
__DEVICE unsigned long long __ballot_sync(unsigned long long mask, int predicate) {
    return __ballot(predicate) & mask;
}
__DEVICE int __any_sync(unsigned long long mask, int predicate) { return __ballot_sync(mask, predicate) != 0; }
__DEVICE int __all_sync(unsigned long long mask, int predicate) { return __ballot_sync(mask, !predicate) == 0; }

template <class T> __DEVICE unsigned long long __match_any_sync(unsigned long long mask, T value) {
    unsigned long long matches = 0, bits = 0;
    __builtin_memcpy(&bits, &value, sizeof(T));
    for (unsigned long long left = mask; left; left &= left - 1) {
        int lane = __builtin_ctzll(left);
        if (__shfl(bits, lane) == bits) matches |= 1ull << lane;
    }
    return matches;
}

template <class T, class Combine> __DEVICE T __reduce(unsigned long long mask, T value, Combine combine) {
    if (mask == ~0ull >> (64 - warpSize)) {
#pragma unroll
        for (int distance = warpSize / 2; distance; distance /= 2) value = combine(value, __shfl_xor(value, distance));
        return value;
    }
    T total = __shfl(value, __builtin_ctzll(mask));
    while (mask &= mask - 1) total = combine(total, __shfl(value, __builtin_ctzll(mask)));
    return total;
}
#define __SYNC_REDUCTION(name, result)                                                         \
    template <class T> __DEVICE T __reduce_##name##_sync(unsigned long long mask, T value) {   \
        return __reduce(mask, value, [](T a, T b) -> T { return result; });                    \
    }
__SYNC_REDUCTION(add, a + b) __SYNC_REDUCTION(min, b < a ? b : a) __SYNC_REDUCTION(max, a < b ? b : a)
__SYNC_REDUCTION(and, a & b) __SYNC_REDUCTION(or, a | b) __SYNC_REDUCTION(xor, a ^ b)
