"""Puts a program's code and variables, and a dispatch's arguments, into guest memory."""

import struct
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from explorer.compiler.listing import dtype_of
from explorer.engine.setup.address_space import AddressSpace, Allocation
from explorer.engine.setup.descriptors import header
from explorer.engine.setup.encoding import encode_steps
from explorer.engine.setup.storage import Storage, Table
from explorer.engine.workload import Dispatch, Local, Pointer, Texture, Value
from explorer.hardware import Gpu
from explorer.isa.microcode import HEADER_BYTES, HEADER_SAMPLER, PRIVATE_APERTURE, SHARED_APERTURE
from explorer.isa.program import Links, Program

PRINTF_BYTES = 1 << 20
PRINTF_ARGUMENTS = ("hidden_printf_buffer", "hidden_hostcall_buffer")
_ARGUMENT_PADDING = 512  # wide scalar loads and implicit arguments reach past the last argument
_PACKET_BYTES = 64
_QUEUE_APERTURES = 64  # the offset, in amd_queue_t, of the two apertures' high dwords


@dataclass(frozen=True)
class Loaded:
    program: Program
    variables: Mapping[str, Allocation]
    code: Allocation
    table: Allocation  # the global offset table
    steps: Table  # each dispatch takes a copy
    micro_code: Table

    def address_of(self, name: str) -> int:
        if name.endswith("@got"):
            return self.table.address + 8 * _linked_names(self.program).index(name.removesuffix("@got"))
        if name in self.variables:
            return self.variables[name].address
        return self.code.address + self.program.labels.get(name, 0)


class Module:
    """The kernels of one source, each loaded at its first dispatch. They share the source's variables."""

    def __init__(self, gpu: Gpu, space: AddressSpace) -> None:
        self._gpu, self._space = gpu, space
        self.storage = Storage()
        self._loaded: dict[int, Loaded] = {}
        # Two listings of one source may give the same private name to different tables.
        self._variables: dict[tuple[str, bytes], Allocation] = {}

    def load(self, program: Program) -> Loaded:
        if id(program) not in self._loaded:
            self._loaded[id(program)] = self._load(program)
        return self._loaded[id(program)]

    def variable(self, symbol: str) -> Allocation | None:
        return next((place for (name, _), place in self._variables.items() if name == symbol), None)

    def copy(self, gpu: Gpu, space: AddressSpace) -> "Module":
        """With the same variables, in a copy of its space."""
        other = Module(gpu, space)
        other._variables = dict(self._variables)
        return other

    def unload(self) -> None:
        code = [each for loaded in self._loaded.values() for each in (loaded.code, loaded.table)]
        for allocation in (*self._variables.values(), *code):
            self._space.free(allocation)

    def _load(self, program: Program) -> Loaded:
        space, declared = self._space, {each.symbol: each for each in program.listing.variables}
        new = {
            name: data for name, data in program.data.items() if (name, data.content) not in self._variables
        }
        for symbol, data in new.items():
            variable = declared.get(symbol)
            title = f"variable '{variable.name}'" if variable else f"table '{symbol}'"
            element_size = dtype_of(variable.element).itemsize if variable else 1
            self._variables[symbol, data.content] = space.allocate(title, len(data.content), element_size)
        names = _linked_names(program)
        loaded = Loaded(
            program,
            {symbol: self._variables[symbol, data.content] for symbol, data in program.data.items()},
            space.allocate_internal("the code", max(each.address for each in program.instructions) + 8),
            space.allocate_internal("the table of addresses", 8 * len(names)),
            *encode_steps(self.storage, self._gpu, program),
        )
        links = Links(loaded.address_of, lambda index: 0)
        for symbol, data in new.items():
            space.write(loaded.variables[symbol], data.content)
            for offset, (size, value) in data.pointers.items():
                space.write(loaded.variables[symbol], _little(value(links), size), offset)
        space.write(loaded.table, b"".join(_little(loaded.address_of(name), 8) for name in names))
        return loaded


class ArgumentSegment:
    """What one dispatch has in memory: its arguments, then the HSA dispatch packet, then the queue."""

    def __init__(self, space: AddressSpace, loaded: Loaded, buffers: Mapping[str, Allocation]) -> None:
        self._space, self.loaded, self._buffers = space, loaded, buffers
        signature = loaded.program.signature
        self._packet_offset = -(-(signature.argument_bytes + _ARGUMENT_PADDING) // 64) * 64
        described = [number for number, each in enumerate(signature.arguments) if each.has_header]
        first = self._packet_offset + 4 * _PACKET_BYTES
        self._headers = {number: first + HEADER_BYTES * place for place, number in enumerate(described)}
        self.place = space.allocate_internal("the kernel's arguments", first + HEADER_BYTES * len(described))
        self.packet_address = self.place.address + self._packet_offset
        self.queue_address = self.packet_address + _PACKET_BYTES
        self._copies = {
            argument.offset: space.allocate(f"argument '{argument.name}'", argument.element_size)
            for argument in signature.arguments
            if argument.by_reference
        }

    @property
    def allocations(self) -> list[Allocation]:
        return [self.place, *self._copies.values()]

    @property
    def links(self) -> Links:
        dwords = self._space.contents(self.place).view(np.uint32)
        return Links(
            self.loaded.address_of,
            lambda index: int(dwords[index]) if index < len(dwords) else 0,
            lambda argument, dword: int(dwords[self._headers[argument] // 4 + dword]),
        )

    def write(self, dispatch: Dispatch, printf: Allocation | None) -> None:
        program, segment = dispatch.program, bytearray(self.place.size)
        if program.address_bits == 32:
            struct.pack_into("<9I", segment, 0, *dispatch.grid, *dispatch.global_size, *dispatch.local_size)
        lds_offsets = iter(dispatch.lds_offsets)
        for number, (argument, value) in enumerate(
            zip(program.signature.arguments, dispatch.arguments, strict=True)
        ):
            if isinstance(value, Texture):
                generation, start = program.listing.target.generation, self._headers[number]
                _put(segment, start, header(value.layout, value.sampling, self._address(value), generation))
                data = _little(
                    self.place.address + start + HEADER_SAMPLER * (value.layout is None), argument.size
                )
            elif isinstance(value, Value):
                data = self._value_bytes(value, program.address_bits // 8)
                if copy := self._copies.get(argument.offset):
                    self._space.write(copy, data[: argument.element_size])
                    data = _little(copy.address, 4)
            else:
                data = _little(
                    next(lds_offsets) if isinstance(value, Local) else self._address(value), argument.size
                )
            _put(segment, argument.offset, data[: argument.size])
        hidden = self._hidden_values(dispatch) | dict.fromkeys(
            PRINTF_ARGUMENTS, printf.address if printf else 0
        )
        for name, (offset, size) in program.signature.hidden.items():
            _put(segment, offset, _little(hidden.get(name, 0), size))
        packet = struct.pack(
            "<HH3Hxx3IIIQQ",
            *(0, dispatch.dimensions, *dispatch.local_size, *dispatch.global_size),
            *(program.resources.scratch_bytes, dispatch.lds_offsets[-1], 0, self.place.address),
        )
        _put(segment, self._packet_offset, packet)
        apertures = struct.pack("<II", SHARED_APERTURE, PRIVATE_APERTURE)
        _put(segment, self._packet_offset + _PACKET_BYTES + _QUEUE_APERTURES, apertures)
        self._space.write(self.place, bytes(segment))

    def _hidden_values(self, dispatch: Dispatch) -> dict[str, int]:
        values = {
            "hidden_grid_dims": dispatch.dimensions,
            "hidden_dynamic_lds_size": dispatch.dynamic_lds,
            "hidden_shared_base": SHARED_APERTURE,
            "hidden_private_base": PRIVATE_APERTURE,
            "hidden_queue_ptr": self.queue_address,
        }
        for axis, groups, size in zip("xyz", dispatch.grid, dispatch.local_size, strict=True):
            values |= {f"hidden_block_count_{axis}": groups, f"hidden_group_size_{axis}": size}
        for axis, offset in zip("xyz", dispatch.global_offset, strict=False):
            values[f"hidden_global_offset_{axis}"] = offset
        return values

    def _address(self, pointer: Pointer) -> int:
        return (0 if pointer.buffer is None else self._buffers[pointer.buffer].address) + pointer.offset

    def _value_bytes(self, value: Value, pointer_size: int) -> bytes:
        data = bytearray(value.data)
        for offset, pointer in value.pointers.items():
            _put(data, offset, _little(self._address(pointer), pointer_size))
        return bytes(data)


def _put(into: bytearray, offset: int, data: bytes) -> None:
    into[offset : offset + len(data)] = data


def _linked_names(program: Program) -> list[str]:
    return [*program.data, *(label for label in program.labels if not label.startswith(".L"))]


def _little(value: int, size: int) -> bytes:
    return (value % (1 << 8 * size)).to_bytes(size, "little")
