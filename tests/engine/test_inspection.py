"""Checkpoints, recordings and snapshots."""

import numpy as np

from explorer.engine.causes import Cause
from explorer.engine.recording import MAX_BUCKETS
from explorer.hardware import occupancy


def advance_to(simulation, cycle):
    while simulation.cycle < cycle and not simulation.finished:
        simulation.advance(cycle)
    return simulation


def test_a_checkpoint_continues_alike_in_another_simulation(small_sgemm):
    whole = small_sgemm().run()
    leader = advance_to(small_sgemm(), whole.cycle * 3 // 4)
    checkpoint = leader.checkpoint()
    del leader
    follower = small_sgemm(trace=True).run()
    follower.restore(checkpoint)
    assert not follower.finished and follower.cycle == checkpoint.cycle
    follower.run()
    assert follower.cycle == whole.cycle
    assert np.array_equal(follower.activity().values, whole.activity().values)
    assert np.array_equal(follower.buffer("c"), whole.buffer("c"))


def test_the_recording_is_bounded_and_adds_up_to_the_totals(small_sgemm):
    simulation = small_sgemm(record=True).run()
    edges, series = simulation.recording.series()
    assert len(edges) <= MAX_BUCKETS + 2 and edges[-1] == simulation.cycle
    assert np.array_equal(series.values.sum(axis=0), simulation.activity().values)


def test_the_trace_tiles_each_waves_life_with_no_gap(small_sgemm):
    simulation = small_sgemm(trace=True).run()
    issues = simulation.snapshot(0).issues
    for wave in np.unique(issues["wave"]):
        own = issues[issues["wave"] == wave]
        assert np.array_equal(own["since"][1:], (own["cycle"] + own["cycles"])[:-1])
        assert (own["since"] <= own["ready"]).all() and (own["ready"] <= own["cycle"]).all()
    assert len(issues) > 100


def test_a_snapshot_shows_the_instruction_that_the_trace_says_issued(small_sgemm):
    issue = small_sgemm(trace=True).run().snapshot(0).issues[-50]
    simulation = advance_to(small_sgemm(), int(issue["cycle"]) + 1)
    snapshot = simulation.snapshot(0)
    wave = next(each for each in snapshot.waves if each.wave == issue["wave"])
    assert (wave.cause, wave.pc, wave.since) == (Cause.ISSUED, issue["pc"], issue["cycle"])
    workload = simulation.workload
    assert len(snapshot.waves) <= occupancy(workload.gpu, workload.dispatches[0].demand).waves_per_cu
