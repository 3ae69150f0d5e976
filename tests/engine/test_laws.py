"""What must hold of any run, and figures that follow from AMD's documents."""

import numpy as np
import pytest

import explorer
from explorer.engine import Simulation
from explorer.engine.causes import Cause
from explorer.engine.state.counters import TICKS_PER_CYCLE
from explorer.hardware import load_gpu
from explorer.isa import Kind
from explorer.validation.latency import chase

FMA_LOOP = """
__kernel void k(__global float *out, float a, int rounds) {
    float s[8];
    for (int i = 0; i < 8; i++) s[i] = get_local_id(0) + i;
    for (int round = 0; round < rounds; round++) {
        #pragma unroll
        for (int i = 0; i < 128; i++) s[i % 8] = fma(s[i % 8], a, s[i % 8]);
    }
    out[get_global_id(0)] = s[0] + s[1] + s[2] + s[3] + s[4] + s[5] + s[6] + s[7];
}"""
STRIDED_LDS = """
__kernel void k(__global int *out, int stride) {
    __local volatile int cells[2048];
    int sum = 0;
    for (int i = 0; i < 256; i++) sum += cells[get_local_id(0) % 64 * stride];
    out[get_global_id(0)] = sum;
}"""
# Instructions a SIMD can issue a cycle: one every four on the three older chips.
ISSUE_RATES = {"hd5870": 1 / 4, "hd7970": 1 / 4, "mi100": 1 / 4, "rx7900xtx": 1}
SMALL = {"saxpy": {"n": 1 << 17}, "sgemm": {"n": 64}, "transpose": {"n": 256}}


@pytest.mark.parametrize("example", SMALL)
def test_every_wave_cycle_has_one_cause_and_no_rate_passes_its_peak(gpu, example):
    result = explorer.run(example, gpu, parameters=SMALL[example])
    totals, chip = result.simulation.activity(), result.gpu
    lifetimes = totals.count("simd", "wave_cycles").sum()
    assert sum(result.stalls.values()) == lifetimes > 0
    assert result.simulation.profile()["stalls"].sum() == lifetimes
    for level in (*chip.caches, "lds", "memory"):
        assert totals.bandwidth(level) <= chip.peak_bandwidth(level)
        assert totals.count(level, "busy_ticks").max() <= result.cycles * TICKS_PER_CYCLE
    assert totals.count("simd", "vector_busy").max() <= result.cycles


def test_a_saturated_memory_stays_under_its_peak_at_all_times(gpu):
    workload = explorer.run("saxpy", gpu, parameters={"n": 1 << 19}, mode="functional").simulation.workload
    simulation = Simulation(workload, record=True).run()
    windows = [simulation.recording.between(start, start + 1024) for start in range(0, simulation.cycle, 512)]
    best = max(window.bandwidth("memory") for window in windows if window.cycles >= 1024)
    assert 0.6 < best / workload.gpu.peak_bandwidth("memory") <= 1


def test_an_fma_loop_reaches_nine_tenths_of_the_issue_rate_that_its_listing_allows(gpu, run):
    chip = load_gpu(gpu, {"chip.compute_units": 2})
    items = 2 * 6 * 256
    result = run(FMA_LOOP, chip, items, 256, [np.zeros(items, np.float32), 0.0, 160])
    instructions = result.simulation.workload.dispatches[0].program.instructions
    vector = result.simulation.profile()["executions"][
        [each.kind == Kind.VECTOR for each in instructions]
    ].sum()
    assert 0.9 <= vector / (2 * chip.cu.simds * result.cycles) / ISSUE_RATES[gpu] <= 1


def test_a_pointer_chase_steps_at_each_caches_size(gpu):
    # A smaller last cache keeps the longest chain short.
    chip = load_gpu(gpu, {"infinity_cache.size": "48 MiB"} if gpu == "rx7900xtx" else None)
    for level in chip.data_levels:
        size = chip.caches[level].size
        fits, spills = (chase(chip, "vector_offsets", str(bytes_)) for bytes_ in (size // 4, 4 * size + 4096))
        nearly_full = chase(chip, "vector_offsets", str(size // 2))
        assert nearly_full == pytest.approx(fits, rel=0.06), level
        assert spills > fits + 40, level


@pytest.mark.parametrize("gpu", ["hd7970", "mi100", "rx7900xtx"])
def test_a_32_way_lds_conflict_costs_32_passes(gpu, run):
    def lds_cycles(stride):
        result = run(STRIDED_LDS, gpu, 256, 256, [np.zeros(256, np.int32), stride], check_lds=False)
        return result.counters["SQ_LDS_IDX_ACTIVE"], result.stalls, result.cycles

    passes = 256 * 256 // 32
    assert lds_cycles(1)[0] == lds_cycles(0)[0] == passes  # a broadcast is free
    assert lds_cycles(2)[0] == 2 * passes
    busy, _, cycles = lds_cycles(32)
    assert busy == 32 * passes
    assert cycles - lds_cycles(0)[2] == pytest.approx(31 * passes, rel=0.25)  # a WGP's halves take turns


def test_an_lds_conflict_on_the_hd_5870_is_judged_by_quarter_wave_and_stalls_the_alu(run):
    free, worst = (
        run(STRIDED_LDS, "hd5870", 64, 64, [np.zeros(64, np.int32), stride], check_lds=False)
        for stride in (1, 32)
    )
    assert worst.cycles - free.cycles == worst.stalls[Cause.LDS.label] == 256 * 4 * 15


def test_two_runs_are_identical_however_they_are_cut_up(small_sgemm):
    whole, pieces = small_sgemm().run(), small_sgemm(record=True, trace=True)
    while not pieces.finished:
        pieces.advance(pieces.cycle + 37)
    assert pieces.cycle == whole.cycle
    assert np.array_equal(pieces.activity().values, whole.activity().values)
    assert np.array_equal(pieces.profile(), whole.profile())
    assert np.array_equal(pieces.buffer("c"), whole.buffer("c"))
