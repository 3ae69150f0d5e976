"""A program's memory on the device, and the memory that both sides can reach."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.engine.wires import HOST
from explorer.errors import InputError
from explorer.limits import MAX_BUFFER_BYTES
from explorer.programs.commands import Transfer
from explorer.programs.hip.statuses import Refusal, Status
from explorer.programs.hip.streams import Streams
from explorer.programs.session import Session
from explorer.programs.transport import Client
from explorer.runtime.buffers import DeviceBuffer

# A chip with 32-bit addresses ignores this bit, which keeps them clear of the program's own heap.
_ABOVE_THE_HEAP = 1 << 44
_DEVICE_SIDES = {0: (False, False), 1: (True, False), 2: (False, True), 3: (True, True)}  # to, from
_BY_POINTERS = 4


class Kind(IntEnum):
    """As `hipMemoryType` numbers them."""

    PINNED = 1
    DEVICE = 2
    MANAGED = 3


@dataclass(eq=False)
class Block:
    """Pinned and managed memory lies in the program, and is copied to `buffer` and back around a launch."""

    kind: Kind
    buffer: DeviceBuffer
    address: int  # as kernels know it
    host: int = 0  # as the program does, if it can reach it; the same, unless the program chose
    is_ours: bool = True  # not a variable, nor memory that the program only registered
    is_known_to_kernels: bool = True  # most pinned memory is only ever copied from

    @property
    def size(self) -> int:
        return int(self.buffer.nbytes)

    @property
    def gpu(self) -> int:
        """The one that was current when it was allocated."""
        return self.buffer.runtime.number


class Memory:
    def __init__(self, session: Session, client: Client, streams: Streams) -> None:
        self._session, self._device, self._client = session, session.device, client
        self._streams = streams
        self.blocks: list[Block] = []

    @property
    def unused_bytes(self) -> int:
        """Of the current GPU, within the simulator's own limit on all buffers."""
        buffers, gpu = self._device.buffers, self._streams.gpu
        own = sum(each.nbytes for each in buffers if each.runtime.number == gpu and not each.placement)
        left = MAX_BUFFER_BYTES - sum(each.nbytes for each in buffers)
        return max(min(self._device.gpu.memory.usable_size - own, left), 0)

    @property
    def out_of_reach(self) -> list[DeviceBuffer]:
        """Other GPUs' own memory, unless the current one has peer access to it."""
        gpus = self._streams.reachable_gpus
        return [each.buffer for each in self.blocks if each.kind == Kind.DEVICE and each.gpu not in gpus]

    def allocate(self, kind: Kind, size: int, registered: int = 0) -> Block:
        device = self._session.devices[self._streams.gpu]
        try:
            placement = "host" if kind == Kind.PINNED else "local"
            if size > MAX_BUFFER_BYTES:
                raise InputError(f"{size:,} bytes is more than the limit of {MAX_BUFFER_BYTES >> 30} GiB.")
            buffer = (
                device.empty(size)
                if kind == Kind.DEVICE
                else device.buffer(np.zeros(size, np.uint8), placement=placement)
            )
        except (InputError, MemoryError) as error:
            raise Refusal(
                str(error) or "this computer has too little memory.", Status.OUT_OF_MEMORY
            ) from None
        block = self.adopt(kind, buffer, registered)
        block.is_ours, block.is_known_to_kernels = not registered, kind != Kind.PINNED
        if kind != Kind.DEVICE and not registered:
            if not self._client.map_at(block.address, size):
                self.release(block)
                raise Refusal("the program has no room for it.", Status.OUT_OF_MEMORY)
            block.host = block.address
        return block

    def adopt(self, kind: Kind, buffer: DeviceBuffer, host: int = 0) -> Block:
        address = buffer.address | _ABOVE_THE_HEAP * (self._device.pointer_bytes == 4)
        self.blocks.append(block := Block(kind, buffer, address, host, is_ours=False))
        return block

    def release(self, block: Block) -> None:
        self.blocks.remove(block)
        block.buffer.free()
        if block.host == block.address:
            self._client.unmap(block.host, block.size)

    def find(self, address: int) -> tuple[Block | None, int]:
        """The block that an address of either side lies in, or just after; and how far in."""
        for block in self.blocks:
            if 0 <= address - block.address <= block.size:
                return block, address - block.address
            if block.host and 0 <= address - block.host < block.size:
                return block, address - block.host
        return None, 0

    def for_kernel(self, address: int) -> int:
        block, offset = self.find(address)
        if block is None:
            return address & (1 << 8 * self._device.pointer_bytes) - 1
        block.is_known_to_kernels = True
        return int(block.buffer.address + offset)

    def copy(self, to: int, to_pitch: int, source: int, pitch: int, width: int, rows: int, kind: int) -> None:
        if kind > _BY_POINTERS:
            raise Refusal(f"{kind} is not a direction.", Status.INVALID_DIRECTION)
        if not (width and rows):
            return
        ends = (("destination", to, to_pitch), ("source", source, pitch))
        to_home, source_home = [
            self._check(role, address, each, width, rows, _DEVICE_SIDES.get(kind, (None, None))[side])
            for side, (role, address, each) in enumerate(ends)
        ]
        if to_pitch == pitch == width:
            self._write(to, self._read(source, width * rows))
        else:
            data = self._read(source, pitch * (rows - 1) + width)
            for row in range(rows):
                self._write(to + row * to_pitch, data[row * pitch :][:width])
        if not to_home == source_home == HOST:
            self._session.timeline.add_transfer(Transfer(source_home, to_home, width * rows))
        blocks = [self.find(each)[0] for each in (to, source)]
        if None in blocks or to_home == source_home == HOST:  # the host's own processor copies these
            self._streams.block_host()
        elif to_home != source_home or any(each and each.host for each in blocks):
            self._streams.block_host(unless_async=True)

    def fill(self, to: int, pitch: int, value: int, width: int, rows: int) -> None:
        if width and rows:
            home = self._check("destination", to, pitch, width, rows, True)
            width, rows = (width * rows, 1) if pitch == width else (width, rows)
            for row in range(rows):
                self._write(to + row * pitch, np.full(width, value & 255, np.uint8))
            # In the GPU's memory it is the writing half of a copy.
            source, size = (self._streams.gpu, width * rows) if home == HOST else (home, width * rows // 2)
            self._session.timeline.add_transfer(Transfer(source, home, size))
            if (block := self.find(to)[0]) and block.host:
                self._streams.block_host(unless_async=True)

    def _check(self, role: str, address: int, pitch: int, width: int, rows: int, said: bool | None) -> int:
        """The GPU whose memory it is, or `HOST`. `said` is whether the call says that it is a GPU's."""
        block, offset = self.find(address)
        size = pitch * (rows - 1) + width
        if pitch < width:
            raise Refusal(f"the {role}'s pitch of {pitch:,} is less than the width.", Status.INVALID_PITCH)
        if not address:
            raise Refusal(f"the {role} is a null pointer.")
        if block is None and said:
            raise Refusal(
                f"the {role} should be the GPU's memory, and is not. "
                "Is it a host pointer, or has it been freed? Is the direction the right way round?"
            )
        if block and offset + size > block.size:
            start = f" from byte {offset:,}" * bool(offset)
            raise Refusal(f"{size:,} bytes{start} do not fit the {role}, which has {block.size:,}.")
        if block and block.kind == Kind.DEVICE and said is False:
            self._session.warn(f"a copy's {role} is the GPU's memory, though its direction says otherwise.")
        return block.gpu if block and block.kind != Kind.PINNED else HOST

    def _read(self, address: int, size: int) -> NDArray[np.uint8]:
        block, offset = self.find(address)
        if block and not block.host:
            return self._device.read(block.buffer, offset, size)
        return np.frombuffer(self._client.read(block.host + offset if block else address, size), np.uint8)

    def _write(self, address: int, data: NDArray[np.uint8]) -> None:
        block, offset = self.find(address)
        if block and not block.host:
            self.notice_pointers(data)
            self._device.write(block.buffer, data, offset)
        else:
            self._client.write(block.host + offset if block else address, data)
            if block and block.is_known_to_kernels and self._session.timeline.turn.may_overlap:
                self._device.write(block.buffer, data, offset)  # so that it counts as this copy's doing

    def notice_pointers(self, data: Any) -> None:
        """Kernels can see these bytes, and so any pinned memory whose address is among them."""
        words = np.frombuffer(data, np.uint64, len(data) // 8)
        for block in self.blocks:
            if not block.is_known_to_kernels:
                block.is_known_to_kernels = bool((words - np.uint64(block.address) <= block.size).any())

    def share(self) -> dict[Block, NDArray[np.uint8]]:
        """Before a launch. What has not changed is not written, and so stays in the caches."""
        shared: dict[Block, NDArray[np.uint8]] = {}
        while new := [b for b in self.blocks if b.host and b.is_known_to_kernels and b not in shared]:
            for block in new:
                shared[block] = data = self._read(block.host, block.size)
                self.notice_pointers(data)
                if not np.array_equal(data, self._device.read(block.buffer)):
                    self._device.write(block.buffer, data)
        return shared

    def take_back(self, shared: dict[Block, NDArray[np.uint8]]) -> None:
        """After it. Only the span that changed is written, since other threads may be using the rest."""
        for block, before in shared.items():
            after = self._device.read(block.buffer)
            if (changed := after != before).any():
                first, end = int(changed.argmax()), block.size - int(changed[::-1].argmax())
                self._client.write(block.host + first, after[first:end])
