"""Buffers that last on a device."""

from typing import TYPE_CHECKING, Any, cast, get_args

import numpy as np
from numpy.typing import NDArray

from explorer.engine.setup.address_space import Allocation
from explorer.engine.workload import Placement, Pointer
from explorer.errors import InputError, describe, require_known
from explorer.runtime.arguments import Binder
from explorer.runtime.elements import ElementType, convert, device_layout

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
        self.runtime.write(self, device_layout(values))

    def free(self) -> None:
        self.runtime.free(self)


class DeviceBinder(Binder):
    """To it a pointer may also be one of a device's buffers, or an address in one."""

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

    def buffer_for(self, label: str, value: Any, element: ElementType) -> str:
        if not isinstance(value, DeviceBuffer):
            return super().buffer_for(label, value, element)
        self._runtime.require(value)
        name = next((name for name, each in self.resident.items() if each is value), label)
        self.resident[name] = value
        self.arrays[name] = np.broadcast_to(np.zeros((), value.dtype), value.shape)  # only its type and shape
        return name
