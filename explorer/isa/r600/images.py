"""Texture fetches and typed writes. `compiler/r600/images.py` says what their resource numbers stand for."""

import re
from dataclasses import dataclass

from explorer.compiler.listing import Signature
from explorer.compiler.r600.images import LITERAL_SAMPLERS
from explorer.isa.kinds import Kind
from explorer.isa.lowering import Lowering, UnreadableError
from explorer.isa.microcode import HEADER_INTEGER_VIEW, HEADER_SAMPLER, Access, ImageMode, Place, Special
from explorer.isa.program import Links, Tally
from explorer.isa.r600.registers import CHANNELS, gpr

_FETCH = re.compile(
    r"TEX_(LD|SAMPLE(?:_LZ?)?)\s+(T\d+)\.([XYZW01_]{4}),\s*(T\d+)\.([XYZW01_]{4})"
    r"\s+RID:(\d+)\s+SID:(\d+)\s+CT:([UN])[UN]{3}"
)
_WRITE = re.compile(r"MEM_RAT\s+STORE_TYPED\s+RAT\((\d+)\)\s+(T\d+),\s*(T\d+)(?:,\s*\d)?")
_MODES = {"LD": ImageMode.LOAD, "SAMPLE": ImageMode.SAMPLE_BY_QUAD}
_ONE = 0x3F80_0000
_WRAPS = (2, 2, 6, 0, 1, 2, 2, 2)  # by OpenCL's address mode


@dataclass(frozen=True)
class _HeaderLong:
    argument: int
    dword: int

    def __call__(self, links: Links) -> int:
        low, high = (links.header_dword(self.argument, self.dword + part) for part in (0, 1))
        return low | high << 32


def _descriptor(lowering: Lowering, signature: Signature, argument: int, offset: int, dwords: int) -> Place:
    if argument >= len(signature.arguments) or not signature.arguments[argument].has_header:
        raise UnreadableError(f"the kernel's argument {argument + 1} should be an image or a sampler")
    parts = [_HeaderLong(argument, offset // 4 + dword) for dword in range(0, dwords, 2)]
    return lowering.rows((tuple(parts), "longs"))


def _image(lowering: Lowering, signature: Signature, number: int) -> Place:
    return _descriptor(lowering, signature, number >> 1, HEADER_INTEGER_VIEW * (number & 1), 8)


def _sampler(lowering: Lowering, signature: Signature, number: int) -> Place:
    if number < LITERAL_SAMPLERS:
        return _descriptor(lowering, signature, number, HEADER_SAMPLER, 4)
    first, is_linear = _WRAPS[number >> 1 & 7] * 0o111 | (~number & 1) << 15, number >> 5 & 1
    return lowering.table((first, 0xFFF000, is_linear * 0x50_0000 | 1 << 26, 0))


def select(lowering: Lowering, rows: Place, letter: str) -> Place:
    return (
        rows + CHANNELS.index(letter)
        if letter in CHANNELS
        else lowering.vector_constant(_ONE * (letter == "1"))
    )


def lower_texture_fetch(lowering: Lowering, text: str, signature: Signature) -> None:
    match = _FETCH.fullmatch(text)
    if not match:
        raise UnreadableError(f"{text.split()[0]} is not supported in this form")
    name, result, source = match[1], gpr(match[2])[0], gpr(match[4])[0]
    coordinates, texel = lowering.temporary(4), lowering.temporary(4)
    for axis, letter in enumerate(match[5][:3] + "0" if name == "SAMPLE_LZ" else match[5]):
        lowering.copy(coordinates + axis, select(lowering, source, letter))
    image = _image(lowering, signature, int(match[6]))
    sampler = image if name == "LD" else _sampler(lowering, signature, int(match[7]))
    mode = _MODES.get(name, ImageMode.SAMPLE)
    operands = (texel, texel, coordinates, image, sampler)
    lowering.special(Special.IMAGE, *operands, size=16, offset=3, limit=mode, has_index=match[8] == "U")
    instruction = lowering.instruction
    for channel, letter in enumerate(match[3]):
        if letter != "_":
            lowering.copy(result + channel, select(lowering, texel, letter))
            instruction.writes.add(result + channel)
    instruction.reads.update(source + CHANNELS.index(letter) for letter in match[5] if letter in CHANNELS)
    instruction.kind, instruction.tally = Kind.LOAD, Tally.VECTOR_MEMORY


def lower_typed_write(lowering: Lowering, text: str, signature: Signature) -> None:
    match = _WRITE.fullmatch(text)
    if not match:
        raise UnreadableError("it should be written as in MEM_RAT STORE_TYPED RAT(2) T1, T0, 1")
    data, coordinates, image = gpr(match[2])[0], gpr(match[3])[0], _image(lowering, signature, int(match[1]))
    details = {"access": Access.STORE, "size": 16, "offset": 3, "limit": ImageMode.STORE}
    lowering.special(Special.IMAGE, lowering.temporary(4), data, coordinates, image, image, **details)
    lowering.instruction.reads.update(
        first + channel for first in (data, coordinates) for channel in range(4)
    )
    lowering.instruction.kind, lowering.instruction.tally = Kind.STORE, Tally.STORES
