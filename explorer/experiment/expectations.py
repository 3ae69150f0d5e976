"""An experiment's `[expect]`, held against a run."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.analysis.comparison import first_difference, slabs
from explorer.compiler import Source
from explorer.errors import InputError
from explorer.experiment.buffers import index_names, spread
from explorer.experiment.datafiles import read_array
from explorer.experiment.elements import convert
from explorer.experiment.expressions import evaluate, evaluate_number
from explorer.experiment.messages import located, require_known
from explorer.experiment.model import Bounds, ExpectedOutput
from explorer.experiment.outputs import Outputs
from explorer.experiment.preparation import Prepared, prepare
from explorer.experiment.simulating import run_to_end


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    text: str


def check_expectations(
    prepared: Prepared, outputs: Outputs, measures: Mapping[str, float] | None
) -> list[Check]:
    """A functional run has no `measures`, so its bounds are left out."""
    references = cache(partial(_run_reference, prepared))
    checks = []
    for name, expected in prepared.experiment.expect.items():
        with located(prepared.experiment.origin), located(f"expect.{name}"):
            if isinstance(expected, ExpectedOutput):
                checks.append(_check_output(name, expected, prepared, outputs[name], references))
            elif measures is not None:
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
    name: str,
    expected: ExpectedOutput,
    prepared: Prepared,
    actual: NDArray[Any],
    references: Callable[[Path], Outputs],
) -> Check:
    if not all(tolerance >= 0 for tolerance in (expected.rtol or 0, expected.atol or 0)):
        raise InputError("rtol and atol cannot be negative.")
    if expected.reference is not None:
        origin, values = f"the output of {expected.reference.name}", references(expected.reference)[name]
    elif expected.file is not None:
        origin, values = expected.file.name, read_array(expected.file)
    elif expected.values is not None:
        origin, values = "the expected values", convert(expected.values, actual.dtype)
    else:
        origin = str(expected.expression)
        values = spread(_evaluate(expected.expression, prepared, actual), actual.shape)
    if values.size != actual.size:
        raise InputError(f"{name} has {actual.size:,} elements, but {origin} has {values.size:,}.")
    if values.dtype != actual.dtype and not {values.dtype.kind, actual.dtype.kind} <= set("biuf"):
        raise InputError(f"{name} holds {actual.dtype}, but {origin} holds {values.dtype}.")
    if actual.dtype.kind == "f":
        with np.errstate(over="ignore"):
            values = values.astype(actual.dtype, copy=False)
    difference = first_difference(actual, values.reshape(actual.shape), expected.rtol, expected.atol)
    if difference:
        return Check(name, False, f"{name} does not match {origin}: {difference.describe(name)}")
    return Check(name, True, f"{name} matches {origin}")


def _evaluate(expression: object, prepared: Prepared, actual: NDArray[Any]) -> Any:
    inputs = {**prepared.symbols, **prepared.workload.buffers}
    if actual.dtype.kind == "f" and (used := _elementwise_inputs(expression, prepared, actual)):
        floats = np.empty_like(actual)
        for rows in slabs(actual):
            slab = {name: widened(array[rows]) for name, array in used.items()}
            with np.errstate(over="ignore"):
                floats[rows] = evaluate(expression, {**slab, **prepared.parameters}, whole=False)
        return floats
    arrays = {name: partial(widened, array) for name, array in inputs.items()}
    names = {**index_names(actual.shape), **arrays, **prepared.parameters}
    is_whole = actual.dtype.kind in "iu"
    values = np.asarray(evaluate(expression, names, whole=is_whole))
    return values.astype(actual.dtype) if is_whole and values.dtype.kind in "iu" else values  # wraps, as in C


def _elementwise_inputs(
    expression: object, prepared: Prepared, actual: NDArray[Any]
) -> dict[str, NDArray[Any]]:
    """The buffers that it names, if it is plain arithmetic on buffers shaped as the output; else none."""
    names = set(re.findall(r"\b[A-Za-z_]\w*", str(expression))) - prepared.parameters.keys()
    buffers = prepared.workload.buffers
    if not actual.ndim or not re.fullmatch(r"[\w\s.+*/()-]+", str(expression)) or not names <= buffers.keys():
        return {}
    return (
        {name: buffers[name] for name in names}
        if all(buffers[n].shape == actual.shape for n in names)
        else {}
    )


def widened(array: NDArray[Any]) -> NDArray[Any]:
    """So that the expression is more exact than the kernel."""
    wide = {"f": np.float64, "i": np.int64, "u": np.int64, "b": np.int64}
    return array.astype(wide.get(array.dtype.kind, array.dtype))


def _run_reference(prepared: Prepared, path: Path) -> Outputs:
    experiment = replace(
        prepared.experiment, source=Source.from_file(path), expect={}, overrides={}, path=None
    )
    reference = prepare(experiment, prepared.workload.gpu)
    return Outputs(reference, run_to_end(reference.workload, timed=False, check_lds=False))
