"""The energy estimate: its sums, its prices and its calibration."""

import numpy as np
import pytest

import explorer
from explorer import Source
from explorer.analysis.energy import watts_by_instance
from explorer.errors import InputError
from explorer.hardware import MAIN_GPUS, bundled_gpus, load_gpu

MIXED = Source("""__kernel void mixed(__global float *out, __global const float *in, int lanes)
{
    __local float shared[64];
    int i = get_global_id(0), lane = get_local_id(0);
    float x = in[i], y = x + 1, z = x + 2;
    shared[lane] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < lanes)
        #pragma unroll
        for (int k = 0; k < 100; k++)
            { x = mad(y, z, x); y = mad(z, x, y); z = mad(x, y, z); }
    out[i] = z + shared[63 - lane];
}""")
ITEMS, LOAD_LINE, ARITHMETIC_LINE = 2048, 5, 11


def mixed(gpu, lanes=64, **options):
    arrays = [np.zeros(ITEMS, np.float32), np.ones(ITEMS, np.float32)]
    return explorer.run(MIXED, gpu, global_size=ITEMS, local_size=64, args=[*arrays, lanes], **options)


@pytest.mark.parametrize("gpu", MAIN_GPUS)
def test_units_lines_blocks_and_time_all_sum_to_the_total(gpu):
    result = mixed(gpu)
    energy, series = result.energy, result.series
    # The series is summed from samples of another run, and the others from the instructions' totals.
    total = series["watts"] @ np.diff(series["seconds"], prepend=0)
    blocks = sum(each.sum() for each in watts_by_instance(result.simulation.activity()).values())
    sums = [energy.joules, sum(energy.by_unit.values()), sum(energy.by_line.values())]
    assert [*sums, (blocks + result.gpu.idle_watts) * result.seconds] == pytest.approx([total] * 4)
    assert sum(joules for line, joules in energy.by_line.items() if line) > 0.9 * energy.work_joules
    assert next(line for line in energy.by_line if line) == ARITHMETIC_LINE
    assert energy.by_line[LOAD_LINE] > 0.3 * energy.by_unit["memory"]
    assert next(iter(energy.by_type)) == "fp32"
    assert energy.gflops_per_watt == pytest.approx(600 * ITEMS / total / 1e9, rel=0.02)
    assert "estimate" in repr(energy)


def test_a_multiply_add_has_its_published_price_and_a_masked_lane_is_free():
    full, half = (mixed("mi100", lanes, overrides={"power.core_scale": 1}).energy for lanes in (64, 32))
    each = (full.by_unit["vector"] - half.by_unit["vector"]) / (300 * ITEMS / 2)
    assert each * 1e12 == pytest.approx(0.38 + 1.31, rel=0.01)


@pytest.mark.parametrize(("gpu", "watts"), [("hd5870", 27), ("hd7970", 15)])
def test_at_its_lowest_clock_an_idle_card_draws_its_published_idle_power(gpu, watts):
    lowest = {"chip.clock_mhz": load_gpu(gpu).power.levels_mhz[0]}
    empty = explorer.run(Source("__kernel void k() {}"), gpu, global_size=64, overrides=lowest)
    assert empty.energy.watts == pytest.approx(watts, rel=0.01)


@pytest.mark.parametrize("name", bundled_gpus())
def test_the_reference_load_draws_the_board_power(name):
    """A small run gives the price of a multiply-add and of a byte, which are then taken at full rate."""
    gpu, result = load_gpu(name), mixed(name)
    units, activity = result.energy.by_unit, result.simulation.activity()
    multiply_add = result.energy.by_line[ARITHMETIC_LINE] / (300 * ITEMS)
    byte = sum(
        units[level] / (activity.bandwidth(level) * result.seconds) for level in (*gpu.data_levels, "memory")
    )
    watts = multiply_add * gpu.peak_rates["fp32"] / 2 + byte * gpu.peak_bandwidth("memory") / 2
    watts += (units["idle"] + units["leakage"]) / result.seconds
    # This chain issues singly and TeraScale forwards its operands, which the reference load does not.
    assert watts == pytest.approx(gpu.product.board_watts, rel=0.3 if gpu.is_vliw else 0.08)


def test_filters_and_ray_tests_are_priced():
    result = mixed("rx7900xtx")
    assert not {"texture", "rays"} & result.energy.by_unit.keys()
    for counter, unit in {
        "texels": "texture",
        "filterings": "texture",
        "box_tests": "rays",
        "triangle_tests": "rays",
    }.items():
        activity = result.simulation.activity() - result.simulation.activity()
        activity.count("cu", counter)[5] = 1
        assert np.flatnonzero(watts_by_instance(activity)[unit]).tolist() == [5]


def test_compare_and_sweeps_have_it_and_a_functional_run_has_not():
    with pytest.raises(InputError, match="functional run has no energy"):
        _ = mixed("hd7970", mode="functional").energy
    small = {"parameters": {"n": 4096}}
    rows = explorer.sweep("saxpy", {"power.memory_picojoules": [0, 100]}, "hd7970", jobs=1, **small).rows
    moved = rows[0]["memory_bandwidth"] * rows[0]["seconds"]
    assert rows[1]["joules"] - rows[0]["joules"] == pytest.approx(moved * 100e-12, rel=0.1)
    assert rows[0]["gflops_per_watt"] == pytest.approx(2 * 4096 / rows[0]["joules"] / 1e9)
    table = str(explorer.compare("saxpy", ["hd5870", "hd7970"], **small)._repr_html_())
    assert "Energy (estimate)" in table and "GFLOPS/W (estimate)" in table
