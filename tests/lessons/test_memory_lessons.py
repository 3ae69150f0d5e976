import numpy as np
import pytest
from pytest import approx

from explorer.experiment import open_experiment
from explorer.hardware import MAIN_GPUS, load_gpu
from explorer.lessons.trials import plot_trials
from tests.lessons.running import first, run_lesson


def test_a_stride_multiplies_lines_and_can_pick_one_channel():
    near, apart, one_channel = runs = run_lesson("coalescing", n=8192)
    assert all(np.array_equal(each.result.outputs["y"], first(each, "x")[:, 0]) for each in runs)
    assert [each["Lines fetched a wave"] for each in runs] == [4, 64, 64]
    assert (
        near["Busiest channel"] < 15 and apart["Busiest channel"] < 15 and one_channel["Busiest channel"] > 90
    )
    assert near["Time"] < apart["Time"] < one_channel["Time"] / 4
    for cure in ({"stride": 576}, {"gpu": "mi100"}):
        assert run_lesson("coalescing", n=8192, only=[2], **cure)[0]["Busiest channel"] < 15


def test_padding_and_broadcast_avoid_bank_conflicts():
    conflict, padded, broadcast = runs = run_lesson("lds-banks", n=16384)
    rows = 8 * first(conflict, "table").sum(axis=1)
    for each, expected in zip(runs, (rows, rows, rows[:1]), strict=True):
        assert np.array_equal(each.result.outputs["sums"], np.resize(expected, 16384))
    # Each half of a wave takes 32 turns in place of one, in 256 reads; the 8 stores have no conflicts.
    lost = [each["Cycles lost to conflicts, an access"] for each in runs]
    assert lost == approx([2 * 31 * 256 / 264, 0, 0])
    assert conflict["Time"] > 10 * max(padded["Time"], broadcast["Time"])


@pytest.mark.parametrize(
    ("gpu", "footprints"),
    [
        ("hd5870", ["4 KiB", "256 KiB", "4 MiB"]),
        ("hd7970", ["4 KiB", "256 KiB", "4 MiB"]),
        ("mi100", ["4 KiB", "4 MiB", "32 MiB"]),
        ("rx7900xtx", ["4 KiB", "128 KiB", "4 MiB", "32 MiB"]),
    ],
)
def test_each_cache_is_a_step_of_the_ladder(gpu, footprints):
    runs = [run_lesson("memory-ladder", gpu, only=[0], footprint=each, groups=512)[0] for each in footprints]
    for each in runs:
        data, node = first(each, "data"), 0
        for _ in range(16384):
            node = data[node, 0]
        assert (each.result.outputs["end"] == node).all()
        blocks = data.reshape(-1, 256, 4).sum(axis=2)
        read = blocks[np.arange(512 * 16) % len(blocks)].reshape(512, 16, 256)
        assert np.array_equal(each.result.outputs["sums"], read.sum(axis=1).astype(np.uint32).ravel())
    latencies, rates = (np.array([each[label] for each in runs]) for label in ("Latency", "Bandwidth"))
    assert (latencies[1:] > 1.15 * latencies[:-1]).all()
    assert (rates[1:] < rates[:-1]).all() and rates[0] > 2.5 * rates[-1]


def test_the_ladder_plots_four_generations_past_their_last_caches():
    trials = plot_trials(open_experiment("memory-ladder"))
    assert {each.gpu.key for each in trials} == set(MAIN_GPUS)
    assert all(each.experiment.parameters["footprint"] == each.x for each in trials)
    assert max(each.x for each in trials) > 2 * max(
        each.gpu.caches[each.gpu.data_levels[-1]].size for each in trials
    )


@pytest.mark.parametrize("gpu", ["rx7900xtx", "rx6900xt", "rx5700xt"])
def test_tiles_stay_in_the_infinity_cache(gpu):
    """The picture and the caches are a sixteenth of their real size, and launches as much quicker."""
    chip = load_gpu(gpu)
    levels = [level for level in ("l2", "infinity_cache") if level in chip.caches]
    overrides = {f"{level}.size": chip.caches[level].size // 16 for level in levels}
    overrides["dispatch.launch_ns"] = chip.dispatch.launch_ns / 16
    whole, tiled = run_lesson("cache-tiling", gpu, overrides, size="12 MiB")
    expected = first(whole, "picture")
    for number in range(3):
        expected = 3 * expected + number
    assert all(np.array_equal(each.result.outputs["picture"], expected) for each in (whole, tiled))
    assert [len(each.result.simulation.dispatch_spans) for each in (whole, tiled)] == [3, 12]
    gain = tiled["Effective bandwidth"] / whole["Effective bandwidth"]
    if "infinity_cache" in levels:
        assert tiled["Infinity Cache hits"] > whole["Infinity Cache hits"] + 25
        assert gain > 1.3 and tiled["Effective bandwidth"] > chip.peak_bandwidth("memory") / 1e9
    else:
        assert gain == approx(1, abs=0.1)


def test_only_wave64_in_8_by_8_writes_whole_blocks():
    runs = run_lesson("write-compression", n=128)
    for each, (side, lanes) in zip(runs, ((8, 32), (16, 64), (8, 64)), strict=True):
        y, x = np.indices((128, 128))
        wave = (y % side * side + x % side) // lanes
        assert np.array_equal(
            each.result.outputs["picture"], (3 * wave + 5 * (x // side) + 7 * (y // side)) % 11
        )
    assert [(each["Whole blocks"], each["Partial blocks"]) for each in runs] == [(0, 512), (0, 512), (256, 0)]


@pytest.mark.parametrize("gpu", ["hd7970", "mi100", "rx7900xtx"])
def test_the_gds_gains_little_on_an_atomic_that_llvm_has_merged(gpu):
    merged, append = run_lesson("gds", gpu, n=262144)
    (unmerged,) = run_lesson("gds", gpu, n=262144, merged=0, only=[0])
    wanted = np.flatnonzero(first(merged, "x") < 0.25)
    for each in (merged, append, unmerged):
        assert each.result.outputs["length"][0] == len(wanted)
        assert np.array_equal(np.sort(each.result.outputs["list"][: len(wanted)]), wanted)
    lanes = merged.result.prepared.workload.dispatches[0].demand.wave_size
    assert (merged["GDS instructions"], append["GDS instructions"]) == (0, len(np.unique(wanted // lanes)))
    assert append["Time"] < merged["Time"] < 1.5 * append["Time"]
    assert unmerged["Time"] > 2 * merged["Time"]


def test_the_fabric_beats_pcie_and_both_lose_to_local_memory():
    own, fabric, pcie = runs = run_lesson("fabric", n=262144)
    assert all(np.array_equal(each.result.outputs["mine"], first(each, "theirs")) for each in runs)
    crossed = [
        [
            each.result.simulation.activity().count(link, "read_bytes").sum()
            for link in ("peer_link", "host_link")
        ]
        for each in runs
    ]
    assert crossed == [[0, 0], [4 << 20, 0], [0, 4 << 20]]
    # Sixteen lanes carry at most 46 GB/s at 23 GT/s, and 32 GB/s at 16.
    assert 32 < fabric["Read at"] < 46 and 20 < pcie["Read at"] < 32
    assert fabric["Read at"] / pcie["Read at"] == approx(41 / 25, rel=0.05)  # ROCm/ROCm issue 2499
    assert own["Read at"] > 8 * fabric["Read at"]


def test_each_memory_die_brings_its_share_of_the_bandwidth():
    near, six, two, outgrown = runs = run_lesson("chiplets", read="24 MiB")
    assert [each.result.outputs["found"][0] for each in runs] == [32 * laps for laps in (13, 3, 3, 2)]
    # Chips and Cheese measured 128 to 150 ns to the Infinity Cache of a real card.
    assert 125 < six["One load takes"] < 155 and six["One load takes"] > 1.3 * near["One load takes"]
    assert two["One load takes"] == approx(six["One load takes"], rel=0.05)
    assert near["Read at"] > six["Read at"] > 3 * 960  # the whole card's GDDR6 gives 960 GB/s
    assert 1 / 3 <= two["Read at"] / six["Read at"] < 0.5
    assert max(each["From GDDR6"] for each in (near, six, two)) < 0.1 * outgrown["From GDDR6"]
    assert outgrown["From GDDR6"] == approx(128 * 20 / 8, rel=0.15)  # 128 pins at 20 Gb/s
    (roomy,) = run_lesson("chiplets", only=[1], read="24 MiB", size="48 MiB")
    assert roomy["Read at"] > 0.8 * six["Read at"] > 5 * outgrown["Read at"]
