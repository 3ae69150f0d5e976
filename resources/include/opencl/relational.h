// Tests, selection and shuffles.
#pragma once

// ---- A test gives 1 for a scalar; in a vector it gives -1, in lanes as wide as its arguments'.

#define __VECTOR_TEST_1(n, T, S, name) __BUILTIN S##n name(T##n x) __LANEWISE(S, n, -name(x[i]))
#define __VECTOR_TEST_2(n, T, S, name) __BUILTIN S##n name(T##n x, T##n y) __LANEWISE(S, n, -name(x[i], y[i]))
#define __TEST_1(T, S, U, name, value) \
    __BUILTIN int name(T x) { return value; } __WIDTHS(__VECTOR_TEST_1, T, S, name)
#define __TEST_2(T, S, U, name, value) \
    __BUILTIN int name(T x, T y) { return value; } __WIDTHS(__VECTOR_TEST_2, T, S, name)
#define __SIGNBIT(T, S, U, name, ...) __TEST_1(T, S, U, name, as_##S(x) < 0)

__DEFINE(isequal, __REALS, __TEST_2, x == y)
__DEFINE(isnotequal, __REALS, __TEST_2, x != y)
__DEFINE(isgreater, __REALS, __TEST_2, x > y)
__DEFINE(isgreaterequal, __REALS, __TEST_2, x >= y)
__DEFINE(isless, __REALS, __TEST_2, x < y)
__DEFINE(islessequal, __REALS, __TEST_2, x <= y)
__DEFINE(islessgreater, __REALS, __TEST_2, x < y || x > y)
__DEFINE(isordered, __REALS, __TEST_2, x == x && y == y)
__DEFINE(isunordered, __REALS, __TEST_2, x != x || y != y)
__DEFINE(isfinite, __REALS, __TEST_1, __builtin_isfinite(x))
__DEFINE(isinf, __REALS, __TEST_1, __builtin_isinf(x))
__DEFINE(isnan, __REALS, __TEST_1, x != x)
__DEFINE(isnormal, __REALS, __TEST_1, __builtin_isnormal(x))
__DEFINE(signbit, __REALS, __SIGNBIT)

// ---- any, all and the vector form of select look at each lane's top bit.

#define __SIGNED_INTEGERS(macro, ...) \
    macro(char, __VA_ARGS__) macro(short, __VA_ARGS__) macro(int, __VA_ARGS__) macro(long, __VA_ARGS__)
#define __VECTOR_TOP_BITS(n, T, name, reduce) __BUILTIN int name(T##n x) { return reduce(x) < 0; }
#define __TOP_BITS(T, name, reduce) \
    __BUILTIN int name(T x) { return x < 0; } __WIDTHS(__VECTOR_TOP_BITS, T, name, reduce)
__DEFINE(any, __SIGNED_INTEGERS, __TOP_BITS, __builtin_reduce_or)
__DEFINE(all, __SIGNED_INTEGERS, __TOP_BITS, __builtin_reduce_and)

#define __VECTOR_SELECT(n, T, S, C) \
    __BUILTIN T##n select(T##n x, T##n y, C##n z) __LANEWISE(T, n, (S)z[i] < 0 ? y[i] : x[i])
#define __SELECT_BY(T, S, C) \
    __BUILTIN T select(T x, T y, C z) { return z ? y : x; } __WIDTHS(__VECTOR_SELECT, T, S, C)
#define __SELECT(T, S, U, ...) __SELECT_BY(T, S, S) __SELECT_BY(T, S, U)
__DEFINE(select, __NUMBERS, __SELECT)

#define __BITSELECT(T, S, U, name, ...) \
    __FUNCTION_3(T, name, T, T, T, as_##T((U)((as_##U(x) & ~as_##U(z)) | (as_##U(y) & as_##U(z)))))
__DEFINE(bitselect, __NUMBERS, __BITSELECT)

// ---- Shuffles take n lanes from vectors of m.

// By comparisons, since LLVM's r600 back end crashes on most vectors with a variable index.
#define __LANE_AT(T, m, vector, index)                      \
    ({                                                      \
        T lane = vector[0];                                 \
        _Pragma("unroll") for (uint j = 1; j < m; j++) {    \
            T candidate = vector[j];                        \
            lane = (uint)index % m == j ? candidate : lane; \
        }                                                   \
        lane;                                               \
    })
#define __SHUFFLE(T, U, m, n) \
    __BUILTIN T##n shuffle(T##m x, U##n mask) __LANEWISE(T, n, __LANE_AT(T, m, x, mask[i]))
#define __SHUFFLE2(T, U, m, n)                         \
    __BUILTIN T##n shuffle2(T##m x, T##m y, U##n mask) \
        __LANEWISE(T, n, mask[i] & m ? __LANE_AT(T, m, y, mask[i]) : __LANE_AT(T, m, x, mask[i]))
#define __SHUFFLES_FROM(form, T, U, m) form(T, U, m, 2) form(T, U, m, 4) form(T, U, m, 8) form(T, U, m, 16)
#define __SHUFFLES(T, S, U, name, form)                           \
    __SHUFFLES_FROM(form, T, U, 2) __SHUFFLES_FROM(form, T, U, 4) \
    __SHUFFLES_FROM(form, T, U, 8) __SHUFFLES_FROM(form, T, U, 16)
__DEFINE(shuffle, __NUMBERS, __SHUFFLES, __SHUFFLE)
__DEFINE(shuffle2, __NUMBERS, __SHUFFLES, __SHUFFLE2)
