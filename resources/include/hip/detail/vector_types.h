// float4 and its kin. The operators are templates, so that a CUDA source's own definitions take precedence.
#pragma once

#ifdef __ROCWMMA
#include "vector_bases.h"
#else
template <class T, unsigned N> struct HIP_vector_type;

#define __VECTOR_MEMBERS(N)                                                                          \
    using value_type = T;                                                                            \
    HIP_vector_type() = default;                                                                     \
    __ANYWHERE T &operator[](size_t i) { return (&x)[i]; }                                           \
    __ANYWHERE const T &operator[](size_t i) const { return (&x)[i]; }                               \
    template <class X, __hip::if_numbers<X> = 0> __ANYWHERE constexpr HIP_vector_type(X all)

template <class T> struct HIP_vector_type<T, 1> {
    T x;
    __VECTOR_MEMBERS(1) : x(all) {}
};
template <class T> struct alignas(2 * sizeof(T)) HIP_vector_type<T, 2> {
    T x, y;
    __VECTOR_MEMBERS(2) : x(all), y(all) {}
    template <class X, class Y> __ANYWHERE constexpr HIP_vector_type(X x, Y y) : x(x), y(y) {}
};
template <class T> struct HIP_vector_type<T, 3> {
    T x, y, z;
    __VECTOR_MEMBERS(3) : x(all), y(all), z(all) {}
    template <class X, class Y, class Z = T>
    __ANYWHERE constexpr HIP_vector_type(X x, Y y, Z z = 0) : x(x), y(y), z(z) {}
};
template <class T> struct alignas(4 * sizeof(T)) HIP_vector_type<T, 4> {
    T x, y, z, w;
    __VECTOR_MEMBERS(4) : x(all), y(all), z(all), w(all) {}
    template <class X, class Y, class Z = T, class W = T>
    __ANYWHERE constexpr HIP_vector_type(X x, Y y, Z z = 0, W w = 0) : x(x), y(y), z(z), w(w) {}
};
#endif

#define __VECTOR HIP_vector_type<T, N>
#define __EACH_COMPONENT _Pragma("unroll") for (unsigned i = 0; i < N; i++)
#define __VECTOR_OPERATOR(op)                                                                        \
    template <class T, unsigned N> __ANYWHERE __VECTOR operator op(__VECTOR a, __VECTOR b) {         \
        __EACH_COMPONENT a[i] op## = b[i];                                                           \
        return a;                                                                                    \
    }                                                                                                \
    template <class T, unsigned N> __ANYWHERE __VECTOR operator op(__VECTOR a, __hip::exactly<T> b) { \
        return a op __VECTOR(b);                                                                     \
    }                                                                                                \
    template <class T, unsigned N> __ANYWHERE __VECTOR operator op(__hip::exactly<T> a, __VECTOR b) { \
        return __VECTOR(a) op b;                                                                     \
    }                                                                                                \
    template <class T, unsigned N> __ANYWHERE __VECTOR &operator op##=(__VECTOR &a, __hip::exactly<__VECTOR> b) { \
        return a = a op b;                                                                           \
    }
__VECTOR_OPERATOR(+) __VECTOR_OPERATOR(-) __VECTOR_OPERATOR(*) __VECTOR_OPERATOR(/) __VECTOR_OPERATOR(%)
__VECTOR_OPERATOR(&) __VECTOR_OPERATOR(|) __VECTOR_OPERATOR(^) __VECTOR_OPERATOR(<<) __VECTOR_OPERATOR(>>)

template <class T, unsigned N> __ANYWHERE __VECTOR operator-(__VECTOR a) {
    __EACH_COMPONENT a[i] = -a[i];
    return a;
}
template <class T, unsigned N> __ANYWHERE __VECTOR operator~(__VECTOR a) { return a ^ T(-1); }
template <class T, unsigned N> __ANYWHERE bool operator==(__VECTOR a, __VECTOR b) {
    bool same = true;
    __EACH_COMPONENT same &= a[i] == b[i];
    return same;
}
template <class T, unsigned N> __ANYWHERE bool operator!=(__VECTOR a, __VECTOR b) { return !(a == b); }

// The makers are templates only so that the unused ones cost no time.
#define __VECTOR_TYPE(name, T, N, parameters, ...)                                                   \
    using name##N = HIP_vector_type<T, N>;                                                           \
    template <class V = name##N> __ANYWHERE constexpr V make_##name##N parameters { return V(__VA_ARGS__); }
#define __VECTOR_TYPES(name, T)                                                                      \
    __VECTOR_TYPE(name, T, 1, (T x), x)                                                              \
    __VECTOR_TYPE(name, T, 2, (T x, T y), x, y)                                                      \
    __VECTOR_TYPE(name, T, 3, (T x, T y, T z), x, y, z)                                              \
    __VECTOR_TYPE(name, T, 4, (T x, T y, T z, T w), x, y, z, w)
__VECTOR_TYPES(char, signed char) __VECTOR_TYPES(uchar, unsigned char)
__VECTOR_TYPES(short, short) __VECTOR_TYPES(ushort, unsigned short)
__VECTOR_TYPES(int, int) __VECTOR_TYPES(uint, unsigned)
__VECTOR_TYPES(long, long) __VECTOR_TYPES(ulong, unsigned long)
__VECTOR_TYPES(longlong, long long) __VECTOR_TYPES(ulonglong, unsigned long long)
__VECTOR_TYPES(float, float) __VECTOR_TYPES(double, double)

struct dim3 {
    unsigned x, y, z;
    __ANYWHERE constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    __ANYWHERE constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
    __ANYWHERE constexpr operator uint3() const { return {x, y, z}; }
};
