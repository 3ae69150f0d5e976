// Shuffles and votes. The compiler sets __WAVE_SIZE, and __CUDA_WARPS for source written for CUDA's warps of
// 32 lanes. A wave of 64 then acts as two of them.
#pragma once

#ifdef __CUDA_WARPS
static constexpr int warpSize = 32;
typedef unsigned __lanes;
#else
static constexpr int warpSize = __WAVE_SIZE;
typedef unsigned long long __lanes;
#endif
// ROCm's compiler defines these, and libraries take a wave of 64 without them.
#define __AMDGCN_WAVEFRONT_SIZE __WAVE_SIZE
#define __AMDGCN_WAVEFRONT_SIZE__ __WAVE_SIZE
static constexpr __lanes __whole_warp = ~0ull >> (64 - warpSize);

// The first argument of a _sync function, cut to the warp.
struct __warp_mask {
    __lanes lanes;
    template <class T> __ANYWHERE __warp_mask(T mask)
        __attribute__((diagnose_if(sizeof(T) < 8 && warpSize == 64,
                                   "this mask has 32 bits, but a warp has 64 lanes here, and ROCm would refuse it; "
                                   "use a 64-bit mask such as ~0ull", "warning")))
        : lanes(__lanes(mask) & __whole_warp) {}
};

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

__device__ int __wave_shuffle(int value, int lane) __asm("llvm.amdgcn.wave.shuffle.i32");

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
    // RDNA 3's ds_bpermute stays within each half of a wave64. LLVM also swaps the halves, with every lane on.
    return __wave_shuffle(value, lane);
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

__DEVICE __lanes __ballot(int predicate) {
#if __WAVE_SIZE == 32
    return __builtin_amdgcn_ballot_w32(predicate);
#else
    unsigned long long votes = __builtin_amdgcn_ballot_w64(predicate);
    return warpSize == 64 ? votes : unsigned(votes >> (__wave_lane() & 32));
#endif
}
__DEVICE_DEFAULT unsigned long long __ballot64(int predicate) { return __ballot(predicate); }
__DEVICE __lanes __activemask() { return __ballot(1); }
__DEVICE int __any(int predicate) { return __ballot(predicate) != 0; }
__DEVICE int __all(int predicate) { return __ballot(!predicate) == 0; }

__DEVICE_DEFAULT __lanes __lanemask_eq() { return __lanes(1) << __lane_id(); }
__DEVICE_DEFAULT __lanes __lanemask_lt() { return (__lanes(1) << __lane_id()) - 1; }
__DEVICE_DEFAULT __lanes __lanemask_le() { return (__lanes(2) << __lane_id()) - 1; }
__DEVICE_DEFAULT __lanes __lanemask_gt() { return ~__lanemask_le() & __whole_warp; }
__DEVICE_DEFAULT __lanes __lanemask_ge() { return ~__lanemask_lt() & __whole_warp; }

// A mask may name lanes that have returned, or that lie beyond the block's end. They take no part.
__DEVICE __lanes __present(__lanes mask = __whole_warp) {
#ifdef __R600__
    // With no ballot, the lanes sign a word of LDS for each half of the wave.
    __shared__ unsigned __emulated_shuffle_lanes[__MOST_THREADS / 32];
    unsigned rank = __thread_rank();
    volatile unsigned *words = __emulated_shuffle_lanes + rank / warpSize * (warpSize / 32);
    words[0] = words[warpSize / 64] = 0;
    atomicOr_block(__emulated_shuffle_lanes + rank / 32, 1u << rank % 32);
    __builtin_amdgcn_wave_barrier();
    return mask & __joined(words[0], warpSize == 64 ? words[1] : 0);
#else
    return mask & __activemask();
#endif
}

// The lanes that reach a call together are those that its mask names.
#define __SYNC_SHUFFLE(name)                                                                                    \
    template <class T> __DEVICE T name##_sync(__warp_mask, __MAYBE_UNSET T value, int which, int width = warpSize) { \
        return name(value, which, width);                                                                       \
    }
__SYNC_SHUFFLE(__shfl) __SYNC_SHUFFLE(__shfl_up) __SYNC_SHUFFLE(__shfl_down) __SYNC_SHUFFLE(__shfl_xor)
__DEVICE __lanes __ballot_sync(__warp_mask mask, int predicate) { return __ballot(predicate) & mask.lanes; }
__DEVICE int __any_sync(__warp_mask mask, int predicate) { return __ballot_sync(mask, predicate) != 0; }
__DEVICE int __all_sync(__warp_mask mask, int predicate) { return __ballot_sync(mask, !predicate) == 0; }

// Values match if their bits do.
template <class T> __DEVICE __lanes __match_any_sync(__warp_mask mask, T value) {
    static_assert(sizeof(T) <= 8, "a value to match has at most 64 bits");
    decltype(__builtin_choose_expr(sizeof(T) > 4, 0ull, 0u)) bits = 0;
    __builtin_memcpy(&bits, &value, sizeof(T));
    __lanes matches = 0;
    for (__lanes left = __present(mask.lanes); left; left &= left - 1) {
        int lane = __builtin_ctzg(left);
        if (__shfl(bits, lane) == bits) matches |= __lanes(1) << lane;
    }
    return matches;
}
template <class T> __DEVICE __lanes __match_all_sync(__warp_mask mask, T value, int *all_match) {
    *all_match = __match_any_sync(mask, value) == __present(mask.lanes);
    return *all_match ? mask.lanes : 0;
}
template <class T> __DEVICE __lanes __match_any(T value) { return __match_any_sync(__whole_warp, value); }
template <class T> __DEVICE __lanes __match_all(T value, int *all_match) {
    return __match_all_sync(__present(), value, all_match);
}

template <class T, class Combine> __DEVICE T __reduce(__lanes mask, T value, Combine combine) {
    mask = __present(mask);
    if (mask == __whole_warp) {
#pragma unroll
        for (int distance = warpSize / 2; distance; distance /= 2) value = combine(value, __shfl_xor(value, distance));
        return value;
    }
    T total = __shfl(value, __builtin_ctzg(mask, 0));
    while (mask &= mask - 1) total = combine(total, __shfl(value, __builtin_ctzg(mask)));
    return total;
}
#define __SYNC_REDUCTION(name, result)                                                 \
    template <class T> __DEVICE T __reduce_##name##_sync(__warp_mask mask, T value) {  \
        return __reduce(mask.lanes, value, [](T a, T b) -> T { return result; });      \
    }
__SYNC_REDUCTION(add, a + b) __SYNC_REDUCTION(min, b < a ? b : a) __SYNC_REDUCTION(max, a < b ? b : a)
__SYNC_REDUCTION(and, a & b) __SYNC_REDUCTION(or, a | b) __SYNC_REDUCTION(xor, a ^ b)
