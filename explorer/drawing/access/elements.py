"""Byte offsets as the elements of a buffer, in rows and columns."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.engine.access import MemoryAccess
from explorer.engine.images import AXES
from explorer.engine.workload import Dispatch, Texture


def natural_width(array: NDArray[Any], dispatch: Dispatch) -> int | None:
    """The row length: from the buffer's shape, or else from a two-dimensional launch that fits it."""
    if array.ndim > 1 and array.shape[1] > 4:
        return math.prod(array.shape[1:])
    width = dispatch.global_size[0]
    return width if dispatch.dimensions > 1 and array.size % width == 0 and array.size > width else None


def image_of(access: MemoryAccess, buffer: str) -> Texture | None:
    """The argument through which the access's dispatch takes this buffer as an image."""
    arguments = access.workload.dispatches[access.dispatch].arguments
    return next((each for each in arguments if isinstance(each, Texture) and each.buffer == buffer), None)


def element_name(access: MemoryAccess, buffer: str, offset: int) -> str:
    """Such as `a[3][16]`. What is no buffer of the user's goes by its byte."""
    array = access.workload.buffers.get(buffer)
    if (texture := image_of(access, buffer)) and (layout := texture.layout):
        level, *place = layout.locate(np.array([offset - texture.offset]))[0].tolist()
        place = [place[0], place[2]] if layout.shape == "1d_array" else place[-AXES[layout.shape] :]
        return buffer + "".join(f"[{index}]" for index in place) + f" at level {level}" * bool(level)
    if array is None or not 0 <= offset < array.nbytes:
        return f"byte {offset:,} of {buffer}"
    shape = [size for size in array.shape if size > 1] or [1]  # a single column is drawn as a flat array
    return buffer + "".join(f"[{index}]" for index in np.unravel_index(offset // array.itemsize, shape))


def touched_bytes(access: MemoryAccess, buffer: str) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The offsets that lanes use, and those of the rest of their cache lines."""
    requests = [request for request in access.requests if request.buffer == buffer]
    if not requests:
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    offsets = np.concatenate([request.offset + np.arange(len(request.used)) for request in requests])
    used = np.concatenate([request.used for request in requests])
    return offsets[used], offsets[~used]


@dataclass(frozen=True)
class Footprint:
    """The elements of an array that an access uses, and those that only come along, as flat indices."""

    name: str
    shape: str  # in words
    size: int
    width: int
    used: NDArray[np.int64]
    wasted: NDArray[np.int64]

    @property
    def rows(self) -> int:
        return -(-self.size // self.width)


def footprint(access: MemoryAccess) -> Footprint | None:
    """None for private memory, LDS and whatever else has no shape to show."""
    name = access.buffer or ""
    array = access.workload.buffers.get(name)
    if array is None:
        return None
    used, wasted = (
        np.unique(each[each < array.nbytes] // array.itemsize) for each in touched_bytes(access, name)
    )
    if not len(used):
        return None
    width = natural_width(array, access.workload.dispatches[access.dispatch])
    if width:
        shape = f"{array.size // width:,} × {width:,} {array.dtype.name}"
    else:  # in rows of whole cache lines, and about as many rows as columns where the lanes are
        width = max(len(access.requests[0].used) // array.itemsize, 1)
        while width * width * 2 < used[-1] - used[0]:
            width *= 2
        shape = f"{array.size:,} {array.dtype.name}, {width:,} to a row"
    return Footprint(name, shape, array.size, width, used, np.setdiff1d(wasted, used))
