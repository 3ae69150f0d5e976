"""Which lowering each mnemonic gets. The first pattern that matches the whole name wins."""

import re
from collections.abc import Callable
from functools import cache
from re import Match

from explorer.isa.amdgcn import (
    checks,
    control,
    cross_lane,
    hardware_registers,
    images,
    lds,
    matrix,
    memory,
    packed,
    rays,
    scalar,
    vector,
)
from explorer.isa.amdgcn.operands import Context
from explorer.isa.amdgcn.syntax import Line
from explorer.isa.lowering import UnreadableError

Lower = Callable[[Context, Line], None]

_HINTS = (
    "s_delay_alu|s_clause|s_waitcnt_depctr|s_set_inst_prefetch_distance|s_inst_prefetch|s_setprio|s_sendmsg"
    "|s_dcache_inv(_vol)?|s_icache_inv|s_wakeup|s_(in|de)cperflevel|s_ttracedata(_imm)?"
    "|v_nop|ds_nop|v_pipeflush|v_clrexcp|s_version|s_dcache_wb(_vol)?|s_atc_probe(_buffer)?"
    # A kernel has no export to wait for, and no debugger to branch for.
    r"|s_wait_event|s_cbranch_cdbg\w+"
)
_BY_NAME: dict[str, Lower] = {
    _HINTS: control.lower_hint,
    "check": checks.lower_check,
    "s_nop|s_sleep": control.lower_idle,
    r"s_barrier|s_endpgm\w*|s_trap|s_sethalt|s_code_end|v_illegal": control.lower_action,
    "buffer_(wbinvl1(_vol|_sc)?|gl[01]_inv)|s_gl1_inv": control.lower_invalidate,
    "s_waitcnt(_(vm|vs|lgkm|exp)cnt)?|s_wait_idle": control.lower_wait,
    "s_branch|s_cbranch_(scc[01]|(vcc|exec)n?z)": control.lower_branch,
    "s_(getpc|setpc|swappc|call)_b64": control.lower_call,
    r"s_(c?mov|add|mul|cmp)k_\w+": scalar.lower_short_immediate,
    "s_movrel[sd]_b(32|64)": scalar.lower_relative_scalar_move,
    "s_set_gpr_idx_(on|off|idx)": scalar.lower_register_indexing,
    "s_setreg(_imm32)?_b32|s_denorm_mode|s_round_mode": hardware_registers.lower_set_register,
    "s_getreg_b32": hardware_registers.lower_get_register,
    "s_mem(real)?time|s_sendmsg_rtn_b(32|64)": hardware_registers.lower_clock,
    "image_bvh(64)?_intersect_ray": rays.lower_intersection,
    "ds_bvh_stack_rtn_b32": rays.lower_stack,
    "ds_append|ds_consume": lds.lower_counter,
    "ds_ordered_count": lds.lower_ordered_count,
    "ds_(swizzle|b?permute)_b32": cross_lane.lower_lds_crossbar,
    "v_permlane(x?16|64)_b32": cross_lane.lower_permute_lanes,
    "v_(read|readfirst|write)lane_b32": cross_lane.lower_single_lane,
    "v_swap_b(16|32)": cross_lane.lower_swap,
    "v_movrel(s|d|sd)_b32": cross_lane.lower_relative_move,
    r"v_pk_\w+16": packed.lower_packed,
    "v_(fma|mad)_mix(_f32|lo_f16|hi_f16)": packed.lower_mixed,
    "v_dot2_(f32_b?f16|i32_i16|u32_u16)": packed.lower_dot2,
    "v_dot(2c_i32_i16|4c_i32_i8|8c_i32_i4|4_i32_iu8|8_i32_iu4)": packed.lower_integer_dot,
    "v_mqsad_u32_u8": packed.lower_wide_distances,
}
_BY_PARTS: dict[str, Callable[[Context, Line, Match[str]], None]] = {
    memory.SCALAR_LOAD: memory.lower_scalar_load,
    memory.BY_LANE: memory.lower_access_by_lane,
    memory.VECTOR_MEMORY: memory.lower_vector_memory,
    images.IMAGE: images.lower_image,
    lds.TRANSFER: lds.lower_transfer,
    lds.ATOMIC: lds.lower_atomic,
    lds.EXCHANGE_PAIR: lds.lower_exchange_pair,
    matrix.MFMA: matrix.lower_mfma,
    matrix.WMMA: matrix.lower_wmma,
}


@cache
def _family(name: str) -> Lower:
    for pattern, lower in _BY_NAME.items():
        if re.fullmatch(pattern, name):
            return lower
    for pattern, lower_parts in _BY_PARTS.items():
        if match := re.fullmatch(pattern, name):
            return _with_match(lower_parts, match)
    if name.startswith(("v_", "s_")):
        return vector.lower_vector if name[0] == "v" else scalar.lower_scalar
    raise UnreadableError(f"{name} is not supported")


def _with_match(lower: Callable[[Context, Line, Match[str]], None], match: Match[str]) -> Lower:
    return lambda context, line: lower(context, line, match)


def lower(context: Context, lines: list[Line]) -> None:
    """One instruction, or the two halves of a dual issue."""
    name = lines[0].name
    if context.indexed_operands and name == "v_mov_b32":
        cross_lane.lower_indexed_move(context, lines[0])
    elif context.indexed_operands and re.match("v_|s_c?branch|s_s(et|wap)pc|s_call", name):
        raise UnreadableError("only v_mov_b32 is supported while s_set_gpr_idx_on is in force")
    elif len(lines) == 1:
        _family(name)(context, lines[0])
    else:
        vector.lower_dual(context, *lines)
    for line in lines:
        line.check_modifiers()
