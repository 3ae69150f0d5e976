"""What is said of a run stays true in a hive, and in a run with copies."""

import json
import re

import pytest

import explorer
from explorer.analysis.roofline import roofline_point
from explorer.analysis.traffic import peak_of
from explorer.cli import main
from explorer.drawing.access.journey import draw_journey
from explorer.drawing.memory_chart import memory_chart
from explorer.drawing.palette import DARK
from explorer.drawing.shapes import Text
from explorer.runs.summary import comparison_rows, summarize
from tests.engine.commands import experiment

MIB = 1 << 20
SMALL = {"gpu": "mi100", "overrides": {"chip.compute_units": 8}}
EACH = {"repeat": 4, "gpu": "iteration"}
KERNELS = """
__kernel void burn(__global float *data) {
    float a = data[get_global_id(0)], b = a + 1, c = a + 2, d = a + 3;
    for (int i = 0; i < 256; i++) { a = fma(a, b, c); b = fma(b, c, d); c = fma(c, d, a); d = fma(d, a, b); }
    data[get_global_id(0)] = a + b + c + d;
}
__kernel void gather(__global float4 *data, int part) {
    int i = get_global_id(0);
    data[i] = data[i + part] + data[i + 2 * part] + data[i + 3 * part];
}
__kernel void stride(__global float *data) { data[get_global_id(0) * 32] += 1; }
"""


def hive_of(folder, step, buffer_bytes, hive=4, **keys):
    buffers = {"data": {"type": "float", "count": buffer_bytes // 4, "placement": "spread"}}
    path = experiment(folder, buffers, step, hive=hive, **SMALL, **keys)
    (folder / "k.cl").write_text(KERNELS)
    return path


def words_of(picture):
    return [shape.text for shape in picture.shapes if isinstance(shape, Text)]


def test_rates_are_set_against_the_right_peak_and_say_whose_they_are(tmp_path, capsys):
    step = EACH | {"kernel": "burn", "global_size": 16384, "args": ["data + 65536 * iteration bytes"]}
    path = hive_of(tmp_path, step, 4 * 65536, shown_gpu=2)
    result = explorer.run(path)
    point, peak = roofline_point(result.simulation), result.gpu.peak_rates["fp32"]
    assert point.operations == 16384 * (256 * 8 + 6) and 0.5 * peak < point.rate < peak
    assert result.flop_rates["fp32"] == pytest.approx(4 * point.rate)
    assert result.figures["instructions"] == result.instructions == 4 * result.counters["SQ_INSTS"]
    assert result.headline.detail.endswith("on GPU 2 of 4")
    assert comparison_rows([summarize(result)])["Counters of"][0].text == "GPU 2 of 4"
    page = result._repr_html_()
    assert "a hive of 4" in page and "Busy, on GPU 2 of 4" in page
    assert 50 < max(map(int, re.findall(r">(\d+)%<", page))) <= 100

    assert main(["run", str(path)]) == 0
    report = capsys.readouterr().out
    assert f"of {4 * peak / 1e9:,.0f} GFLOP/s" in report and "PowerTune" not in report
    assert all(words in report for words in ("Units on GPU 2 of 4", "Energy of all 4 GPUs", "burn, GPU 3"))


def test_three_links_have_three_links_peak(tmp_path, capsys):
    path = hive_of(
        tmp_path, {"kernel": "gather", "global_size": MIB // 16, "args": ["data", MIB // 16]}, 4 * MIB
    )
    activity = explorer.run(path).simulation.activity()
    assert peak_of(activity, "peer_link") == 3 * 46e9 > activity.bandwidth("peer_link", "read") > 46e9
    words = " ".join(words_of(memory_chart(activity, "", (1600, 900), DARK, 1)))
    assert "to 3 peers" in words and max(map(int, re.findall(r"(\d+)%", words))) <= 100
    assert main(["run", str(path), "--json"]) == 0
    links = json.loads(capsys.readouterr().out)["hive"]["links"]
    carried = {name: each["bytes"] for name, each in links.items() if each["bytes"]}
    assert carried == {f"GPU {gpu} to GPU 0": MIB for gpu in (1, 2, 3)}


def test_the_headline_names_the_gpu_that_limits_the_run(tmp_path):
    size = "where(iteration == 3, 16384, 64)"
    step = EACH | {"kernel": "burn", "global_size": size, "args": ["data + 65536 * iteration bytes"]}
    result = explorer.run(hive_of(tmp_path, step, 4 * 65536))
    assert result.headline.bound == "compute-bound" and result.headline.detail.endswith("on GPU 3 of 4")


def test_a_cost_on_every_gpu_saves_what_it_would_on_one(tmp_path):
    def saving(hive):
        step = {"kernel": "stride", "global_size": 16384, "args": ["data + 2 MiB * iteration bytes"]}
        path = hive_of(tmp_path, EACH | step | {"repeat": hive}, hive * 2 * MIB, hive)
        return explorer.run(path).findings[0].saving

    assert 0.2 < saving(4) == pytest.approx(saving(1), abs=0.05)


def test_serving_others_is_not_counted_for_a_gpus_next_dispatch(tmp_path):
    buffers = {
        "data": {"type": "uint", "count": MIB // 4, "gpu": 1},
        "near": {"type": "uint", "count": MIB // 4},
    }
    pull = {"kernel": "move", "global_size": MIB // 16, "args": ["near", "data"]}
    result = explorer.run(experiment(tmp_path, buffers, pull, {"gpu": 1, "wait_for": 1}, hive=2, **SMALL))
    assert result.dispatches[0].total("peer_link", "read_bytes") == MIB
    assert result.dispatches[1].total("peer_link", "write_bytes") == 0


def test_a_remote_load_takes_the_link_to_its_owner(tmp_path):
    buffers = {"data": {"type": "uint", "count": 64, "gpu": 3}}
    result = explorer.run(
        experiment(tmp_path, buffers, {"repeat": 2, "gpu": "iteration"}, hive=4, shown_gpu=1, **SMALL)
    )
    access = result.access(line=3)
    assert access.dispatch == 1 and access.requests[0].hops[-1].instance == 2  # after those to GPUs 0 and 2
    words = " ".join(words_of(draw_journey(access, (1600, 900), DARK)))
    assert "to GPU 3, which serves it" in words and "GPU 1 of 4" in words


@pytest.mark.parametrize(("placement", "bound"), [("host", "PCIe-bound"), ("local", "copy-bound")])
def test_a_run_that_mostly_copies_says_so(tmp_path, placement, bound):
    data = {"type": "uint", "count": MIB}
    step = {"copy_before": [{"from": "far", "to": "data"}]}
    result = explorer.run(
        experiment(tmp_path, {"data": data, "far": data | {"placement": placement}}, step, **SMALL)
    )
    assert result.headline.bound == bound and "only copies run for" in result.headline.detail


@pytest.mark.parametrize("copy_bytes", [64, MIB // 2])
def test_a_kernel_that_a_copy_hides_has_nothing_to_save(tmp_path, copy_bytes):
    data = {"type": "float", "count": MIB // 2}
    buffers = {"data": data, "to": data, "far": data | {"placement": "host"}}
    step = {"kernel": "stride", "args": ["data"]}
    copy = {"from": "far", "to": "to", "queue": 1, "bytes": copy_bytes}
    starter = {"kernel": "gather", "args": ["data", 64], "copy_after": [copy]}
    path = experiment(tmp_path, buffers, starter, step | {"global_size": 16384}, **SMALL)
    (tmp_path / "k.cl").write_text(KERNELS)
    result = explorer.run(path)
    _, kernel_end, copy_end = result.simulation.command_log["end"]
    assert (kernel_end < copy_end) == (copy_bytes > 64)
    assert any(each.title == "Uncoalesced load" for each in result.findings) == (kernel_end > copy_end)
