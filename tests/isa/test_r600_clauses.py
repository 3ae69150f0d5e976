"""TeraScale's control stack, fetches, stores and LDS queue."""

import numpy as np
import pytest

from explorer.compiler import Source, compile_source
from tests.isa.harness import simulate
from tests.isa.r600_harness import CAYMAN, check
from tests.isa.values import I16, I32, U32, random_bits

LANE = np.arange(64, dtype=U32)
WORDS = random_bits(U32, (64, 4))


@pytest.mark.parametrize("outer", [LANE % 2, LANE * 0, LANE * 0 + 1], ids=["some", "none", "all"])
def test_nested_branches(outer):
    code = """ALU_PUSH_BEFORE 0, @100, KC0[], KC1[]
              JUMP @8 POP:0
              ALU_PUSH_BEFORE 1, @110, KC0[], KC1[]
              JUMP @7 POP:1
              ALU_POP_AFTER 0, @120, KC0[], KC1[]
              ALU 0, @130, KC0[], KC1[]
              ELSE @11 POP:1
              ALU 0, @140, KC0[], KC1[]
              POP @11 POP:1
              ALU 0, @150, KC0[], KC1[]
              ALU clause starting at 100:
                PRED_SETNE_INT * ExecMask,PredicateBit (MASKED), T2.X, 0.0,
              ALU clause starting at 110:
                PRED_SETNE_INT * ExecMask,PredicateBit (MASKED), T2.Y, 0.0,
              ALU clause starting at 120:
                MOV * T3.X, 1,
              ALU clause starting at 130:
                MOV * T3.Y, 1,
              ALU clause starting at 140:
                MOV * T3.Z, 1,
              ALU clause starting at 150:
                MOV * T3.W, 1,"""
    for inner in (LANE // 2 % 2, LANE * 0):
        check(code, [outer & inner, outer, 1 - outer, LANE * 0 + 1], [outer, inner])


def test_nested_loops_that_lanes_leave_at_different_times():
    code = """LOOP_START_DX10 @15
              ALU_PUSH_BEFORE 2, @100, KC0[], KC1[]
              JUMP @7 POP:1
              LOOP_BREAK @14
              POP @7 POP:1
              LOOP_START_DX10 @13
              ALU_PUSH_BEFORE 2, @110, KC0[], KC1[]
              JUMP @12 POP:1
              LOOP_BREAK @12
              POP @12 POP:1
              END_LOOP @8
              ALU 0, @120, KC0[], KC1[]
              END_LOOP @3
              ALU clause starting at 100:
                MOV * T4.X, 0.0,
                PRED_SETGE_INT * ExecMask,PredicateBit (MASKED), T3.X, T2.X,
              ALU clause starting at 110:
                ADD_INT T4.X, T4.X, 1,
                ADD_INT * T3.Y, T3.Y, 1,
                PRED_SETGE_INT * ExecMask,PredicateBit (MASKED), PV.X, T2.Y,
              ALU clause starting at 120:
                ADD_INT * T3.X, T3.X, 1,"""
    outer, inner = LANE % 5, LANE % 7 + 1
    check(code, [outer, outer * inner], [outer, inner])


def test_fetches():
    code = """ALU 0, @100, KC0[CB0:0-32], KC1[]
              TEX 2 @110
              ALU clause starting at 100:
                ADD_INT * T4.X, KC0[2].Z, T2.X,
              Fetch clause starting at 110:
                VTX_READ_64 T3.XY, T4.X, 8, #1
                VTX_READ_8 T3.Z, T4.X, 1, #1
                VTX_READ_16 T3.W, T4.X, 6, #1"""
    check(
        code, [WORDS[:, 2], WORDS[:, 3], WORDS[:, 0] >> 8 & 255, WORDS[:, 1] >> 16], [16 * LANE], memory=WORDS
    )


@pytest.mark.parametrize(
    ("write", "first", "second"),
    [
        ("MEM_RAT_CACHELESS STORE_RAW T5.X, T4.Y, 0", LANE, WORDS[:, 1]),
        ("MEM_RAT_CACHELESS STORE_DWORD T5.XY, T4.Y", LANE, LANE * 0 + 1),
        ("MEM_RAT MSKOR T5.XW, T4.Y", WORDS[:, 0] & ~U32(255) | LANE, WORDS[:, 1]),
        ("MEM_RAT ATOMIC_SUB T5, T4.X", WORDS[:, 0] - LANE, WORDS[:, 1]),
        ("MEM_RAT ATOMIC_MAX_INT T5, T4.X", np.maximum(WORDS[:, 0].view(I32), LANE), WORDS[:, 1]),
    ],
)
def test_stores_take_dword_addresses_and_atomics_take_bytes(write, first, second):
    code = f"""ALU 0, @100, KC0[CB0:0-32], KC1[]
               {write}
               ALU clause starting at 100:
                 ADD_INT * T4.X, KC0[2].Z, T2.X,
                 LSHR * T4.Y, PV.X, literal.x,
                 2(2.802597e-45), 0(0.000000e+00)
                 MOV T5.X, T0.X,
                 MOV T5.Y, 1,
                 MOV * T5.W, literal.x,
                 255(3.573311e-43), 0(0.000000e+00)"""
    memory = check(code, [], [16 * LANE], memory=WORDS)
    np.testing.assert_array_equal(memory.T, [first, second, *WORDS.T[2:]])


def test_lds_reads_leave_their_queue_in_order():
    code = """LDS_WRITE * T2.X, T2.Y,
              LDS_UBYTE_READ_RET * OQAP, T2.X
              LDS_SHORT_READ_RET * OQAP, T2.X
              MOV * T3.X, OQAP,
              LDS_ADD_RET OQAP, T2.X, T0.X,
              MOV * T3.Y, OQAP,
              MOV * T3.Z, OQAP,
              LDS_BYTE_WRITE * T2.X, 1,
              LDS_READ_RET * OQAP, T2.X
              MOV * T3.W, OQAP,"""
    word = WORDS[:, 0].copy()
    check(
        code, [word & 255, word.astype(I16).astype(I32), word, word + LANE & ~U32(255) | 1], [4 * LANE, word]
    )


def test_lds_compare_and_swap_whether_or_not_its_result_is_read():
    code = """LDS_WRITE * T2.X, T2.Y,
              LDS_CMPST* T2.X, 1, T0.X,
              MOV * T3.X, OQAP,
              LDS_CMPST* T2.X, 0.0, T2.X,
              LDS_READ_RET * OQAP, T2.X
              MOV * T3.Y, OQAP,"""
    old = LANE % 3
    check(code, [old, np.choose(old, [4 * LANE, LANE, old])], [4 * LANE, old])


def test_compiled_cayman_stores_keep_their_widths():
    text = """kernel void k(global uint2* pairs, global uint4* quads) {
                  uint i = get_local_id(0); pairs[2 * i] = i; if (i & 1) quads[i] = i; }"""
    listing = compile_source(Source(text, language="opencl"), "cayman")
    pairs, quads = simulate(CAYMAN, listing, [WORDS, WORDS], 64, 64)
    np.testing.assert_array_equal(pairs.T, [LANE, LANE, *WORDS.T[2:]])
    np.testing.assert_array_equal(quads.T, np.where(LANE % 2, LANE, WORDS.T))
