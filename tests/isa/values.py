"""Edge values, and exact arithmetic to compare with."""

import math
from fractions import Fraction
from itertools import product

import numpy as np

U16, U32, U64, I16, I32, I64 = np.uint16, np.uint32, np.uint64, np.int16, np.int32, np.int64
F16, F32, F64 = np.float16, np.float32, np.float64
NEAREST, UP, DOWN, TO_ZERO = range(4)  # as the MODE register numbers them


def wrapped(numbers, dtype):
    bits = 8 * np.dtype(dtype).itemsize
    return np.array([int(number) % (1 << bits) for number in numbers], f"u{bits // 8}").view(dtype)


def exact(function, dtype, *arrays):
    """`function` on Python's numbers, which never overflow, wrapped to `dtype`."""
    return wrapped(map(function, *(array.tolist() for array in arrays)), dtype)


def saturated(function, dtype, *arrays):
    limits = np.iinfo(dtype)
    return exact(lambda *numbers: min(max(function(*numbers), limits.min), limits.max), dtype, *arrays)


def signed(number, bits):
    return (number + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def integers(dtype):
    bits = 8 * np.dtype(dtype).itemsize
    top = 1 << bits - 1
    return wrapped(
        [0, 1, 7, bits, bits + 3, -1, -2, top, top - 1, 0x800000, 0x9E3779B97F4A7C15, -77777], dtype
    )


def floats(dtype):
    info = np.finfo(dtype)
    sizes = [
        0,
        info.smallest_subnormal,
        info.tiny * 0.75,
        info.tiny,
        0.5,
        1 + info.eps,
        2.5,
        info.max,
        np.inf,
    ]
    return np.array([*sizes, *(-float(size) for size in sizes), np.nan], dtype)


def combinations(*arrays):
    picks = np.array(list(product(*(range(len(array)) for array in arrays))))
    return [array[column] for array, column in zip(arrays, picks.T, strict=True)]


def random_bits(dtype, shape, seed=1):
    count = math.prod(np.atleast_1d(shape)) * np.dtype(dtype).itemsize
    return np.frombuffer(np.random.default_rng(seed).bytes(count), dtype).reshape(shape).copy()


def flushed(array):
    return np.where(abs(array) < np.finfo(array.dtype).tiny, np.copysign(0, array), array).astype(array.dtype)


def halves(low, high):
    return low.view(U16).astype(U32) | high.view(U16).astype(U32) << 16


def rounded(value, dtype, mode=NEAREST):
    """A fraction other than 0, rounded once."""
    info = np.finfo(dtype)
    exponent = value.numerator.bit_length() - value.denominator.bit_length()
    exponent -= abs(value) < Fraction(2) ** exponent
    step = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    size = abs((round, math.ceil, math.floor, math.trunc)[mode](value / step) * step)
    overflow = math.inf if mode in (NEAREST, UP if value > 0 else DOWN) else float(info.max)
    return (overflow if size > Fraction(float(info.max)) else float(size)) * (1 if value > 0 else -1)


def fused(a, b, c, mode=NEAREST):
    """a * b + c, rounded once. IEEE 754 gives a sum that cancels the sign -0 when rounding down."""

    def one(x, y, z):
        if not (math.isfinite(x) and math.isfinite(y)):
            return x * y + z
        if not math.isfinite(z):
            return z
        value = Fraction(x) * Fraction(y) + Fraction(z)
        if value:
            return rounded(value, a.dtype, mode)
        return -(-x * y - z) if mode == DOWN else x * y + z

    return np.array(list(map(one, a.tolist(), b.tolist(), c.tolist())), a.dtype)


def lowest(a, b):
    """IEEE's minNum, with -0 below +0."""
    return np.where(a == b, np.where(np.signbit(a), a, b), np.fmin(a, b))


def highest(a, b):
    return -lowest(-a, -b)


def bfloat(values):
    """The bits of numbers that bfloat16 holds exactly."""
    return (values.astype(F32).view(U32) >> 16).astype(U16)
