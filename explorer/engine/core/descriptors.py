"""Where a buffer descriptor sends each lane, and how much of the access is within its range.

The rules are those under "Range Checking" and "Swizzled Buffer Addressing" in each generation's ISA guide.
CDNA's guides leave out the scalar offset and the access's width. AMD's simulator, matched to a card, counts
both (ROCm/rocm-systems, pull request 10928), and so does this.
"""

from explorer.engine.core.notices import give_notice
from explorer.engine.core.operands import row
from explorer.engine.native.bindings import routine
from explorer.engine.native.primitives import lowest_bit
from explorer.engine.native.records import U32, Span
from explorer.engine.state.code import MicroCode, Notice
from explorer.engine.state.system import MAX_ACCESS_DWORDS, Chip
from explorer.engine.state.waves import Wave

ADDS_LANE_NUMBER = 1 << 23  # in a descriptor's last dword
_DWORD = 0xFFFF_FFFF
_UNLIMITED = 1 << 62
# What is checked. The first four are the values of RDNA's OOB_SELECT.
_INDEX_AND_OFFSET, _INDEX, _NOT_EMPTY, _BYTES, _NOTHING = range(5)


@routine
def stride_of(descriptor: Span[U32]) -> int:
    return descriptor[1] >> 16 & 0x3FFF


@routine
def address_buffer(chip: Chip, wave: Wave, code: MicroCode, lanes: int, base: int) -> None:
    """Fills `chip.scratch.buffer_addresses`, and sorts the lanes into `chip.scratch.lanes_by_dwords`."""
    offsets, indices, descriptor = row(chip, code, 3), row(chip, code, 4), row(chip, code, 5)
    stride, records, scalar_offset = stride_of(descriptor), descriptor[2], row(chip, code, 6)[0]
    element, interleaved = _swizzled_element(code, descriptor), 8 << (descriptor[3] >> 21 & 3)
    check, adds_lane = _range_check(code, descriptor), descriptor[3] & ADDS_LANE_NUMBER
    if adds_lane and 8 <= code.generation <= 9:
        stride |= _format(code, descriptor) << 14  # the format's bits extend it
    if not adds_lane and not _format(code, descriptor):
        if records:  # a descriptor of zeros is meant to be empty
            give_notice(chip, wave, code, Notice.UNBOUND_BUFFER, descriptor[3], 0)
        check, records = _NOT_EMPTY, 0
    elif check == _INDEX_AND_OFFSET and not stride and records:
        give_notice(chip, wave, code, Notice.EMPTY_RECORDS, descriptor[3], 0)
    for dwords in range(MAX_ACCESS_DWORDS + 1):
        chip.scratch.lanes_by_dwords[dwords] = 0
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        index, offset = indices[lane] + (lane if adds_lane else 0), offsets[lane] + code.offset & _DWORD
        place = index * stride + offset
        if element:
            index_part, offset_part = index & interleaved - 1, offset & element - 1
            place = (index - index_part) * stride + (offset - offset_part) * interleaved
            place += index_part * element + offset_part
        room = _UNLIMITED
        if check == _BYTES:
            room = records - scalar_offset - (place if element or code.generation == 8 else offset)
        elif check != _NOTHING and (0 if check == _NOT_EMPTY else index) >= records:
            room = 0
        elif check == _INDEX_AND_OFFSET:
            room = stride - offset
        chip.scratch.buffer_addresses[lane] = base + scalar_offset + place
        chip.scratch.lanes_by_dwords[_dwords_within(code, room)] |= 1 << lane


@routine
def _format(code: MicroCode, descriptor: Span[U32]) -> int:
    """0 marks a descriptor as unbound, even for instructions that convert nothing."""
    if code.generation < 10:
        return descriptor[3] >> 15 & 15
    return descriptor[3] >> 12 & (127 if code.generation == 10 else 63)


@routine
def _swizzled_element(code: MicroCode, descriptor: Span[U32]) -> int:
    """The bytes of a record that stay together, or 0 if records are not interleaved."""
    if code.generation >= 11:
        return 2 << (descriptor[1] >> 30) if descriptor[1] >> 30 else 0
    if not descriptor[1] >> 31:
        return 0
    return 4 if code.generation >= 9 else 2 << (descriptor[3] >> 19 & 3)


@routine
def _range_check(code: MicroCode, descriptor: Span[U32]) -> int:
    has_stride, is_swizzled = stride_of(descriptor) != 0, _swizzled_element(code, descriptor) != 0
    adds_lane = descriptor[3] & ADDS_LANE_NUMBER != 0
    if code.generation >= 10:
        selected = descriptor[3] >> 28 & 3
        by_record = selected == _BYTES and has_stride and is_swizzled
        return _INDEX_AND_OFFSET if by_record else selected
    if code.generation == 9:
        return _NOTHING if adds_lane else _INDEX if code.has_index and has_stride else _BYTES
    if not has_stride or (code.generation == 8 and not is_swizzled):
        return _BYTES
    return _INDEX_AND_OFFSET if code.has_index or adds_lane else _INDEX


@routine
def _dwords_within(code: MicroCode, room: int) -> int:
    """Of an access that starts `room` bytes before the range's end. An atomic is all or nothing."""
    # On these chips a dword must end within the range. On the others it only has to start there.
    needed = min(code.size, 4) if code.generation == 9 or code.generation >= 11 else 1
    dwords = code.size + 3 >> 2
    within = min(max(room - needed + 4, 0) >> 2, dwords)
    return 0 if code.is_atomic and within < dwords else within
