"""What cannot run is refused before the run, by name and line."""

import re
from dataclasses import replace

import pytest

from explorer.errors import UnsupportedInstructionError
from explorer.isa import read_program
from explorer.isa.operations import OPERATIONS
from tests.isa import r600_harness
from tests.isa.harness import FIRST_LINE, GFX908, GFX1030, GFX1100, listing_of


@pytest.mark.parametrize(
    ("gpu", "code", "cause"),
    [
        (GFX908, "image_gather4 v[0:3], v0, s[0:7], s[8:11] dmask:1", "image_gather4 is not supported"),
        (GFX908, "buffer_load_format_x v0, off, s[0:3], 0", "buffer_load_format_x is not supported"),
        (GFX908, "s_store_dword s0, s[0:1], 0", "s_store_dword is not supported"),
        (GFX908, "s_cbranch_vccz 1", "put a label at its target"),
        (GFX908, "ds_gws_init v0 gds", "ds_gws_init is not supported"),
        (GFX908, "buffer_load_dword off, s[0:3], 0 lds", "operands"),
        (GFX908, "s_mov_b32 s0, ttmp2", "register ttmp2"),
        (GFX908, "v_mov_b32 v0, src_execz", "register src_execz"),
        (GFX908, "v_mul_lo_u16_sdwa v0, v1, v2 clamp", "'clamp'"),
        (GFX908, "v_dot4_i32_i8 v0, v1, v2, v3 neg_lo:[1,0,0]", "'neg_lo'"),
        (GFX908, "v_mfma_f32_32x32x2f32 a[0:15], v0, v1, a[0:15] cbsz:1", "cbsz"),
        (GFX908, "s_getreg_b32 s0, hwreg(HW_REG_HW_ID)", "HW_ID"),
        (GFX908, "s_setreg_b32 hwreg(HW_REG_MODE, 23, 1), s0", "of MODE"),
        (GFX908, "ds_ordered_count v0, v1 offset:0x3300 gds", "an add or an exchange"),
        (GFX908, "s_set_gpr_idx_on s0, gpr_idx(SRC0)\nv_pk_add_f16 v0, v1, v2\ns_set_gpr_idx_off", "gpr_idx"),
        (GFX908, "s_add_u32 s0, s0, nowhere@rel32@lo+4", "'nowhere' is not defined"),
        (GFX908, "s_nop 0\n.long 0xbf800000", r"\.long"),
        (GFX1100, "s_denorm_mode 1", "denormals"),
        (GFX1030, "s_waitcnt_vscnt s0, 0", "register"),
        (GFX1100, "s_sendmsg_rtn_b32 s0, sendmsg(MSG_RTN_GET_DOORBELL)", "DOORBELL"),
    ],
)
def test_amdgcn(gpu, code, cause):
    with pytest.raises(UnsupportedInstructionError, match=cause) as refusal:
        read_program(listing_of(gpu, code))
    assert [each.line for each in refusal.value.diagnostics] == [FIRST_LINE + ("v_pk" in code)]


@pytest.mark.parametrize("field", ["float_denorm_mode_16_64", "fp16_overflow"])
def test_modes_in_the_descriptor(field):
    with pytest.raises(UnsupportedInstructionError, match=r"supported|denormals"):
        read_program(listing_of(GFX908, "", descriptor={field: 1}))


@pytest.mark.parametrize("place", ["offset:", "private_segment_fixed_size "])
def test_numbers_beyond_the_engines_fields(place):
    listing = listing_of(GFX908, "ds_read_b32 v0, v0 offset:4")
    with pytest.raises(UnsupportedInstructionError, match="too large"):
        read_program(replace(listing, text=listing.text.replace(place, place + "9" * 30)))


def test_the_readers_own_steps_are_no_mnemonics():
    names = [
        "v_insert_b32",
        "v_setE_f32",
        "v_add_u32_clamp",
        "v_clamp_f32",
        "s_field_b32",
        "v_dot4_i32_i_by_u",
    ]
    assert set(names) <= OPERATIONS.keys()
    listing = listing_of(GFX908, "s_nop 0")
    with pytest.raises(UnsupportedInstructionError) as refusal:
        read_program(replace(listing, text=listing.text.replace("s_nop 0", "\n".join(names))))
    assert re.findall(r"(\w+) is not supported", str(refusal.value)) == names


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("MOV T3.X, 1,\nCUBE * T3.Y, T2.X, T2.Y,", "CUBE is not supported"),
        ("ADD * T3.X, T2.X,", "2 sources"),
        ("MOV * T3.X, T2,", "one channel"),
        ("MOV * T3.X, OQB,", "'OQB'"),
        ("MOV * T3.X, literal.x,", "no literal.x"),
        ("MOV * T3.X, PS,", "nothing in PS"),
        ("MOV * T3.X, OQAP,", "no LDS read"),
        ("MOV * T3.X, KC1[0].X,", "KC1"),
        ("MOV T3.X, 1,", r"without a \*"),
        ("DOT4 * T3.X, T2.X, T2.Y,", "four slots"),
        ("LDS_WRITE * T2.X,", "operands"),
        ("ADD_64 * T3.X, T2.Y, T2.Y,", "x and y, or z and w"),
        ("MUL_64 * T3.X, T2.Y, T2.Y,", "slots x to w"),
        ("MUL_PREV * T3.X, T2.X,", "from slot z"),
        ("DOT * T3.W, T2.X, T2.X,", "in slot x or y or z"),
        ("MOV T3.X, 1,\nSAD_ACCUM_UINT * T4.X, T2.X, T2.Y, T2.Z,", "the t slot"),
        ("SET_MODE * 4, 0,", "from 0 to 3"),
    ],
)
def test_r600(code, cause):
    with pytest.raises(UnsupportedInstructionError, match=cause) as refusal:
        read_program(r600_harness.listing_of(code))
    assert code.split("\n")[-1] in str(refusal.value)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("GDS 0 @100\nGDS clause starting at 100:\nGDS_ADD_RET T2.XY, 0", "as in GDS_ADD_RET T1.X, T0.XY, 0"),
        ("GDS 0 @100\nGDS clause starting at 100:\nGDS_WRITE_RET T3.X, T2.XY, 0", "returns nothing"),
        ("GDS 0 @100\nGDS clause starting at 100:\nMOV * T3.X, 1,", "MOV is not supported in a GDS clause"),
        (
            "MEM_RAT ATOMIC_ADD_RTN T2, T0.Z\nTEX 0 @100\n"
            "Fetch clause starting at 100:\nVTX_READ_32 T3.X, T2.Y, 0, #4",
            "WAIT_ACK",
        ),
    ],
)
def test_r600_clauses(code, cause):
    with pytest.raises(UnsupportedInstructionError, match=cause):
        read_program(r600_harness.listing_of(code))


def test_a_cayman_store_must_say_how_wide_it_is():
    code = "MEM_RAT_CACHELESS STORE_DWORD T3, T0.Z\nALU clause starting at 100:"
    with pytest.raises(UnsupportedInstructionError, match=r"T3\.XY or T3\.XYZW"):
        read_program(r600_harness.listing_of(code, r600_harness.CAYMAN))
