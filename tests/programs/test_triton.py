"""Triton programs under `exec`, checked against torch. `.ci/run` installs both."""

import os
from importlib.util import find_spec

import numpy as np
import pytest

import explorer
from tests.programs.running import CLIENTS, assert_passed, checks_in, exec_python, needs_exec

HOST = CLIENTS / "triton_host.py"
is_missing = not (os.environ.get("CI") or (find_spec("triton") and find_spec("torch")))
pytestmark = [needs_exec, pytest.mark.skipif(is_missing, reason="needs the triton extra, and torch")]


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "triton"))


def softmax_of(x):
    powers = np.exp(x.reshape(8, 512).astype(float))
    return (powers / powers.sum(axis=1, keepdims=True)).ravel()


def test_a_program_passes_its_checks():
    finished = exec_python("mi100", HOST)
    assert_passed(finished, checks_in(HOST))
    assert ": warning: " not in finished.stderr


def test_a_capture_has_the_python_lines_and_the_assembly_opens_as_it_is(tmp_path):
    names = ["check_a_softmax", "check_autotune_takes_the_faster"]
    assert_passed(exec_python("rx7900xtx", HOST, *names, flags=["--capture", tmp_path / "capture"]), names)

    again = explorer.run(tmp_path / "capture" / "0001-softmax.toml")
    x = again.outputs["x"]
    np.testing.assert_allclose(again.outputs["out"], softmax_of(x), rtol=1e-5)
    python = HOST.read_text().split("\n")
    rows = [row for row in again.lines if row["line"]]
    assert all(row["text"].removeprefix(";").strip() == python[row["line"] - 1].strip() for row in rows)
    moving = [python[row["line"] - 1].strip() for row in rows if row["cache_lines"]]
    assert moving[-2:] == ["row = tl.load(x + i)", "tl.store(out + i, powers / tl.sum(powers, 0))"]

    [assembly] = tmp_path.glob("triton/*/softmax.amdgcn")
    alone = explorer.run(
        assembly, global_size=8 * 128, args=[x, np.zeros_like(x), None, None], dynamic_lds=64
    )
    assert alone.gpu.key == "rx7900xtx"
    np.testing.assert_allclose(alone.outputs[1], softmax_of(x), rtol=1e-5)


def test_a_gpu_that_triton_lacks_is_refused_by_name(tmp_path):
    script = "import triton; triton.runtime.driver.active.get_current_target()"
    finished = exec_python("hd7970", "-c", script)
    assert finished.returncode == 1
    assert "cannot compile for the HD 7970. Give `gpu-explorer exec` --gpu mi100 or" in finished.stderr


def test_another_program_imports_nothing_more_and_keeps_its_own_start_up(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("print('mine')")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")]))
    finished = exec_python(
        "mi100", "-c", "import sys; print([each for each in sys.modules if 'triton' in each])"
    )
    assert finished.stdout.split() == ["mine", "mine", "[]"]  # the first is the command's own Python
