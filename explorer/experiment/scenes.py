"""From a buffer's `instances` to its acceleration structure."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.errors import InputError, located
from explorer.experiment.expressions import Parameters, evaluate_integer, evaluate_number
from explorer.experiment.meshes import read_obj
from explorer.experiment.model import Buffer, Placed
from explorer.limits import MAX_INSTANCES, MAX_TRIANGLES
from explorer.runtime.scenes import Instance, scene

_CONTENTS = ("type", "count", "shape", "fill", "file", "values")


def make_scene(
    buffer: Buffer, parameters: Parameters, triangles: Callable[[str], NDArray[Any]]
) -> NDArray[Any]:
    """`triangles` gives the contents of another buffer."""
    if given := [key for key in _CONTENTS if getattr(buffer, key) is not None]:
        raise InputError(f"its instances make its contents, so it takes no {given[0]}.")
    files, instances = dict[Path, NDArray[Any]](), list[Instance]()
    for number, placed in enumerate(buffer.instances, 1):
        with located(f"instances {number}"):
            with located("count"):
                count = evaluate_integer(placed.count, parameters, least=0)
            if len(instances) + count > MAX_INSTANCES:
                raise InputError(f"a scene has at most {MAX_INSTANCES:,} instances.")
            if placed.file and placed.file not in files:
                files[placed.file] = read_obj(placed.file).positions
                if sum(map(len, files.values())) > MAX_TRIANGLES:  # now, before more files are read
                    raise InputError(
                        f"{placed.file.name} takes the scene past the limit of {MAX_TRIANGLES:,} triangles."
                    )
            mesh = files[placed.file] if placed.file else triangles(placed.mesh or "")
            first = triangles(placed.built_from) if placed.built_from else None
            for index in range(count):
                names = {**parameters, "i": index}
                with located("opaque"):
                    opaque = bool(evaluate_number(placed.opaque, names))
                instances.append(Instance(mesh, _transform(placed, names), opaque, first))
    return scene(instances)


def _transform(placed: Placed, names: Parameters) -> NDArray[np.float64]:
    matrix = np.diag(_triple("scale", placed.scale, names))
    for axis, angle in enumerate(np.radians(_triple("rotate", placed.rotate, names))):
        turn, plane = np.eye(3), [(axis + 1) % 3, (axis + 2) % 3]
        turn[np.ix_(plane, plane)] = [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
        matrix = turn @ matrix
    return np.column_stack([matrix, _triple("translate", placed.translate, names)])


def _triple(key: str, value: Any, names: Parameters) -> list[float]:
    values = value if isinstance(value, list | tuple) else [value] * 3
    with located(key):
        if len(values) != 3:
            raise InputError(f"give one number, or three for x, y and z, not {len(values)}.")
        return [float(evaluate_number(each, names, whole=False)) for each in values]
