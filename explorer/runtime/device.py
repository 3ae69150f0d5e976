"""Allocate, launch, look, and launch again, on one simulated GPU."""

import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from explorer.engine import OnProgress, Simulation, ensure_built
from explorer.engine.device import SimulatedDevice
from explorer.engine.images import ImageLayout, Sampling
from explorer.engine.setup.address_space import AddressSpace, Allocation
from explorer.engine.setup.linking import Loaded as LoadedProgram
from explorer.engine.setup.linking import Module
from explorer.engine.sharing import host_cores
from explorer.engine.simulation import Loaded
from explorer.engine.totals import Finished
from explorer.engine.workload import Workload
from explorer.errors import Diagnostic, InputError, KernelFaultError, describe
from explorer.hardware import Gpu
from explorer.hardware.processors import Target
from explorer.isa import Program
from explorer.limits import MAX_KEPT_OUTPUT_BYTES
from explorer.runtime.buffers import DeviceBinder, DeviceBuffer, DeviceImage, placement_named, surface_width
from explorer.runtime.elements import check_bytes, device_layout
from explorer.runtime.images import Image, Sampler
from explorer.runtime.kernels import Kernels
from explorer.sanitizing import Verdict


class Listener(Protocol):
    """What is told of the host's changes to a device's memory."""

    def before_write(self, allocation: Allocation, offset: int, values: NDArray[np.uint8]) -> None: ...

    def before_free(self, allocation: Allocation) -> None: ...


@dataclass
class _Shared:
    """What the GPUs of a hive have in common."""

    device: SimulatedDevice | None
    lock: AbstractContextManager[Any] = field(default_factory=threading.RLock)
    buffers: set[DeviceBuffer] = field(default_factory=set)
    written: dict[Allocation, NDArray[np.uint8]] = field(default_factory=dict)  # by byte; absent: all are
    latest: weakref.ref[Finished] | None = None  # its buffers are still views of the device's memory
    listener: Listener | None = None


class Runtime:
    """Threads may share it: they take turns."""

    def __init__(
        self,
        gpu: Gpu,
        *,
        timed: bool,
        check_lds: bool,
        on_progress: OnProgress | None = None,
        sanitize: bool = False,
    ) -> None:
        ensure_built(on_progress)
        self.gpu, self._sanitize = gpu, sanitize
        self.pointer_bytes = 4 if Target(gpu.chip.processor).is_r600 else 8
        cores = 1 if timed else host_cores()  # a race in an untimed launch must not move a later one's cycles
        self._shared = _Shared(SimulatedDevice(gpu, timed=timed, check_lds=check_lds, cores=cores))
        self._modules: dict[weakref.ref[Kernels], Module] = {}
        self.number = 0  # in its hive

    def into_hive(self, count: int) -> list[Self]:
        """`count` devices like this one, in one simulation. It must not have been used yet."""
        with self._using() as device:
            shared = _Shared(
                SimulatedDevice(self.gpu, timed=device.timed, check_lds=device.check_lds, hive=count)
            )
        members = [copy(self) for _ in range(count)]
        for number, member in enumerate(members):
            member._shared, member._modules, member.number = shared, {}, number
        return members

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Gives the memory back, of a whole hive. Results stay as they are."""
        with self._shared.lock:
            self._keep_outputs()
            self._shared.device, self._modules = None, {}
            self._shared.buffers, self._shared.written = set(), {}

    @contextmanager
    def _using(self) -> Iterator[SimulatedDevice]:
        with self._shared.lock:
            if self._shared.device is None:
                raise InputError("This device has been closed.")
            yield self._shared.device

    def buffer(self, array: Any, *, placement: str = "local", surface: bool = False) -> DeviceBuffer:
        """A copy of the array in the GPU's memory. `placement` and `surface` are as in an experiment."""
        if isinstance(array, Image):
            texels = device_layout(np.asarray(array.array))
            layout = replace(array, array=texels).layout(Target(self.gpu.chip.processor))
            return self._image(texels, layout, Sampler.read(array.sampler or Sampler()).sampling, placement)
        if not hasattr(array, "__array__"):
            raise InputError(f"A buffer is made from a NumPy array, which has a type, not {describe(array)}.")
        array = device_layout(np.asarray(array))
        width = surface_width(array) if surface else 0
        with self._using() as device:
            check_bytes(sum(each.nbytes for each in self._shared.buffers) + array.nbytes)
            if placement == "peer" and device.hive > 1:
                raise InputError("In a hive, make the buffer on the device that should hold it.")
            place = device.allocate(array, placement_named(placement), width, home=self.number)
            buffer = DeviceBuffer(self, place, array, width)
            buffer.placement = placement_named(placement)
            device.space.write(buffer.allocation, array)
            self._shared.buffers.add(buffer)
        return buffer

    def _image(
        self, texels: NDArray[Any], layout: ImageLayout, sampling: Sampling, placement: str
    ) -> DeviceImage:
        with self._using():
            plain = self.buffer(layout.pack(texels), placement=placement)
            image = DeviceImage(self, plain.allocation, texels, 0)
            image.layout, image.sampling, image.placement = layout, sampling, plain.placement
            self._shared.buffers ^= {plain, image}
        return image

    def empty(
        self,
        shape: int | Sequence[int],
        dtype: DTypeLike = np.uint8,
        *,
        placement: str = "local",
        surface: bool = False,
    ) -> DeviceBuffer:
        """A buffer that nothing has written. It holds zeros, but the sanitiser reports a read of them."""
        try:
            like = np.broadcast_to(np.zeros((), dtype), shape)
        except (TypeError, ValueError):
            raise InputError(
                f"A buffer takes a shape and a NumPy type, not {describe(shape)} and {describe(dtype)}."
            ) from None
        check_bytes(like.nbytes)
        with self._using():
            buffer = self.buffer(like, placement=placement, surface=surface)
            if self._sanitize:
                self._shared.written[buffer.allocation] = np.zeros(buffer.nbytes, np.uint8)
        return buffer

    def require(self, buffer: DeviceBuffer) -> None:
        with self._using():
            if buffer not in self._shared.buffers:
                is_ours = buffer.runtime._shared is self._shared
                raise InputError(f"This buffer {'has been freed' if is_ours else 'is on another device'}.")

    def buffer_at(self, address: int) -> DeviceBuffer:
        with self._using():
            for buffer in self._shared.buffers:
                if buffer.address <= address <= buffer.address + buffer.nbytes:
                    return buffer
        raise InputError(f"the address {address:#x} is in none of this device's buffers.")

    @property
    def buffers(self) -> list[DeviceBuffer]:
        with self._using():
            return sorted(self._shared.buffers, key=lambda each: each.address)

    def variable(self, kernels: Kernels, symbol: str) -> DeviceBuffer | None:
        """The memory of a `__device__` or `__constant__` variable. It lasts as long as `kernels`."""
        with self._using() as device:
            self._keep_outputs()
            module, listing = self._module(device, kernels), kernels.listing()
            if not module.variable(symbol) and listing.kernels:
                module.load(kernels.program(listing, listing.kernels[0].name))
            if not (place := module.variable(symbol)):
                return None
            like = np.broadcast_to(np.uint8(0), place.size)
            found = next((each for each in self._shared.buffers if each.allocation is place), None)
            self._shared.buffers.add(found := found or DeviceBuffer(self, place, like, 0))
            return found

    def load(self, kernels: Kernels, program: Program) -> LoadedProgram:
        """Puts its code and variables in memory, as its first launch would."""
        with self._using() as device:
            self._keep_outputs()
            return self._module(device, kernels).load(program)

    @property
    def space(self) -> AddressSpace:
        with self._using() as device:
            return device.space

    def tell(self, listener: Listener) -> None:
        self._shared.listener = listener

    @contextmanager
    def hiding(self, buffers: Sequence[DeviceBuffer]) -> Iterator[None]:
        """Meanwhile, a kernel that touches one of these faults."""
        with self._using() as device:
            numbers = [number for each in buffers for number in each.allocation.regions]
            regions = device.space.regions[numbers]
            device.space.regions[numbers] = 0
            try:
                yield
            finally:
                device.space.regions[numbers] = regions

    @property
    def timed(self) -> bool:
        """Whether the next launch is timed. A change empties the caches."""
        with self._using() as device:
            return device.timed

    @timed.setter
    def timed(self, timed: bool) -> None:
        with self._using() as device:
            device.set_timed(timed)

    def read(self, buffer: DeviceBuffer, offset: int = 0, size: int | None = None) -> NDArray[np.uint8]:
        """A copy of these bytes; by default, of all."""
        with self._using() as device:
            part = self._part(buffer, offset, buffer.nbytes - offset if size is None else size)
            return device.space.contents(buffer.allocation)[part].copy()

    def write(self, buffer: DeviceBuffer, array: NDArray[Any], offset: int = 0) -> None:
        with self._using() as device:
            part = self._part(buffer, offset, array.nbytes)
            self._keep_outputs()
            if listener := self._shared.listener:
                listener.before_write(buffer.allocation, offset, array.reshape(-1).view(np.uint8))
            device.space.write(buffer.allocation, array, offset)
            if array.nbytes == buffer.nbytes:
                self._shared.written.pop(buffer.allocation, None)
            elif buffer.allocation in self._shared.written:
                self._shared.written[buffer.allocation][part] = 1

    def _part(self, buffer: DeviceBuffer, offset: int, size: int) -> slice:
        self.require(buffer)
        if not 0 <= offset <= offset + size <= buffer.allocation.size:
            raise InputError(f"{size:,} bytes from byte {offset:,} do not fit a buffer of {buffer.nbytes:,}.")
        return slice(offset, offset + size)

    def free(self, buffer: DeviceBuffer) -> None:
        with self._using() as device:
            self.require(buffer)
            self._keep_outputs()
            if listener := self._shared.listener:
                listener.before_free(buffer.allocation)
            self._shared.buffers.remove(buffer)
            self._shared.written.pop(buffer.allocation, None)
            device.free(buffer.allocation)

    def submit(
        self,
        kernels: Kernels,
        workload: Workload,
        binder: DeviceBinder,
        on_progress: OnProgress | None,
        **settings: Any,
    ) -> tuple[Finished, Sequence[Diagnostic]]:
        """Runs a workload that `binder` has bound. `settings` are those of `Simulation`.

        Also gives the sanitiser's notes on what it could not check.
        """
        with self._using() as device, ExitStack() as afterwards:
            self._keep_outputs()
            places = {name: buffer.allocation for name, buffer in binder.resident.items()}
            for name in binder.given:  # an array is a buffer for this launch alone
                layout, array = binder.images.get(name), workload.buffers[name]
                buffer = self.buffer(layout.pack(array) if layout else array)
                afterwards.callback(self.free, buffer)
                places[name] = buffer.allocation
            afterwards.callback(device.retire)
            widths = {
                name: each.surface_width for name, each in binder.resident.items() if each.surface_width
            }
            on = (device, places, self._module(device, kernels))
            placements = {name: each.placement for name, each in binder.resident.items() if each.placement}
            homes = dict.fromkeys(binder.given, self.number) | {
                name: each.runtime.number for name, each in binder.resident.items()
            }
            workload = replace(workload, surfaces=widths, placements=placements, images=binder.images)
            if device.hive > 1:
                here = tuple(replace(each, gpu=self.number) for each in workload.dispatches)
                workload = replace(workload, dispatches=here, hive=device.hive, homes=homes)
            budget = settings.get("max_cycles")
            verdict = self._check(kernels, workload, on, budget, on_progress) if self._sanitize else None
            try:
                finished = Simulation(workload, on=on, **settings).run(on_progress).outcome()
            except KernelFaultError as fault:
                raise (verdict.explaining(fault) if verdict else fault) from None
            finished = verdict.added_to(finished) if verdict else finished
            finished.buffers.update({name: finished.buffers[name].copy() for name in binder.given})
            self._shared.latest = weakref.ref(finished)
        return finished, verdict.notes if verdict else ()

    def _check(
        self,
        kernels: Kernels,
        workload: Workload,
        on: Loaded,
        max_cycles: int | None,
        on_progress: OnProgress | None,
    ) -> Verdict:
        """On a copy of the whole device, since a kernel can reach any buffer through a stored address."""
        device, places, module = on

        def copy_device(gpu: Gpu) -> Loaded:
            other = device.functional_copy(gpu)
            return other, everything, module.copy(gpu, other.space)

        named = set(places.values())
        others = {f"at {each.address:#x}": each for each in self._shared.written if each not in named}
        everything = {**others, **places}
        written = {
            name: self._shared.written[each]
            for name, each in everything.items()
            if each in self._shared.written
        }
        verdict = kernels.sanitizer.check(workload, written, max_cycles, on_progress, copy_device)
        self._shared.written = {everything[name]: flags for name, flags in verdict.written.items()}
        return verdict

    def _module(self, device: SimulatedDevice, kernels: Kernels) -> Module:
        for dropped in [key for key in self._modules if key() is None]:
            self._modules.pop(dropped).unload()
        if (key := weakref.ref(kernels)) not in self._modules:
            self._modules[key] = device.new_module()
        return self._modules[key]

    def _keep_outputs(self) -> None:
        """Memory is about to change, so a result that is still in use gets copies of its buffers."""
        finished, self._shared.latest = self._shared.latest and self._shared.latest(), None
        buffers, room = finished.buffers if finished else {}, MAX_KEPT_OUTPUT_BYTES
        for name in sorted(
            (name for name in buffers if not buffers[name].flags.owndata),
            key=lambda name: buffers[name].nbytes,
        ):
            view = buffers.pop(name)
            room -= view.nbytes
            if room >= 0:
                buffers[name] = view.copy()
