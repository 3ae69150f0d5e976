"""How an image's texels lie in memory, and how a sampler reads them. `core/surface.py` does the same sums."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Shape = Literal["1d", "1d_buffer", "1d_array", "2d", "2d_array", "3d"]
Tiling = Literal["linear", "micro", "block"]  # row after row; 8 x 8 texels; 256 bytes
Addressing = Literal["none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat"]
Filter = Literal["nearest", "linear"]

AXES: dict[Shape, int] = {"1d": 1, "1d_buffer": 1, "1d_array": 2, "2d": 2, "2d_array": 3, "3d": 3}
MAX_SIDE, MAX_SLICES = 1 << 14, 1 << 13  # the descriptor's fields
MAX_LEVEL = 15
ALIGNMENT = 256
# For red, green, blue and alpha: the stored channel that it takes, or "0" or "1".
ORDERS = {
    "r": "x001",
    "a": "000x",
    "rg": "xy01",
    "ra": "x00y",
    "rgba": "xyzw",
    "bgra": "zyxw",
    "argb": "yzwx",
    "intensity": "xxxx",
    "luminance": "xxx1",
}


@dataclass(frozen=True)
class Sampling:
    normalized: bool = False
    addressing: tuple[Addressing, Addressing, Addressing] = ("clamp_to_edge",) * 3
    filter: Filter = "nearest"
    mip_filter: Filter = "nearest"
    level_range: tuple[float, float] = (0, MAX_LEVEL)  # a sample's level is clamped to it


@dataclass(frozen=True)
class ImageLayout:
    shape: Shape
    width: int
    height: int  # 1 for one dimension
    slices: int  # of a volume or an array
    element: str  # the NumPy name of a channel's type
    order: str
    tiling: Tiling = "linear"
    levels: int = 1
    pitch: int = 0  # texels from one row to the next, if it is linear; 0: its width
    fractions: bool | None = None  # whether integers read as fractions; None: as each read asks

    @property
    def has_rows(self) -> bool:
        return not self.shape.startswith("1d")

    @property
    def has_slices(self) -> bool:
        return self.shape.endswith(("array", "3d"))

    @property
    def channels(self) -> int:
        return len(set(ORDERS[self.order]) - {"0", "1"})

    @property
    def texel_bytes(self) -> int:
        return self.channels * np.dtype(self.element).itemsize

    @property
    def block(self) -> tuple[int, int]:
        """The texels, across and down, that lie together."""
        if self.tiling != "block":
            return (8, 8) if self.tiling == "micro" else (1, 1)
        bits = (ALIGNMENT // self.texel_bytes).bit_length() - 1
        return 1 << (bits + 1) // 2, 1 << bits // 2

    def extent(self, level: int) -> tuple[int, int, int]:
        """Slices, rows and columns."""
        slices = max(self.slices >> level, 1) if self.shape == "3d" else self.slices
        return slices, max(self.height >> level, 1), max(self.width >> level, 1)

    def _padded(self, level: int) -> tuple[int, int, int]:
        (slices, rows, columns), (across, down) = self.extent(level), self.block
        pitch = self.pitch if self.pitch and not level else -(-columns // across) * across
        return slices, -(-rows // down) * down, pitch

    @cached_property
    def level_starts(self) -> list[int]:
        """In bytes; and last, where the image ends."""
        starts = [0]
        for level in range(self.levels):
            size = int(np.prod(self._padded(level))) * self.texel_bytes
            starts.append(starts[-1] + -(-size // ALIGNMENT) * ALIGNMENT)
        return starts

    @property
    def nbytes(self) -> int:
        return self.level_starts[-1]

    def places(self, level: int, z: Any, y: Any, x: Any) -> NDArray[np.int64]:
        """Of these texels, counted in texels from the image's start."""
        (_, rows, pitch), (across, down) = self._padded(level), self.block
        corner = self.level_starts[level] // self.texel_bytes + (z * rows + y // down * down) * pitch
        place: NDArray[np.int64] = (corner + 2 * _spread(y % down)) + (
            x // across * across * down + _spread(x % across)
        )
        return place

    def _all_places(self, level: int) -> NDArray[np.int64]:
        slices, rows, columns = self.extent(level)
        return self.places(level, *np.ogrid[:slices, :rows, :columns])

    def locate(self, offsets: NDArray[np.int64]) -> NDArray[np.int64]:
        """For each byte offset, its texel's level, slice, row and column. Padding lies outside the extent."""
        levels = np.searchsorted(self.level_starts[1:-1], offsets, side="right")
        (across, down), padded = self.block, np.array([self._padded(each) for each in range(self.levels)])
        _, rows, pitch = padded[levels].T
        z, rest = np.divmod((offsets - np.array(self.level_starts)[levels]) // self.texel_bytes, rows * pitch)
        block_row, rest = np.divmod(rest, pitch * down)
        block_column, within = np.divmod(rest, across * down)
        y, x = block_row * down + _gathered(within >> 1), block_column * across + _gathered(within)
        return np.stack([levels, z, y, x], axis=-1)

    def pack(self, texels: NDArray[Any]) -> NDArray[np.uint8]:
        """Each further level is the mean of the one before. A missing alpha channel is opaque."""
        level = texels.reshape(*self.extent(0), -1)
        if level.shape[-1] < self.channels:
            opaque = 1 if level.dtype.kind == "f" else np.iinfo(level.dtype).max
            level = np.concatenate([level, np.full_like(level[..., :1], opaque)], axis=-1)
        memory = np.zeros(self.nbytes, np.uint8)
        stored = memory.view(self.element).reshape(-1, self.channels)
        for number in range(self.levels):
            level = _halved(level, self.extent(number))
            is_rounded = number and stored.dtype.kind != "f"
            stored[self._all_places(number)] = np.rint(level) if is_rounded else level
        return memory

    def unpack(self, memory: NDArray[np.uint8], like: NDArray[Any]) -> NDArray[Any]:
        """The first level, in the shape that it was given in."""
        texels: NDArray[Any] = memory.view(self.element).reshape(-1, self.channels)[self._all_places(0)]
        return texels[..., : like.size * self.channels // texels.size].reshape(like.shape)


def _spread(bits: Any) -> Any:
    """Within a block, the bits of x and y alternate."""
    return sum((bits >> bit & 1) << 2 * bit for bit in range(4))


def _gathered(bits: Any) -> Any:
    return sum((bits >> 2 * bit & 1) << bit for bit in range(4))


def _halved(level: NDArray[Any], extent: tuple[int, int, int]) -> NDArray[Any]:
    """An odd last row or column is dropped."""
    for axis, size in enumerate(extent):
        if size < level.shape[axis]:
            even, odd = (level.take(np.arange(size) * 2 + part, axis) for part in (0, 1))
            level = (even.astype(np.float64) + odd) / 2
    return level
