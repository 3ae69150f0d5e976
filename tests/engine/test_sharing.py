"""A functional run gives the same outputs, faults and warnings on any number of the host's cores."""

from dataclasses import replace

import numpy as np
import pytest

from explorer.engine import Simulation, sharing
from explorer.errors import KernelFaultError
from explorer.experiment import open_experiment, prepare
from explorer.runs import run as running

SPIN = "float x = get_global_id(0); for (int k = 0; k < turns; k++) x = x * 0.5f + k;"
MEETING = """__kernel void k(__global int *arrived, __global int *seen, int wanted, int stray) {
    if (get_local_id(0) == 0) {
        if (get_group_id(0) == stray) seen[1 << 20] = 1;
        atomic_inc(arrived);
        while (arrived[get_global_id(0) >> 20] < wanted) __asm__ volatile("" ::: "memory");
        seen[get_group_id(0)] = 1;
    }
}"""


@pytest.fixture(params=[1, 2, 5])
def cores(request, monkeypatch):
    """Also checks that the run was shared, and so that the test is one of sharing."""
    work, enlisted = sharing.Sharing.work, []

    def noting(self, *arguments):
        enlisted.append(int(self.record["enlisted"]))
        work(self, *arguments)

    monkeypatch.setattr(sharing.Sharing, "work", noting)
    monkeypatch.setattr(running, "host_cores", lambda: request.param)
    yield request.param
    assert request.param in enlisted


def test_a_product_equals_numpys_and_each_instruction_runs_as_often_as_when_timed(gpu, cores):
    workload = prepare(open_experiment("sgemm"), gpu, parameters={"n": 128}).workload
    shared, timed = Simulation(workload, timed=False, cores=cores).run(), Simulation(workload).run()
    np.testing.assert_allclose(shared.buffer("c"), workload.buffers["a"] @ workload.buffers["b"], atol=1e-4)
    np.testing.assert_array_equal(shared.profile()["executions"], timed.profile()["executions"])
    np.testing.assert_array_equal(shared.activity().block("kind"), timed.activity().block("kind"))
    assert shared.instructions == timed.instructions and shared.progress == 1


def test_no_atomic_and_no_neighbouring_byte_is_lost(run, gpu, cores):
    text = """__kernel void k(__global int *sums, __global uchar *bytes) {
        int i = get_global_id(0);
        atomic_add(&sums[i % 3], i & 7);
        bytes[get_local_id(0) * get_num_groups(0) + get_group_id(0)] = i % 251;
    }"""
    i = np.arange(1 << 19)
    result = run(
        text, gpu, len(i), 64, [np.zeros(3, np.int32), np.zeros(len(i), np.uint8)], mode="functional"
    )
    np.testing.assert_array_equal(result.outputs["sums"], np.bincount(i % 3, i & 7))
    np.testing.assert_array_equal(result.outputs["bytes"], (i % 251).reshape(-1, 64).T.ravel())


def test_the_first_groups_fault_is_reported_though_later_ones_come_sooner(run, gpu, cores):
    text = f"""__kernel void k(__global float *out) {{
        int group = get_group_id(0), turns = group == 7 ? 300000 : 100;
        {SPIN}
        out[group < 7 ? group : 1000 + group] = x;
    }}"""
    with pytest.raises(KernelFaultError, match=r"work-item 448 .* writes index 1007 of buffer 'out'"):
        run(text, gpu, 64 * 200, 64, [np.zeros(8, np.float32)], mode="functional")


def test_the_first_groups_warning_is_kept_and_unwritten_lds_reads_zero(run, gpu, cores):
    text = f"""__kernel void k(__global float *out) {{
        __local volatile float tile[512];
        int group = get_group_id(0), turns = group == 3 ? 300000 : 100;
        {SPIN}
        tile[get_local_id(0) + (group & 1) * 64] = 1 + x * x;
        out[get_global_id(0)] = tile[group < 3 ? get_local_id(0) + (group & 1) * 64 : 200 + group];
        tile[200 + get_local_id(0)] = 5;
    }}"""
    result = run(text, gpu, 32 * 200, 32, [np.zeros(32 * 200, np.float32)], mode="functional")
    assert "reads byte 812 of LDS, which is still unwritten" in result.hazards[0].message
    assert result.outputs["out"][:96].all() and not result.outputs["out"][96:].any()


@pytest.mark.parametrize("gpu", ["hd7970", "rx7900xtx"])
def test_groups_that_wait_for_one_another_end(run, gpu, cores):
    buffers = [np.zeros(1, np.int32), np.zeros(40, np.int32)]
    assert run(MEETING, gpu, 64 * 40, 64, [*buffers, 40, -1], mode="functional").outputs["seen"].all()


def test_they_wait_for_ever_if_the_chip_cannot_hold_them_all(run, cores):
    """Five CUs of the HD 7970 have forty wave slots each."""

    def meet(groups):
        args = [np.zeros(1, np.int32), np.zeros(groups, np.int32), groups, -1]
        limits = {"mode": "functional", "max_cycles": 100_000, "overrides": {"chip.compute_units": 5}}
        return run(MEETING, "hd7970", 64 * groups, 64, args, **limits)

    assert meet(200).outputs["seen"].all()
    with pytest.raises(KernelFaultError, match=r"work-item 0 .* may never end"):
        meet(201)


def test_a_fault_is_reported_though_earlier_groups_wait_for_its_group(run, cores):
    args = [np.zeros(1, np.int32), np.zeros(10, np.int32), 10, 6]
    with pytest.raises(KernelFaultError, match=r"work-item 384 .* writes index 1048576"):
        run(MEETING, "hd7970", 640, 64, args, mode="functional", max_cycles=200_000)


def test_a_kernel_that_can_see_the_order_keeps_it(run, gpu, monkeypatch):
    text = """__kernel void k(__global int *count, __global int *order) {
        if (get_local_id(0) == 0) order[atomic_inc(count)] = get_group_id(0);
    }"""
    orders = []
    for count in (1, 4):
        monkeypatch.setattr(running, "host_cores", lambda count=count: count)
        args = [np.zeros(1, np.int32), np.zeros(20_000, np.int32)]
        orders.append(run(text, gpu, 64 * 20_000, 64, args, mode="functional").outputs["order"])
    np.testing.assert_array_equal(*orders)
    np.testing.assert_array_equal(np.sort(orders[0]), np.arange(20_000))


def test_a_samples_groups_stay_for_as_long_as_they_are(gpu):
    """An estimate finds its long groups so."""
    workload = prepare(open_experiment("mandelbrot"), gpu, parameters={"max_steps": 4000}).workload
    (dispatch,) = workload.dispatches
    corner, middle = 0, dispatch.groups // 2 + dispatch.grid[0] // 2
    sample = replace(workload, dispatches=(replace(dispatch, sample=(corner, middle)),))
    log = Simulation(sample, timed=False).run().group_log()
    quick, slow = log["end"] - log["start"]
    assert quick < 1000 < 4000 < slow
