"""Each lesson on a hive gives NumPy's result, and shows what its text says."""

from itertools import permutations

import numpy as np
import pytest

from explorer.analysis.hive import wire_loads
from explorer.engine.wires import HOST
from tests.lessons.running import first, run_lesson

RING = [(gpu, (gpu + 1) % 4) for gpu in range(4)]
BOTH_WAYS = RING + [ends[::-1] for ends in RING]
PCIE = [ends for gpu in range(4) for ends in ((gpu, HOST), (HOST, gpu))]


def carried(ran):
    return {load.ends: load.bytes for load in wire_loads(ran.result.simulation.activity()) if load.bytes}


def test_an_all_reduce_is_faster_on_all_links_but_not_on_one():
    n = 262144
    ring, direct, ring_pcie, direct_pcie = runs = run_lesson("all-reduce", n=n)
    for ran in runs:
        total = first(ran, "data").reshape(4, n).sum(axis=0)
        assert np.array_equal(ran.result.outputs["data"], np.tile(total, 4))
        assert ran.result.figures["vector_busy"] < 0.05
        assert all(load.rate < load.peak for load in wire_loads(ran.result.simulation.activity()))
    received = 1.5 * 4 * n
    assert carried(ring) == dict.fromkeys(RING, received)
    assert carried(direct) == dict.fromkeys(permutations(range(4), 2), received / 3)
    assert carried(ring_pcie) == carried(direct_pcie) == dict.fromkeys(PCIE, received)
    assert 2 * direct["Time"] < ring["Time"] < ring_pcie["Time"] / 1.25
    assert "the others could take" in ring.result.closeness and "the others" not in direct.result.closeness
    launch = ring.result.gpu.dispatch.launch_ns * 1e-9
    assert 4 * launch < ring_pcie["Time"] - direct_pcie["Time"] < 8 * launch  # a launch also drains the link
    assert (ring.result.headline.bound, ring_pcie.result.headline.bound) == (
        "Infinity Fabric-bound",
        "PCIe-bound",
    )


def test_halos_cross_only_to_neighbours_and_hold_up_the_alus():
    width, rows, steps = 32768, 4, 2
    fabric, pcie, direct = runs = run_lesson("halo-exchange", rows=rows, steps=steps)
    grid = first(fabric, "heat").reshape(4, 2, rows, width)[:, 0].reshape(4 * rows, width)
    for _ in range(steps):
        beside = np.roll(grid, 1, 1) + np.roll(grid, -1, 1)
        grid = np.float32(0.25) * (beside + np.roll(grid, 1, 0) + np.roll(grid, -1, 0))
    for ran in runs:
        bands = ran.result.outputs["heat"].reshape(4, 2, rows, width)[:, steps % 2]
        assert np.array_equal(bands.reshape(grid.shape), grid)
    halos = steps * 4 * width
    assert carried(fabric) == carried(direct) == dict.fromkeys(BOTH_WAYS, halos)
    assert carried(pcie) == dict.fromkeys(PCIE, 2 * halos)
    copied = fabric.result.simulation.activity().count("dma", "copied_bytes")
    assert copied[copied > 0].tolist() == [halos, halos]
    assert direct["Time"] < fabric["Time"] < pcie["Time"] / 1.3

    def share_of_bytes_beside_waves(ran):
        _, series = ran.result.recording.series()
        moved = series.count("wire", "bytes").sum(axis=1)
        return moved[series.count("card", "wave_cycles").any(axis=1)].sum() / moved.sum()

    assert share_of_bytes_beside_waves(fabric) < 0.05
    assert share_of_bytes_beside_waves(direct) == pytest.approx(1)
