import csv
import json
import subprocess
import sys

import numpy as np
import pytest

import explorer
from explorer.cli import main
from explorer.hardware import MAIN_GPUS

SMALL = ("saxpy", "--set", "n=1024")
KERNEL = """__kernel void k(__global %s *out, __global const float *x, int n) {
    int i = get_global_id(0);
    if (i < n) %s;
}"""


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder, and gives its status and all that it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*words, kernel=None):
        if kernel:
            (tmp_path / "k.cl").write_text(kernel)
        status = main(words)
        return status, "".join(capsys.readouterr())

    return run


def test_the_module_runs_as_a_program():
    printed = subprocess.check_output([sys.executable, "-m", "explorer", "--help"], encoding="utf-8")
    assert "compare" in printed


def test_examples_are_listed(command):
    status, printed = command("examples")
    assert status == 0
    assert all(
        name in printed
        for name in ("saxpy", "sgemm", "reduction", "transpose", "mandelbrot", "histogram", "stencil")
    )


def test_report_and_json_show_the_apis_numbers(command):
    result = explorer.run("saxpy", "mi100", parameters={"n": 1024}, overrides={"chip.clock_mhz": 900})
    words = ("run", *SMALL, "--gpu", "mi100", "--set", "chip.clock_mhz=900")
    status, printed = command(*words)
    assert status == 0
    assert f"{result.cycles:,} cycles at 900 MHz" in printed and "y matches" in printed

    fields = json.loads(command(*words, "--json")[1])
    for name in ("cycles", "seconds", "instructions", "hit_rates", "counters", "stalls", "printed"):
        assert fields[name] == getattr(result, name)
    assert fields["occupancy"]["waves_per_cu"] == result.occupancy.waves_per_cu
    assert [each["text"] for each in fields["findings"]] == [each.text for each in result.findings]


def test_counters_go_to_a_csv_file(command, tmp_path):
    assert command("run", *SMALL, "--csv", "c.csv")[0] == 0
    rows = csv.DictReader((tmp_path / "c.csv").read_text().splitlines())
    assert [float(row["Counter_Value"]) for row in rows if row["Counter_Name"] == "SQ_WAVES"] == [16]


def test_a_bare_kernel_is_guessed_changed_and_saved(command, tmp_path):
    np.save(tmp_path / "x.npy", np.arange(300, dtype="f4"))
    words = ("run", "k.cl", "--set", "x=x.npy", "-DBY=3", "--save", "e.toml", "--outputs", ".")
    status, printed = command(*words, kernel=KERNEL % ("float", "out[i] = BY * x[i]"))
    assert status == 0 and "n = 300" in printed
    assert np.load(tmp_path / "out.npy")[:300].tolist() == list(range(0, 900, 3))
    assert explorer.run(tmp_path / "e.toml").outputs["out"][299] == 897


def test_a_variable_and_the_sizes_can_be_set(command, tmp_path):
    (tmp_path / "k.hip").write_text(
        "__constant__ int w[2]; __global__ void k(int *out) { out[threadIdx.y] = w[threadIdx.y]; }"
    )
    sizes = ("--set", "global_size=1,2", "--set", "local_size=1,2")
    status, printed = command("run", "k.hip", "--set", "w=[7,9]", *sizes)
    assert status == 0 and printed.endswith("7, 9\n") and "not set" not in printed


def test_a_wrong_kernel_put_into_an_experiment_exits_with_1(command):
    wrong = "__kernel void saxpy(__global float *y, __global float *x, float a, int n) { y[0] = 9; }"
    status, printed = command("run", *SMALL, "--source", "k.cl", kernel=wrong)
    assert status == 1 and "y[0] is 9.0" in printed


@pytest.mark.parametrize(
    ("statement", "message"),
    [("out[i] = y", "k.cl:3:25: error"), ("out[i - n] = 1", "guessed")],
)
def test_a_kernel_that_fails_exits_with_1(command, statement, message):
    for name in ("run", "compare"):
        status, printed = command(name, "k.cl", kernel=KERNEL % ("float", statement))
        assert status == 1 and message in printed


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("rnu", "saxpy"), "Did you mean 'run'"),
        (("missing.cl",), "no file missing.cl"),
        (("run",), "FILE"),
        (("run", "missing.cl"), "Cannot read missing.cl"),
        (("run", "saxpy", "--gpu", "mi10"), "Did you mean 'mi100'"),
        (("run", "saxpy", "--set", "gruop=1"), "Did you mean 'group'"),
        (("run", "saxpy", "--set", "l2.sise=1"), "Did you mean 'l2.size'"),
        (("run", "saxpy", "--set", "n"), "KEY=VALUE"),
        (("run", "saxpy", "--estimate", "--outputs", "out"), "no outputs"),
        (("compare", "saxpy", "--set", "n=0"), "less than 1"),
    ],
)
def test_bad_usage_exits_with_2(command, words, message):
    status, printed = command(*words)
    assert status == 2 and message in printed


def test_a_users_text_stays_text(command):
    kernel = '__kernel void k() { printf("[bold]a[/x] :smile: \\x1b[2J\\n"); }'
    assert "[bold]a[/x] :smile: \\x1b[2J" in command("run", "k.cl", kernel=kernel)[1]


def test_compare_runs_all_four(command):
    status, printed = command("compare", *SMALL)
    assert status == 0 and "4 runs agree" in printed
    for gpu in MAIN_GPUS:
        assert f"{explorer.run('saxpy', gpu, parameters={'n': 1024}).cycles:,}" in printed


def test_compare_goes_on_past_a_gpu_that_cannot_build_the_kernel(command):
    kernel = KERNEL % ("double", "out[i] = x[i] * out[i] + 0.1")
    status, printed = command("compare", "k.cl", "--set", "n=256", kernel=kernel)
    assert status == 0
    assert "HD 5870: k.cl:" in printed and "3 runs agree" in printed


def test_compare_says_when_outputs_differ(command):
    kernel = KERNEL % ("int", "out[i] = __builtin_amdgcn_wavefrontsize()")
    words = ("compare", "k.cl", "--set", "n=64", "-g", "mi100", "-g", "rx7900xtx", "--json")
    fields = json.loads(command(*words, kernel=kernel)[1])
    assert not fields["outputs_agree"]
    assert "out[0] is 32, not 64" in fields["disagreements"][0]


def test_a_file_or_nothing_opens_the_window(command, monkeypatch):
    opened = []
    monkeypatch.setattr("explorer.gui.main", lambda file: opened.append(file) or 0)
    assert [command()[0], command("sgemm")[0], command("k.cl", kernel="// empty")[0]] == [0, 0, 0]
    assert opened == [None, "sgemm", "k.cl"]
