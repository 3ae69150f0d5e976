"""Whether two arrays agree, and where they first do not."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

# By a float's bytes. Chips differ in fusing, denormals and the order of sums, so floats seldom match exactly.
RELATIVE_TOLERANCE = {2: 1e-2, 4: 1e-4, 8: 1e-10}


@dataclass(frozen=True)
class Difference:
    index: tuple[int, ...]  # the first that differs
    actual: Any
    expected: Any
    count: int
    size: int

    def describe(self, name: str) -> str:
        index = ", ".join(map(str, self.index))
        return (
            f"{name}[{index}] is {self.actual!s}, not {self.expected!s}; "
            f"{self.count:,} of {self.size:,} elements differ"
        )


def slabs(array: NDArray[Any]) -> list[slice]:
    """Runs of rows of about a million elements, so that wider copies of a large buffer stay small."""
    step = max((len(array) << 20) // max(array.size, 1), 1)
    return [slice(start, start + step) for start in range(0, len(array), step)]


def default_tolerances(dtype: np.dtype[Any], expected: NDArray[Any]) -> tuple[float, float]:
    """rtol and atol for floats. atol follows the median size: a sum that cancels keeps its terms' error."""
    rtol = RELATIVE_TOLERANCE.get(np.finfo(dtype).dtype.itemsize, 0.0)
    sizes = np.abs(expected[np.isfinite(expected)])
    return rtol, rtol * float(np.median(sizes)) if sizes.size else 0.0


def first_difference(
    actual: NDArray[Any], expected: NDArray[Any], rtol: float | None = None, atol: float | None = None
) -> Difference | None:
    """The arrays have one shape. Integers must be equal unless a tolerance is given; NaN equals NaN.

    With no tolerance given, floats get `default_tolerances`.
    """
    actual, expected = np.atleast_1d(actual, expected)
    differs = actual != expected
    is_float = actual.dtype.kind in "fc"
    if differs.any() and actual.dtype.kind in "fciu" and (is_float or rtol or atol):
        if rtol is None and atol is None:
            rtol, atol = default_tolerances(actual.dtype, expected)
        wide = np.result_type(actual, np.float64)
        for rows in slabs(actual):
            pair = actual[rows].astype(wide), expected[rows].astype(wide)
            with np.errstate(all="ignore"):
                differs[rows] &= ~np.isclose(*pair, rtol or 0, atol or 0, equal_nan=True)
    if not differs.any():
        return None
    index = tuple(map(int, np.unravel_index(np.argmax(differs), differs.shape)))
    return Difference(index, actual[index], expected[index], int(differs.sum()), differs.size)


def disagreements(first: Mapping[str, NDArray[Any]], second: Mapping[str, NDArray[Any]]) -> list[str]:
    """A sentence for each buffer of the second run that differs from the first's. Empty if all agree."""
    sentences = []
    for name, expected in first.items():
        actual = second.get(name)
        if actual is None or (actual.shape, actual.dtype) != (expected.shape, expected.dtype):
            sentences.append(f"{name} differs in size or type")
        elif difference := first_difference(actual, expected):
            sentences.append(difference.describe(name))
    return sentences
