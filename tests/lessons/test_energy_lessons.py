"""Each lesson on energy shows what its text says."""

import numpy as np
import pytest

from tests.lessons.running import run_lesson


def test_narrow_formats_and_matrix_cores_save_energy():
    runs = run_lesson("energy-formats", overrides={"chip.compute_units": 8}, m=128, n=512, k=256)
    valu, fp32, fp16, bf16, int8 = (each.result.dispatches[2].energy for each in runs)
    assert valu.joules > fp32.joules > bf16.joules > fp16.joules > int8.joules
    assert (
        bf16.by_unit["matrix"]
        < fp16.by_unit["matrix"]
        < fp16.by_unit["registers"]
        < bf16.by_unit["registers"]
    )
    assert [next(iter(each.by_type)) for each in (fp32, fp16, bf16, int8)] == ["fp32", "fp16", "bf16", "int8"]


def test_a_byte_costs_more_the_further_it_comes():
    registers, lds, l1, l2, memory = runs = run_lesson("energy-bytes")
    work = [each["Work (est.)"] for each in runs]
    assert work[0] < min(work[1:3]) and max(work[1:3]) < work[3] < work[4] and work[4] > 5 * work[0]
    assert lds.result.counters["LDSInsts"] > 0
    assert (
        l1.result.hit_rates["l1"] > 0.9 and l2.result.hit_rates["l1"] < 0.3 < 0.9 < l2.result.hit_rates["l2"]
    )
    assert memory.result.hit_rates["l2"] < 0.05
    assert registers.result.energy.by_unit["registers"] > registers.result.energy.by_unit["vector"]
    for ran, words in ((registers, "fma("), (memory, "r * stride")):
        line = next(line for line in ran.result.energy.by_line if line)
        assert words in ran.result.prepared.experiment.source.text.split("\n")[line - 1]


def test_powertune_slows_the_furnace_but_not_the_stream():
    runs = run_lesson("powertune")
    free, held, stream, starved, boosted = (each.result for each in runs)

    def watts_while_full(result):
        watts = result.series["watts"]
        return np.mean(watts[len(watts) // 5 : len(watts) * 2 // 3])

    assert watts_while_full(free) == pytest.approx(280, rel=0.04)
    assert watts_while_full(held) == pytest.approx(250, rel=0.02)
    assert held.seconds > 1.05 * free.seconds
    assert stream.figures["clock_mhz"] == pytest.approx(925) and stream.energy.watts < 140
    assert starved.figures["clock_mhz"] < 700 and starved.seconds < 1.08 * stream.seconds
    assert boosted.figures["clock_mhz"] > 1040
