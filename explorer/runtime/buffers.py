"""Buffers that last on a device."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, cast, get_args

import numpy as np
from numpy.typing import NDArray

from explorer.compiler.listing import Argument
from explorer.engine.images import ImageLayout, Sampling
from explorer.engine.setup.address_space import Allocation
from explorer.engine.workload import Placement, Pointer, Texture
from explorer.errors import InputError, describe, require_known
from explorer.hardware.processors import Target
from explorer.runtime.arguments import Binder
from explorer.runtime.elements import ElementType, convert, device_layout
from explorer.runtime.images import check_kind

if TYPE_CHECKING:
    from explorer.runtime.device import Runtime

_PIXEL_BYTES = 4


def placement_named(name: str | None) -> Placement | None:
    require_known([] if name is None else [name], ("local", *get_args(Placement)), "placement")
    return None if name == "local" else cast(Placement | None, name)


def surface_width(array: NDArray[Any]) -> int:
    """In pixels."""
    if array.ndim < 2 or not array.size or array.nbytes != array.shape[0] * array.shape[1] * _PIXEL_BYTES:
        raise InputError(
            f"a surface needs shape = [rows, columns] and a type of {_PIXEL_BYTES} bytes, "
            "such as uchar4 or float."
        )
    return int(array.shape[1])


class DeviceBuffer:
    """An array in a device's memory. Its `address` stays the same until it is freed."""

    def __init__(self, runtime: "Runtime", allocation: Allocation, like: NDArray[Any], width: int) -> None:
        self.placement: Placement | None = None
        self.runtime, self.allocation, self.surface_width = runtime, allocation, width
        self.dtype, self.shape, self.nbytes, self.address = (
            like.dtype,
            like.shape,
            like.nbytes,
            allocation.address,
        )

    def __repr__(self) -> str:
        return f"<Buffer of {self.dtype}{list(self.shape)} at {self.address:#x}>"

    def read(self) -> NDArray[Any]:
        return self.runtime.read(self).view(self.dtype).reshape(self.shape)

    def write(self, array: Any) -> None:
        """An array of the buffer's dtype and size, or numbers that convert to them with no loss of range."""
        values = (
            array
            if isinstance(array, np.ndarray) and array.dtype == self.dtype
            else convert(array, self.dtype)
        )
        if values.nbytes != self.nbytes:
            raise InputError(
                f"The buffer holds {self.nbytes // self.dtype.itemsize} elements, not {describe(values)}."
            )
        self._store(device_layout(values))

    def _store(self, values: NDArray[Any]) -> None:
        self.runtime.write(self, values)

    @property
    def _like(self) -> NDArray[Any]:
        return np.broadcast_to(np.zeros((), self.dtype), self.shape)

    def free(self) -> None:
        self.runtime.free(self)


class DeviceImage(DeviceBuffer):
    """An image in a device's memory. It is read and written as the array that it was made from."""

    layout: ImageLayout
    sampling: Sampling

    def read(self) -> NDArray[Any]:
        return self.layout.unpack(self.runtime.read(self, 0, self.layout.nbytes), self._like)

    def _store(self, values: NDArray[Any]) -> None:
        self.runtime.write(self, self.layout.pack(values))


@dataclass(frozen=True)
class ImageView:
    """A program's image or texture: a buffer's bytes, from an offset, taken as this layout."""

    buffer: DeviceBuffer
    offset: int
    layout: ImageLayout
    sampling: Sampling = field(default_factory=Sampling)


class DeviceBinder(Binder):
    """A binder that also takes a device's buffer, or an address in one, for a pointer."""

    def __init__(self, runtime: "Runtime") -> None:
        super().__init__()
        self._runtime = runtime
        self.resident: dict[str, DeviceBuffer] = {}

    def pointer(self, label: str, value: Any, element: ElementType) -> Pointer:
        if isinstance(value, Pointer):  # a program's stray address, which faults only if it is used
            return value
        if isinstance(value, int | np.integer):  # an address is a cast, so its buffer's type does not matter
            buffer = self._runtime.buffer_at(int(value))
            return Pointer(self.buffer_for(label, buffer, element), int(value) - buffer.address)
        return super().pointer(label, value, element)

    def texture(self, argument: Argument, value: Any, target: Target) -> Texture:
        if isinstance(value, DeviceImage):
            value = ImageView(value, 0, value.layout, value.sampling)
        if isinstance(value, DeviceBuffer):
            raise InputError(
                "an image takes what device.buffer(explorer.Image(array)) returns, not a plain buffer."
            )
        if not isinstance(value, ImageView):
            return super().texture(argument, value, target)
        check_kind(value.layout.shape, argument.image_kind)
        name = self.buffer_for(argument.name, value.buffer, ElementType(value.buffer.dtype))
        return Texture(name, value.offset, value.layout, value.sampling)

    def buffer_for(self, label: str, value: Any, element: ElementType) -> str:
        if not isinstance(value, DeviceBuffer):
            return super().buffer_for(label, value, element)
        self._runtime.require(value)
        name = next((name for name, each in self.resident.items() if each is value), label)
        self.resident[name] = value
        if isinstance(value, DeviceImage):
            self.images[name] = value.layout
        self.arrays[name] = np.broadcast_to(np.zeros((), value.dtype), value.shape)  # only its type and shape
        return name
