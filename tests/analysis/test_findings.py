"""Each kind of finding: one kernel that has the fault, and the same kernel without it."""

import numpy as np
import pytest

import explorer
from explorer.analysis.findings import format_seconds
from explorer.hardware import MAIN_GPUS

HEAD = "__kernel void k(__global float *out, __global const float *x, int n) { int i = get_global_id(0);"


def run(gpu, lines, n=1, items=1 << 15, group=256, elements=1 << 20):
    """The first of the lines is line 2."""
    source = explorer.Source("\n".join([HEAD, *lines, "}"]))
    args = [np.zeros(elements, np.float32), np.ones(elements, np.float32), n]
    return explorer.run(source, gpu=gpu, global_size=items, local_size=group, args=args)


def lines_with(kind, result):
    return [finding.line for finding in result.findings if finding.kind == kind]


@pytest.mark.parametrize("gpu", MAIN_GPUS)
def test_uncoalesced_access(gpu):
    lines = ["float value = x[i * n];", "out[i] = value;"]
    assert lines_with("uncoalesced access", run(gpu, lines, n=17)) == [2]
    assert lines_with("uncoalesced access", run(gpu, lines, n=1)) == []


@pytest.mark.parametrize("gpu", MAIN_GPUS)
def test_bank_conflicts(gpu):
    def conflicts(pad):
        """Memory hides them on most chips."""
        found = explorer.run("transpose", gpu, parameters={"n": 512, "pad": pad}).review()
        return [each.line for each in (*found.costs, *found.harmless) if each.kind == "bank conflicts"]

    text = explorer.run("transpose", gpu, parameters={"n": 16}).prepared.experiment.source.text
    assert conflicts(0) == [text[: text.index("tile[tx][ty]")].count("\n") + 1]
    assert conflicts(1) == []


@pytest.mark.parametrize("gpu", MAIN_GPUS)
def test_divergence(gpu):
    lines = [
        "float v = i; int trips = (i / n) % 8 ? 1 : 64;",
        "for (int t = 0; t < trips; t++) v = v * v * v * v + 0.5f;",
        "out[i] = v;",
    ]
    assert lines_with("divergence", run(gpu, lines, n=1)) == [3]
    assert lines_with("divergence", run(gpu, lines, n=64)) == []


def test_partial_waves():
    assert lines_with("partial waves", run("hd7970", ["out[i] = i;"], group=16)) == [1]
    assert lines_with("partial waves", run("hd7970", ["out[i] = i;"], group=64)) == []


@pytest.mark.parametrize("gpu", MAIN_GPUS)
def test_too_few_groups(gpu):
    assert lines_with("too few groups", run(gpu, ["out[i] = x[i];"], items=1024)) == [1]
    assert lines_with("too few groups", run(gpu, ["out[i] = x[i];"], items=1 << 17)) == []


def test_a_launch_that_reaches_every_cu_can_still_be_too_small():
    # 256 groups of 4 waves on 480 SIMDs with 10 slots each: 21% of the slots; four times as many, 85%.
    small, large = (explorer.run("sgemm", "mi100", parameters={"n": n}) for n in (256, 512))
    (finding,) = (each for each in small.findings if each.kind == "too few groups")
    assert "256 work-groups give each SIMD only 2.1 waves" in finding.text
    assert "too few groups" not in [each.kind for each in large.suspects]


def test_low_occupancy_names_its_cause():
    def with_lds(floats):
        lines = [
            f"__local float s[{floats}];",
            "s[get_local_id(0) * n] = x[i];",
            "barrier(CLK_LOCAL_MEM_FENCE);",
        ]
        return run("hd7970", [*lines, "out[i] = s[0];"], group=64)

    (finding,) = (each for each in with_lds(8192).findings if each.kind == "low occupancy")
    assert "2 of 40 waves" in finding.text and "32 KiB of LDS" in finding.text
    assert lines_with("low occupancy", with_lds(64)) == []


@pytest.mark.parametrize("gpu", ["hd7970", "mi100", "rx7900xtx"])
def test_spills(gpu):
    def with_array(size):
        lines = [f"float a[{size}];", f"for (int t = 0; t < {size}; t++) a[t] = i + t;", "out[i] = a[n];"]
        return run(gpu, lines, items=2048)

    assert lines_with("spills", with_array(300)) == [3]
    assert lines_with("spills", with_array(4)) == []


def test_empty_vliw_slots():
    def chain(kind, first, last):
        lines = [f"{kind} v = {first};", "for (int t = 0; t < n; t++) {", "v = v * v + v;" * 32, "}"]
        return run("hd5870", [*lines, f"out[i] = {last};"], n=4)

    assert lines_with("empty VLIW slots", chain("float", "i", "v")) == [4]
    assert (
        lines_with("empty VLIW slots", chain("float4", "(float4)(i, i + 1, i + 2, i + 3)", "dot(v, v)")) == []
    )


def test_channel_camping():
    lines = ["out[i % 64] = x[i / 64 * n + i % 64];"]
    camping = run("hd5870", lines, n=512, items=1 << 17, elements=1 << 21)
    assert lines_with("channel camping", camping) == [2]
    assert "memory channels unevenly used" in camping.headline.detail
    assert lines_with("channel camping", run("hd5870", lines, n=576, items=1 << 17, elements=1 << 21)) == []


@pytest.mark.parametrize("gpu", MAIN_GPUS)
def test_a_clean_streaming_kernel_is_memory_bound_with_no_alarm(gpu):
    result = explorer.run("saxpy", gpu)
    assert (result.headline.bound, result.findings) == ("memory-bound", [])


def test_other_headlines():
    assert explorer.run("mandelbrot", "hd7970", parameters={"n": 256}).headline.bound == "compute-bound"
    chase = ["int j = 0;", "for (int t = 0; t < n; t++) j += 64 * x[j];", "out[i] = j;"]
    assert run("hd7970", chase, n=200, items=64, group=64).headline.bound == "latency-bound"
    assert run("mi100", ["out[i] = 0;"], items=64, group=64).headline.bound == "launch-bound"


@pytest.mark.parametrize(("variant", "bound"), [(2, "Infinity Fabric-bound"), (3, "PCIe-bound")])
def test_a_full_link_is_the_bound(variant, bound):
    assert explorer.run(f"fabric:{variant}", parameters={"n": 65536}).headline.bound == bound


def test_overlapping_dispatches_hide_their_launches_and_fill_the_chip_together():
    result = explorer.run("feeding", parameters={"barriers": 0})
    assert (result.headline.bound, result.findings) == ("compute-bound", [])


def test_times_have_three_figures():
    assert [format_seconds(each) for each in (4.12e-5, 5e-7, 0.25, 3)] == [
        "41.2 µs",
        "0.50 µs",
        "250 ms",
        "3.00 s",
    ]


def test_a_load_and_a_store_on_one_line_are_two_findings():
    found = [each for each in run("hd7970", ["out[i * n] = x[i * n];"], n=17).findings if each.line == 2]
    assert {each.title for each in found} == {"Uncoalesced load", "Uncoalesced store"}
    assert all(each.text == f"{each.title}: {each.detail}" for each in found)
