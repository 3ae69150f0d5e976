// Vectors in the two layers that rocWMMA extends: it specialises HIP_vector_base for its longer vectors, and works on
// `data`. They take longer to compile than the plain ones, so only source that includes rocWMMA gets them.
#pragma once

template <class T, unsigned N> struct HIP_vector_base;

#define __VECTOR_BASE(N, storage, ...)                                                                     \
    template <class T> struct HIP_vector_base<T, N> {                                                      \
        typedef T Native_vec_ storage;                                                                     \
        using value_type = T;                                                                              \
        union {                                                                                            \
            Native_vec_ data;                                                                              \
            struct { T __VA_ARGS__; };                                                                     \
        };                                                                                                 \
        HIP_vector_base() = default;                                                                       \
        template <class... X> __ANYWHERE constexpr HIP_vector_base(X... each) : data{each...} {}           \
    };
__VECTOR_BASE(1, __attribute__((ext_vector_type(1))), x)
__VECTOR_BASE(2, __attribute__((ext_vector_type(2))), x, y)
__VECTOR_BASE(3, [3], x, y, z)
__VECTOR_BASE(4, __attribute__((ext_vector_type(4))), x, y, z, w)

namespace __hip {
template <class, unsigned...> struct places {};
}

template <class T, unsigned N> struct HIP_vector_type : HIP_vector_base<T, N> {
    using HIP_vector_base<T, N>::data;
    HIP_vector_type() = default;
    template <class X, __hip::only_if<__is_convertible(X, T), int> = 0>
    __ANYWHERE constexpr explicit HIP_vector_type(X all) : HIP_vector_type(__make_integer_seq<__hip::places, unsigned, N>(), T(all)) {}
    template <class... X, __hip::only_if<sizeof...(X) == N && (N > 1) && (__is_convertible(X, T) && ...), int> = 0>
    __ANYWHERE constexpr HIP_vector_type(X... each) : HIP_vector_base<T, N>(T(each)...) {}
    __ANYWHERE T &operator[](size_t i) { return ((T *)&data)[i]; }
    __ANYWHERE const T &operator[](size_t i) const { return ((const T *)&data)[i]; }
    __host__ __device__ HIP_vector_type &operator++() noexcept { return *this += HIP_vector_type(1); }
    __host__ __device__ HIP_vector_type &operator--() noexcept { return *this -= HIP_vector_type(1); }

  private:
    template <unsigned... place>
    __ANYWHERE constexpr HIP_vector_type(__hip::places<unsigned, place...>, T all) : HIP_vector_base<T, N>((void(place), all)...) {}
};
