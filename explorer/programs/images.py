"""A program's copies to and from an image, whose texels lie in the GPU's own order."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.engine.images import ImageLayout, Sampling
from explorer.errors import InputError
from explorer.runtime.buffers import ImageView
from explorer.runtime.images import Image, Sampler


def fits(layout: ImageLayout, origin: Sequence[int], region: Sequence[int], level: int = 0) -> bool:
    """`origin` and `region` are in texels: x, y and the slice."""
    sides = layout.extent(level)[::-1]
    return all(start + size <= side for start, size, side in zip(origin, region, sides, strict=True))


def box(
    layout: ImageLayout, origin: Sequence[int], region: Sequence[int], level: int = 0
) -> NDArray[np.int64]:
    """Where each of its texels lies, as slices x rows x columns."""
    x, y, z = (start + np.arange(size) for start, size in zip(origin, region, strict=True))
    return layout.places(level, z[:, None, None], y[:, None], x)


def read_texels(view: ImageView, places: NDArray[np.int64]) -> NDArray[np.uint8]:
    """In the shape of `places`, with a last axis for a texel's bytes."""
    first, span = _span(view, places)
    return span[places - first]


def write_texels(view: ImageView, places: NDArray[np.int64], data: NDArray[np.uint8]) -> None:
    """`data` has the bytes of each texel, or of one for all."""
    first, span = _span(view, places)
    span[places.ravel() - first] = data.reshape(-1, view.layout.texel_bytes)
    view.buffer.runtime.write(view.buffer, span, view.offset + first * view.layout.texel_bytes)


def _span(view: ImageView, places: NDArray[np.int64]) -> tuple[int, NDArray[np.uint8]]:
    """The first of the places, and all the texels from there to the last."""
    first, size = int(places.min()), view.layout.texel_bytes
    count = int(places.max()) + 1 - first
    span = view.buffer.runtime.read(view.buffer, view.offset + first * size, count * size)
    return first, span.reshape(count, size)


def first_level(view: ImageView) -> NDArray[Any]:
    """As the array that `explorer.Image` would take."""
    layout = view.layout
    slices, rows, columns = layout.extent(0)
    sides = [slices] * layout.has_slices + [rows] * layout.has_rows + [columns, layout.channels]
    return (
        read_texels(view, box(layout, (0, 0, 0), (columns, rows, slices))).view(layout.element).reshape(sides)
    )


def sampler_of(sampling: Sampling, axes: int = 3) -> Sampler:
    if len(set(sampling.addressing[:axes])) > 1:
        raise InputError("an experiment's sampler has one address mode for all axes.")
    return Sampler(sampling.normalized, sampling.addressing[0], sampling.filter, sampling.mip_filter)


def as_image(view: ImageView, has_sampler: bool) -> Image:
    """For an experiment, which makes its own mip levels and packs an untiled image's rows."""
    layout, array, (lowest, highest) = view.layout, first_level(view), view.sampling.level_range
    if layout.levels > 1:
        is_whole = (
            not lowest and highest >= layout.levels - 1 and max(layout.extent(layout.levels - 1)[1:]) == 1
        )
        if not (is_whole and np.array_equal(layout.pack(array), view.buffer.read())):
            raise InputError(
                "an experiment's mip levels are all used, and each is the mean of the one before."
            )
    axes = 1 + layout.has_rows + (layout.shape == "3d")
    sampler = sampler_of(view.sampling, axes).text if has_sampler else None
    is_tiled = layout.tiling != "linear" or not layout.has_rows
    return Image(array, layout.shape, layout.order, is_tiled, layout.levels > 1, sampler, layout.fractions)
