"""Puts a workload's buffers, variables, code and arguments into guest memory."""

import struct
from dataclasses import dataclass

import numpy as np

from explorer.engine.setup.address_space import AddressSpace, Allocation
from explorer.engine.setup.storage import Storage
from explorer.engine.workload import Dispatch, Local, Placement, Pointer, Size3, Value, Workload
from explorer.errors import InputError
from explorer.hardware import format_size
from explorer.isa.microcode import PRIVATE_APERTURE, SHARED_APERTURE
from explorer.isa.program import Links, Program

PRINTF_BYTES = 1 << 20
_PRINTF_ARGUMENTS = ("hidden_printf_buffer", "hidden_hostcall_buffer")
_ARGUMENT_PADDING = 512  # wide scalar loads and implicit arguments reach past the last argument
_PACKET_BYTES = 64
_QUEUE_APERTURES = 64  # the offset, in amd_queue_t, of the two apertures' high dwords


@dataclass(frozen=True)
class Placed:
    """What one dispatch has in memory."""

    code: Allocation
    table: Allocation  # the global offset table
    arguments: Allocation
    packet_offset: int  # in `arguments`, of the HSA dispatch packet, which the queue follows
    copies: dict[int, Allocation]  # of the structs that are passed by address

    @property
    def packet_address(self) -> int:
        return self.arguments.address + self.packet_offset

    @property
    def queue_address(self) -> int:
        return self.packet_address + _PACKET_BYTES


class Image:
    def __init__(self, workload: Workload, storage: Storage) -> None:
        self.workload = workload
        self.space = space = AddressSpace(workload.dispatches[0].program.address_bits)
        self.buffers: dict[str, Allocation] = {}
        own_end = self._place_buffers(None)
        if own_end > (capacity := workload.gpu.memory.size):
            raise InputError(
                f"The buffers need {format_size(own_end)}, "
                f"but the {workload.gpu.short_name} has {format_size(capacity)} of memory."
            )
        host_end, peer_end = self._place_buffers("host"), self._place_buffers("peer")
        self.link_bounds = (own_end, host_end if workload.gpu.peer_link else peer_end, peer_end)
        # Listings of one source share its variables, but may give one private name to different tables.
        self._variables: dict[tuple[str, bytes], Allocation] = {}
        self._code: dict[int, tuple[Allocation, Allocation]] = {}
        self.placed = [self._place(dispatch) for dispatch in workload.dispatches]
        signatures = [dispatch.program.signature for dispatch in workload.dispatches]
        prints = any(name in signature.hidden for signature in signatures for name in _PRINTF_ARGUMENTS)
        self.printf = space.allocate("printf's buffer", PRINTF_BYTES) if prints else None
        space.lay_out(storage)
        for name, array in workload.buffers.items():
            space.contents(self.buffers[name])[:] = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        for number in {id(each.program): number for number, each in enumerate(workload.dispatches)}.values():
            self._fill_data(number)
        for number, dispatch in enumerate(workload.dispatches):
            self.write_launch(number, dispatch)

    def _place_buffers(self, placement: Placement | None) -> int:
        """Returns where they end."""
        for name, array in self.workload.buffers.items():
            if self.workload.placements.get(name) == placement:
                self.buffers[name] = self.space.allocate(
                    f"buffer '{name}'", array.nbytes, self._element_size(name)
                )
                self.buffers[name].surface_width = self.workload.surfaces.get(name, 0)
        return self.space.size

    def read_grid(self, pointer: Pointer) -> Size3:
        """An indirect dispatch's group counts."""
        x, y, z = struct.unpack_from(
            "<3I", self.space.contents(self.buffers[pointer.buffer or ""]).data, pointer.offset
        )
        return x, y, z

    def variable(self, symbol: str) -> Allocation | None:
        return next((place for (name, _), place in self._variables.items() if name == symbol), None)

    def links(self, number: int) -> Links:
        program, placed = self.workload.dispatches[number].program, self.placed[number]

        def address_of(name: str) -> int:
            if name.endswith("@got"):
                return placed.table.address + 8 * _linked_names(program).index(name.removesuffix("@got"))
            if name in program.data:
                return self._variables[name, program.data[name].content].address
            return placed.code.address + program.labels.get(name, 0)

        def argument_dword(index: int) -> int:
            return int.from_bytes(self.space.contents(placed.arguments)[4 * index : 4 * index + 4], "little")

        return Links(address_of, argument_dword)

    def _element_size(self, name: str) -> int:
        """That of the kernel's pointer, so that a fault names the index as the source would."""
        for dispatch in self.workload.dispatches:
            for argument, value in zip(dispatch.program.signature.arguments, dispatch.arguments, strict=True):
                if isinstance(value, Pointer) and value.buffer == name and argument.element_size > 1:
                    return argument.element_size
                if isinstance(value, Pointer) and value.buffer == name:
                    return 1
        return self.workload.buffers[name].itemsize or 1

    def _place(self, dispatch: Dispatch) -> Placed:
        program, space = dispatch.program, self.space
        declared = {variable.symbol: variable for variable in program.listing.variables}
        for symbol, data in program.data.items():
            if (symbol, data.content) not in self._variables:
                variable = declared.get(symbol)
                title = f"variable '{variable.name}'" if variable else f"table '{symbol}'"
                element_size = np.dtype(variable.element).itemsize if variable else 1
                self._variables[symbol, data.content] = space.allocate(title, len(data.content), element_size)
        if id(program) not in self._code:
            code = space.allocate("the code", max(each.address for each in program.instructions) + 8)
            self._code[id(program)] = (
                code,
                space.allocate("the table of addresses", 8 * len(_linked_names(program))),
            )
        packet_offset = -(-(program.signature.argument_bytes + _ARGUMENT_PADDING) // 64) * 64
        return Placed(
            *self._code[id(program)],
            arguments=space.allocate("the kernel's arguments", packet_offset + 4 * _PACKET_BYTES),
            packet_offset=packet_offset,
            copies={
                position: space.allocate(f"argument '{argument.name}'", argument.element_size)
                for position, argument in enumerate(program.signature.arguments)
                if argument.by_reference
            },
        )

    def _fill_data(self, number: int) -> None:
        dispatch, placed, links = self.workload.dispatches[number], self.placed[number], self.links(number)
        program, space = dispatch.program, self.space
        for symbol, data in program.data.items():
            variable = self._variables[symbol, data.content]
            space.write(variable, data.content)
            for offset, (size, value) in data.pointers.items():
                space.write(variable, _little(value(links), size), offset)
            space.write(variable, self.workload.symbols.get(symbol, b"")[: variable.size])
        space.write(
            placed.table, b"".join(_little(links.address_of(name), 8) for name in _linked_names(program))
        )

    def write_launch(self, number: int, dispatch: Dispatch) -> None:
        """Everything that depends on the grid."""
        program, placed, space = dispatch.program, self.placed[number], self.space
        self._write_arguments(dispatch, placed)
        packet = struct.pack(
            "<HH3Hxx3IIIQQ",
            *(0, dispatch.dimensions, *dispatch.local_size, *dispatch.global_size),
            *(program.resources.scratch_bytes, dispatch.lds_offsets[-1], 0, placed.arguments.address),
        )
        space.write(placed.arguments, packet, placed.packet_offset)
        apertures = struct.pack("<II", SHARED_APERTURE, PRIVATE_APERTURE)
        space.write(placed.arguments, apertures, placed.packet_offset + _PACKET_BYTES + _QUEUE_APERTURES)

    def _write_arguments(self, dispatch: Dispatch, placed: Placed) -> None:
        program, space = dispatch.program, self.space
        if program.address_bits == 32:
            space.write(
                placed.arguments,
                struct.pack("<9I", *dispatch.grid, *dispatch.global_size, *dispatch.local_size),
            )
        lds_offsets = iter(dispatch.lds_offsets)
        for position, (argument, value) in enumerate(
            zip(program.signature.arguments, dispatch.arguments, strict=True)
        ):
            if isinstance(value, Value):
                data = self._value_bytes(value, program.address_bits // 8)
                if argument.by_reference:
                    space.write(placed.copies[position], data[: argument.element_size])
                    data = _little(placed.copies[position].address, 4)
            else:
                data = _little(
                    next(lds_offsets) if isinstance(value, Local) else self._address(value), argument.size
                )
            space.write(placed.arguments, data[: argument.size], argument.offset)
        hidden = self._hidden_values(dispatch, placed)
        for name, (offset, size) in program.signature.hidden.items():
            space.write(placed.arguments, _little(hidden.get(name, 0), size), offset)

    def _hidden_values(self, dispatch: Dispatch, placed: Placed) -> dict[str, int]:
        values = {
            "hidden_grid_dims": dispatch.dimensions,
            "hidden_dynamic_lds_size": dispatch.dynamic_lds,
            "hidden_shared_base": SHARED_APERTURE,
            "hidden_private_base": PRIVATE_APERTURE,
            "hidden_queue_ptr": placed.queue_address,
        }
        for axis, groups, size in zip("xyz", dispatch.grid, dispatch.local_size, strict=True):
            values |= {f"hidden_block_count_{axis}": groups, f"hidden_group_size_{axis}": size}
        return values | dict.fromkeys(_PRINTF_ARGUMENTS, self.printf.address if self.printf else 0)

    def _address(self, pointer: Pointer) -> int:
        return 0 if pointer.buffer is None else self.buffers[pointer.buffer].address + pointer.offset

    def _value_bytes(self, value: Value, pointer_size: int) -> bytes:
        data = bytearray(value.data)
        for offset, pointer in value.pointers.items():
            data[offset : offset + pointer_size] = _little(self._address(pointer), pointer_size)
        return bytes(data)


def _linked_names(program: Program) -> list[str]:
    return [*program.data, *(label for label in program.labels if not label.startswith(".L"))]


def _little(value: int, size: int) -> bytes:
    return (value % (1 << 8 * size)).to_bytes(size, "little")
