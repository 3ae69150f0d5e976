// How a builtin is defined for every type and vector width.
#pragma once

// Without debug information of its own, a builtin's instructions take the line of its caller.
#define __BUILTIN static inline __attribute__((overloadable, always_inline, nodebug))

// Parsing every overload takes seconds. So the compiler defines __USES_name as a comma for each name in the
// source; `__IF_USED(name, macro)` is then `macro` only if the name is among them.
// A builtin that is defined this way cannot be called by another.
#define __SKIP(...)
#define __SECOND(first, second, ...) second
#define __PICK(...) __SECOND(__VA_ARGS__)
#define __IF_USED(name, macro) __PICK(__USES_##name macro, __SKIP, )

// Defines the builtin `name` by calling `macro(T, S, U, name, ...)` for each type in the list `types`.
#define __DEFINE(name, types, macro, ...) __IF_USED(name, types)(macro, name, __VA_ARGS__)

// Lists of types. Each type T comes with the signed and unsigned integers, S and U, of its size.
#define __INTS(macro, ...) macro(int, int, uint, __VA_ARGS__) macro(uint, int, uint, __VA_ARGS__)
#define __LONGS(macro, ...) macro(long, long, ulong, __VA_ARGS__) macro(ulong, long, ulong, __VA_ARGS__)
#define __NARROW_INTEGERS(macro, ...)                                                  \
    macro(char, char, uchar, __VA_ARGS__) macro(uchar, char, uchar, __VA_ARGS__)       \
    macro(short, short, ushort, __VA_ARGS__) macro(ushort, short, ushort, __VA_ARGS__) \
    __INTS(macro, __VA_ARGS__)
#define __INTEGERS(macro, ...) __NARROW_INTEGERS(macro, __VA_ARGS__) __LONGS(macro, __VA_ARGS__)

#define __FLOAT(macro, ...) macro(float, int, uint, __VA_ARGS__)
#ifdef cl_khr_fp64
#define __DOUBLE(macro, ...) macro(double, long, ulong, __VA_ARGS__)
#else
#define __DOUBLE(macro, ...)
#endif
#ifdef cl_khr_fp16
#define __HALF(macro, ...) macro(half, short, ushort, __VA_ARGS__)
#else
#define __HALF(macro, ...)
#endif
#define __FLOAT_AND_DOUBLE(macro, ...) __FLOAT(macro, __VA_ARGS__) __DOUBLE(macro, __VA_ARGS__)
#define __REALS(macro, ...) __FLOAT_AND_DOUBLE(macro, __VA_ARGS__) __HALF(macro, __VA_ARGS__)
#define __NUMBERS(macro, ...) __INTEGERS(macro, __VA_ARGS__) __REALS(macro, __VA_ARGS__)

// Lists of vector widths and of address spaces.
#define __WIDTHS(macro, ...)                                          \
    macro(2, __VA_ARGS__) macro(3, __VA_ARGS__) macro(4, __VA_ARGS__) \
    macro(8, __VA_ARGS__) macro(16, __VA_ARGS__)
#if __OPENCL_C_VERSION__ == 200 || defined(__opencl_c_generic_address_space)
#define __HAS_GENERIC_SPACE
#define __GENERIC_SPACE(macro, ...) macro(__generic, __VA_ARGS__)
#else
#define __GENERIC_SPACE(macro, ...)
#endif
#define __WRITABLE_SPACES(macro, ...)                                                      \
    macro(__private, __VA_ARGS__) macro(__local, __VA_ARGS__) macro(__global, __VA_ARGS__) \
    __GENERIC_SPACE(macro, __VA_ARGS__)
#define __READABLE_SPACES(macro, ...) __WRITABLE_SPACES(macro, __VA_ARGS__) macro(__constant, __VA_ARGS__)

#define __EACH_LANE(n) _Pragma("unroll") for (int i = 0; i < n; i++)

// The body of a function whose result, n lanes of type R, has `value` in lane i.
#define __LANEWISE(R, n, value)           \
    {                                     \
        R##n result;                      \
        __EACH_LANE(n) result[i] = value; \
        return result;                    \
    }

#define __VECTOR_1(n, R, name, X) __BUILTIN R##n name(X##n x) __LANEWISE(R, n, name(x[i]))
#define __VECTOR_2(n, R, name, X, Y) __BUILTIN R##n name(X##n x, Y##n y) __LANEWISE(R, n, name(x[i], y[i]))
#define __VECTOR_3(n, R, name, X, Y, Z) \
    __BUILTIN R##n name(X##n x, Y##n y, Z##n z) __LANEWISE(R, n, name(x[i], y[i], z[i]))
#define __VECTOR_AND_SCALAR(n, T, name, Y) __BUILTIN T##n name(T##n x, Y y) __LANEWISE(T, n, name(x[i], y))

// `R name(X x, Y y, Z z)`, which returns `value`, and the same for each lane of vectors.
#define __FUNCTION_1(R, name, X, value) \
    __BUILTIN R name(X x) { return value; } __WIDTHS(__VECTOR_1, R, name, X)
#define __FUNCTION_2(R, name, X, Y, value) \
    __BUILTIN R name(X x, Y y) { return value; } __WIDTHS(__VECTOR_2, R, name, X, Y)
#define __FUNCTION_3(R, name, X, Y, Z, value) \
    __BUILTIN R name(X x, Y y, Z z) { return value; } __WIDTHS(__VECTOR_3, R, name, X, Y, Z)

// The usual signatures, for __DEFINE: the result and the arguments x, y and z have one type.
#define __UNARY(T, S, U, name, value) __FUNCTION_1(T, name, T, value)
#define __BINARY(T, S, U, name, value) __FUNCTION_2(T, name, T, T, value)
#define __TERNARY(T, S, U, name, value) __FUNCTION_3(T, name, T, T, T, value)
#define __BINARY_OR_SCALAR_Y(T, S, U, name, value) \
    __FUNCTION_2(T, name, T, T, value) __WIDTHS(__VECTOR_AND_SCALAR, T, name, T)
