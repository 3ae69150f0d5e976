"""The OpenCL platform, through pyopencl and the system's loader. PoCL shows that the checks are right."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest

import explorer
from explorer.programs.opencl import _MAKERS_LEFT_OUT
from explorer.programs.opencl.calls import ENTRIES
from explorer.programs.opencl.status import Status
from explorer.programs.toolchain import NATIVE
from tests.languages.devices import pocl
from tests.programs.running import CLIENTS, assert_passed, checks_in, exec_python, needs_exec

cl = pytest.importorskip("pyopencl")
pytestmark = needs_exec

HOST = CLIENTS / "opencl_host.py"
KERNEL = (
    'kernel void k(global float *x) { x[get_global_id(0)] += 2; if (!get_global_id(0)) printf("hi\\n"); }'
)
TIMING = f"""
import numpy as np, pyopencl as cl
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
x = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.arange(4096, dtype="f"))
event = cl.Program(context, {KERNEL!r}).build().k(queue, (4096,), (256,), x)
device = context.devices[0]
print(event.profile.end - event.profile.start, device.max_compute_units, device.max_clock_frequency)
"""


def test_pocl_passes_the_checks():
    names = [name for name in checks_in(HOST) if "_own_" not in name]
    variables = {**os.environ, "PLATFORM": pocl()[1].device.platform.version}
    finished = subprocess.run([sys.executable, HOST, *names], env=variables, capture_output=True, text=True)
    assert_passed(finished, names)


@pytest.mark.parametrize("gpu", ["hd5870", "mi100"])
def test_the_platform_passes_the_checks(gpu):
    finished = exec_python(gpu, HOST)
    assert_passed(finished, checks_in(HOST))
    assert "CL_INVALID_WORK_GROUP_SIZE: global_size 100 is not a multiple of local_size 64" in finished.stderr
    assert "argument 2 of scale, float a, has 4 bytes, not 8" in finished.stderr
    assert finished.stderr.count("program.cl:18: error: work-item 256") == 1


def test_a_profile_has_the_simulated_time_and_a_capture_repeats_the_launch(tmp_path):
    finished = exec_python("hd7970", "-c", TIMING, flags=["--capture", tmp_path])
    printed, figures = finished.stdout.splitlines()
    nanoseconds, units, megahertz = map(int, figures.split())
    assert (printed, units, megahertz) == ("hi", 32, 925)
    [experiment] = tmp_path.glob("*.toml")
    again = explorer.run(experiment)
    np.testing.assert_array_equal(again.outputs["x"], np.arange(4096) + 2)
    assert nanoseconds == pytest.approx(again.seconds * 1e9, abs=1)


def test_status_codes_are_those_of_the_headers_that_pyopencl_was_built_with():
    known = set(Status) - {Status.INVALID_PROPERTY}  # it has no name for this one
    assert {each.name: each.value for each in known} == {
        each.name: getattr(cl.status_code, each.name) for each in known
    }


def test_every_call_that_is_answered_has_a_slot():
    slots = re.findall(r"\b(?:SENT|OWN)\((\w+)\)", (NATIVE / "opencl.c").read_text())
    assert len(slots) == 149
    assert {*ENTRIES, *_MAKERS_LEFT_OUT} <= {f"cl{name}" for name in slots}
