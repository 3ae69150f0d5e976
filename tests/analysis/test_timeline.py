"""Each queue's spans and gaps, and the trace that is made of them."""

import json
from itertools import pairwise

import numpy as np
import pytest

import explorer
from explorer.analysis.timeline import Reason
from explorer.cli import main
from explorer.errors import InputError
from tests.engine.commands import experiment

BUFFERS = {name: {"type": "uint", "count": 1 << 14} for name in ("data", "other")} | {
    name: {"type": "uint", "count": 1 << 14, "placement": "host"} for name in ("outside", "back")
}
UP, DOWN = {"from": "outside", "to": "other"}, {"from": "data", "to": "back"}
SLOW = {"args": ["data", 1, 300]}
FULL = SLOW | {"global_size": 1 << 14, "local_size": 256}  # 256 waves, for the 80 slots of two CUs
TWO_CUS = {"chip.compute_units": 2}
LAUNCH = COPY_START = pytest.approx(1.5e-6, rel=0.02)  # as the HD 7970's model file has them


def timeline_of(folder, *dispatches, gpu="hd7970", overrides=None, **keys):
    return explorer.run(experiment(folder, BUFFERS, *dispatches, **keys), gpu, overrides=overrides).timeline


def causes(row):
    return [gap.reason for gap in row.gaps if gap.reason is not Reason.EMPTY]


def test_a_barrier_exposes_the_launch_and_without_one_dispatches_overlap(tmp_path):
    timeline = timeline_of(tmp_path, SLOW | {"repeat": 3})
    (row,) = timeline.rows
    assert causes(row) == [Reason.OVERHEAD, Reason.BARRIER, Reason.BARRIER] and row.lanes == 1
    assert [timeline.duration(gap) for gap in row.gaps] == [LAUNCH] * 3
    assert timeline.kernel_share == pytest.approx(1 - 4.5e-6 / timeline.seconds, rel=0.01)
    (row,) = timeline_of(tmp_path, SLOW | {"repeat": 3, "barrier": False}).rows
    assert causes(row) == [Reason.OVERHEAD] and row.lanes == 3


def test_a_wait_names_the_last_to_end(tmp_path):
    last = {"queue": 2, "wait_for": ["slow", "quick"]}
    timeline = timeline_of(tmp_path, SLOW | {"name": "slow"}, {"name": "quick", "queue": 1}, last)
    assert [row.engine for row in timeline.rows] == ["ACE 0", "ACE 1", "ACE 0"]
    assert causes(timeline.rows[1]) == [Reason.OVERHEAD]  # its turn at the dispatcher is no lack of room
    wait, launch = timeline.rows[2].gaps
    assert (timeline.why(wait), wait.start, wait.end) == ("waits for slow", 0, timeline.spans[0].end)
    assert launch.reason is Reason.OVERHEAD and timeline.duration(launch) == LAUNCH


@pytest.mark.parametrize(("gpu", "engines"), [("hd7970", 2), ("hd5870", 1)])
def test_the_second_copy_waits_only_if_there_is_one_engine(tmp_path, gpu, engines):
    timeline = timeline_of(tmp_path, {"copy_after": [UP | {"queue": 1}, DOWN | {"queue": 2}]}, gpu=gpu)
    _, first, second, *dma = timeline.rows
    assert [row.name for row in dma] == ["DMA 0", "DMA 1"][:engines]
    assert first.spans[0].name == "outside → other" and causes(first) == [Reason.WAIT, Reason.OVERHEAD]
    assert causes(second) == [Reason.WAIT, Reason.OVERHEAD, *[Reason.ENGINE] * (engines == 1)]
    assert timeline.duration(second.gaps[1]) == COPY_START and timeline.hidden_share == pytest.approx(0)
    if engines == 1:
        assert second.engine == "command processor"
        assert second.gaps[2].end == pytest.approx(first.spans[0].end, abs=2)


def test_a_copy_beside_a_longer_kernel_is_wholly_hidden(tmp_path):
    beside = {"queue": 1, "copy_after": DOWN | {"bytes": 1024}}
    assert timeline_of(tmp_path, {"args": ["other", 1, 3000]}, beside).hidden_share == pytest.approx(1)


@pytest.mark.parametrize(("priority", "reason"), [(0, Reason.ROOM), (1, Reason.PRIORITY)])
def test_a_late_dispatch_finds_the_chip_full_or_is_outranked(tmp_path, priority, reason):
    late = {"queue": 1, "copy_before": UP | {"bytes": 4}}
    timeline = timeline_of(tmp_path, FULL | {"name": "big", "priority": priority}, late, overrides=TWO_CUS)
    held = max(timeline.rows[1].gaps[:-1], key=timeline.duration)
    starts, ends = (timeline.run.group_logs[0][key] for key in ("start", "end"))
    assert held.reason is reason
    if priority:
        assert timeline.why(held) == "outranked by big" and held.end == starts.max()
    else:
        assert Reason.PRIORITY not in causes(timeline.rows[1]) and held.end <= ends.min() + 20


@pytest.mark.parametrize("repeat", [1, 600])
def test_the_stacked_waves_add_up_to_the_counted_wave_cycles(tmp_path, repeat):
    """With 600 dispatches, the log has only a sample of the first one's 256 groups."""
    others = {"kernel": "count", "args": ["other"], "repeat": repeat}
    timeline = timeline_of(tmp_path, {"global_size": 1 << 14, "args": ["data", 1, 100]}, others)
    assert (len(timeline.run.group_logs[0]) < 256) == (repeat > 1)
    stacked = {name: each.mean_waves([0, timeline.end])[0] for name, each in timeline.residency[0].items()}
    counted = [each.count("simd", "wave_cycles").sum() / timeline.end for each in timeline.run.activities]
    assert stacked == pytest.approx({"append": counted[0], "count": sum(counted[1:])}, rel=0.03)


@pytest.mark.parametrize(("groups", "repeat"), [(0, 1), (120, 1), (120, 600)])
def test_an_indirect_dispatch_counts_the_groups_that_it_really_had(tmp_path, groups, repeat):
    buffers = BUFFERS | {"grid": {"type": "uint", "values": [groups, 1, 1]}}
    indirect = {"global_size": 1 << 14, "args": ["data", 1, 100], "indirect": "grid"}
    others = {"kernel": "count", "args": ["other"], "repeat": repeat}
    timeline = explorer.run(experiment(tmp_path, buffers, indirect, others)).timeline
    stacked = timeline.residency[0]["append"].mean_waves([0, timeline.end])[0] * timeline.end
    assert stacked == pytest.approx(timeline.run.activities[0].count("simd", "wave_cycles").sum(), rel=0.03)


def mixed(folder, seed):
    """A random tangle of queues, waits, priorities and copies on two small GPUs."""
    random = np.random.default_rng(seed)

    def pick(*choices):
        return choices[random.integers(len(choices))]

    def copies():
        return [
            pick(UP, DOWN) | {"bytes": pick(4, 30000), "queue": pick(0, 1, 2)} for _ in range(pick(0, 0, 2))
        ]

    dispatches = [
        {"name": f'<b>"{n}"\\é', "gpu": pick(0, 0, 1), "queue": pick(0, 1, 2), "priority": pick(0, 0, 1, 2)}
        | {"barrier": pick(True, False), "wait_for": [pick(0, 0, 1, 3)], "global_size": pick(64, 1 << 14)}
        | {"args": ["data", 1, pick(1, 40)], "copy_before": copies(), "copy_after": copies()}
        for n in range(24)
    ]
    return experiment(folder, BUFFERS, *dispatches, hive=2, overrides=TWO_CUS)


@pytest.mark.parametrize("seed", range(4))
def test_spans_and_gaps_tile_each_queues_time(tmp_path, seed):
    result = explorer.run(mixed(tmp_path, seed))
    queues = [row for row in result.timeline.rows if row.engine]
    assert sorted(span.command for row in queues for span in row.spans) == list(
        range(len(result.prepared.workload.commands))
    )
    for row in queues:
        working, idle = np.zeros(result.cycles, bool), np.zeros(result.cycles, int)
        for span in row.spans:
            working[span.start : span.end] = True
        for gap in row.gaps:
            idle[gap.start : gap.end] += 1
            assert gap.start < gap.end <= result.cycles
            if gap.reason in (Reason.OVERHEAD, Reason.BARRIER):  # no other cause hides in these
                assert result.timeline.duration(gap) < 1.6e-6
        assert (working + idle == 1).all()


@pytest.mark.parametrize("seed", range(2))
def test_the_trace_keeps_the_formats_rules(tmp_path, seed):
    path = mixed(tmp_path, seed)
    assert main(["run", str(path), "--trace", str(tmp_path / "t.json")]) == 0
    events, result = json.loads((tmp_path / "t.json").read_text())["traceEvents"], explorer.run(path)
    slices = {(each["pid"], each["tid"]): [] for each in events if each["name"] == "thread_name"}
    for each in (each for each in events if each["ph"] == "X"):
        start = round(each["ts"] * 1000)
        slices[each["pid"], each["tid"]].append((start, start + round(each["dur"] * 1000), each["cat"]))
    for own in slices.values():
        assert all(one[1] <= other[0] for one, other in pairwise(sorted(own)))
    assert max(each[1] for own in slices.values() for each in own) == round(result.seconds * 1e9)
    names = {each["name"] for each in events if each.get("cat") == "dispatch"}
    assert names == {f'<b>"{n}"\\é' for n in range(24)}
    copied = sum(each["args"]["bytes"] for each in events if each.get("cat") == "dma")
    assert copied == sum(result.simulation.activity(gpu).count("dma", "copied_bytes").sum() for gpu in (0, 1))
    starts, ends = ({each["id"]: each for each in events if each["ph"] == phase} for phase in "sf")
    assert starts and starts.keys() == ends.keys()
    assert all(starts[key]["ts"] < ends[key]["ts"] for key in starts)
    for end in (*starts.values(), *ends.values()):
        around = [
            kind for first, last, kind in slices[end["pid"], end["tid"]] if first < end["ts"] * 1000 < last
        ]
        assert around in (["dispatch"], ["copy"])
    assert max(each["args"]["append"] for each in events if each["ph"] == "C") == pytest.approx(40, abs=1)


def test_under_powertune_the_trace_follows_the_clock(tmp_path):
    starved = {"power.powertune": True, "power.limit_watts": 5, "power.interval_ns": 200}
    result = explorer.run(experiment(tmp_path, BUFFERS, SLOW | {"repeat": 3}), overrides=starved)
    result.save_trace(tmp_path / "t.json")
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    end = max(each["ts"] + each["dur"] for each in events if each["ph"] == "X")
    assert end == pytest.approx(result.seconds * 1e6, abs=0.002) and end > 1.5 * result.cycles / 925


def test_only_a_timed_run_has_a_trace(tmp_path, capsys):
    path, trace = experiment(tmp_path, BUFFERS, {}), tmp_path / "t.json"
    with pytest.raises(InputError, match="functional run has no timeline"):
        explorer.run(path, mode="functional").save_trace(trace)
    assert main(["run", str(path), "--mode", "estimate", "--trace", str(trace)]) == 2
    assert main(["run", "feeding", "--trace", str(trace)]) == 2
    assert "--trace is for one run" in capsys.readouterr().err and not trace.exists()


def test_a_launch_on_a_device_starts_its_own_timeline(tmp_path):
    experiment(tmp_path, BUFFERS, {})
    with explorer.Device("hd7970") as device:
        program, data = device.compile(tmp_path / "k.cl"), device.buffer(np.zeros(64, np.uint32))
        for _ in range(2):
            result = device.launch(program, kernel="count", global_size=(64,), args=[data])
    (launch,) = result.timeline.rows[0].gaps
    assert launch.start == 0 and result.timeline.duration(launch) == LAUNCH
