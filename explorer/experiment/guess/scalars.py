"""Values for scalar arguments, from their names and from how the kernel uses them."""

import math
import re

import numpy as np

from explorer.experiment.guess.text import KernelText

# The first pattern that matches a whole name, in lower case and without underscores, gives its value.
_FLOATS = {r".*(eps|epsilon|tol|tolerance)": 1e-5, r"dt|.*(timestep|deltatime)": 0.01, r"a|alpha": 2.0}
_INTEGERS = {
    r".*(offset|start|begin|base|first|index|idx|pad|padding|halo|border)[xyz\d]?": 0,
    r"max(iter|step).*": 64,
    r".*(iter|iters|iterations?|steps|repeats?|reps|samples|rounds|loops)": 16,
    r".*bins?(count|size)?": 256,
    r"(mask|filter|kernel|window|k)(width|height|size|dim.*)": 3,
    r".*(radius|channels|features|clusters)": 4,
    r".*(shift|stage|pass|level|bits?|seed|flag|inc[xy]?)|log.*": 1,
}
_AXES = (
    r".*(width|cols|columns|pitch|stride)|w|nx|.*(dim|size)x|ld.",
    r".*(height|rows)|h|ny|.*(dim|size)y",
    r".*depth|nz|.*(dim|size)z",
)
_COUNT = r"[nmk]|n[a-z]|num.*|.*(size|count|len|length|dim|elements|elems|total|items|num)"
_UNNAMED = r"arg\d+"  # in assembly; most such integers are the problem's size
_GROUP = r"(block|tile|group|local)(size|dim|width)"


def _plain(name: str) -> str:
    return name.split(".")[-1].lower().replace("_", "")


def bounded_axis(text: KernelText, name: str) -> int | None:
    """The dimension whose global id is compared with this argument, as in `if (i < n)`."""
    compared = rf"\b(\w+(?:\(\d\))?)(?:\s*\+\s*\w+)?\s*(?:<=?|>=?)\s*\(?{name}\b(?!\s*\*)"
    for match in re.finditer(rf"{compared}|\b{name}\s*(?:<=?|>=?)\s*(\w+)", text.body):
        axes = _id_axes(text, match[1] or match[2], match.start(), 3)
        if len(axes) == 1:
            return axes.pop()
    return None


def _id_axes(text: KernelText, expression: str, position: int, depth: int) -> set[int]:
    axes = {int(axis) for axis in re.findall(r"get_(?:global|group)_id\s*\(\s*([012])", expression)}
    for name in re.findall(r"\w+", expression) if depth else ():
        values = [each for each in text.assignments.get(name, ()) if each[0] < position and each[1] == "="]
        if values and not re.search(r"[\[/%]", values[-1][2]):
            axes |= _id_axes(text, values[-1][2], values[-1][0], depth - 1)
    return axes


def named_axis(name: str) -> int | None:
    return next((axis for axis, pattern in enumerate(_AXES) if re.fullmatch(pattern, _plain(name))), None)


def guess_scalar(
    text: KernelText,
    name: str,
    dtype: np.dtype[np.generic],
    axis: int | None,
    global_size: tuple[int, ...],
    local_size: tuple[int, ...],
) -> int | float:
    """`axis` is the argument's `bounded_axis`."""
    if dtype.kind == "f":
        return next((value for pattern, value in _FLOATS.items() if re.fullmatch(pattern, _plain(name))), 1.0)
    if dtype.itemsize == 1:
        return 1
    return min(_integer(text, name, axis, global_size, local_size), (1 << 8 * dtype.itemsize - 1) - 1)


def _integer(
    text: KernelText, name: str, axis: int | None, global_size: tuple[int, ...], local_size: tuple[int, ...]
) -> int:
    plain = _plain(name)
    for pattern, value in _INTEGERS.items():
        if re.fullmatch(pattern, plain) and (axis is None or value == 0):
            return value
    if axis is not None and axis < len(global_size):
        return global_size[axis]
    if re.fullmatch(_GROUP, plain):
        return local_size[0]
    axis = named_axis(name)
    if axis is not None and len(global_size) > 1:
        return global_size[axis] if axis < len(global_size) else 4
    if plain.endswith("stride"):
        return 1
    word, nearby = rf"\b{re.escape(name)}\b", text.surroundings(name)
    if axis is not None and re.search(
        rf"[/%]\s*{word}|{word}\s*\*\s*\w*(height|rows|width|cols)", nearby, re.I
    ):
        return 1 << (math.isqrt(global_size[0]).bit_length() - 1)  # one id runs over a whole picture
    is_limit = any(re.search(word, loop.limit) for loop in text.loops)
    is_pitch = re.search(rf"\*\s*{word}\s*\+|{word}\s*\*\s*\w+\s*\+", nearby)
    if axis is not None or re.fullmatch(f"{_COUNT}|{_UNNAMED}", plain):
        return global_size[0]
    return min(global_size[0], 16) if is_limit or is_pitch else 1
