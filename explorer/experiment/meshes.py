"""Triangles from Wavefront OBJ files."""

import re
from array import array
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.errors import InputError, located, require_known
from explorer.experiment.polygons import triangulate
from explorer.limits import MAX_OBJ_BYTES, MAX_OBJ_VERTICES, MAX_TRIANGLES
from explorer.textfiles import read_text

_LISTS = {"v": ("vertex", 3), "vt": ("texture coordinate", 2), "vn": ("normal", 3)}
_OTHER_FORMATS = (".3ds", ".blend", ".dae", ".fbx", ".glb", ".gltf", ".mtl", ".off", ".ply", ".stl")
_COMMENT = re.compile(r"#(?!(?<=1\.#)[A-Z]).*")  # but Windows prints NaN as 1.#QNAN or -1.#IND
_NOT_FINITE = re.compile(r"(?i)[-+]?(nan|inf|1\.#)")
_CONTINUATION = re.compile(r"\\[ \t]*\n")
_STATEMENT = re.compile(r"(?im)^(?:[^\S\n]|\ufeff)*+(v[tn]?|f)(?![a-z_])(.*)")


@dataclass(frozen=True)
class Mesh:
    """Each is by triangle, corner and coordinate. What the file leaves out is zero."""

    positions: NDArray[np.float32]
    texture_coordinates: NDArray[np.float32]
    normals: NDArray[np.float32]


def read_obj(path: Path) -> Mesh:
    """Polygons are cut into triangles. Materials, groups, lines and curves are passed over."""
    if path.suffix.lower() in _OTHER_FORMATS:
        raise InputError(f"{path.name} is not an OBJ file. Export the mesh as Wavefront OBJ.")
    # A continued line is joined with \r, which the text lacks, so that lines can still be counted.
    text = _CONTINUATION.sub("\r", _COMMENT.sub("", read_text(path, MAX_OBJ_BYTES)))
    _check_size(path, text)
    lists = {key: array("f", [0.0] * size) for key, (_, size) in _LISTS.items()}
    corners, sizes = array("q"), []
    for statement in _STATEMENT.finditer(text):
        key, words = statement[1].lower(), statement[2].split()
        try:
            if not statement[2][:1].isspace() and words:
                raise ValueError(f"a space must follow '{key}'")
            if key in _LISTS:
                lists[key].extend(_point(key, words))
            elif len(words) < 3:
                raise ValueError("a face has at least three corners")
            else:
                corners.extend(number for word in words for number in _corner(word, lists))
                sizes.append(len(words))
        except ValueError as error:
            line = 1 + sum(text.count(end, 0, statement.start()) for end in "\n\r")
            raise InputError(f"{path.name}, line {line}: {error}.") from None
    if not sizes:
        raise InputError(f"{path.name} has no faces. An OBJ file gives them in lines such as 'f 1 2 3'.")
    parts = [
        np.array(lists[key]).reshape(-1, size)[np.array(corners[part::3])]
        for part, (key, (_, size)) in enumerate(_LISTS.items())
    ]
    with located(path.name):
        triangles = triangulate(parts[0], sizes)
    return Mesh(*(part[triangles] for part in parts))


def mesh_part(path: Path, part: str) -> NDArray[Any]:
    """Vertices are rows of a position, a normal and a texture coordinate, in the order of their first use."""
    require_known([part], ("vertices", "indices"), "part")
    mesh = read_obj(path)
    corners = np.concatenate([mesh.positions, mesh.normals, mesh.texture_coordinates], axis=2).reshape(-1, 8)
    _, firsts, numbers = np.unique(corners, axis=0, return_index=True, return_inverse=True)
    if part == "vertices":
        return corners[np.sort(firsts)]
    return firsts.argsort().argsort()[numbers].astype(np.uint32).reshape(-1, 3)


def _check_size(path: Path, text: str) -> None:
    """Counting is far quicker than reading the numbers."""
    triangles, counts = 0, Counter[str]()
    for statement in _STATEMENT.finditer(text):
        if (key := statement[1].lower()) == "f":
            triangles += max(len(statement[2].split(maxsplit=MAX_TRIANGLES + 2)) - 2, 1)
            if triangles > MAX_TRIANGLES:
                raise InputError(f"{path.name} has more than the limit of {MAX_TRIANGLES:,} triangles.")
        else:
            counts[key] += 1
            if counts[key] > MAX_OBJ_VERTICES:
                raise InputError(
                    f"{path.name} has more than the limit of {MAX_OBJ_VERTICES:,} '{key}' lines."
                )


def _point(key: str, words: list[str]) -> list[float]:
    name, size = _LISTS[key]
    words = [*words, "0"] if key == "vt" and words else words
    try:
        values = [float(word) for word in words[:size]]
    except ValueError:
        values = []
    if len(values) == size and all(abs(value) < 1e38 for value in values):
        return values
    if key != "v" and any(map(_NOT_FINITE.match, words)):  # what exporters give a face that has no area
        return [0.0] * size
    raise ValueError(f"a {name} is {size} numbers with a decimal point, not '{' '.join(words)[:60]}'")


def _corner(word: str, lists: "dict[str, array[float]]") -> Iterator[int]:
    for (key, (name, size)), text in zip(_LISTS.items(), [*word.split("/"), "", ""], strict=False):
        count = len(lists[key]) // size - 1
        if key != "v" and text in ("", "0"):
            yield 0
        elif text.removeprefix("-").isdecimal() and 0 < abs(int(text)) <= count:
            yield int(text) % (count + 1)
        else:
            raise ValueError(f"there is no {name} '{text[:20]}'; {count:,} come before this line")
