"""Estimates against the full simulation, on budgets and a chip small enough for both to be quick."""

import json
from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest

import explorer
from explorer.cli import main
from explorer.estimating.survey import scattered
from explorer.experiment import Buffer, Experiment, Launch, open_experiment
from explorer.hardware import MAIN_GPUS

SMALL_CHIP = {"chip.compute_units": 4}
TWO_STEPS = """
__kernel void first(__global int *counts) { counts[get_global_id(0)] = get_global_id(0) %% 4; }
__kernel void second(__global int *out, __global const int *counts) { int i = get_global_id(0); %s }
"""


@pytest.fixture(autouse=True)
def small_budgets(monkeypatch):
    monkeypatch.setattr(import_module("explorer.estimating.estimate"), "BUDGETS", (500_000,))


def both(target, gpu="hd7970", **settings):
    return [explorer.run(target, gpu, mode=mode, **settings) for mode in ("estimate", "timed")]


def two_steps(body, first_size):
    return Experiment(
        explorer.Source(TWO_STEPS % body),
        (Launch("first", first_size, 256, ["counts"]), Launch("second", 256, 256, ["out", "counts"])),
        {"counts": Buffer(count=first_size), "out": Buffer(count=256)},
    )


@pytest.mark.parametrize(
    ("example", "gpu", "settings"),
    [
        ("saxpy", "hd5870", {"parameters": {"n": 1 << 22}}),
        ("sgemm", "hd7970", {"parameters": {"n": 304}, "overrides": SMALL_CHIP}),
        ("reduction", "hd7970", {"parameters": {"n": 1 << 23}, "overrides": SMALL_CHIP}),
    ],
)
def test_a_regular_launch_is_estimated_from_a_part(example, gpu, settings):
    estimate, full = both(example, gpu, **settings)
    assert estimate.estimate.timed_share < 0.6
    assert estimate.cycles == pytest.approx(full.cycles, rel=0.05)
    assert estimate.instructions == pytest.approx(full.instructions, rel=0.01)
    assert estimate.counters["SQ_WAVES"] == full.counters["SQ_WAVES"]
    assert estimate.headline.bound == full.headline.bound


@pytest.mark.parametrize("groups", [6, 8, 45])
def test_long_groups_are_timed_in_a_window_and_the_last_round_may_be_uneven(groups):
    text = """__kernel void k(__global float *x, int n) {
        float v = x[get_global_id(0)];
        for (int i = 0; i < n; i++) v = v * v + 0.25f;
        x[get_global_id(0)] = v;
    }"""
    launch = {"global_size": 256 * groups, "local_size": 256, "overrides": SMALL_CHIP}
    args = [np.zeros(256 * groups, np.float32), 600_000 // groups]
    estimate, full = both(explorer.Source(text), args=args, **launch)
    assert estimate.estimate.timed_share < 0.3
    assert estimate.cycles == pytest.approx(full.cycles, rel=0.05)


def test_a_memory_bound_launch_timed_for_few_rounds_says_so():
    estimate, full = both("stencil", parameters={"n": 1536})
    assert "few rounds" in estimate.estimate.basis
    assert abs(full.cycles / estimate.cycles - 1) < estimate.estimate.uncertainty < 0.15


def test_an_irregular_launch_says_so_and_its_range_holds_the_truth():
    estimate, full = both("mandelbrot", overrides=SMALL_CHIP)
    assert "lengths vary" in estimate.estimate.basis
    assert estimate.estimate.uncertainty > 0.1
    assert abs(full.cycles / estimate.cycles - 1) < estimate.estimate.uncertainty


UNEVEN = """__kernel void k(__global int *out, __global const int *data) {
    int i = get_global_id(0), value = data[i], steps = %s;
    float a = value;
    for (int j = 0; j < steps; j++) a = a * a + j;
    %s
}"""


@pytest.mark.parametrize(
    ("steps", "ending", "usual", "start", "end", "reason"),
    [
        ("32", "atomic_add(&out[value], a > 0);", "scattered", 0.5, 1, "parts of the grid"),
        ("32", "out[i] = a + data[value];", "in order", 0.75, 1, "parts of the grid"),
        ("value ? 16 : 100000", "out[i] = a;", "ones", 0.7, 0.7001, None),
        ("get_group_id(0) == 3001 ? 100000 : 16", "out[i] = a;", "ones", 0, 0, None),
    ],
    ids=["half-black histogram", "late random gathers", "long by its data", "long by its id"],
)
def test_a_part_of_the_grid_that_differs_is_found(steps, ending, usual, start, end, reason):
    n, random = 1 << 21, np.random.default_rng(0)
    data = {"scattered": random.integers(0, 1 << 12, n), "in order": np.arange(n), "ones": np.ones(n)}[usual]
    part = slice(int(start * n), int(end * n))
    data[part] = random.integers(0, n, n)[part] if usual == "in order" else 0
    launch = {"global_size": n, "local_size": 256, "args": [np.zeros(n, np.int32), data.astype(np.int32)]}
    estimate, full = both(explorer.Source(UNEVEN % (steps, ending)), overrides=SMALL_CHIP, **launch)
    assert estimate.estimate.timed_share < 0.6
    assert reason is None or reason in estimate.estimate.basis
    assert abs(full.cycles / estimate.cycles - 1) < estimate.estimate.uncertainty < 0.6


def test_a_small_launch_is_exact_but_still_an_estimate():
    estimate, full = both("reduction", parameters={"n": 4096})
    assert (estimate.cycles, estimate.estimate.uncertainty, full.estimate) == (full.cycles, 0, None)
    assert "estimated" in estimate.headline.text
    for field in ("outputs", "series"):
        with pytest.raises(explorer.ExplorerError, match="estimate"):
            getattr(estimate, field)


@pytest.mark.parametrize("gpu", MAIN_GPUS)
@pytest.mark.parametrize(
    "body",
    [
        "for (int k = 0; k < counts[i]; k++) out[i] = out[i] * 3 + k;",
        "if (counts[0]) out[i] = 1;",
        "out[counts[i]] = i;",
        "__local int l[256]; l[i] = counts[i]; barrier(CLK_LOCAL_MEM_FENCE); if (l[255 - i]) out[i] = 1;",
    ],
)
def test_control_flow_that_follows_skipped_output_is_refused(gpu, body, monkeypatch):
    monkeypatch.setattr(import_module("explorer.estimating.estimate"), "BUDGETS", (10_000,))
    with pytest.raises(explorer.ExplorerError, match=r"second cannot be estimated.*'counts'"):
        explorer.run(two_steps(body, 1 << 18), gpu, mode="estimate")


def test_control_flow_may_follow_output_that_was_not_skipped():
    estimate, full = both(two_steps("for (int k = 0; k < counts[i]; k++) out[i] = out[i] * 3 + k;", 256))
    assert estimate.instructions == full.instructions


def test_a_dispatch_that_repeats_is_timed_only_a_few_times_and_with_warm_caches():
    once = open_experiment("saxpy")
    estimate, full = both(
        replace(once, dispatches=once.dispatches * 80, expect={}), parameters={"n": 1 << 16}
    )
    assert estimate.estimate.timed_share < 0.3
    assert abs(full.cycles / estimate.cycles - 1) < estimate.estimate.uncertainty < 0.3


def test_groups_that_share_a_queue_of_work_are_refused():
    text = """__kernel void k(__global int *next, __global int *out) {
        for (int i; (i = atomic_inc(next)) < 65536;) out[i] = i;
    }"""
    args = [np.zeros(1, np.int32), np.zeros(65536, np.int32)]
    with pytest.raises(explorer.ExplorerError, match="through atomics"):
        explorer.run(explorer.Source(text), global_size=1 << 22, local_size=64, args=args, mode="estimate")


@pytest.mark.parametrize("total", [1, 2, 12, 1024])
def test_scattered_numbers_come_once_each(total):
    assert sorted(scattered(total)) == list(range(total))


def test_the_command_says_that_it_estimates(capsys):
    words = ["run", "saxpy", "--set", "n=4194304", "--estimate"]
    assert main(words) == 0
    assert "An estimated" in capsys.readouterr().out
    assert main([*words, "--json"]) == 0
    fields = json.loads(capsys.readouterr().out)
    assert (fields["mode"], fields["outputs"]) == ("estimate", {})
    assert fields["estimate"]["uncertainty"] > 0
