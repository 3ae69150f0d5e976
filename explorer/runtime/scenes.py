"""A two-level acceleration structure in AMD's node formats, as one array that `gpu_explorer/rays.h` walks.

Dword 0 points to the top level's root. Dwords that the hardware does not read hold a node's parent, and a
triangle's number. An instance has the rows of its world-to-object matrix, then its number, its ray flags and
its mesh's root.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.engine.state.rays import NO_NODE, BoxFlag, Node, RayFlag
from explorer.errors import InputError, describe, located
from explorer.limits import MAX_INSTANCES, MAX_TRIANGLES
from explorer.runtime.bvh import EMPTY, Boxes, Tree, build_tree, enclosing

_HEADER_DWORDS = 32
_BOX_FLAGS, _BOX_PARENT = 28, 29
_LEAF_NUMBER, _LEAF_PARENT = 12, 14
_TRIANGLE_ID = 0x80 | 2 << 2 | 1  # opaque; I is the second corner's weight, and J the third's
_CORNERS = np.array([[corner >> axis & 1 for axis in range(3)] for corner in range(8)])
Words = NDArray[np.uint32]


@dataclass(frozen=True, eq=False)
class Instance:
    """A mesh in a scene. Instances with the same array share one bottom-level tree."""

    triangles: Any  # triangles x 3 corners x 3 coordinates; or a sheet of rows x columns x 3
    transform: Any = None  # from the mesh to the world: 3 x 4 or 4 x 4
    opaque: bool = True  # otherwise each hit is put to the kernel's any-hit test
    built_from: Any = None  # the same triangles elsewhere: their tree is refitted, and not built anew


def scene(instances: Sequence[Instance]) -> Words:
    """The array to give a kernel that traces rays."""
    if not isinstance(instances, list | tuple) or not all(isinstance(each, Instance) for each in instances):
        raise InputError(f"a scene is made from a list of explorer.Instance, not {describe(instances)}.")
    if not 0 < len(instances) <= MAX_INSTANCES:
        raise InputError(f"a scene has 1 to {MAX_INSTANCES:,} instances, not {len(instances):,}.")
    meshes = {(id(each.triangles), id(each.built_from)): each for each in instances}
    if (total := sum(_count(each.triangles) for each in meshes.values())) > MAX_TRIANGLES:
        raise InputError(f"a scene has at most {MAX_TRIANGLES:,} triangles, not {total:,}.")
    parts, bottoms = [np.zeros(_HEADER_DWORDS, np.uint32)], {}
    for key, instance in meshes.items():
        with located(f"instance {instances.index(instance) + 1}"):
            bottoms[key] = _add_mesh(parts, instance)
    roots, boxes = zip(*(bottoms[id(each.triangles), id(each.built_from)] for each in instances), strict=True)
    transforms = np.array([_transform(each.transform, number) for number, each in enumerate(instances)])
    corners = (
        np.array(boxes)[:, _CORNERS, np.arange(3)] @ transforms[:, :3, :3].transpose(0, 2, 1)
        + transforms[:, None, :3, 3]
    )
    margin = 1e-6 * np.abs(corners).max(axis=1)  # a ray is rounded as it enters an instance
    leaves = np.stack([corners.min(axis=1) - margin, corners.max(axis=1) + margin], axis=1)
    nodes = np.zeros((len(instances), 32), np.uint32)
    nodes[:, :12] = np.linalg.inv(transforms)[:, :3].astype(np.float32).reshape(-1, 12).view(np.uint32)
    nodes[:, _LEAF_NUMBER], nodes[:, 15] = np.arange(len(nodes)), roots
    nodes[:, 13] = [0 if each.opaque else RayFlag.FORCE_NON_OPAQUE for each in instances]
    parts[0][0], _ = _add_tree(parts, build_tree(leaves), leaves, nodes, Node.INSTANCE, BoxFlag.TRIANGLES)
    return np.concatenate(parts)


def _count(mesh: Any) -> int:
    shape = np.shape(mesh)
    if len(shape) != 3:
        return int(np.size(mesh)) // 9
    return int(shape[0] if shape[1] == 3 else 2 * (shape[0] - 1) * (shape[1] - 1))


def _triangles(given: Any) -> NDArray[np.float32]:
    array = np.asarray(given)
    if array.ndim == 3 and array.shape[1:] == (3, 4):  # as float3 or float4
        array = array[..., :3]
    elif array.ndim == 3 and array.shape[1] != 3 and array.shape[2] == 3:
        a, b, c, d = array[:-1, :-1], array[:-1, 1:], array[1:, 1:], array[1:, :-1]
        array = np.stack([a, b, c, a, c, d], axis=2)
    if array.dtype.kind not in "fiu" or not array.size or array.size % 9:
        raise InputError(f"a mesh is triangles x 3 corners x 3 coordinates, not {describe(array)}.")
    with np.errstate(over="ignore"):
        corners = array.astype(np.float32).reshape(-1, 3, 3)
    if not (is_finite := np.isfinite(corners).all(axis=(1, 2))).all():
        raise InputError(f"triangle {is_finite.argmin()} has a coordinate that is no finite number.")
    return corners


def _bounds(corners: NDArray[np.float32]) -> Boxes:
    return np.stack([corners.min(axis=1), corners.max(axis=1)], axis=1).astype(np.float64)


def _transform(given: Any, number: int) -> NDArray[np.float64]:
    matrix, rows = np.eye(4), np.asarray(np.eye(4) if given is None else given)
    with located(f"instance {number + 1}"):
        if rows.shape not in ((3, 4), (4, 4)) or rows.dtype.kind not in "fiu" or not np.isfinite(rows).all():
            raise InputError(f"a transform is 3 x 4 or 4 x 4 finite numbers, not {describe(rows)}.")
        matrix[:3] = rows[:3]
        if np.linalg.cond(matrix[:3, :3]) > 1e12:
            raise InputError("its transform flattens the mesh, so a ray cannot be taken into it.")
    return matrix


def _add_mesh(parts: list[Words], instance: Instance) -> tuple[int, Boxes]:
    corners = _triangles(instance.triangles)
    first = corners if instance.built_from is None else _triangles(instance.built_from)
    if len(first) != len(corners):
        raise InputError(f"a refit keeps its {len(first):,} triangles, but the mesh has {len(corners):,}.")
    nodes = np.zeros((len(corners), 16), np.uint32)
    nodes[:, :9] = corners.reshape(-1, 9).view(np.uint32)
    nodes[:, _LEAF_NUMBER], nodes[:, 15] = np.arange(len(nodes)), _TRIANGLE_ID
    flags = BoxFlag.TRIANGLES | BoxFlag.OPAQUE
    return _add_tree(parts, build_tree(_bounds(first)), _bounds(corners), nodes, Node.TRIANGLE, flags)


def _add_tree(
    parts: list[Words], tree: Tree, leaves: Boxes, nodes: Words, kind: Node, flags: int
) -> tuple[int, Boxes]:
    """Appends the boxes and then the leaves, in the tree's order. Gives the root's pointer and its bounds."""
    children, boxes, start = tree.children, tree.fit(leaves), sum(map(len, parts))
    own = (start + 32 * np.arange(len(children))) // 2 | Node.BOX32
    is_leaf, parents = (children < 0) & (children != EMPTY), np.broadcast_to(own[:, None], children.shape)
    nodes = nodes[~children[is_leaf]]
    nodes[:, _LEAF_PARENT] = parents[is_leaf]
    words = np.full((len(children), 32), NO_NODE, np.uint32)
    words[:, :4][children >= 0] = own[children[children >= 0]]
    words[:, :4][is_leaf] = (start + words.size + nodes.shape[1] * np.arange(len(nodes))) // 2 | kind
    words[:, 4:28] = boxes.astype(np.float32).reshape(-1, 24).view(np.uint32)
    words[:, _BOX_FLAGS] = flags * 0x01010101
    words[children[children >= 0], _BOX_PARENT] = parents[children >= 0]
    parts += [words.ravel(), nodes.ravel(), np.zeros(nodes.size % 32, np.uint32)]
    return int(own[0]), enclosing(boxes[0])
