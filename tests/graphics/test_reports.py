"""What the commands and a result say of a run that draws."""

import csv
import json
import tomllib

import numpy as np
import pytest

import explorer
from explorer.analysis.traffic import BACK_ENDS, flows
from explorer.cli import main
from explorer.errors import InputError, KernelFaultError
from explorer.experiment import open_experiment, save_experiment
from tests.graphics.two_draws import EXPERIMENT, SOURCE, write

WHOLE = 32 * 64
Y, X = np.mgrid[:32, :64] + 0.5
HALF = int((X / 64 + Y / 32 < 1).sum())  # the pixels' centres on one side of the diagonal
KERNEL = "__kernel void invert(__global uint *pixels) { pixels[get_global_id(0)] ^= 0xFFFFFF; }\n"
INVERT = '[[dispatch]]\nkernel = "invert"\nglobal_size = 2048\nargs = ["frame"]\n'


def said(capsys, *words, status=0):
    assert main([str(each) for each in words]) == status
    captured = capsys.readouterr()
    return " ".join((captured.out + captured.err).split())


@pytest.mark.parametrize("flags", [(), ("--mode", "functional")])
def test_the_report_counts_triangles_pixels_and_real_waves(tmp_path, capsys, flags):
    text = said(capsys, "run", write(tmp_path), *flags)
    assert "2 draws, 1 context roll" in text
    assert "3 triangles, 1 culled" in text
    assert f"{WHOLE + HALF:,} shaded, {WHOLE + HALF:,} written" in text
    assert f"tinted: pixel shader, {WHOLE // 64} waves" in text
    assert "work-items" not in text and "work-group" not in text


def test_the_csv_and_the_page_have_what_ran(tmp_path, capsys):
    file = write(
        tmp_path, EXPERIMENT.replace("vertices = 3", "vertices = 3\ninstances = 3\ndepth_test = 'always'")
    )
    assert main(["run", str(file), "--json", "--csv", str(tmp_path / "c.csv")]) == 0
    assert json.loads(capsys.readouterr().out)["counters"]["PixelsShaded"] == 3 * WHOLE + HALF
    rows = csv.DictReader((tmp_path / "c.csv").read_text().splitlines())
    assert {row["Grid_Size"] for row in rows if row["Kernel_Name"] == "tinted"} == {str(3 * WHOLE)}
    result = explorer.run(file)
    assert "5 triangles, 1 culled" in result._repr_html_()
    assert len(result.simulation.group_logs[1]) == 3 * WHOLE // 64
    assert result.access(8, wave=95).wave == 95
    with pytest.raises(InputError, match="numbered 0 to 95"):
        result.access(8, wave=96)


def test_three_gpus_compare_though_the_first_cannot_draw(tmp_path, capsys):
    gpus = [word for gpu in ("mi100", "hd5870", "hd7970", "rx7900xtx") for word in ("-g", gpu)]
    text = said(capsys, "compare", write(tmp_path), *gpus, "--set", "table=[" + "0," * 15 + "0]")
    assert "MI100 has no graphics pipeline" in text
    assert "The outputs of the 3 runs agree" in text


def test_what_cannot_be_done_with_draws_says_so(tmp_path, capsys):
    file = write(tmp_path)
    assert "cannot be estimated" in said(capsys, "run", file, "--estimate", status=2)
    assert "does not check a run that draws" in said(capsys, "run", file, "--sanitize")
    assert "so it takes no kernel" in said(capsys, "run", file, "--kernel", "green", status=2)
    assert '[[draw]] that has vertex = "place"' in said(capsys, "run", tmp_path / "shaders.cl", status=2)


def test_a_fault_names_the_shaders_wave(tmp_path):
    with pytest.raises(KernelFaultError, match=r"lane \d+ of the pixel shader's wave"):
        explorer.run(write(tmp_path, source=SOURCE.replace("* 15", "* 99")))


def test_a_sweep_varies_a_shaders_parameter(tmp_path):
    table = explorer.sweep(write(tmp_path), {"gain": [0.5, 1.0]})
    assert [row["PixelsWritten"] for row in table.rows] == [WHOLE + HALF] * 2


def test_draws_are_saved_as_written_and_in_order_among_dispatches(tmp_path):
    first, second = EXPERIMENT.rsplit("[[draw]]\n", 1)
    text = f"{first}repeat = 2\nwith_next = 1\n{INVERT}[[draw]]\n{second}barrier = true\nrepeat = 3\n"
    opened = open_experiment(write(tmp_path, text, SOURCE + KERNEL))
    save_experiment(opened, tmp_path / "again.toml")
    assert tomllib.loads((tmp_path / "again.toml").read_text()) == tomllib.loads(text) | {"format": 1}
    assert open_experiment(tmp_path / "again.toml").dispatches == opened.dispatches
    result = explorer.run(tmp_path / "again.toml")
    assert result.counters["Draws"] == 5
    assert {each.line for each in result.findings} <= {12}  # only the kernel's launch is too small


def test_a_lone_draw_of_depths_takes_an_argument_but_no_size(tmp_path, capsys):
    draw = '[[draw]]\nvertex = "place"\nvertex_args = ["whole", 0.5]\nvertices = 3\ndepth = "depths"\n'
    file = write(tmp_path, EXPERIMENT.partition("[[draw]]")[0] + draw + "clear_depth = 1\n")
    assert "0.75, 0.75" in said(capsys, "run", file, "--set", "depth=0.75")
    assert "is not a parameter" in said(capsys, "run", file, "--set", "global_size=64", status=2)


@pytest.mark.parametrize(("gpu", "level"), [("hd7970", "memory"), ("rx7900xtx", "l2")])
def test_the_back_ends_traffic_is_apart_from_the_shaders(tmp_path, gpu, level):
    result = explorer.run(write(tmp_path, EXPERIMENT.replace("32, 64", "512, 512")), gpu)
    arriving = [each for each in flows(result.simulation.activity()) if each.lower == level]
    # Two targets of 1 MiB are written whole, and the caches keep only a part.
    assert sum(each.written for each in arriving if each.upper == BACK_ENDS) > 1 << 20
    assert sum(each.written for each in arriving if each.upper != BACK_ENDS) < 1 << 12
