"""Several dispatches: barriers, queues, indirect grids and samples. Also buffers elsewhere, and surfaces."""

from dataclasses import replace

import numpy as np
import pytest

from explorer.compiler import Source, compile_source
from explorer.engine import Simulation
from explorer.engine.workload import Dispatch, Pointer, Value, Workload
from explorer.errors import ExplorerError
from explorer.hardware import load_gpu
from explorer.isa import read_program

KERNELS = """
__kernel void spin(__global float *out, int rounds) {
    float x = out[get_global_id(0)];
    for (int i = 0; i < rounds; i++) x = x * 0.5f + 1;
    out[get_global_id(0)] = x;
}
__kernel void hog(__global float *out, int rounds) {
    __local volatile float room[8000];
    room[get_local_id(0)] = 1;
    for (int i = 0; i < rounds; i++) room[get_local_id(0)] += 1;
    out[get_global_id(0)] = room[get_local_id(0)];
}
__kernel void set(__global uint *out, int value) { out[get_global_id(0)] = get_global_id(0) ? 1 : value; }
__kernel void mark(__global uint *out, int value) {
    out[get_global_id(0)] = get_num_groups(0) * 1000 + get_global_size(0) + value;
}
__kernel void total(__global float4 *in, int never) { if (in[get_global_id(0)].x == never) in[0] = 1; }
__kernel void paint(__global uint *out, int width) { out[get_global_id(1) * width + get_global_id(0)] = 1; }
"""


def dispatch(gpu, kernel, buffer, number, items=(64, 1, 1), group=(64, 1, 1), **keywords):
    program = read_program(compile_source(Source(KERNELS), load_gpu(gpu).chip.processor), kernel)
    return Dispatch(program, items, group, (Pointer(buffer), Value(np.int32(number).tobytes())), **keywords)


def simulate(gpu, buffers, dispatches, timed=True, **keywords):
    return Simulation(Workload(load_gpu(gpu), buffers, tuple(dispatches), **keywords), timed=timed).run()


def test_dispatches_overlap_only_without_a_barrier_or_on_two_queues(gpu):
    buffers = {name: np.zeros(64, np.float32) for name in "ab"}
    first, second = (dispatch(gpu, "spin", name, 3000) for name in "ab")
    alone = simulate(gpu, buffers, [first]).cycle
    ordered = simulate(gpu, buffers, [first, second])
    assert ordered.dispatch_spans[1][0] == ordered.dispatch_spans[0][1]
    assert ordered.cycle == pytest.approx(2 * alone, rel=0.1)
    for change in ({"barrier": False}, {"queue": 1}):
        together = simulate(gpu, buffers, [first, replace(second, **change)])
        assert together.cycle < 1.15 * alone
        assert (together.buffer("b") == 2).all()
        shares = [together.dispatch_activity(number).values for number in (0, 1)]
        assert np.array_equal(sum(shares), together.activity().values)


def test_two_queues_share_a_cus_lds():
    gpu = load_gpu("hd7970", {"chip.compute_units": 1})
    buffers = {name: np.zeros(128, np.float32) for name in "ab"}
    hogs = [dispatch(gpu, "hog", name, 300, (128, 1, 1), queue=queue) for queue, name in enumerate("ab")]
    resident = Simulation(Workload(gpu, buffers, tuple(hogs)), record=True).run().recording.series()[1]
    assert resident.per_cycle("simd", "wave_cycles").sum(axis=-1).max() == pytest.approx(2, abs=0.05)


@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize("groups", [0, 3])
def test_an_indirect_dispatch_runs_the_grid_that_an_earlier_kernel_wrote(gpu, timed, groups):
    buffers = {"grid": np.zeros(3, np.uint32), "out": np.zeros(512, np.uint32)}
    writer = dispatch(gpu, "set", "grid", groups, (3, 1, 1), (3, 1, 1))
    reader = dispatch(gpu, "mark", "out", 0, (512, 1, 1), indirect=Pointer("grid"))
    out = simulate(gpu, buffers, [writer, reader], timed).buffer("out")
    assert np.array_equal(out, np.where(np.arange(512) < 64 * groups, 1064 * groups, 0))


def test_an_indirect_grid_beyond_the_global_size_is_a_fault():
    buffers = {"grid": np.array([9, 1, 1], np.uint32), "out": np.zeros(512, np.uint32)}
    with pytest.raises(ExplorerError, match=r"asks for \(9, 1, 1\) groups"):
        simulate(
            "mi100", buffers, [dispatch("mi100", "mark", "out", 0, (512, 1, 1), indirect=Pointer("grid"))]
        )


def test_a_sample_runs_only_its_groups_with_the_whole_grids_sizes(gpu):
    sampled = dispatch(gpu, "mark", "out", 0, (512, 1, 1), sample=(1, 6))
    out = simulate(gpu, {"out": np.zeros(512, np.uint32)}, [sampled]).buffer("out").reshape(8, 64)
    assert out[:, 0].tolist() == [0, 8512, 0, 0, 0, 0, 8512, 0]


# PCIe 4 x16 carries 32 GB/s each way, and one of the MI100's fabric links 46.
@pytest.mark.parametrize(
    ("gpu", "placement", "link", "peak"),
    [
        ("mi100", "host", "host_link", 32e9),
        ("mi100", "peer", "peer_link", 46e9),
        ("rx7900xtx", "peer", "host_link", 32e9),
    ],
)
def test_a_buffer_elsewhere_is_read_at_its_links_rate(gpu, placement, link, peak):
    data = np.zeros(1 << 20, np.float32)
    reading = dispatch(gpu, "total", "data", 7, (1 << 18, 1, 1), (256, 1, 1))
    totals = simulate(gpu, {"data": data}, [reading], placements={"data": placement}).activity()
    assert totals.count(link, "read_bytes").sum() == data.nbytes
    assert totals.count("memory", "read_bytes").sum() < 4096
    assert 0.7 * peak < totals.bandwidth(link) < peak


@pytest.mark.parametrize(
    ("group", "whole", "partial"), [((8, 8, 1), 16, 0), ((16, 16, 1), 0, 32), ((32, 2, 1), 0, 64)]
)
def test_only_a_wave_that_covers_8_by_8_pixels_writes_whole_blocks(group, whole, partial):
    painting = dispatch("hd7970", "paint", "image", 32, (32, 32, 1), group)
    totals = simulate(
        "hd7970", {"image": np.zeros(1024, np.uint32)}, [painting], surfaces={"image": 32}
    ).activity()
    assert [totals.count("cu", name).sum() for name in ("whole_blocks", "partial_blocks")] == [whole, partial]
