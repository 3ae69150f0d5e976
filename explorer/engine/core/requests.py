"""The pool of requests, and how addresses spread over slices and channels."""

from explorer.engine.core.schedule import post
from explorer.engine.native.bindings import routine
from explorer.engine.native.primitives import lowest_bit, null_like, quotient
from explorer.engine.state.memory import ChannelMap, Request
from explorer.engine.state.system import Chip, Fault

_SLICE_BITS = (1 << 35) - 1
SPARE_REQUESTS = 1024  # enough to finish the instruction or event in which the pool ran low


@routine
def new_request(chip: Chip, address: int, size: int, kind: int, role: int) -> Request:
    request = chip.free_request
    if request:
        chip.free_request = request.next
    else:
        chip.fresh_requests += 1
        request = chip.requests[chip.fresh_requests]  # number 0 means none
        request.number = chip.fresh_requests
        if chip.fresh_requests > chip.request_capacity - SPARE_REQUESTS:
            chip.system.fault = Fault.TOO_MANY_REQUESTS
    request.address = request.local_address = address
    request.size, request.kind, request.role = size, kind, role
    request.next = request.related = null_like(request)
    request.journey = null_like(request.journey)
    request.due = request.latency = request.waits_for = 0
    request.awaited, request.sent_at, request.wave = 1, chip.system.cycle, -1
    return request


@routine
def release(chip: Chip, request: Request) -> None:
    request.next = chip.free_request
    chip.free_request = request


@routine
def answer(chip: Chip, request: Request, latency: int) -> None:
    """One of the things that it waited for is done. After the last, it returns."""
    request.due = max(request.due, chip.system.cycle + latency + request.latency)
    request.awaited -= 1
    if not request.awaited:
        post(chip, request)


@routine
def scramble(number: int) -> int:
    return _hash(number, -1)


@routine
def _hash(number: int, folded_bits: int) -> int:
    mixed = number * 0x1E3779B97F4A7C15
    return (mixed ^ mixed >> 29 & folded_bits) * 0x3F58476D1CE4E5B9 >> 36 & 0xFF_FFFF


@routine
def divide(number: int, parts: int) -> int:
    """Most counts of parts are powers of two, by which the host divides far sooner."""
    return quotient(number, parts) if parts & parts - 1 else number >> lowest_bit(parts)


@routine
def route(chip: Chip, request: Request, parts: int, are_slices: bool) -> int:
    """Which of so many slices or channels has its address. Also sets its address within that one.

    Slices have a hash of their own, so a hashed slice may feed any channel.
    """
    shift = chip.dram.interleave_shift
    block = request.address >> shift
    if chip.dram.channel_map == ChannelMap.THIRDS and parts == 3 * quotient(parts, 3):
        # Tahiti: pairs of blocks go round the quadrants, and every third pair to a quadrant's middle channel.
        quadrants = quotient(parts, 3)
        pair = quotient(block >> 1, quadrants)
        trio = quotient(pair, 3)
        third = pair - 3 * trio
        part = 3 * ((block >> 1) - pair * quadrants) + (1 if third == 1 else 2 * (block & 1))
        local = 2 * trio + (block & 1 if third == 1 else third >> 1)
    else:
        local = divide(block, parts)
        if chip.dram.channel_map == ChannelMap.HASHED:
            block += _hash(local, _SLICE_BITS) if are_slices else scramble(local)
        part = block - divide(block, parts) * parts
    request.local_address = local << shift | request.address & (1 << shift) - 1
    return part
