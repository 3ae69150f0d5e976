"""Translation, the order of returns, and what a barrier costs and empties."""

import numpy as np
import pytest

import explorer
from explorer.hardware import load_gpu

CHASE = """
__kernel void k(__global uint *next, int hops) {
    uint at = get_local_id(0);
    for (int hop = 0; hop < hops; hop++) at = next[at];
    next[1] = at;
}"""
# The first wave streams from memory, while the second chases a pointer within one line.
NEIGHBOURS = """
__kernel void k(__global uint *out, __global const uint *big, __global const uint *small) {
    uint at = get_local_id(0) % 32, sum = 0;
    if (get_local_id(0) < 32)
        for (int hop = 0; hop < 40; hop++) sum += big[hop * 1024 + at + sum];
    else
        for (int hop = 0; hop < 40; hop++) sum += small[at + sum];
    out[get_local_id(0)] = sum;
}"""
BARRIERS = """
__kernel void k(__global int *out, int rounds) {
    for (int round = 0; round < rounds; round++) barrier(CLK_LOCAL_MEM_FENCE);
}"""
CONFLICTS = """
__kernel void k(__global int *out, int stride) {
    __local volatile int words[8192];
    for (int round = 0; round < 64; round++) words[get_local_id(0) * stride] = round;
}"""


@pytest.mark.parametrize(("pages", "misses_each_time"), [(32, False), (40, True)])
def test_a_chase_beyond_the_tlbs_reach_pays_for_a_walk_at_each_hop(run, pages, misses_each_time):
    hops, page = 8 * pages, 1 << 14
    places = np.arange(hops + 1) % pages * page + np.arange(hops + 1) // pages * 64
    chain = np.zeros(pages * page, np.uint32)
    chain[places[:-1]] = places[1:]

    def cycles(entries):
        small = {"memory.tlb_entries": entries, "memory.tlb_page": 4 * page}
        return run(CHASE, "mi100", 1, 1, [chain.copy(), hops], overrides=small).cycles

    gpu = load_gpu("mi100")
    walks = (cycles(34) - cycles(0)) / (gpu.memory.tlb_miss_ns * 1e-9 * gpu.clock_hz)
    assert walks == pytest.approx(hops if misses_each_time else pages, rel=0.1)


def test_on_rdna_a_hit_returns_behind_an_earlier_miss(run):
    def waits_of_the_chaser(**overrides):
        args = [np.zeros(size, np.uint32) for size in (64, 41 * 1024, 32)]
        result = run(NEIGHBOURS, "rx7900xtx", 64, 64, args, options=["-mcumode"], overrides=overrides)
        return result.lines[result.lines["line"] == 7]["wave_cycles"][0]

    assert waits_of_the_chaser() > 1.5 * waits_of_the_chaser(**{"vector_memory.return_queue": 0})


def test_each_barrier_costs_its_cycles(run):
    def cycles(each):
        args, overrides = [np.zeros(1, np.int32), 100], {"issue.barrier_cycles": each}
        return run(BARRIERS, "rx7900xtx", 128, 128, args, overrides=overrides).cycles

    assert cycles(34) - cycles(14) == pytest.approx(100 * 20, rel=0.1)


def test_a_wgps_lds_serves_one_half_at_a_time_and_two_cus_their_own(run):
    def cycles(*options):
        args, one_wgp = [np.zeros(1, np.int32), 32], {"chip.compute_units": 2, "chip.engines": 1}
        one_wgp["chip.arrays_per_engine"] = 1
        return run(CONFLICTS, "rx7900xtx", 512, 256, args, options=options, overrides=one_wgp).dispatches[0]

    passes = 512 * 64
    assert cycles().cycles == pytest.approx(passes, rel=0.2)
    assert cycles("-mcumode").cycles == pytest.approx(passes / 2, rel=0.25)


@pytest.mark.parametrize("gpu", ["hd7970", "mi100", "rx7900xtx"])
def test_a_new_dispatch_finds_its_data_in_l2_but_not_in_front_of_it(gpu):
    with explorer.Device(gpu) as device:
        text = "__kernel void k(__global int *a) { if (a[get_local_id(0)]) a[64] = 1; }"
        program, data = (
            device.compile(explorer.Source(text, language="opencl")),
            device.buffer(np.zeros(65, np.int32)),
        )
        _, again = (device.launch(program, global_size=64, local_size=64, args=[data]) for _ in range(2))
    assert again.hit_rates[device.gpu.data_levels[0]] == 0
    assert again.counters["FetchSize"] < 0.2
