"""Cutting a mesh's faces into triangles."""

from collections import deque
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.errors import InputError
from explorer.limits import MAX_CONCAVE_CORNERS

_SLIVER = 1e-6  # of a face's area; rounding may turn so small a triangle over


def triangulate(points: NDArray[Any], sizes: Sequence[int]) -> NDArray[np.intp]:
    """Rows of three numbers into `points`, which has each face's corners in turn. A convex face is a fan."""
    points, counts = points.astype(np.float64), np.array(sizes) - 2
    firsts, faces = counts.cumsum() - counts, np.repeat(np.arange(len(counts)), counts)
    seconds = np.arange(len(faces)) + 2 * faces + 1
    triangles = np.stack([firsts[faces] + 2 * faces, seconds, seconds + 1], axis=1)
    a, b, c = points[triangles.T]
    areas = np.cross(b - a, c - a)
    normals = np.add.reduceat(areas, firsts)
    is_turned_over = ((areas + _SLIVER * normals[faces]) * normals[faces]).sum(axis=1) < 0
    for face in np.unique(faces[is_turned_over]).tolist():
        if sizes[face] > MAX_CONCAVE_CORNERS:
            raise InputError(
                f"face {face + 1:,} is concave, with more than the limit of {MAX_CONCAVE_CORNERS:,} corners. "
                "Export the mesh as triangles."
            )
        first, start = firsts[face], firsts[face] + 2 * face
        outline = _flattened(points[start : start + sizes[face]], normals[face])
        triangles[first : first + counts[face]] = start + np.array(_clip_ears(outline))
    return triangles


def _flattened(points: NDArray[Any], normal: NDArray[Any]) -> NDArray[np.complex128]:
    """Seen along the axis nearest to the normal, so that the outline runs counter-clockwise."""
    axis = np.abs(normal).argmax()
    flat: NDArray[np.complex128] = points[:, axis - 2] + 1j * np.sign(normal[axis]) * points[:, axis - 1]
    return flat


def _clip_ears(outline: NDArray[np.complex128]) -> list[tuple[int, int, int]]:
    """Cuts off one corner after another whose triangle lies inside the outline."""
    size, triangles = len(outline), []
    neighbours = {corner: [(corner - 1) % size, (corner + 1) % size] for corner in range(size)}
    is_left, waiting = np.ones(size, bool), deque(range(size))
    while waiting and len(neighbours) > 3:
        if not is_left[corner := waiting.popleft()]:
            continue
        before, after = neighbours[corner]
        if _is_ear(outline[before], outline[corner], outline[after], outline[is_left]):
            triangles.append((before, corner, after))
            neighbours[before][1], neighbours[after][0], is_left[corner] = after, before, False
            del neighbours[corner]
            waiting += before, after
    first, *rest = neighbours  # more than three are left only if the outline crosses itself
    return triangles + [(first, *pair) for pair in pairwise(rest)]


def _is_ear(a: complex, b: complex, c: complex, corners: NDArray[np.complex128]) -> bool:
    if _leftwards(a, b, c) <= 0:
        return False
    for start, end in ((c, a), (a, b), (b, c)):
        corners = corners[_leftwards(start, end, corners) >= 0]
    return set(corners.tolist()) <= {a, b, c}  # an outline that goes round a hole passes some points twice


def _leftwards(start: complex, end: complex, points: Any) -> Any:
    """Positive to the left of the line, and exactly zero at its ends."""
    along, offsets = end - start, points - start
    return along.real * offsets.imag - along.imag * offsets.real
