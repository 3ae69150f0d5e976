"""MFMA and WMMA as real matrix products. The layouts are those of AMD's matrix instruction calculator."""

import numpy as np
import pytest

from tests.isa.harness import GFX908, GFX1100, check
from tests.isa.values import F16, F32, I32, U16, U32, bfloat, halves

ENCODINGS = {
    "f32": F32,
    "f16": F16,
    "bf16": bfloat,
    "i8": np.int8,
    "iu8": lambda values: values.astype(np.uint8),
}
# Rows and columns, depth, type and blocks.
MFMA = [
    *((32, 1, "f32", 2), (16, 1, "f32", 4), (4, 1, "f32", 16), (32, 2, "f32", 1), (16, 4, "f32", 1)),
    *((32, 2, "bf16", 2), (16, 2, "bf16", 4), (4, 2, "bf16", 16), (32, 4, "bf16", 1), (16, 8, "bf16", 1)),
    *(
        (size, depth, name, blocks)
        for name in ("f16", "i8")
        for size, depth, blocks in ((32, 4, 2), (16, 4, 4), (4, 4, 16), (32, 8, 1), (16, 16, 1))
    ),
]
# By blgp: the quarter of the wave whose B each quarter uses.
B_QUARTERS = [[0, 1, 2, 3], [0, 1, 0, 1], [2, 3, 2, 3], [1, 2, 3, 0], [0] * 4, [1] * 4, [2] * 4, [3] * 4]


def as_registers(by_lane, name):
    if name == "iu4":
        by_lane, name = by_lane[:, ::2] & 15 | by_lane[:, 1::2] << 4, "iu8"
    return np.ascontiguousarray(ENCODINGS[name](by_lane)).view(U32).T


def span(file, first, registers):
    return f"{file}[{first}:{first + len(registers) - 1}]"


def mfma_input_places(size, depth, blocks):
    """The lane and the item within it, by block, row of A or column of B, and k."""
    block, index, k = np.indices((blocks, size, depth))
    items = size * depth * blocks // 64
    return size * block + size * blocks * (k // items) + index, k % items


def mfma_output(matrices):
    blocks, size, _ = matrices.shape
    block, i, j = np.indices(matrices.shape)
    register, lane = {
        4: (i, 4 * block + j),
        16: (4 * block + i % 4, 16 * (i // 4) + j),
        32: (16 * block + 4 * (i // 8) + i % 4, 32 * (i // 4) % 64 + j),
    }[size]
    registers = np.zeros((blocks * size * size // 64, 64), matrices.dtype)
    registers[register, lane] = matrices
    return registers


@pytest.mark.parametrize(("size", "depth", "name", "blocks"), MFMA)
def test_mfma(size, depth, name, blocks):
    random, total = np.random.default_rng(1), I32 if name == "i8" else F32
    a_lanes, b_lanes = random.integers(-128, 128, (2, 64, size * depth * blocks // 64))
    c = random.integers(-999, 999, (blocks, size, size))
    places = mfma_input_places(size, depth, blocks)
    a_rows, b_rows, c_rows = (
        as_registers(a_lanes, name),
        as_registers(b_lanes, name),
        mfma_output(c.astype(total)),
    )

    def product(cbsz=0, abid=0, blgp=0):
        a = a_lanes[places][abid :: 1 << cbsz].repeat(1 << cbsz, axis=0)
        b = b_lanes.reshape(4, 16, -1)[B_QUARTERS[blgp]].reshape(64, -1)[places]
        return {"a32": mfma_output((a @ b.transpose(0, 2, 1) + c).astype(total))}

    mnemonic = f"v_mfma_{'i32' if name == 'i8' else 'f32'}_{size}x{size}x{depth}{name}"
    start = f"{mnemonic} {span('a', 32, c_rows)}, {span('v', 0, a_rows)}, {span('v', 2, b_rows)}"
    whole, most = f"{start}, {span('a', 0, c_rows)}", blocks.bit_length() - 1
    cases = {
        f"s_mov_b64 exec, 1\n{whole}": product(),
        f"{whole} cbsz:{most} abid:{blocks - 1}": product(most, blocks - 1),
        f"{whole} cbsz:{min(most, 1)} blgp:3": product(min(most, 1), blgp=3),
    }
    if size < 32:
        cases |= {f"{whole} blgp:{blgp}": product(blgp=blgp) for blgp in range(1, 8)}
    check(GFX908, cases, v0=a_rows, v2=b_rows, a0=c_rows)


def wmma(result, name, lanes, a, b, c_rows, cases):
    """A lane holds a row of A and a column of B; D is laid out row after row across the lanes."""
    a_rows, b_rows = (as_registers(np.tile(each, (lanes // 16, 1)), name) for each in (a, b.T))
    operands = ", ".join(
        span("v", *each) for each in ((40, c_rows), (16, a_rows), (24, b_rows), (32, c_rows))
    )
    copy = "".join(f"v_mov_b32 v{40 + n}, v{32 + n}\n" for n in range(len(c_rows)))
    code = f"{copy}v_wmma_{result}_16x16x16_{name} {operands}"
    cases = {f"{code} {modifiers}": {"v40": each.reshape(-1, lanes)} for modifiers, each in cases.items()}
    check(GFX1100, cases, v16=a_rows, v24=b_rows, v32=c_rows, lanes=lanes)


@pytest.mark.parametrize("lanes", [32, 64])
@pytest.mark.parametrize("name", ["f16", "bf16"])
def test_wmma_on_floats(name, lanes):
    a, b, c, other = np.random.default_rng(1).integers(-3, 4, (4, 16, 16))
    wmma("f32", name, lanes, a, b, c.astype(F32).reshape(-1, lanes), {"": (a @ b + c).astype(F32)})

    def pair(low, high):
        return halves(*(ENCODINGS[name](each).view(U16) for each in (low, high)))

    cases = {"": pair(a @ b + c, other), "op_sel:[0,0,1]": pair(c, a @ b + other)}
    wmma(name, name, lanes, a, b, pair(c, other).reshape(-1, lanes), cases)


@pytest.mark.parametrize("lanes", [32, 64])
@pytest.mark.parametrize("bits", [4, 8])
def test_wmma_on_integers(bits, lanes):
    random = np.random.default_rng(1)
    a, b = random.integers(0, 1 << bits, (2, 16, 16))
    c = random.choice([-(2**31), -5, 1000, 2**31 - 1], (16, 16))
    signed_a, signed_b = (each - (each >> bits - 1 << bits) for each in (a, b))
    cases = {
        "": a @ b + c,
        "neg_lo:[1,0,0]": signed_a @ b + c,
        "neg_lo:[0,1,0]": a @ signed_b + c,
        "neg_lo:[1,1,0] clamp": (signed_a @ signed_b + c).clip(-(2**31), 2**31 - 1),
    }
    cases = {modifiers: each.astype(I32) for modifiers, each in cases.items()}
    wmma("i32", f"iu{bits}", lanes, a, b, c.astype(I32).reshape(-1, lanes), cases)
