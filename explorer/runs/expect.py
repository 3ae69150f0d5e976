"""Checks a run against its experiment's `[expect]`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.analysis.figures import Figures
from explorer.compiler import Source
from explorer.engine import run_to_end
from explorer.errors import InputError, located, require_known
from explorer.experiment.buffers import index_names, spread
from explorer.experiment.datafiles import map_npy, read_array
from explorer.experiment.expressions import evaluate, evaluate_number
from explorer.experiment.lazy import SLAB, Lazy
from explorer.experiment.model import Bounds, ExpectedOutput
from explorer.experiment.prepare import Prepared, prepare
from explorer.runs.outputs import Outputs
from explorer.runtime.elements import convert, is_bfloat16, kind_of

# By a float's bytes. Chips differ in fusing, denormals and the order of sums, so floats seldom match exactly.
RELATIVE_TOLERANCE = {2: 1e-2, 4: 1e-4, 8: 1e-10}
BFLOAT16_TOLERANCE = 4e-2  # five steps of its last digit


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    text: str


def check_expectations(prepared: Prepared, outputs: Outputs, figures: Figures) -> list[Check]:
    """A functional run leaves bounds out."""
    references = cache(partial(_run_reference, prepared))
    checks = []
    for name, expected in prepared.experiment.expect.items():
        with located(prepared.experiment.origin), located(f"expect.{name}"):
            if isinstance(expected, ExpectedOutput):
                actual = outputs.glance(name)
                origin, values = _expected_values(name, expected, prepared, actual, references)
                checks.append(_check_output(name, expected, actual, origin, values))
            elif figures.run.timed:
                measures = figures.named("cycles", "seconds", "instructions", "waves_per_cu")
                require_known([name], measures, "counter")
                checks.append(_check_bounds(name, expected, prepared, measures[name]))
    return checks


def _check_bounds(name: str, bounds: Bounds, prepared: Prepared, value: float) -> Check:
    low, high = (
        None if end is None else evaluate_number(end, prepared.parameters) for end in (bounds.min, bounds.max)
    )
    passed = (low is None or value >= low) and (high is None or value <= high)
    ends = [
        f"{words} {end:,.10g}" for words, end in (("at least", low), ("at most", high)) if end is not None
    ]
    verdict = "as expected" if passed else "but should be"
    return Check(name, passed, f"{name} is {value:,.10g}, {verdict}{':' * passed} {' and '.join(ends)}")


def _check_output(
    name: str, expected: ExpectedOutput, actual: NDArray[Any], origin: str, values: Lazy
) -> Check:
    if not all(tolerance >= 0 for tolerance in (expected.rtol or 0, expected.atol or 0)):
        raise InputError("rtol and atol cannot be negative.")
    if values.size != actual.size:
        raise InputError(f"{name} has {actual.size:,} elements, but {origin} has {values.size:,}.")
    if values.dtype != actual.dtype and not {kind_of(values.dtype), kind_of(actual.dtype)} <= set("biuf"):
        raise InputError(f"{name} holds {actual.dtype}, but {origin} holds {values.dtype}.")
    if kind_of(actual.dtype) == "f":
        values = _cast(values, actual.dtype)
    if sentence := difference(name, actual, values, expected.rtol, expected.atol):
        return Check(name, False, f"{name} does not match {origin}: {sentence}")
    return Check(name, True, f"{name} matches {origin}")


def _expected_values(
    name: str,
    expected: ExpectedOutput,
    prepared: Prepared,
    actual: NDArray[Any],
    references: Callable[[Path], Outputs],
) -> tuple[str, Lazy]:
    """What messages call the values, and the values."""
    if expected.reference is not None:
        array = references(expected.reference).glance(name)
        return f"the output of {expected.reference.name}", Lazy.stored(array, widen=False)
    if expected.file is not None:
        read = map_npy if expected.file.suffix.lower() == ".npy" else read_array
        array = read(expected.file)
        are_bits = is_bfloat16(actual.dtype) and array.dtype == np.uint16
        return expected.file.name, Lazy.stored(array.view(actual.dtype) if are_bits else array, widen=False)
    if expected.values is not None:
        return "the expected values", Lazy.stored(convert(expected.values, actual.dtype), widen=False)
    names = {**index_names(actual.shape), **prepared.symbols, **prepared.workload.buffers}
    is_whole = actual.dtype.kind in "iu"
    values = spread(evaluate(expected.expression, names | prepared.parameters, whole=is_whole), actual.shape)
    wraps = is_whole and values.dtype.kind in "iu"  # as in C
    return str(expected.expression), _cast(values, actual.dtype) if wraps else values


def _cast(values: Lazy, dtype: np.dtype[Any]) -> Lazy:
    return Lazy(values.shape, np.errstate(over="ignore")(lambda places: values.at(places).astype(dtype)))


def difference(
    name: str, actual: NDArray[Any], expected: Lazy, rtol: float | None = None, atol: float | None = None
) -> str:
    """A sentence on where two arrays of one size differ; empty if they agree. NaN equals NaN.

    With no tolerance given, integers must be equal, and floats must agree within rounding.
    """
    is_float = kind_of(actual.dtype) in "fc"
    if is_float and rtol is None and atol is None:
        rtol, atol = _default_tolerances(actual.dtype, expected)
    is_inexact = is_float or (actual.dtype.kind in "iu" and (rtol or atol))
    first, count, flat = "", 0, actual.reshape(-1)
    for part, wanted in expected.slabs():
        differs = flat[part] != wanted
        if is_inexact and differs.any():
            wide = np.result_type(actual, np.float64)
            pair = flat[part].astype(wide), wanted.astype(wide)
            with np.errstate(all="ignore"):
                differs &= ~np.isclose(*pair, rtol or 0, atol or 0, equal_nan=True)
        if differs.any() and not first:
            at = int(differs.argmax())
            index = ", ".join(map(str, np.unravel_index(part.start + at, actual.shape or (1,))))
            first = f"{name}[{index}] is {flat[part][at]!s}, not {wanted[at]!s}"
        count += int(differs.sum())
    return first and f"{first}; {count:,} of {actual.size:,} elements differ"


def _default_tolerances(dtype: np.dtype[Any], expected: Lazy) -> tuple[float, float]:
    """rtol and atol. A sum that cancels keeps its terms' error, so atol follows the median size."""
    places = np.arange(min(expected.size, SLAB))
    if expected.size > SLAB:  # a fixed sample will do
        places = np.random.RandomState(0).randint(0, expected.size, SLAB, np.int64)
    sample = expected.at(places)
    if is_bfloat16(dtype):
        rtol, sample = BFLOAT16_TOLERANCE, sample.astype(np.float32)
    else:
        rtol = RELATIVE_TOLERANCE.get(np.finfo(dtype).dtype.itemsize, 0.0)
    sizes = np.abs(sample[np.isfinite(sample)])
    return rtol, rtol * float(np.median(sizes)) if sizes.size else 0.0


def _run_reference(prepared: Prepared, path: Path) -> Outputs:
    experiment = replace(
        prepared.experiment, source=Source.from_file(path), expect={}, overrides={}, path=None
    )
    reference = prepare(experiment, prepared.workload.gpu)
    return Outputs(reference, run_to_end(reference.workload, timed=False, check_lds=False))
