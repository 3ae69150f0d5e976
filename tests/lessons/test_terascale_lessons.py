import numpy as np
import pytest
from pytest import approx

from explorer.engine.causes import Cause
from explorer.errors import UnsupportedInstructionError
from tests.lessons.running import first, run_lesson

PEAK = 544e9  # AMD's talk


def test_doubles_reach_the_published_rate_and_two_thirds_of_it_unfused():
    fused, separate = run_lesson("doubles", n=61440, rounds=24)
    assert fused.result.flop_rates["fp64"] == approx(fused["FP64 rate"] * 1e9)
    assert 0.85 * PEAK < fused.result.flop_rates["fp64"] <= PEAK
    assert separate["Bundles a wave"] / fused["Bundles a wave"] == approx(1.5, abs=0.02)
    assert separate["FP64 rate"] / fused["FP64 rate"] == approx(2 / 3, abs=0.04)


@pytest.mark.parametrize("cycles", [4, 8])
def test_the_peak_in_doubles_follows_the_model_and_is_never_passed(cycles):
    """On one of the 20 CUs, so that a long run is quick."""
    overrides = {"chip.compute_units": 1, "chip.engines": 1, "alu.cycles.fp64_fma": cycles}
    (fused,) = run_lesson("doubles", overrides=overrides, only=[0], n=32768, rounds=64)
    assert 0.98 < fused.result.flop_rates["fp64"] / (PEAK / 20 * 4 / cycles) <= 1


def test_a_chip_without_doubles_refuses_them():
    with pytest.raises(UnsupportedInstructionError, match="no unit for double precision"):
        run_lesson("doubles", overrides={"alu.cycles.fp64_fma": 0}, n=256)


@pytest.mark.parametrize("gpu", ["hd5870", "hd7970"])
def test_sad_finds_the_same_motion_with_far_fewer_instructions(gpu):
    plain, sad = run_lesson("motion-search", gpu, width=512, height=320)
    before, now = (first(sad, name).astype(int) for name in ("before", "now"))
    before, now = before.reshape(328, 520), now.reshape(320, 512)
    scores = [
        abs(before[down : down + 320, right : right + 512] - now).reshape(40, 8, 64, 8).sum(axis=(1, 3))
        for down in range(8)
        for right in range(8)
    ]
    assert np.array_equal(sad.result.outputs["motion"], np.argmin(scores, axis=0))
    fewer = plain["ALU instructions a wave"] / sad["ALU instructions a wave"]
    assert fewer > 4 and 2 < plain["Time"] / sad["Time"] < fewer


def test_only_the_ordered_append_keeps_the_order():
    in_memory, in_gds, ordered = ran = run_lesson("ordered-append", n=65536)
    kept = np.flatnonzero(first(ordered, "x") < 0.25)
    for each in ran:
        assert np.array_equal(np.sort(each.result.outputs["list"][: len(kept)]), kept)
    assert [each["Steps back in the list"] > 0 for each in ran] == [True, True, False]
    assert [each["GDS instructions"] for each in ran] == [0, 1024, 1024]
    assert in_memory["Time"] > 2 * in_gds["Time"] > 4 * ordered["Time"]
    written = [each.result.simulation.activity().count("gds", "write_bytes").sum() for each in ran]
    assert written == [0, 4 * len(kept), 4 * 1024]


def test_waves_wait_for_their_turn_at_a_gds_that_is_mostly_idle():
    _, in_gds, ordered = run_lesson("ordered-append", n=65536, limit=0.005)
    waits = [
        each.result.simulation.activity().count("cause", "wave_cycles")[Cause.LDS] / each["GDS instructions"]
        for each in (in_gds, ordered)
    ]
    assert waits[1] > 2 * waits[0]
    assert ordered["Time"] == approx(in_gds["Time"], rel=0.1)
