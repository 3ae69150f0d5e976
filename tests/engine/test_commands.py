"""Copies on the DMA engines, queues that wait for one another, and priorities."""

from dataclasses import replace

import numpy as np
import pytest

import explorer
from explorer.errors import InputError
from explorer.experiment import open_experiment, save_experiment
from explorer.hardware import MAIN_GPUS, load_gpu
from tests.engine.commands import experiment, seconds_of

MIB = 1 << 20
STAGED = {
    "outside": {"type": "uint", "count": 4096, "fill": "iota", "placement": "host"},
    "back": {"type": "uint", "count": 4096, "placement": "host"},
    "data": {"type": "uint", "count": 4096},
}
BIG = {name: {"type": "uint", "count": MIB // 4} for name in ("data", "other")} | {
    name: {"type": "uint", "count": MIB // 4, "placement": "host"} for name in ("outside", "back")
}
UP, DOWN = {"from": "outside", "to": "data"}, {"from": "data", "to": "back"}


@pytest.mark.parametrize("mode", ["timed", "functional"])
def test_chunks_go_up_are_worked_on_and_come_back(tmp_path, gpu, mode):
    at = " + 4096 * iteration bytes"
    step = {
        "repeat": 4,
        "global_size": 1024,
        "args": ["data" + at, 7, 1],
        "copy_before": {"from": "outside" + at, "to": "data" + at, "bytes": 4096, "queue": 1},
        "copy_after": {"from": "data" + at, "to": "back" + at, "bytes": 4096, "queue": 2},
    }
    result = explorer.run(experiment(tmp_path, STAGED, step), gpu, mode=mode, sanitize=gpu == "mi100")
    assert np.array_equal(result.outputs["back"], 10 * np.arange(4096) + 7) and not result.warnings


def test_a_copy_of_any_length_between_any_bytes(tmp_path):
    copy = {"from": "outside + 3 bytes", "to": "back + 250 bytes", "bytes": 1001}
    result = explorer.run(experiment(tmp_path, STAGED, {"copy_after": copy}))
    expected = np.zeros(4096, np.uint32)
    expected.view(np.uint8)[250:1251] = np.arange(4096, dtype=np.uint32).view(np.uint8)[3:1004]
    assert np.array_equal(result.outputs["back"], expected)


@pytest.mark.parametrize("copy", [UP, DOWN])
def test_a_copy_reaches_the_links_rate_and_never_passes_it(tmp_path, gpu, copy):
    result, link = explorer.run(experiment(tmp_path, BIG, {"copy_after": copy}), gpu), load_gpu(gpu).host_link
    assert 0.93 < MIB / seconds_of(result, 1) / (link.bytes_per_second * link.payload_share) <= 1.001
    totals = result.simulation.activity()
    assert totals.count("dma", "copied_bytes").sum() == MIB
    assert totals.count("host_link", "read_bytes" if copy is UP else "write_bytes")[0] == MIB
    assert totals.count("dma", "busy").sum() == pytest.approx(
        seconds_of(result, 1) * result.gpu.clock_hz, abs=2
    )


@pytest.mark.parametrize("gpu", MAIN_GPUS[1:])
def test_within_the_card_the_engine_itself_is_the_limit(tmp_path, gpu):
    result = explorer.run(experiment(tmp_path, BIG, {"copy_after": {"from": "data", "to": "other"}}), gpu)
    assert 0.9 < MIB / seconds_of(result, 1) / result.gpu.clock_hz / result.gpu.dma.bytes_per_cycle <= 1


@pytest.mark.parametrize(("engines", "times"), [(2, 1), (1, 2)])
def test_the_two_directions_overlap_if_there_are_two_engines(tmp_path, engines, times):
    step = {"copy_after": [{"from": "outside", "to": "other", "queue": 1}, DOWN | {"queue": 2}]}
    result = explorer.run(experiment(tmp_path, BIG, step), overrides={"product.dma_engines": engines})
    log = result.simulation.command_log[1:]
    assert log["end"].max() - log["began"].min() == pytest.approx(
        times * (log["end"] - log["began"])[0], 0.03
    )
    assert log["engine"].tolist() == [0, engines - 1]


def test_a_kernel_misses_on_what_a_copy_has_replaced_and_is_not_blamed_for_it(tmp_path):
    whole = {"global_size": 4096}
    result = explorer.run(experiment(tmp_path, STAGED, whole, whole, whole | {"copy_before": UP}), "mi100")
    _, warm, replaced = (each.activity for each in result.dispatches)
    assert (
        warm.count("memory", "read_bytes").sum()
        < 4096
        < 16384
        <= replaced.count("memory", "read_bytes").sum()
    )
    assert replaced.count("host_link", "read_bytes")[0] == 0


@pytest.mark.parametrize("mode", ["timed", "functional"])
@pytest.mark.parametrize("wait_for", ["slow", 1, ["slow", 5, 0]])
def test_a_queue_waits_for_another(tmp_path, mode, wait_for):
    slow, quick = {"name": "slow", "args": ["data", 1, 3000]}, {"queue": 1, "args": ["data", 2, 1]}
    ordered = explorer.run(experiment(tmp_path, STAGED, slow, quick | {"wait_for": wait_for}), mode=mode)
    assert (ordered.outputs["data"][:64] == 12).all()
    assert (
        explorer.run(experiment(tmp_path, STAGED, slow, quick), mode=mode).outputs["data"][:64] != 12
    ).all()


def test_a_higher_priority_takes_the_room_that_comes_free(tmp_path):
    def ends(priority):
        full = {"global_size": 1 << 16, "args": ["data", 1, 20]}
        urgent = full | {"queue": 1, "priority": priority, "args": ["other", 1, 20]}
        path = experiment(tmp_path, BIG, full, urgent)
        result = explorer.run(path, overrides={"chip.compute_units": 4})
        assert (result.simulation.activity().count("ace", "commands") == 1).all()
        return result.simulation.command_log["end"] / result.cycles

    assert ends(0).min() > 0.95 and 0.45 < ends(1)[1] < 0.6


def test_every_key_survives_saving(tmp_path):
    step = {"name": "a", "gpu": 1, "priority": 2, "copy_before": [UP | {"bytes": "4", "queue": 1}]}
    buffers = STAGED | {"data": STAGED["data"] | {"gpu": 1}}
    path = experiment(
        tmp_path, buffers, step, {"wait_for": ["a", 1], "copy_after": DOWN}, hive=2, shown_gpu=1
    )
    save_experiment(before := open_experiment(path), tmp_path / "saved.toml")
    assert replace(open_experiment(tmp_path / "saved.toml"), path=before.path) == before


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"copy_after": {"from": "dat", "to": "back"}}, "copy_after 1: from: .*Did you mean 'data'"),
        ({"copy_after": {"from": "data"}}, "to is missing"),
        ({"copy_after": {"from": "data", "to": "null"}}, "a buffer at each end"),
        ({"copy_before": {"from": "data", "to": "back + 4 bytes"}}, "from byte 4 do not fit back"),
        ({"copy_before": {"from": "data", "to": "data + 4 bytes", "bytes": 8}}, "overlap"),
        ({"copy_before": UP | {"bytes": -1}}, "bytes: -1"),
        ({"copy_before": UP | {"queue": 8}}, "no queue 8"),
        ({"copy_before": [UP] * 3, "repeat": 1000}, "limit of 2,000 copies"),
        ({"wait_for": "later"}, "an earlier dispatch's name"),
        ({"priority": 16}, "0 to 15"),
        ({"gpu": 1}, "no GPU 1: for several, give hive"),
    ],
)
def test_bad_commands_are_refused(tmp_path, step, message):
    with pytest.raises(InputError, match=message):
        explorer.run(experiment(tmp_path, STAGED, step))
