"""Conversions to and from floating point, against exact arithmetic. PoCL gets some of them wrong."""

import math

import numpy as np
import pytest

from tests.languages.devices import EACH_REAL
from tests.languages.expressions import INTEGERS, Batch, Case, layout, mixed_values

TO_WHOLE = {"": math.trunc, "_rte": round, "_rtz": math.trunc, "_rtp": math.ceil, "_rtn": math.floor}


def to_integer(value, dtype, mode):
    limits = np.iinfo(dtype)
    return 0 if math.isnan(value) else TO_WHOLE[mode](min(max(value, limits.min), limits.max))


def to_real(value, dtype, mode):
    """Python compares an int with a float exactly."""
    with np.errstate(over="ignore"):
        nearest = np.array(value).astype(dtype)[()]
        if float(nearest) < value and (mode == "_rtp" or (mode == "_rtz" and value < 0)):
            return np.nextafter(nearest, dtype.type(np.inf))
        if float(nearest) > value and (mode == "_rtn" or (mode == "_rtz" and value > 0)):
            return np.nextafter(nearest, dtype.type(-np.inf))
    return nearest


def conversion(target, saturation, mode, source, values):
    dtype = layout(target)[0]
    convert = to_real if dtype.kind == "f" else to_integer
    expected = np.array([convert(value, dtype, mode) for value in values.ravel().tolist()], dtype)
    return Case(target, f"convert_{target}{saturation}{mode}(x)", [(source, values)]), expected


def conversions(real, rng):
    for mode in TO_WHOLE:
        for integer in INTEGERS:
            yield conversion(integer, "_sat", mode, real, mixed_values(real, rng))
        for integer in ("short", "int2", "uint", "long", "ulong"):
            target = real + "2" * integer.endswith("2")
            yield conversion(target, "", mode, integer, mixed_values(integer, rng))
        in_range = np.nan_to_num(mixed_values(f"{real}2", rng)).clip(-1e9, 1e9)
        yield conversion("int2", "", mode, f"{real}2", in_range)
        if real == "double":
            yield conversion(
                "float3", "", mode, "double3", mixed_values("double3", rng).clip(-1e99, 1e99) * 2**66 + 1
            )


@pytest.mark.parametrize(("real", "gpu"), EACH_REAL)
def test_each_rounding_mode(real, gpu):
    cases, expected = zip(*conversions(real, np.random.default_rng(12)), strict=True)
    batch = Batch(cases)
    assert batch.differences(batch.on(gpu), expected) == []
