import numpy as np
import pytest
from pytest import approx

from tests.lessons.running import first, run_lesson


def decayed(values, steps, keep=127 / 128):
    values = values.astype(np.float64)
    for _ in range(steps):
        values = values * keep + (1 - keep)
    return values


@pytest.mark.parametrize(("gpu", "slots"), [("hd5870", 5), ("hd6970", 4), ("hd7970", None)])
def test_a_chain_fills_one_slot_and_costs_gcn_nothing(gpu, slots):
    chain, independent = run_lesson("vliw", gpu, n=65536)
    x = first(chain, "x")
    assert np.allclose(chain.result.outputs["y"], decayed(x, 400), rtol=1e-4)
    assert np.allclose(independent.result.outputs["y"], sum(decayed(x + c, 40) for c in range(10)), rtol=1e-4)
    if slots:
        assert chain["Slots filled"] == approx(100 / slots, abs=1)
        assert independent["Slots filled"] > 80
        assert chain["Time"] > 0.65 * slots * independent["Time"]
    else:
        assert chain["Time"] == approx(independent["Time"], rel=0.08)


def test_a_fifth_chain_helps_five_slots_and_hinders_four():
    def seconds(gpu, chains):
        return run_lesson("vliw", gpu, only=[0], n=65536, chains=chains)[0]["Time"]

    assert seconds("hd5870", 5) < seconds("hd5870", 4) and seconds("hd6970", 5) > seconds("hd6970", 4)


def test_only_a_branch_spares_a_wave_the_side_that_no_lane_wants():
    mixed, masked, skipping = runs = run_lesson("exec-mask")
    for each in runs:
        x = first(each, "x").astype(np.float64)
        assert np.allclose(each.result.outputs["y"], np.where(x < 1, x**16, x + 8), rtol=1e-5)
    # Four instructions for all lanes, and four for each side.
    assert [each["Vector instructions a wave"] for each in runs] == [12, 12, 8]
    assert [each["Active lanes"] for each in runs] == approx([200 / 3, 200 / 3, 100])
    assert [each.result.counters["SQ_INSTS_BRANCH"] for each in (mixed, masked)] == [2 * 256, 0]
    assert skipping["Time"] == approx(masked["Time"], rel=0.03)


def test_registers_cost_waves_and_waves_hide_latency():
    ten, three, one = runs = run_lesson("occupancy")
    at = np.arange(len(first(ten, "out")))
    for _ in range(16):
        at = first(ten, "next")[at]
    assert all(np.array_equal(each.result.outputs["out"], at) for each in runs)
    assert len({each.result.instructions for each in runs}) == 1
    assert [each.result.occupancy.waves_per_cu for each in runs] == [40, 12, 4]
    assert ten["Waves in flight"] > 30 > 12 >= three["Waves in flight"] > 4 >= one["Waves in flight"]
    assert ten["Memory"] > 0.8 * 264 and one["Memory"] < 0.4 * 264
    assert ten["Time"] < three["Time"] < 0.5 * one["Time"]


def test_wave32_suits_divergence_and_wave64_or_pairing_suits_arithmetic():
    narrow, wide, unpaired, paired, heavy = run_lesson("wave-size")
    x, steps = first(narrow, "x").astype(np.float64), first(narrow, "steps")
    for each in (narrow, wide):
        assert np.allclose(each.result.outputs["y"], np.sqrt(x * x + steps / 4), rtol=1e-4)
    sums = sum(decayed(x[:4096] + c, 128) for c in range(8))
    for each in (unpaired, paired, heavy):
        assert np.allclose(each.result.outputs["y"][:4096], sums, rtol=1e-4)
    assert narrow["Active lanes"] > 1.3 * wide["Active lanes"] and wide["Time"] > 1.3 * narrow["Time"]
    assert unpaired["Paired"] < 5 and paired["Paired"] > 90
    assert unpaired["Time"] > 1.5 * heavy["Time"] and paired["Time"] == approx(heavy["Time"], rel=0.15)


def as_bfloat16(values):
    mantissa, exponent = np.frexp(values.astype(np.float64))
    return np.ldexp(np.rint(mantissa * 256) / 256, exponent)


ROUNDINGS = [
    *[lambda values: values] * 2,
    np.float16,
    as_bfloat16,
    lambda values: np.rint(values * np.float32(127)).astype(np.float64) / 127,
    np.float16,
]


def test_matrix_cores_are_faster_and_each_format_has_its_error():
    # A tenth of the MI100's CUs, with a tenth of the product.
    small = {"m": 192, "n": 512, "k": 512}
    runs = run_lesson(
        "matrix-cores",
        "mi100",
        {"chip.compute_units": 12, "chip.engines": 4, "chip.disabled_compute_units": 0},
        **small,
    )
    runs += run_lesson("matrix-cores", only=[5], **small)
    a, b = first(runs[0], "a"), first(runs[0], "b")
    exact = a.astype(np.float64) @ b
    for each, rounded in zip(runs, ROUNDINGS, strict=True):
        product = rounded(a).astype(np.float64) @ rounded(b).astype(np.float64)
        assert np.allclose(each.result.outputs["c"], product, atol=2e-4)
        error = np.linalg.norm(product - exact) / np.linalg.norm(exact)
        assert each["Relative error"] == approx(error, rel=0.02, abs=2e-6)
        busy = each.result.simulation.activity().count("simd", "matrix_busy").sum()
        assert (busy > 0) == (each is not runs[0])
    valu, fp32, fp16, bf16, int8, _ = runs
    assert 1.3 * valu["Rate"] < fp32["Rate"] < bf16["Rate"] < fp16["Rate"] <= int8["Rate"]
    assert bf16["Relative error"] == approx(8 * fp16["Relative error"], rel=0.05)


def test_small_dispatches_starve_a_big_gpu():
    barriers, queues, whole = runs = run_lesson("feeding", n=98304, pieces=24, only=[0, 1]) + run_lesson(
        "feeding", n=98304, only=[2]
    )
    (overlapped,) = run_lesson("feeding", n=98304, pieces=24, barriers=0, only=[0])
    expected = decayed(first(whole, "data"), 512, keep=511 / 512)
    assert all(np.allclose(each.result.outputs["data"], expected, rtol=1e-4) for each in (*runs, overlapped))
    assert barriers["Time"] == approx(2 * queues["Time"], rel=0.1)
    assert queues["Time"] > 4 * whole["Time"] and overlapped["Time"] < 0.6 * barriers["Time"]
    assert barriers["ALUs busy"] < 10 and whole["ALUs busy"] > 50
