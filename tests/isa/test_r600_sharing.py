"""TeraScale's GDS clauses, and its atomics that return."""

import numpy as np
import pytest

from tests.isa.r600_harness import check
from tests.isa.values import I32, U32, random_bits

LANE = np.arange(64, dtype=U32)
OLD, VALUE = random_bits(U32, (2, 64))
COMPARED = np.where(LANE % 2, OLD, VALUE)
UPDATED = {
    "ADD": OLD + VALUE,
    "SUB": OLD - VALUE,
    "RSUB": VALUE - OLD,
    "AND": OLD & VALUE,
    "OR": OLD | VALUE,
    "XOR": OLD ^ VALUE,
    "MIN_INT": np.minimum(OLD.view(I32), VALUE.view(I32)).view(U32),
    "MAX_INT": np.maximum(OLD.view(I32), VALUE.view(I32)).view(U32),
    "MIN_UINT": np.minimum(OLD, VALUE),
    "MAX_UINT": np.maximum(OLD, VALUE),
    "INC_UINT": np.where(OLD >= VALUE, U32(0), OLD + 1),
    "DEC_UINT": np.where(OLD > VALUE, VALUE, OLD - 1),
    "XCHG": VALUE,
    "CMP_XCHG": np.where(COMPARED == OLD, VALUE, OLD),
}


def in_gds(*lines):
    """T2.W is each lane's dword."""
    return "\n".join(
        [
            f"ALU 0, @100, KC0[], KC1[]\nGDS {len(lines) - 1} @110",
            "ALU clause starting at 100:\nLSHL * T2.W, T0.X, 2,\nGDS clause starting at 110:",
            *lines,
        ]
    )


@pytest.mark.parametrize("name", UPDATED)
def test_gds_atomics(name):
    source = "T2.WZY" if name == "CMP_XCHG" else "T2.WY"
    code = in_gds(
        *("GDS_WRITE T2.WX, 16", f"GDS_{name}_RET T3.X, {source}, 16", "GDS_READ_RET T3.Y, T2.W, 16"),
        *("GDS_WRITE T2.WX, 512", f"GDS_{name} {source}, 512", "GDS_READ_RET T3.Z, T2.W, 512"),
    )
    check(code, [OLD, UPDATED[name], UPDATED[name]], [OLD, VALUE, COMPARED])


def test_parts_of_a_gds_dword():
    code = in_gds(
        *("GDS_SHORT_WRITE T2.WX, 0", "GDS_BYTE_WRITE T2.WY, 2"),
        *("GDS_SHORT_READ_RET T3.X, T2.W, 0", "GDS_USHORT_READ_RET T3.Y, T2.W, 0"),
        *("GDS_BYTE_READ_RET T3.Z, T2.W, 2", "GDS_UBYTE_READ_RET T3.W, T2.W, 2"),
    )
    expected = [OLD.astype(np.int16), OLD.astype(np.uint16), VALUE.astype(np.int8), VALUE.astype(np.uint8)]
    check(code, [each.astype(I32) for each in expected], [OLD, VALUE])


def test_an_ordered_allocation_takes_the_first_lanes_amount():
    amounts = random_bits(U32, 64 * 50) % 100
    firsts = amounts[::64]
    expected = (np.cumsum(firsts, dtype=U32) - firsts).repeat(64)
    check(in_gds("GDS_ATOMIC_ORDERED_ALLOC T3.X, T2.0X, 8"), [expected], [amounts])


@pytest.mark.parametrize("name", UPDATED)
def test_atomics_that_return(name):
    mnemonic = {"XCHG": "XCHG_INT", "CMP_XCHG": "CMPXCHG_INT"}.get(name, name)
    code = f"""ALU 2, @100, KC0[CB0:0-32], KC1[]
               MEM_RAT ATOMIC_{mnemonic}_RTN T2, T4.X
               WAIT_ACK
               TEX 0 @110
               ALU clause starting at 100:
                 LSHR T4.X, KC0[2].Z, 2,
                 MOV T2.Y, T0.X,
                 MOV * T2.W, T2.Y,
                 ADD_INT * T4.X, PV.X, T0.X,
               Fetch clause starting at 110:
                 VTX_READ_32 T3.X, T2.Y, 0, #4"""
    assert np.array_equal(check(code, [OLD], [VALUE, COMPARED], memory=OLD.copy()), UPDATED[name])
