"""Reads, writes and atomics in the local and global data shares."""

from re import Match
from typing import Any

from explorer.isa.amdgcn.operands import Context
from explorer.isa.amdgcn.syntax import Line
from explorer.isa.amdgcn.transfers import Registers, Transfer, atomic_transfer, emit_transfer, plain_transfer
from explorer.isa.gds import update_in_turn
from explorer.isa.kinds import Kind
from explorer.isa.lowering import UnreadableError
from explorer.isa.microcode import EXEC, M0, Access, Addressing, Place, Special
from explorer.isa.program import Action, Tally

TRANSFER = r"ds_(read|load|write|store)(2|_2addr)?(st64|_stride64)?(_addtid)?_(\w+)"
ATOMIC = r"ds_([a-z]+)(_rtn)?_([biuf](?:32|64))"
EXCHANGE_PAIR = r"ds_(?:wrxchg2|storexchg_2addr)(st64|_stride64)?_rtn_b(32|64)"
_ORDERED_OPERATIONS = {0: Access.ADD, 1: Access.SWAP}


def _emit(
    context: Context, line: Line, transfer: Transfer, registers: Registers, address: Place, **details: Any
) -> None:
    context.instruction.kind, context.instruction.tally = Kind.LDS, Tally.LDS
    if line.has("gds"):
        details["addressing"] = Addressing.GDS
    else:
        details.setdefault("stops_at_m0", context.target.m0_limits_lds)
    emit_transfer(context, Special.LDS, transfer, registers, (address,), **details)


def _paired_offsets(line: Line, size: int, is_strided: bool) -> list[int]:
    return [line.number(f"offset{part}") * size * (64 if is_strided else 1) for part in (0, 1)]


def _address_in_m0(context: Context) -> Place:
    return context.compute("v_and_b32", context.splat(context.reads(M0)), 0xFFFF)


def lower_transfer(context: Context, line: Line, match: Match[str]) -> None:
    transfer = plain_transfer(line, match[1] in ("read", "load"), match[5])
    if transfer.size > 16:
        raise UnreadableError(f"{line.name} is not supported")
    offsets = _paired_offsets(line, transfer.size, bool(match[3])) if match[2] else [line.number("offset")]
    if match[4]:
        texts = line.take(1)
        address = context.compute("v_mad_u32_u24", context.lane_numbers, 4, _address_in_m0(context))
    else:
        texts = list(line.take(2 if transfer.is_load else 1 + len(offsets)))
        address = context.vgpr(texts.pop(transfer.is_load))
    if not transfer.is_load:
        for text, offset in zip(texts, offsets, strict=True):
            registers = (None, context.vgpr(text, transfer.dwords), None)
            _emit(context, line, transfer, registers, address, offset=offset)
        return
    result = context.vector_result(texts[0], transfer.dwords * len(offsets))
    parts = [(result + part * transfer.dwords, offset) for part, offset in enumerate(offsets)]
    # The part that overwrites the address goes last.
    for target, offset in sorted(
        parts, key=lambda part: 0 <= address.index - part[0].index < transfer.dwords
    ):
        _emit(context, line, transfer, (target, None, None), address, offset=offset)


def lower_atomic(context: Context, line: Line, match: Match[str]) -> None:
    transfer = atomic_transfer(line, f"{match[1]}_{match[3]}")
    returns = bool(match[2])
    texts = line.take(returns + 2 + transfer.has_two_values)
    data = [context.vgpr(text, transfer.dwords) for text in texts[returns + 1 :]]
    if match[1] != "cmpstore":  # gfx11 put the new value first
        data.reverse()
    result = context.vector_result(texts[0], transfer.dwords) if returns else None
    address = context.vgpr(texts[returns])
    _emit(context, line, transfer, (result, data[0], data[-1]), address, offset=line.number("offset"))


def lower_exchange_pair(context: Context, line: Line, match: Match[str]) -> None:
    transfer = Transfer(Access.SWAP, int(match[2]) // 8)
    result, address, *data = line.take(4)
    old = context.temporary(2 * transfer.dwords)
    for part, offset in enumerate(_paired_offsets(line, transfer.size, bool(match[1]))):
        registers = (old + part * transfer.dwords, context.vgpr(data[part], transfer.dwords), None)
        _emit(context, line, transfer, registers, context.vgpr(address), offset=offset)
    context.copy(context.vector_result(result, 2 * transfer.dwords), old, 2 * transfer.dwords)


def lower_counter(context: Context, line: Line) -> None:
    """One lane moves the counter by the number of active lanes, and all of them get its old value."""
    width = f"b{context.wave_size}"
    count = context.splat(context.compute(f"s_bcnt1_i32_{width}", EXEC))
    first = context.compute("s_lane_mask_b64", context.compute(f"s_ff1_i32_{width}", EXEC), 63)
    transfer = Transfer(Access.ADD if line.name == "ds_append" else Access.SUBTRACT, 4)
    old, shared = context.temporary(), context.temporary()
    details = {"offset": line.number("offset"), "mask": context.compute("s_and_b64", first, EXEC)}
    _emit(context, line, transfer, (old, count, None), _address_in_m0(context), stops_at_m0=False, **details)
    context.special(Special.READ_FIRST_LANE, shared, old)
    context.copy(context.vector_result(line.take(1)[0]), context.splat(shared))


def lower_ordered_count(context: Context, line: Line) -> None:
    """The offset's fields are in section 13.4.3 of RDNA 3's guide. M0's high half is the counters' base."""
    result, amount = line.take(2)
    fields = line.number("offset")
    if not line.has("gds") or fields & 3:
        raise UnreadableError("it needs 'gds', and an offset that is a multiple of 4")
    if fields >> 12 not in _ORDERED_OPERATIONS:
        raise UnreadableError("only an add or an exchange of one dword is supported")
    releases, is_done = fields >> 8 & 1, fields >> 9 & 1
    action = Action.LAST_TURN if is_done else Action.PASS_TURN if releases else Action.HOLD_TURN
    base = context.compute(
        "v_and_b32", context.compute("v_lshr_b32", context.splat(context.reads(M0)), 16), ~3
    )
    access = _ORDERED_OPERATIONS[fields >> 12]
    old = update_in_turn(context, action, access, context.vgpr(amount), base, fields & 0xFF)
    context.copy(context.vector_result(result), old)
    context.reads(EXEC, context.mask_type.dwords)
