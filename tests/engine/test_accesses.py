"""One access's addresses, lines and passes against NumPy, and its hops against the counters."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import explorer
from explorer.analysis.accesses import accesses_on
from explorer.engine import Simulation
from explorer.engine.access import Outcome, Watch
from explorer.engine.workload import Pointer
from explorer.errors import InputError
from explorer.experiment import examples, prepare

GATHER = """kernel void k(global float *out, global const float *in, global const int *index) {
    int at = index[get_global_id(0)];
    float value = 0;
    if (at >= 0)
        value = in[at];
    out[get_global_id(0)] = value;
}"""
BANKS = """kernel void k(global float *out, global const int *index) {
    local float tile[2048];
    for (int i = get_local_id(0); i < 2048; i += 64) tile[i] = i;
    int at = index[get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    float value = tile[at];
    out[get_local_id(0)] = value;
}"""


def check_hops(access):
    for hops in (*(request.hops for request in access.requests), access.waterfall):
        assert hops[0].arrived == access.issued and all(a.left == b.arrived for a, b in pairwise(hops))
        assert all(hop.queued >= 0 and hop.served >= 0 for hop in hops)
    assert sum(hop.queued + hop.served for hop in access.waterfall) == access.cycles > 0


def test_lanes_lines_and_bytes_of_a_gather(run, gpu):
    index = np.random.default_rng(1).integers(-300, 1000, 512).astype("i4")
    result = run(GATHER, gpu, 512, 128, [np.zeros(512, "f4"), np.zeros(1000, "f4"), index])
    access, size = result.access(line=5, wave=3), result.gpu.caches[result.gpu.data_levels[0]].line
    own = index[3 * access.lanes :][: access.lanes]
    assert access.buffer == "in" and np.array_equal(access.addresses, np.where(own < 0, -1, 4 * own))
    assert (
        sorted(each.offset for each in access.requests)
        == (np.unique(4 * own[own >= 0] // size) * size).tolist()
    )
    for request in access.requests:
        lanes = np.flatnonzero((own >= 0) & (4 * own // size == request.offset // size))
        assert request.lanes == tuple(lanes) and request.used.sum() == 4 * len(set(own[lanes]))
    check_hops(access)


@pytest.mark.parametrize("stride", [0, 1, 2, 3, 8, 32])
def test_passes_are_the_deepest_bank_of_each_32_lanes(run, gpu, stride):
    index = (np.arange(64) * stride).astype("i4")
    result = run(BANKS, gpu, 64, 64, [np.zeros(64, "f4"), index])
    access, lds = result.access(line=6), result.gpu.lds
    (part,) = access.parts
    assert np.array_equal(access.addresses, 4 * index[: access.lanes]) and not access.requests
    assert np.array_equal(part.banks, index[: access.lanes] % lds.banks)
    groups = index[: access.lanes].reshape(-1, min(lds.lanes_per_pass, access.lanes))
    assert access.passes == sum(np.bincount(np.unique(each) % lds.banks).max() for each in groups)
    assert access.least_passes == len(groups) and part.turns.max() == access.passes - 1
    conflicts = result.lines["conflict_cycles"][result.lines["line"] == 6].sum()
    assert (access.passes - access.least_passes) * 64 // access.lanes == conflicts
    check_hops(access)


def second_gather(run, gpu, index, line):
    """A workload, and one wave's access in it. A gather on other buffers has fetched the code before."""
    arrays = [np.zeros(len(index), "f4"), np.zeros(1300, "f4"), index]
    first = run(GATHER, gpu, len(index), len(index), arrays).prepared.workload
    (dispatch,) = first.dispatches
    copies = {f"{name}2": array for name, array in first.buffers.items()}
    second = replace(dispatch, arguments=tuple(map(Pointer, copies)))
    workload = replace(first, buffers=first.buffers | copies, dispatches=(dispatch, second))
    return workload, Simulation(workload).watch(Watch(1, accesses_on(dispatch.program, line), 0, True))


@pytest.mark.parametrize("line", [5, 6])
def test_hops_are_what_the_counters_count(run, gpu, line):
    """With one wave, all that the counters gain while a load or a store is under way is its own."""
    workload, access = second_gather(run, gpu, (np.arange(32) * 40).astype("i4"), line)
    simulation = Simulation(workload)
    totals = []
    for cycle in (access.issued, access.issued + access.cycles):
        while simulation.cycle < cycle and not simulation.finished:
            simulation.advance(cycle)
        totals.append(simulation.activity())
    gained, hops = totals[1] - totals[0], [hop for each in access.requests for hop in each.hops]
    for level in workload.gpu.data_levels:
        for counter, outcomes in (("hits", (Outcome.HIT, Outcome.MERGE)), ("misses", (Outcome.MISS,))):
            seen = Counter(hop.instance for hop in hops if hop.level == level and hop.outcome in outcomes)
            assert seen == Counter(dict(enumerate(gained.count(level, counter).tolist()))), (level, counter)
    if line == 5:
        rows = Counter(hop.instance for hop in hops if hop.outcome == Outcome.ROW_MISS)
        assert rows == Counter(dict(enumerate(gained.count("memory", "row_misses").tolist())))
        assert [hop.level for hop in access.requests[0].hops] == [*workload.gpu.data_levels, "memory"]


def test_a_lone_loads_cycles_are_the_wait_that_the_trace_shows(run, gpu):
    workload, access = second_gather(run, gpu, np.full(1, 8, "i4"), 5)
    issues = Simulation(workload, trace=True).run().issues(access.cu)
    later = issues[issues["cycle"] > access.issued]
    resumed = later["ready"][(later["ready"] - later["since"]).argmax()]
    assert 0 <= resumed - (access.issued + access.cycles) < 8  # up to the SIMD's next turn
    assert sum(hop.queued for hop in access.waterfall[:-1]) == 0  # nothing else is on the chip


def test_a_second_wave_merges_and_a_later_read_hits(run):
    text = "kernel void k(global int *o, volatile global int *p) {\nint l = get_local_id(0) & 63, s = 0;\n"
    text += "for (int i = 0; i < 3; i++)\n s += p[l + s];\no[l] = s; }"
    result = run(text.replace("volatile ", ""), "mi100", 128, 128, [np.zeros(64, "i4"), np.zeros(64, "i4")])
    outcomes = [
        result.access(4, wave, nth).requests[0].hops[0].outcome for wave, nth in ((0, 0), (1, 0), (0, 1))
    ]
    assert sorted(outcomes[:2]) == [Outcome.MERGE, Outcome.MISS] and outcomes[2] == Outcome.HIT


def test_an_eviction_takes_the_oldest_line_of_a_full_set(run):
    text = "kernel void k(global int *o, global const int *p) {\nint s = 0;\n#pragma unroll 1\n"
    text += "for (int i = 0; i < 9; i++)\n s += p[(i * 64 + get_local_id(0)) * 16 + s];\no[0] = s; }"
    result = run(text, "hd7970", 64, 64, [np.zeros(1, "i4"), np.zeros(9216, "i4")])
    first, late = (result.access(5, nth=nth) for nth in (0, 8))
    assert all(each.hops[0].evicted is None for each in first.requests)
    hop, l1 = late.requests[0].hops[0], result.gpu.l1
    name, offset = hop.ways.memory.locate(hop.ways.addresses[hop.evicted])
    assert (name, offset) == ("p", late.requests[0].offset - l1.size)
    after = hop.sets.addresses[hop.set]
    assert late.requests[0].address in after and hop.ways.addresses[hop.evicted] not in after


def test_private_memory_and_scalar_loads(run):
    text = "kernel void k(global int *o, global const int *w, int n) {\nint a[400], l = get_local_id(0);\n"
    text += "int u = w[n];\nfor (int i = 0; i < n; i++) a[i] = u + i;\nint v = a[l % n];\no[l] = v; }"
    result = run(text, "mi100", 64, 64, [np.zeros(64, "i4"), np.zeros(9, "i4"), 5])
    private = result.access(5)
    assert private.parts[0].space == "private"
    assert np.array_equal(private.addresses - private.addresses[0], np.arange(64) % 5 * 4)
    assert sum(each.used.sum() for each in private.requests) == 256
    scalar = result.worst_access(3)
    assert scalar.requests[0].hops[0].level == "scalar_cache"
    check_hops(private), check_hops(scalar)


def test_the_worst_access_is_the_scattered_waves(run, gpu):
    index = np.arange(512, dtype="i4")
    index[320:352] *= 32
    access = run(GATHER, gpu, 512, 64, [np.zeros(512, "f4"), np.zeros(12000, "f4"), index]).worst_access(5)
    assert access.wave == 320 // access.lanes and len(access.requests) >= 32


@pytest.mark.parametrize("example", ["sgemm", "histogram", "transpose"])
def test_watching_changes_no_cycle_and_every_way_adds_up(example, gpu):
    workload = prepare(
        examples()[example], gpu, parameters={"n": 16384 if example == "histogram" else 64}
    ).workload
    plain, watched = Simulation(workload).run(), Simulation(workload)
    worst = plain.worst_accesses()
    for pc in sorted(np.flatnonzero(worst[:, 0]).tolist(), key=lambda pc: worst[pc, 1]):
        if worst[pc, 1] >= watched.cycle:
            access = watched.watch(Watch(0, (pc,), worst[pc, 2], cycle=worst[pc, 1]))
            assert access.issued == worst[pc, 1]
            check_hops(access)
    assert watched.run().cycle == plain.cycle
    assert np.array_equal(watched.activity().values, plain.activity().values)


def test_the_group_log_agrees_with_the_counters(small_sgemm):
    simulation = small_sgemm().run()
    log, groups = simulation.group_log(), simulation.activity().count("cu", "groups")
    assert sorted(zip(log["x"], log["y"], strict=True)) == [(x, y) for x in range(4) for y in range(4)]
    assert np.array_equal(np.bincount(log["cu"], minlength=len(groups)), groups)
    assert (log["start"] < log["end"]).all() and log["end"].max() == simulation.cycle


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ({"line": 3}, "no memory or LDS instruction.* 5, 6"),
        ({"line": 5, "wave": 1}, "no wave 1"),
        ({"line": 5, "nth": 1}, "does not make 2 accesses"),
        ({"line": 5, "nth": -1}, "whole number"),
        ({"line": 5, "dispatch": 1}, "numbered 0 to 0"),
    ],
)
def test_an_access_that_does_not_exist_is_named(run, where, words):
    result = run(GATHER, "mi100", 64, 64, [np.zeros(64, "f4"), np.zeros(1, "f4"), np.zeros(64, "i4")])
    with pytest.raises(InputError, match=words):
        result.access(**where)


def test_a_functional_run_has_no_accesses():
    with pytest.raises(InputError, match="functional"):
        explorer.run("saxpy", parameters={"n": 256}, mode="functional").access(16)
