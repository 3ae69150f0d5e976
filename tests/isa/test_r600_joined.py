"""What the HD 5870 has and LLVM does not emit: doubles, dependent slots, SAD and bit counts."""

import numpy as np
import pytest

from tests.isa.r600_harness import CAYMAN, CYPRESS, check
from tests.isa.values import F32, F64, U32, combinations, floats, flushed, fused, highest, lowest, random_bits

LANE = np.arange(64, dtype=U32)
A, B, C = np.random.default_rng(1).normal(size=(3, 64)).astype(F32)
X, Y, Z = random_bits(U32, (3, 64))


def doubles_after(bundles, *sources, gpu=CYPRESS):
    """The sources are in T4.XY, T4.ZW and T5.XY. Gives T6's channels."""
    table = np.zeros((-(-len(sources[0]) // 64) * 64, 4))
    table[: len(sources[0]), : len(sources)] = np.transpose(sources)
    code = f"""ALU 0, @100, KC0[CB0:0-32], KC1[]
               TEX 1 @110
               ALU 0, @120, KC0[], KC1[]
               MEM_RAT_CACHELESS STORE_RAW T6.XYZW, T7.Y, 0
               ALU clause starting at 100:
                 SUB_INT * T7.X, T0.Y, KC0[2].Y,
                 ADD_INT * T7.X, PV.X, PV.X,
                 ADD_INT * T7.X, PV.X, KC0[2].Z,
                 LSHR * T7.Y, PV.X, 2,
               Fetch clause starting at 110:
                 VTX_READ_128 T4.XYZW, T7.X, 0, #1
                 VTX_READ_64 T5.XY, T7.X, 16, #1
               ALU clause starting at 120:
               {bundles}"""
    memory = check(code, [], [np.zeros(len(table), U32)], gpu, table.view(U32).ravel())
    return memory.view(F64).reshape(-1, 4)[: len(sources[0]), :2]


def assert_same(found, expected):
    np.testing.assert_array_equal(found, expected)
    assert (np.signbit(found) == np.signbit(expected))[~np.isnan(expected)].all()


def pairs():
    normal = np.random.default_rng(2).normal(size=(2, 128))
    return [np.concatenate(each) for each in zip(combinations(floats(F64), floats(F64)), normal, strict=True)]


@pytest.mark.parametrize(("name", "function"), [("ADD", np.add), ("MIN", lowest), ("MAX", highest)])
def test_two_doubles_in_a_bundle(name, function):
    a, b = pairs()
    code = f"""{name}_64 T6.X, T4.Y, T4.W,
               {name}_64 T6.Y, T4.X, T4.Z,
               {name}_64 T6.Z, -T4.Y, |T4.W|,
               {name}_64 * T6.W, -T4.X, |T4.Z|,"""
    assert_same(doubles_after(code, a, b).T, np.array([function(a, b), function(-a, abs(b))]))


@pytest.mark.parametrize("gpu", [CYPRESS, CAYMAN])
def test_products_take_four_slots_and_are_forwarded(gpu):
    a, b = pairs()
    c = -(a * b)
    code = """MUL_64 T8.X (MASKED), T4.Y, T4.W,
              MUL_64 T8.Y (MASKED), T4.Y, T4.W,
              MUL_64 T8.Z (MASKED), T4.Y, T4.W,
              MUL_64 * T8.W (MASKED), T4.X, T4.Z,
              MOV T6.Z, PV.X,
              MOV * T6.W, PV.Y,
              FMA_64 T6.X, T4.Y, T4.W, T5.Y,
              FMA_64 T6.Y, T4.Y, T4.W, T5.Y,
              FMA_64 T6.Z (MASKED), T4.Y, T4.W, T5.Y,
              FMA_64 * T6.W (MASKED), T4.X, T4.Z, T5.X,"""
    assert_same(doubles_after(code, a, b, c, gpu=gpu).T, np.array([fused(a, b, c), a * b]))


@pytest.mark.parametrize(
    ("name", "test"), [("E", np.equal), ("NE", np.not_equal), ("GT", np.greater), ("GE", np.greater_equal)]
)
def test_doubles_are_compared_and_narrowed(name, test):
    a, b = pairs()
    code = f"""SET{name}_64 T6.X, T4.Y, T4.W,
               SET{name}_64 T6.Y (MASKED), T4.X, T4.Z,
               FLT64_TO_FLT32 T6.Z, T4.W,
               FLT64_TO_FLT32 * T6.W (MASKED), T4.Z,"""
    words = doubles_after(code, a, b).copy().view(np.int32)
    assert np.array_equal(words[:, 0], -test(a, b).astype(int))
    assert_same(words[:, 2].view(F32), flushed(b.astype(F32)))


def test_a_float_is_widened():
    code = "FLT32_TO_FLT64 T3.X, -T2.X,\nFLT32_TO_FLT64 * T3.Y, 0.0,"
    check(code, (-A).astype(F64).view(U32).reshape(-1, 2).T.copy(), [A])


def test_the_t_unit_gives_a_high_word():
    value = np.random.default_rng(3).uniform(1e-3, 1e3, 64)
    low, high = value.view(U32).reshape(-1, 2).T.copy()
    code = """RECIP_64 * T3.X, T2.Y, T2.X,
              RECIPSQRT_64 * T3.Y, T2.Y, T2.X,
              SQRT_64 * T3.Z, T2.Y, T2.X,"""
    check(code, [each.view(U32)[1::2].copy() for each in (1 / value, value**-0.5, value**0.5)], [low, high])


@pytest.mark.parametrize("suffix", ["", "_IEEE"])
def test_dependent_products(suffix):
    """The forms in AMD's talk. Each step is rounded, as NumPy's are."""
    inner = "MUL_IEEE T3.Z, T2.X, T2.Y,\nADD * T3.W, T2.Y, T2.Z,"
    products = f"MUL{suffix}_PREV T3.X, T2.Z,\nMULADD{suffix}_PREV T3.Y, T2.X, T2.Z,\n{inner}"
    check(products, [C * (A * B), A * C + (B + C), A * B, B + C], [A, B, C])
    dots = f"""DOT{suffix} T3.X, T2.X, T2.Y,
               DOT{suffix} T3.Y (MASKED), T2.Y, T2.Z,
               DOT{suffix} T3.Z, T2.X, -T2.Z,
               MUL_IEEE * T3.W (MASKED), T2.Z, T2.Z,"""
    check(dots, [A * B + (B * C + (A * -C + C * C)), A * 0 + 0, A * -C + C * C], [A, B, C])
    zero, infinity = np.zeros(64, F32), np.full(64, np.inf, F32)
    expected = zero * infinity if suffix else zero
    check(f"MUL{suffix}_PREV T3.X, T2.X,\nMOV * T3.Z, T2.Y,", [expected], [zero, infinity])


def test_dependent_sums_read_their_registers_before_any_is_written():
    code = """ADD_PREV T2.X, T2.Z,
              ADD_PREV T3.Y, T2.X,
              ADD T2.Z, T2.X, T2.Y,
              ADD * T3.W, T2.Z, T2.Z,
              MOV * T3.X, T2.X,"""
    check(code, [C + (A + B), A + (C + C)], [A, B, C])


def test_a_four_slot_dot_product():
    code = """DOT4_IEEE T3.X, T2.X, T2.Y,
              DOT4_IEEE T3.Y, T2.Y, T2.Z,
              DOT4_IEEE T3.Z, T2.Z, T2.X,
              DOT4_IEEE * T3.W, T2.X, T2.X,"""
    check(code, [A * B + B * C + C * A + A * A] * 4, [A, B, C])


def distance(a, b):
    return abs(a.view(np.uint8).astype(int) - b.view(np.uint8)).reshape(-1, 4).sum(axis=1).astype(U32)


def test_sums_of_absolute_differences():
    code = "SAD_ACCUM_UINT T3.X, T2.X, T2.Y, T2.Z,\nSAD_ACCUM_HI_UINT * T3.Y, T2.X, T2.Y, T2.Z,"
    check(code, [distance(X, Y) + Z, (distance(X, Y) << 16) + Z], [X, Y, Z])
    four_by_four = """SAD_ACCUM_PREV_UINT T3.X, T2.X, T2.Y,
                      SAD_ACCUM_PREV_UINT T3.Y (MASKED), T2.Y, T2.Z,
                      SAD_ACCUM_PREV_UINT T3.Z (MASKED), T2.Z, T2.X,
                      SAD_ACCUM_UINT * T3.W (MASKED), T2.X, 0.0, T0.X,"""
    check(
        four_by_four,
        [distance(X, Y) + distance(Y, Z) + distance(Z, X) + distance(X, X * 0) + LANE],
        [X, Y, Z],
    )


def test_bits_are_counted_in_64_and_below_each_lane():
    code = """MBCNT_32LO_ACCUM_PREV_INT T3.X, T2.X,
              MBCNT_32HI_INT T3.Y (MASKED), T2.Y,
              BCNT_ACCUM_PREV_INT T3.Z, T2.X,
              BCNT_INT * T3.W (MASKED), T2.Y,"""
    masks = [int(low) | int(high) << 32 for low, high in zip(X, Y, strict=True)]
    below = U32([(mask % (1 << lane)).bit_count() for lane, mask in enumerate(masks)])
    check(code, [below, LANE * 0, U32([mask.bit_count() for mask in masks])], [X, Y])


def test_the_active_mask_gives_a_prefix_sum():
    code = """ALU_PUSH_BEFORE 0, @100, KC0[], KC1[]
              ALU_POP_AFTER 1, @110, KC0[], KC1[]
              ALU clause starting at 100:
                PRED_SETNE_INT * ExecMask,PredicateBit (MASKED), T2.X, 0.0,
              ALU clause starting at 110:
                MBCNT_32LO_ACCUM_PREV_INT T3.X, MASK_LO,
                MBCNT_32HI_INT * T3.Y (MASKED), MASK_HI,"""
    kept = X & 1
    check(code, [(np.cumsum(kept, dtype=U32) - kept) * kept], [kept])
