"""Images through the OpenCL platform, textures through the HIP and CUDA runtime, and captures of both."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import explorer
from tests.languages.devices import pocl
from tests.programs.running import CLIENTS, assert_passed, checks_in, exec_python

HOST, TEXTURES = CLIENTS / "opencl_images.py", Path(__file__).with_name("textures.cu")


def assert_captures_repeat(folder, kernels):
    """Each has what the program's launch wrote as its `[expect]`."""
    paths = sorted(folder.glob("*.toml"))
    assert [path.stem.partition("-")[2] for path in paths] == kernels
    for path in paths:
        checks = explorer.run(path, mode="functional").checks
        assert checks and all(each.passed for each in checks), path.name


def test_pocl_passes_the_checks():
    names = [name for name in checks_in(HOST) if "_own_" not in name]
    variables = {**os.environ, "PLATFORM": pocl()[1].device.platform.version}
    finished = subprocess.run([sys.executable, HOST, *names], env=variables, capture_output=True, text=True)
    assert_passed(finished, names)


@pytest.mark.parametrize(("gpu", "flags"), [("hd5870", []), ("rx7900xtx", ["--sanitize", "--strict"])])
def test_the_platform_passes_the_checks_and_its_launches_are_captured(tmp_path, gpu, flags):
    pytest.importorskip("pyopencl")
    finished = exec_python(gpu, HOST, flags=["--capture", tmp_path, *flags])
    assert_passed(finished, checks_in(HOST))
    assert "the region (10, 9, 1) from (1, 0, 0) does not fit the 2d image" in finished.stderr
    assert_captures_repeat(tmp_path, ["shift", "volume", "line"])


def test_cudas_arrays_and_textures_and_their_captures(execute, tmp_path):
    ran = execute("--gpu", "rx7900xtx", TEXTURES, "--capture", tmp_path)
    assert (ran.returncode, ran.stdout) == (0, "passed\n"), ran.stdout + ran.stderr
    assert "the memory of its texture has been freed" in ran.stderr
    assert "left out of the capture: an experiment's sampler has one address mode" in ran.stderr
    assert_captures_repeat(tmp_path, ["plane", "fetch", "deep", "held"])


def test_they_have_hips_names_too_and_work_on_terascale(execute, tmp_path):
    text = TEXTURES.read_text().replace("cuda_runtime", "hip/hip_runtime").replace("cuda", "hip")
    (path := tmp_path / "textures.hip").write_text(text)
    ran = execute("--gpu", "hd5870", path, "-DARGUMENTS_ONLY")
    assert (ran.returncode, ran.stdout) == (0, "passed\n"), ran.stdout + ran.stderr
