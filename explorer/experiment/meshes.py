"""Triangles from Wavefront OBJ files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.errors import InputError, require_known
from explorer.limits import MAX_OBJ_BYTES, MAX_TRIANGLES
from explorer.textfiles import read_text

_LISTS = {"v": ("vertex", 3), "vt": ("texture coordinate", 2), "vn": ("normal", 3)}


@dataclass(frozen=True)
class Mesh:
    """Each is by triangle, corner and coordinate. What the file leaves out is zero."""

    positions: NDArray[np.float32]
    texture_coordinates: NDArray[np.float32]
    normals: NDArray[np.float32]


def read_obj(path: Path) -> Mesh:
    """A polygon becomes a fan of triangles. Materials, groups, lines and curves are passed over."""
    lists: dict[str, list[list[float]]] = {key: [[0.0] * size] for key, (_, size) in _LISTS.items()}
    corners: list[list[int]] = []
    waiting: list[str] = []
    for number, line in enumerate(read_text(path, MAX_OBJ_BYTES).split("\n"), 1):
        line = line.partition("#")[0].rstrip()
        waiting += line.removesuffix("\\").split()
        if line.endswith("\\") or not waiting:
            continue
        (key, *words), waiting = waiting, []
        try:
            if key in _LISTS:
                lists[key].append(_point(key, words))
            elif key == "f":
                corners += _fan([_corner(word, lists) for word in words])
        except ValueError as error:
            raise InputError(f"{path.name}, line {number}: {error}.") from None
        if len(corners) > 3 * MAX_TRIANGLES:
            raise InputError(f"{path.name} has more than the limit of {MAX_TRIANGLES:,} triangles.")
    if not corners:
        raise InputError(f"{path.name} has no faces. An OBJ file gives them in lines such as 'f 1 2 3'.")
    numbers = np.array(corners).reshape(-1, 3, 3)
    with np.errstate(over="ignore"):
        return Mesh(
            *(np.array(lists[key], np.float32)[numbers[..., part]] for part, key in enumerate(_LISTS))
        )


def mesh_part(path: Path, part: str) -> NDArray[Any]:
    """Vertices are rows of a position, a normal and a texture coordinate, in the order of their first use."""
    require_known([part], ("vertices", "indices"), "part")
    mesh = read_obj(path)
    corners = np.concatenate([mesh.positions, mesh.normals, mesh.texture_coordinates], axis=2).reshape(-1, 8)
    _, firsts, numbers = np.unique(corners, axis=0, return_index=True, return_inverse=True)
    if part == "vertices":
        return corners[np.sort(firsts)]
    return firsts.argsort().argsort()[numbers].astype(np.uint32).reshape(-1, 3)


def _point(key: str, words: list[str]) -> list[float]:
    name, size = _LISTS[key]
    words = [*words, "0"] if key == "vt" and words else words
    try:
        values = [float(word) for word in words[:size]]
    except ValueError:
        values = []
    if len(values) < size or not all(abs(value) < 1e38 for value in values):
        raise ValueError(f"a {name} is {size} numbers with a decimal point, not '{' '.join(words)[:60]}'")
    return values


def _corner(word: str, lists: dict[str, list[list[float]]]) -> list[int]:
    numbers = []
    for key, text in zip(_LISTS, [*word.split("/"), "", ""], strict=False):
        count = len(lists[key]) - 1
        if not (text or key == "v"):
            numbers.append(0)
        elif text.removeprefix("-").isdecimal() and 0 < abs(int(text)) <= count:
            numbers.append(int(text) % (count + 1))
        else:
            raise ValueError(f"there is no {_LISTS[key][0]} '{text[:20]}'; {count:,} come before this line")
    return numbers


def _fan(corners: list[list[int]]) -> list[list[int]]:
    if len(corners) < 3:
        raise ValueError("a face has at least three corners")
    return [
        corner for last in range(2, len(corners)) for corner in (corners[0], corners[last - 1], corners[last])
    ]
