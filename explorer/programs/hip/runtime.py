"""The HIP and CUDA runtime. `hipMemcpy` and `cudaMemcpy` are both the method `Memcpy`, and so on.

A call has its effect before it returns, which is one of the orders that streams allow. `streams.py` has the
calls that decide when, in simulated time, the work is done.
"""

import math
import struct
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

from explorer.compiler import Argument
from explorer.engine.faults import BUDGET_USED_UP, TRAP
from explorer.errors import ExplorerError, InputError, KernelFaultError
from explorer.isa import Program
from explorer.programs.hip.building import Unit
from explorer.programs.hip.memory import Block, Kind, Memory
from explorer.programs.hip.properties import (
    LARGEST_INT,
    PITCH_ALIGNMENT,
    active_groups,
    largest_group,
    properties,
)
from explorer.programs.hip.statuses import Refusal, Status
from explorer.programs.hip.streams import Streams, put
from explorer.programs.hip.textures import Textures
from explorer.programs.session import Session
from explorer.programs.transport import Client
from explorer.runs.device import Compiled
from explorer.runtime.buffers import ImageView
from explorer.runtime.sizes import format_dimensions

_DEVICE_TO_DEVICE = 3
_VERSIONS = {False: 60400000, True: 12000}  # of HIP and of CUDA, as the headers give them
_DESPITE_A_FAULT = (
    *("DeviceReset", "ExplainCrash", "StartThread", "JoinThread"),
    *("GetDevice", "SetDevice", "GetDeviceProperties", "DeviceGetAttribute"),
)
_FAULTS = {BUDGET_USED_UP: Status.TIMEOUT, TRAP: Status.ASSERT}


class Runtime:
    def __init__(self, units: Sequence[Unit], session: Session, client: Client) -> None:
        self._units, self._session, self._client, self._gpu = units, session, client, session.gpu
        self._streams = Streams(session, client)
        self._memory = Memory(session, client, self._streams)
        self._textures = Textures(session, client, self._memory)
        self._kernels: dict[int, tuple[Unit, str]] = {}  # by the address that stands for each
        self._variables: dict[int, tuple[Unit, str]] = {}
        self._placed: dict[tuple[int, int], Block] = {}  # by variable and GPU
        self._properties = {is_cuda: properties(self._gpu, is_cuda) for is_cuda in (False, True)}
        self._launched: dict[int, tuple[Unit, Compiled, Program]] = {}
        self._fault = Status.SUCCESS  # as on a real card, it lasts until a reset
        self._is_cuda = False  # whether the call under way has CUDA's name

    def call(self, name: str, words: tuple[int, ...], data: bytes) -> int:
        self._is_cuda = name.startswith("cuda")
        method = name.removeprefix("cuda").removeprefix("hip")
        self._streams.begin_call(words[0], name)
        if self._fault and method not in _DESPITE_A_FAULT:
            return self._fault
        words, stream = words[1:], 0 if method.startswith(("Memcpy", "Memset")) else None
        if method.endswith("Async") or method == "LaunchKernel":
            method, words, stream = method.removesuffix("Async"), words[:-1], words[-1]
        try:
            part = next((each for each in (self._streams, self._textures) if hasattr(each, method)), self)
            with nullcontext() if stream is None else self._streams.on(stream):
                getattr(part, method)(*words)
        except Refusal as refusal:
            self._session.warn(f"{'a launch' if method == 'LaunchKernel' else name} failed: {refusal}")
            return refusal.status
        return Status.SUCCESS

    def close(self) -> None:
        for block in self._memory.blocks:
            if block not in self._placed.values():
                block.buffer.free()

    def _put(self, address: int, layout: str, *values: Any) -> None:
        put(self._client, address, layout, *values)

    # What the compiler's own code calls.

    def RegisterFunction(self, unit: int, handle: int, symbol: int) -> None:
        self._kernels[handle] = self._units[unit], self._client.string(symbol).decode()

    def RegisterVariable(self, unit: int, shadow: int, symbol: int, is_managed: int) -> None:
        self._variables[shadow] = self._units[unit], self._client.string(symbol).decode()
        for gpu in range(len(self._session.devices)) if is_managed else ():
            if block := self._place(shadow, gpu):
                block.kind, block.host = Kind.MANAGED, shadow
                self._client.write(shadow, block.buffer.read())

    def CheckFault(self) -> None:
        """Like any call, it returns an earlier kernel's fault."""

    def ExplainCrash(self, address: int) -> None:
        block, offset = self._memory.find(address)
        if block and not block.host:
            self._session.warn(
                f"host code touched byte {offset:,} of a buffer that is in the GPU's memory. "
                "Copy the data to the host first, or allocate it as managed memory."
            )

    # The device.

    def DeviceReset(self) -> None:
        self._streams.reset()
        for block in [each for each in self._memory.blocks if each not in self._placed.values()]:
            if block.gpu == self._streams.gpu:
                self._memory.release(block)
        self._fault = Status.SUCCESS

    def RuntimeGetVersion(self, to: int) -> None:
        self._put(to, "i", _VERSIONS[self._is_cuda])

    def GetDeviceProperties(self, to: int, device: int) -> None:
        self._streams.check_gpus(device)
        self._put(to, "255sx255sx", self._gpu.name.encode(), self._gpu.chip.processor.encode())

    def DeviceGetAttribute(self, to: int, size: int, field: int, device: int) -> None:
        self._streams.check_gpus(device)
        if not field:
            raise Refusal("there is no such attribute.")
        known = self._properties[self._is_cuda] | {"pciBusID": device}
        value = known.get(self._client.string(field).decode(), 0)
        self._put(to, *(("Q", value) if size == 8 else ("i", min(value, LARGEST_INT))))

    # Memory.

    def MemGetInfo(self, unused: int, total: int) -> None:
        self._put(unused, "Q", self._memory.unused_bytes)
        self._put(total, "Q", self._gpu.memory.usable_size)

    def Malloc(self, to: int, size: int, kind: Kind = Kind.DEVICE) -> None:
        self._put(to, "Q", 0)
        if size:
            self._put(to, "Q", self._memory.allocate(kind, size).address)

    def MallocManaged(self, to: int, size: int) -> None:
        self.Malloc(to, size, Kind.MANAGED)

    def MallocHost(self, to: int, size: int) -> None:
        self.Malloc(to, size, Kind.PINNED)

    HostAlloc = MallocHost

    def MallocPitch(self, to: int, pitch_to: int, width: int, rows: int) -> None:
        pitch = -(-width // PITCH_ALIGNMENT) * PITCH_ALIGNMENT
        self.Malloc(to, pitch * rows)
        self._put(pitch_to, "Q", pitch % (1 << 64))

    def Free(self, address: int, kinds: Sequence[Kind] = tuple(Kind)) -> None:
        block, offset = self._memory.find(address)
        if block and not offset and block.is_ours and block.kind in kinds:
            if not self._streams.is_async:
                self._streams.wait_for_gpu(block.gpu)
            self._memory.release(block)
        elif address:
            raise Refusal("that is not a pointer that the matching call allocated, or it is freed already.")

    def FreeHost(self, address: int) -> None:
        self.Free(address, [Kind.PINNED])

    def HostRegister(self, address: int, size: int) -> None:
        if not (address and size):
            raise Refusal("it needs a pointer and a size.")
        if any(
            each.host < address + size and address < each.host + each.size
            for each in self._memory.blocks
            if each.host
        ):
            raise Refusal("that memory is pinned already.", Status.ALREADY_REGISTERED)
        self._memory.allocate(Kind.PINNED, size, registered=address)

    def HostUnregister(self, address: int) -> None:
        block, offset = self._memory.find(address)
        if not block or offset or block.is_ours or block.kind != Kind.PINNED:
            raise Refusal("that memory was not registered.", Status.NOT_REGISTERED)
        self._memory.release(block)

    def HostGetDevicePointer(self, to: int, address: int) -> None:
        block, offset = self._memory.find(address)
        if not (block and block.host):
            raise Refusal("that is not pinned memory.")
        self._put(to, "Q", block.address + offset)

    def PointerGetAttributes(self, to: int, address: int) -> None:
        block, offset = self._memory.find(address)
        if block:
            self._put(
                to, "iiQQ", block.kind, block.gpu, block.address + offset, block.host and block.host + offset
            )
        else:
            self._put(to, "iiQQ", 0, -2, 0, address)

    def Memcpy(self, to: int, source: int, size: int, kind: int) -> None:
        self._memory.copy(to, size, source, size, size, 1, kind)

    def MemcpyPeer(self, to: int, to_gpu: int, source: int, source_gpu: int, size: int) -> None:
        self._streams.check_gpus(to_gpu, source_gpu)
        if not self._streams.is_async:
            self._streams.follow_gpus(to_gpu, source_gpu)
        self.Memcpy(to, source, size, _DEVICE_TO_DEVICE)

    def Memcpy2D(self, *words: int) -> None:
        self._memory.copy(*words)

    def Memset(self, to: int, value: int, size: int) -> None:
        self._memory.fill(to, size, value, size, 1)

    def Memset2D(self, *words: int) -> None:
        self._memory.fill(*words)

    def GetSymbolAddress(self, to: int, *readings: int) -> None:
        self._put(to, "Q", self._symbol(*readings).address)

    def GetSymbolSize(self, to: int, *readings: int) -> None:
        self._put(to, "Q", self._symbol(*readings).size)

    def MemcpyToSymbol(self, place: int, value: int, source: int, size: int, offset: int, kind: int) -> None:
        self.Memcpy(self._symbol(place, value).address + offset, source, size, kind)

    def MemcpyFromSymbol(self, to: int, place: int, value: int, size: int, offset: int, kind: int) -> None:
        self.Memcpy(to, self._symbol(place, value).address + offset, size, kind)

    def _symbol(self, *readings: int) -> Block:
        shadow = next((each for each in readings if each in self._variables), None)
        if shadow and (block := self._place(shadow, self._streams.gpu)):
            return block
        raise Refusal("that is not a __device__ or __constant__ variable.", Status.INVALID_SYMBOL)

    def _place(self, shadow: int, gpu: int) -> Block | None:
        if (shadow, gpu) not in self._placed:
            unit, symbol = self._variables[shadow]
            try:
                buffer = unit.compiled and self._session.devices[gpu].variable(unit.compiled.kernels, symbol)
            except ExplorerError as error:
                raise Refusal(str(error), Status.INVALID_SYMBOL) from None
            if not buffer:
                return None
            self._placed[shadow, gpu] = self._memory.adopt(Kind.DEVICE, buffer)
        return self._placed[shadow, gpu]

    # Kernels.

    def FuncGetAttributes(self, to: int, handle: int) -> None:
        _, _, program = self._kernel(handle)
        needs, room = program.resources, self._gpu.lds.max_per_group - program.resources.lds_bytes
        version = self._properties[self._is_cuda]
        self._put(
            to,
            "3Q5i",
            *(needs.lds_bytes, 0, needs.scratch_bytes, largest_group(self._gpu, program), needs.vgprs, room),
            *[10 * version["major"] + version["minor"]] * 2,
        )

    def OccupancyMaxActiveBlocksPerMultiprocessor(self, to: int, handle: int, size: int, lds: int) -> None:
        if not 0 < size <= LARGEST_INT:
            raise Refusal("a block has at least one thread.")
        self._put(to, "i", active_groups(self._gpu, self._kernel(handle)[2], size, lds))

    def OccupancyMaxPotentialBlockSize(self, grid_to: int, to: int, handle: int, lds: int, most: int) -> None:
        """The largest of the sizes that keep the most threads resident, and the grid that fills the chip."""
        _, _, program = self._kernel(handle)
        step = program.resources.wave_size
        most = min(most or LARGEST_INT, self._gpu.cu.max_group_size)
        groups = {
            size: active_groups(self._gpu, program, size, lds) for size in (*range(step, most, step), most)
        }
        best = max(groups, key=lambda size: (groups[size] * size, size))
        self._put(grid_to, "i", groups[best] * self._properties[False]["multiProcessorCount"])
        self._put(to, "i", best if groups[best] else 0)

    def LaunchKernel(self, handle: int, *words: int) -> None:
        grid, block, (pointers, lds) = words[:3], words[3:6], words[6:]
        unit, compiled, program = self._launched[handle] = self._launched.get(handle) or self._kernel(handle)
        if unit.is_cuda and self._streams.gpu != self._streams.threads_gpu:
            raise Refusal("its stream is not of the current GPU.", Status.INVALID_HANDLE)
        signature = program.signature
        self._check_launch(unit, program, grid, block, lds)
        places = struct.iter_unpack("Q", self._client.read(pointers, 8 * len(signature.arguments)))
        args = [
            self._argument(each, place) for each, (place,) in zip(signature.arguments, places, strict=True)
        ]
        axes = max((axis + 1 for axis in range(3) if grid[axis] * block[axis] > 1), default=1)
        shared = self._memory.share()
        try:
            self._session.launch(
                self._client,
                compiled,
                signature.symbol,
                global_size=[grid[axis] * block[axis] for axis in range(axes)],
                local_size=block[:axes],
                args=args,
                dynamic_lds=lds,
                out_of_reach=self._memory.out_of_reach,
            )
        except KernelFaultError as fault:  # the launch itself succeeds: the next call brings the news
            self._fault = _FAULTS.get(fault.diagnostics[0].kind, Status.ILLEGAL_ADDRESS)
        except InputError as error:
            raise Refusal(f"{signature.name}: {error}", Status.INVALID_CONFIGURATION) from None
        except ExplorerError as error:
            raise Refusal(f"{signature.name} cannot run.\n{error}", Status.INVALID_FUNCTION) from None
        self._memory.take_back(shared)

    def _check_launch(
        self, unit: Unit, program: Program, grid: Sequence[int], block: Sequence[int], lds: int
    ) -> None:
        limits, gpu, threads = self._properties[unit.is_cuda], self._gpu, math.prod(block)
        blocks, sizes = format_dimensions((*grid,)), format_dimensions((*block,))
        shown = f"{program.signature.name} has {blocks} blocks of {sizes} threads"
        rows, lds = limits["maxGridSize[1]"], lds + program.resources.lds_bytes
        if not (all(grid) and all(block)):
            raise Refusal(f"{shown}, and no size may be 0.", Status.INVALID_CONFIGURATION)
        if threads > gpu.cu.max_group_size:
            reason = f"the {gpu.short_name} allows {gpu.cu.max_group_size:,} threads in a block"
            raise Refusal(f"{shown}, but {reason}.", Status.INVALID_CONFIGURATION)
        if max(grid[1:]) > rows:
            raise Refusal(f"{shown}, but y and z go up to {rows:,}.", Status.INVALID_CONFIGURATION)
        if lds > gpu.lds.max_per_group:
            reason = f"{lds:,} bytes of shared memory; the {gpu.short_name} allows {gpu.lds.max_per_group:,}"
            raise Refusal(f"{program.signature.name} needs {reason}.")
        if not active_groups(gpu, program, threads, 0):
            reason = (
                f"its launch bounds and registers allow {largest_group(gpu, program):,} threads in a block"
            )
            raise Refusal(f"{shown}, but {reason}.", Status.OUT_OF_RESOURCES)

    def _kernel(self, handle: int) -> tuple[Unit, Compiled, Program]:
        unit, symbol = self._kernels.get(handle, (None, ""))
        if not (unit and unit.compiled):
            raise Refusal("that is not a __global__ function.", Status.INVALID_FUNCTION)
        kernels = unit.compiled.kernels
        try:
            listing = kernels.listing()
            return unit, unit.compiled, kernels.program(listing, listing.kernel(symbol).name)
        except ExplorerError as error:
            raise Refusal(f"its kernel cannot run.\n{error}", Status.INVALID_FUNCTION) from None

    def _argument(self, argument: Argument, place: int) -> int | bytes | ImageView:
        if argument.kind == "texture":
            return self._textures.view(int.from_bytes(self._client.read(place, 8), "little"))
        if argument.kind == "buffer":
            return self._memory.for_kernel(int.from_bytes(self._client.read(place, 8), "little"))
        data = bytes(self._client.read(place, argument.element_size))
        self._memory.notice_pointers(data)
        return data
