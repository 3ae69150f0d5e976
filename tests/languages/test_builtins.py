"""The builtins whose results are exact, against PoCL."""

import functools
import itertools

import numpy as np
import pytest

from tests.languages.devices import GPUS, WITH_DOUBLES
from tests.languages.expressions import INTEGERS, Batch, Case, layout

SAME_SIZE = {"float": "int", "double": "long"}


def unsigned(name):
    name = SAME_SIZE.get(name, name)
    return name if name.startswith("u") else f"u{name}"


def widths():
    """Vectors share their scalar's code, so each case takes the next width instead of all six.

    Few are of bytes or shorts: on r600, LLVM spends registers on each such vector and never reuses them.
    """
    cycle = itertools.cycle(["", 2, "", 3, "", 4, ""])
    return lambda *scalars: next(cycle) if all(layout(name)[0].itemsize >= 4 for name in scalars) else ""


def integer_cases(rng):
    width = widths()
    for scalar in INTEGERS:
        for call in ("abs(x)", "abs_diff(x, y)"):
            n = width(scalar)
            yield Case.mixed(f"{unsigned(scalar)}{n}", call, *[f"{scalar}{n}"] * 2, rng=rng)
        calls = ["clz(x)", "popcount(x)", "mad_hi(x, y, z)", "mad_sat(x, y, z)", "bitselect(x, y, z)"]
        calls += [f"{name}(x, y)" for name in ("add_sat", "sub_sat", "hadd", "rhadd", "mul_hi", "rotate")]
        for call in [*calls, "select(x, y, z)", "clamp(x, min(y, z), max(y, z))"]:
            t = f"{scalar}{width(scalar)}"
            yield Case.mixed(t, call, t, t, t, rng=rng)
    for narrow, wide in zip(INTEGERS, INTEGERS[2:], strict=False):
        n = width(narrow)
        yield Case.mixed(f"{wide}{n}", "upsample(x, y)", f"{narrow}{n}", f"{unsigned(narrow)}{n}", rng=rng)
    for t in ("int", "uint2"):
        yield Case.mixed(t, "mul24(x >> 8, y >> 8)", t, t, rng=rng)
        yield Case.mixed(t, "mad24(x >> 8, y >> 8, z)", t, t, t, rng=rng)
    for t in ("char16", "short3", "int", "int8", "long2"):
        yield Case.mixed("int", "any(x) + 2 * all(x)", t, rng=rng)
    yield Case.mixed("uchar16", "max(x, y)", "uchar16", "uchar", rng=rng)
    yield Case.mixed("short8", "clamp(x, min(y, z), max(y, z))", "short8", "short", "short", rng=rng)
    yield Case.mixed("int2", "shuffle(x, y)", "int8", "uint2", rng=rng)
    yield Case.mixed("char8", "shuffle2(x, y, z)", "char4", "char4", "uchar8", rng=rng)
    yield Case.mixed("uchar4", "as_uchar4(x)", "int", rng=rng)
    for source, target in itertools.permutations(INTEGERS, 2):
        n = width(source, target)
        yield Case.mixed(f"{target}{n}", f"convert_{target}{n}_sat(x)", f"{source}{n}", rng=rng)
    yield Case.mixed("char16", "convert_char16_rtp(x)", "uint16", rng=rng)


def real_cases(real, rng):
    width = widths()
    tests = [f"{name}(x)" for name in ("isfinite", "isinf", "isnan", "isnormal", "signbit")]
    tests += [
        f"is{name}(x, y)" for name in ("equal", "notequal", "greater", "greaterequal", "less", "lessequal")
    ]
    for call in [*tests, "islessgreater(x, y)", "isordered(x, y)", "isunordered(x, y)"]:
        for n in ("", 3):
            case = Case.mixed(f"{SAME_SIZE[real]}{n}" if n else "int", call, *[f"{real}{n}"] * 2, rng=rng)
            case.inputs[1][1][::3] = case.inputs[0][1][::3]
            yield case
    for call in ("sign(x)", "step(x, y)", "copysign(x, y)", "nextafter(x, y)", "bitselect(x, y, z)"):
        t = f"{real}{width(real)}"
        yield Case.mixed(t, call, t, t, t, rng=rng)
    yield Case.mixed(f"{real}4", "select(x, y, z)", f"{real}4", f"{real}4", f"{unsigned(real)}4", rng=rng)
    yield Case.mixed(f"{real}4", "shuffle2(x, y, z)", f"{real}2", f"{real}2", f"{unsigned(real)}4", rng=rng)
    yield Case.mixed(f"{real}2", "nan(x)", f"{unsigned(real)}2", rng=rng)


FAMILIES = {
    "integer": integer_cases,
    "float": lambda rng: real_cases("float", rng),
    "double": lambda rng: real_cases("double", rng),
}


@functools.cache
def batch_of(family):
    return Batch(list(FAMILIES[family](np.random.default_rng(4))))


@pytest.mark.parametrize(
    ("family", "gpu"),
    [(family, gpu) for family in FAMILIES for gpu in (WITH_DOUBLES if family == "double" else GPUS)],
)
def test_agrees_with_pocl(family, gpu):
    batch = batch_of(family)
    assert batch.differences(batch.on(gpu), batch.on_pocl()) == []
