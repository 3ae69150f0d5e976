"""Data that moves between lanes or between registers chosen at run time."""

import numpy as np
import pytest

from tests.isa.harness import GFX600, GFX908, GFX1030, GFX1100, UNTOUCHED, check
from tests.isa.values import U32, random_bits

LANE = np.arange(64, dtype=U32)
DATA = LANE + 100
ROWS = DATA.reshape(4, 16)
EVEN_LANES = "s_mov_b32 exec_lo, 0x55555555\ns_mov_b32 exec_hi, exec_lo\n"


def shifted(rows, by, fill):
    """Toward higher lanes, within each row."""
    moved = np.roll(rows, by, axis=-1)
    moved[..., slice(by) if by > 0 else slice(by, None)] = fill
    return moved.ravel()


def in_groups(picks):
    return DATA.reshape(-1, len(picks))[:, picks].ravel()


def on_even_lanes(values):
    return np.where(LANE % 2 == 0, values, UNTOUCHED).astype(U32)


def test_dpp_controls_of_gfx9():
    move, kept = "v_mov_b32_dpp v8, v0 ", np.full(16, UNTOUCHED, U32)
    cases = {
        move + "quad_perm:[2,0,3,3]": in_groups([2, 0, 3, 3]),
        move + "row_shr:3": shifted(ROWS, 3, UNTOUCHED),
        move + "row_shl:5 bound_ctrl:0": shifted(ROWS, -5, 0),
        move + "row_ror:4": np.roll(ROWS, 4, axis=1).ravel(),
        move + "wave_shr:1": shifted(DATA, 1, UNTOUCHED),
        move + "wave_shl:1 bound_ctrl:1": shifted(DATA, -1, 0),
        move + "wave_ror:1": np.roll(DATA, 1),
        move + "wave_rol:1": np.roll(DATA, -1),
        move + "row_mirror": ROWS[:, ::-1].ravel(),
        move + "row_half_mirror": in_groups(range(7, -1, -1)),
        move + "row_bcast:15 row_mask:0xa": np.r_[kept, [115] * 16, kept, [147] * 16].astype(U32),
        move + "row_bcast:31 row_mask:0xc": np.r_[kept, kept, [131] * 32].astype(U32),
        move + "quad_perm:[0,1,2,3] bank_mask:0x4": np.where(LANE % 16 // 4 == 2, DATA, UNTOUCHED),
        EVEN_LANES + move + "quad_perm:[1,1,0,0]": np.where(LANE % 4 == 2, DATA - 2, UNTOUCHED),
        EVEN_LANES + move + "quad_perm:[1,1,0,0] bound_ctrl:1": on_even_lanes((DATA - 2) * (LANE % 4 == 2)),
    }
    check(GFX908, cases, v0=DATA)


def test_a_prefix_sum_by_dpp():
    """The sequence of AMD's article on cross-lane operations."""
    add = "v_add_u32_dpp v8, {0}, v8 {1}\n"
    code = "v_mov_b32 v8, v0\n" + "".join(add.format("v0", f"row_shr:{n} bound_ctrl:0") for n in (1, 2, 3))
    controls = ("row_shr:4 bank_mask:0xe", "row_shr:8 bank_mask:0xc", "row_bcast:15 row_mask:0xa")
    code += "".join(add.format("v8", control) for control in (*controls, "row_bcast:31 row_mask:0xc"))
    check(GFX908, {code: DATA.cumsum(dtype=U32)}, v0=DATA)


@pytest.mark.parametrize(("lanes", "vcc"), [(32, "vcc_lo"), (64, "vcc")])
def test_dpp_controls_of_rdna(lanes, vcc):
    move, picks = "v_mov_b32_dpp v8, v0 ", [7, 0, 0, 3, 2, 6, 5, 1]
    cases = {
        move + "row_share:5": ROWS[:, 5].repeat(16),
        move + "row_xmask:9": DATA[LANE ^ 9],
        move + f"dpp8:{picks}": in_groups(picks),
        EVEN_LANES + move + "row_xmask:1 fi:1": on_even_lanes(DATA + 1),
        EVEN_LANES + move + "dpp8:[1,1,2,2,5,5,6,6]": on_even_lanes(DATA * (LANE % 4 == 2)),
        "v_add3_u32_e64_dpp v8, v0, v0, v0 row_xmask:2": DATA[LANE ^ 2] + 2 * DATA,
        f"v_cmp_gt_u32 {vcc}, v0, v0 row_xmask:4": LANE & 4 == 0,
        "v_max_f32_dpp v8, -|v1|, -v1 row_xmask:1": -(LANE & 62).astype(np.float32),
    }
    check(GFX1100, cases, v0=DATA, v1=LANE.astype(np.float32), lanes=lanes)


def test_swizzles():
    reversed_bits = [int(f"{lane:05b}"[::-1], 2) for lane in range(32)]
    patterns = {
        "swizzle(QUAD_PERM,3,1,0,0)": in_groups([3, 1, 0, 0]),
        "swizzle(SWAP,16)": DATA[LANE ^ 16],
        "swizzle(REVERSE,8)": in_groups(range(7, -1, -1)),
        "swizzle(BROADCAST,16,3)": ROWS[:, 3].repeat(16),
        'swizzle(BITMASK_PERM,"01pip")': DATA[LANE & 0b100111 ^ 0b01010],
        "0xc020": in_groups(np.roll(range(32), -1)),
        "0xc420": in_groups(np.roll(range(32), 1)),
        "0xe000": in_groups(reversed_bits),
        "0xe01f": DATA,
    }
    cases = {f"ds_swizzle_b32 v8, v0 offset:{pattern}": each for pattern, each in patterns.items()}
    cases[EVEN_LANES + "ds_swizzle_b32 v8, v0 offset:swizzle(SWAP,1)"] = on_even_lanes(0)
    check(GFX908, cases, v0=DATA)


@pytest.mark.parametrize(("gpu", "lanes", "reach"), [(GFX908, 64, 64), (GFX1100, 32, 32), (GFX1100, 64, 32)])
def test_permutes(gpu, lanes, reach):
    """Each half of an RDNA wave64 keeps to itself."""
    address = random_bits(U32, 64) & 0xFFFC
    partner = LANE // reach * reach + (address + 8) // 4 % reach
    pushed = np.zeros(64, U32)
    for lane in LANE:
        pushed[partner[lane]] = DATA[lane]
    cases = {
        "ds_bpermute_b32 v8, v1, v0 offset:8": DATA[partner],
        "ds_permute_b32 v8, v1, v0 offset:8": pushed,
        EVEN_LANES + "ds_bpermute_b32 v8, v1, v0 offset:8": on_even_lanes(DATA[partner] * (partner % 2 == 0)),
    }
    check(gpu, cases, v0=DATA, v1=address, lanes=lanes)


@pytest.mark.parametrize("lanes", [32, 64])
def test_permlanes(lanes):
    picks = [int(digit, 16) for digit in "13579bdf0f2e4c68"[::-1]]
    selects = "s_mov_b32 s0, 0x0f2e4c68\ns_mov_b32 s1, 0x13579bdf\n"
    own, odd = ROWS[:, picks].ravel(), np.tile(picks, 4) % 2 == 1
    cases = {
        selects + "v_permlane16_b32 v8, v0, s0, s1": own,
        selects + "v_permlanex16_b32 v8, v0, s0, s1": ROWS[[1, 0, 3, 2]][:, picks].ravel(),
        EVEN_LANES + "v_permlane16_b32 v8, v0, s0, s1": on_even_lanes(np.where(odd, UNTOUCHED, own)),
        EVEN_LANES + "v_permlane16_b32 v8, v0, s0, s1 op_sel:[0,1]": on_even_lanes(own * ~odd),
        EVEN_LANES + "v_permlane16_b32 v8, v0, s0, s1 op_sel:[1,0]": on_even_lanes(own),
        "v_mov_b32 v8, v0\nv_permlane64_b32 v8, v8": np.roll(DATA, 32) if lanes == 64 else DATA,
    }
    check(GFX1100, cases, v0=DATA, lanes=lanes)


@pytest.mark.parametrize(("gpu", "lanes"), [(GFX600, 64), (GFX1100, 32)])
def test_single_lanes_ignore_exec(gpu, lanes):
    none, lane = "s_mov_b64 exec, 0\n", LANE[:lanes]
    cases = {
        none + "v_readlane_b32 s8, v0, 21": {"s8": DATA[21:22]},
        "s_mov_b32 s0, 67\nv_readlane_b32 s8, v0, s0": {"s8": DATA[3:4]},
        "s_mov_b64 exec, 48\nv_readfirstlane_b32 s8, v0": {"s8": DATA[4:5]},
        none + "v_readfirstlane_b32 s8, v0": {"s8": DATA[:1]},
        none + "v_writelane_b32 v8, 9, 30": np.where(lane == 30, U32(9), UNTOUCHED),
        "s_mov_b32 s0, 0x55555555\nv_mbcnt_lo_u32_b32 v8, s0, 0\nv_mbcnt_hi_u32_b32 v8, s0, v8": (lane + 1)
        // 2,
    }
    check(gpu, cases, v0=DATA[:lanes])


def test_registers_relative_to_m0():
    table = random_bits(U32, (4, 32))
    cases = {
        "s_mov_b32 m0, 2\nv_movrels_b32 v8, v1": table[3],
        "v_movreld_b32 v7, v1": {"v9": table[1]},
        "v_movrelsd_b32 v6, v0": table[2],
        "s_mov_b32 s6, 11\ns_movrels_b32 s8, s4": {"s8": U32([11])},
        "s_movreld_b64 s[6:7], -5": {"s8": np.array([-5], np.int64)},
        "v_mov_b32 v8, v0\nv_mov_b32 v9, v1\nv_swap_b32 v8, v9": table[1::-1],
    }
    check(GFX1030, cases, v0=table)


def test_register_indexing_mode():
    table = random_bits(U32, (4, 64))
    cases = {
        "s_set_gpr_idx_on 2, gpr_idx(SRC0)\nv_mov_b32 v8, v1\ns_set_gpr_idx_off": table[3],
        "s_set_gpr_idx_on 3, gpr_idx(DST)\nv_mov_b32 v5, v1\ns_set_gpr_idx_off": table[1],
        "s_set_gpr_idx_on 0, gpr_idx(SRC0,DST)\ns_set_gpr_idx_idx 2\n"
        "v_mov_b32 v6, v0\ns_set_gpr_idx_off": table[2],
    }
    check(GFX908, cases, v0=table)
