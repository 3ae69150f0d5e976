"""Images and samplers as the user gives them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, cast, get_args

import numpy as np
from numpy.typing import NDArray

from explorer.engine.images import (
    AXES,
    MAX_SIDE,
    MAX_SLICES,
    ORDERS,
    Addressing,
    Filter,
    ImageLayout,
    Sampling,
    Shape,
    Tiling,
)
from explorer.errors import InputError, describe, require_known
from explorer.hardware.processors import Target

ELEMENTS = ("uint8", "int8", "uint16", "int16", "uint32", "int32", "float16", "float32")
MAX_LINE = MAX_SIDE * MAX_SIDE  # texels of a buffer that is read as an image
_USUAL_ORDERS = {1: "r", 2: "rg", 3: "rgba", 4: "rgba"}
_MEANINGS = {
    "1d": "columns",
    "1d_buffer": "columns",
    "1d_array": "layers x columns",
    "2d": "rows x columns",
    "2d_array": "layers x rows x columns",
    "3d": "slices x rows x columns",
}


@dataclass(frozen=True)
class Sampler:
    """How an image is read. With `normalized`, coordinates run from 0 to 1 and not over the texels."""

    normalized: bool = False
    addressing: str = "clamp_to_edge"  # or "none", "clamp", "repeat" or "mirrored_repeat"
    filter: str = "nearest"  # or "linear"
    mip_filter: str = "nearest"

    def __post_init__(self) -> None:
        if not isinstance(self.normalized, bool | np.bool_):
            raise InputError(f"normalized is true or false, not {describe(self.normalized)}.")
        require_known([str(self.addressing)], get_args(Addressing), "addressing")
        require_known([str(self.filter), str(self.mip_filter)], get_args(Filter), "filter")
        if self.addressing.endswith("repeat") and not self.normalized:
            raise InputError(f"the addressing '{self.addressing}' needs normalized coordinates.")

    @classmethod
    def read(cls, value: Any) -> "Sampler":
        """From a table of the fields, or from words such as `linear, repeat, normalized`."""
        if isinstance(value, Sampler):
            return value
        if isinstance(value, str):
            words = value.replace(",", " ").split()
            meanings: dict[str, tuple[str, Any]] = {"normalized": ("normalized", True)}
            meanings |= {each: ("addressing", each) for each in get_args(Addressing)}
            meanings |= {each: ("filter", each) for each in get_args(Filter)} | {
                "mip_linear": ("mip_filter", "linear")
            }
            require_known(words, meanings, "word")
            value = dict(meanings[word] for word in words)
        if not isinstance(value, Mapping):
            raise InputError(f"a sampler takes an explorer.Sampler, not {describe(value)}.")
        require_known(value, [each.name for each in fields(cls)], "key")
        return cls(**value)

    @property
    def text(self) -> str:
        flags = ["normalized"] * self.normalized + ["mip_linear"] * (self.mip_filter == "linear")
        return ", ".join([self.filter, self.addressing, *flags])

    @property
    def sampling(self) -> Sampling:
        addressing = cast(Addressing, self.addressing)
        filters = cast(Filter, self.filter), cast(Filter, self.mip_filter)
        return Sampling(bool(self.normalized), (addressing, addressing, addressing), *filters)


@dataclass(frozen=True, eq=False)
class Image:
    """An array of rows x columns x channels, as a picture. Its dtype gives the format.

    Integers of 8 or 16 bits are fractions to `read_imagef`, and themselves to the other reads.
    """

    array: Any
    kind: str | None = None  # such as "1d" or "2d_array"; by default, what the kernel takes
    order: str | None = None  # of the channels, such as "bgra"
    tiled: bool = True  # otherwise it lies row after row
    mipmaps: bool = False  # each further level is the mean of the one before
    sampler: Any = None  # for HIP's and CUDA's texture objects
    fractions: bool | None = None  # fixes whether its integers are fractions, as OpenCL's channel type does

    @staticmethod
    def read(value: Any) -> "Image | None":
        """An image, or a pair of an image and its sampler. None for anything else."""
        if isinstance(value, tuple) and [type(each) for each in value] == [Image, Sampler]:
            return replace(cast(Image, value[0]), sampler=value[1])
        return value if isinstance(value, Image) else None

    def layout(self, target: Target, wanted: str = "") -> ImageLayout:
        """`wanted` is the kind that the kernel's argument has, if it has one."""
        array: NDArray[Any] = self.array
        require_known(filter(None, [self.kind]), AXES, "kind of image")
        check_kind(self.kind or wanted, wanted)
        if array.dtype.name not in ELEMENTS:
            raise InputError(f"an image's type is one of {', '.join(ELEMENTS)}, not {array.dtype}.")
        shape = cast(Shape, self.kind or wanted or _usual_kind(array))
        sides, rest = array.shape[: AXES[shape]], array.shape[AXES[shape] :]
        channels = math.prod(rest)
        if len(sides) < AXES[shape] or len(rest) > 1 or not array.size or channels > 4:
            raise InputError(
                f"a {shape} image is {_MEANINGS[shape]}, and then up to 4 channels, "
                f"but the array is {array.shape}."
            )
        has_slices = shape.endswith(("array", "3d"))
        slices, height, width = (*sides[:has_slices], 1)[0], (1, *sides[has_slices:])[-2], sides[-1]
        check_extent(shape, width, height, slices)
        longest = max(width, height, slices if shape == "3d" else 1)
        layout = ImageLayout(
            *(shape, width, height, slices, array.dtype.name, self.order or _USUAL_ORDERS[channels]),
            tiling=tiling_of(target, shape) if self.tiled else "linear",
            levels=longest.bit_length() if self.mipmaps and shape != "1d_buffer" else 1,
            fractions=self.fractions,
        )
        require_known([layout.order], ORDERS, "order")
        if layout.channels != channels and (channels != 3 or layout.order not in ("rgba", "bgra")):
            raise InputError(f"the order '{layout.order}' has {layout.channels} channels, not {channels}.")
        return layout


def tiling_of(target: Target, shape: Shape) -> Tiling:
    return "linear" if shape.startswith("1d") else "block" if target.tiles_in_blocks else "micro"


def check_kind(given: str, wanted: str) -> None:
    if wanted and given != wanted:
        raise InputError(f"the kernel takes a {wanted} image, but this one is {given}.")


def check_extent(shape: Shape, width: int, height: int, slices: int) -> None:
    widest = MAX_LINE if shape == "1d_buffer" else MAX_SIDE
    if width > widest or height > MAX_SIDE or slices > MAX_SLICES:
        raise InputError(
            f"a {shape} image has at most {widest:,} columns, {MAX_SIDE:,} rows and {MAX_SLICES:,} slices; "
            f"this one has {width:,}, {height:,} and {slices:,}."
        )


def _usual_kind(array: NDArray[Any]) -> str:
    if array.ndim < 2:
        return "1d" if array.size <= MAX_SIDE else "1d_buffer"
    return "2d" if array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4) else "3d"


def lies_as_array(layout: ImageLayout, array: NDArray[Any]) -> bool:
    """Whether a pointer to it would find the array's own bytes."""
    return layout.tiling == "linear" and math.prod(layout.extent(0)) * layout.channels == array.size
