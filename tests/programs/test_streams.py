"""Streams, OpenCL queues and several GPUs, in simulated time."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import explorer
from explorer.hardware import load_gpu
from tests.engine.commands import KERNELS, experiment
from tests.programs.running import CLIENTS, exec_python

STREAMS, PEERS = (Path(__file__).with_name(name) for name in ("streams.hip", "peers.hip"))
CHUNKS, ITEMS = 4, 1 << 16
SMALL = {"chip.compute_units": 8}
SET_SMALL = ["--set", "chip.compute_units=8"]


def figures(ran):
    assert ran.returncode == 0 and "timed one after another" not in ran.stderr, ran.stdout + ran.stderr
    return {name: float(value) for name, value in re.findall(r"(?m)^(\w+) (\S+)$", ran.stdout)}


def pipeline_seconds(folder, gpu, rounds, queues, **keys):
    """The same commands as an experiment."""
    at, whole = f" + {4 * ITEMS} * iteration bytes", {"type": "uint", "count": CHUNKS * ITEMS}
    buffers = {"data": whole, "outside": whole | {"placement": "host"}, "back": whole | {"placement": "host"}}
    step = {
        "repeat": CHUNKS,
        "global_size": ITEMS,
        "local_size": 256,
        "args": ["data" + at, 7, rounds],
        "copy_before": {"from": "outside" + at, "to": "data" + at, "bytes": 4 * ITEMS, "queue": queues[0]},
        "copy_after": {"from": "data" + at, "to": "back" + at, "bytes": 4 * ITEMS, "queue": queues[1]},
    }
    return explorer.run(experiment(folder, buffers, step, **keys), gpu, overrides=SMALL).seconds


@pytest.fixture(scope="module")
def tour(execute):
    return execute("--gpu", "mi100", *SET_SMALL, STREAMS)


@pytest.mark.parametrize(("name", "queues"), [("serial", (0, 0)), ("pipeline", (1, 2))])
def test_a_hip_pipeline_takes_the_time_of_the_same_experiment(tour, tmp_path, name, queues):
    (tmp_path / "k.hip").write_text("#define KERNELS_ONLY\n" + STREAMS.read_text())
    times, expected = figures(tour), pipeline_seconds(tmp_path, "mi100", 2, queues, source="k.hip")
    assert times[name] == pytest.approx(1e6 * expected, rel=0.03)
    assert times["pipeline"] < 0.6 * times["serial"] and times["wrong"] == 0
    assert re.search(r"overlap: [\d.]+ .s in all, against [\d.]+ .s one after another", tour.stderr)


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("up_twice", ["up", "up"]),  # one wire
        ("up_and_down", ["up"]),  # a wire each way
        ("two_small", ["small"]),
        ("two_full", ["full", "full"]),  # each fills the CUs
        ("urgent", ["full"]),
        ("pinned_then_small", ["small"]),
        ("pageable_then_small", ["up", "small"]),
        ("null_between", ["small"] * 3),
        ("non_blocking_beside_null", ["small"]),
        ("host_waits_for_one", ["small"] * 2),
        ("calls_that_do_not_wait", ["small"]),
        ("counted_twice_in_each", ["counted_twice"]),  # each kernel finds what its copy brought
    ],
)
def test_commands_wait_for_what_they_must_and_share_the_rest(tour, name, parts):
    times = figures(tour)
    assert times[name] == pytest.approx(sum(times[each] for each in parts), rel=0.12)


@pytest.mark.parametrize("gpu", ["hd5870", "rx7900xtx"])
def test_an_opencl_pipeline_takes_the_time_of_the_same_experiment(tmp_path, gpu):
    pytest.importorskip("pyopencl")
    ran = exec_python(gpu, CLIENTS / "opencl_pipeline.py", KERNELS, CHUNKS, ITEMS, flags=SET_SMALL)
    assert ran.returncode == 0, ran.stderr
    times = json.loads(ran.stdout)
    for name, queues in (("serial", (0, 0)), ("pipeline", (1, 2))):
        assert times[name] == pytest.approx(1e9 * pipeline_seconds(tmp_path, gpu, 1, queues), rel=0.03)
    assert times["out_of_order"] < 0.9 * times["serial"] and times["high_priority"] < 0.7


@pytest.mark.parametrize(("gpu", "prefix", "link"), [("mi100", "hip", "peer"), ("rx7900xtx", "cuda", "host")])
def test_two_gpus_share_a_row_and_work_at_the_same_time(execute, tmp_path, gpu, prefix, link):
    source = tmp_path / ("peers.hip" if prefix == "hip" else "peers.cu")
    text = PEERS.read_text()
    source.write_text(text if prefix == "hip" else text.replace("hip/hip_", "cuda_").replace("hip", "cuda"))
    ecc = ["--set", "memory.ecc=true", "--set", "memory.ecc_share=0.25"]
    ran = execute("--gpu", gpu, "--hive", 2, *SET_SMALL, *ecc, source)
    times, row = figures(ran), np.arange(512) ** 2 % 17
    for _ in range(3):
        row = np.roll(row, 1) + np.repeat([2, 3], 256) * row + np.roll(row, -1)
    assert ran.stdout.splitlines()[0].split()[1:] == [*map(str, row)]
    for name, launches in (("both", 1), ("threads", 1), ("in_turn", 2)):
        assert times[name] == pytest.approx(launches * times["one"], rel=0.02)
    model = load_gpu(gpu)
    wire = getattr(model, f"{link}_link")
    assert 0.9 < (1 << 20) / (times["copy"] * 1e-6) / (wire.bytes_per_second * wire.payload_share) < 1
    assert times["memory"] == pytest.approx(0.8 * model.memory.size)
    assert re.search(r"# +GPU +Kernel", ran.stderr) and re.search(r"\n4 +1 +smooth +1 +256 +3 ", ran.stderr)
    assert "'other', which is on a GPU to which this one has no peer access" in ran.stderr


def test_a_kernel_that_fails_only_beside_another_keeps_its_result_and_is_named_a_race(execute, tmp_path):
    (tmp_path / "race.hip").write_text("""
        __global__ void point(int **slot, int *to) {
            for (int i = 0; i < 50; i++) atomicAdd(to, 1);
            *slot = to + *(volatile int *)to - 50;
        }
        __global__ void follow(int **slot) { **slot += 1; }
        int main() {
            int **slot, *value, result;
            hipStream_t a, b;
            hipStreamCreate(&a), hipStreamCreate(&b), hipMalloc(&slot, 8), hipMalloc(&value, 4);
            point<<<1, 1, 0, a>>>(slot, value);
            follow<<<1, 1, 0, b>>>(slot);
            hipMemcpy(&result, value, 4, hipMemcpyDeviceToHost);
            return result;
        }
    """)
    ran = execute("--gpu", "mi100", *SET_SMALL, tmp_path / "race.hip")
    assert ran.returncode == 51 and "Is a synchronisation missing?" in ran.stderr


@pytest.mark.parametrize(
    ("words", "message"), [(["--hive", 5, PEERS], "--hive"), (["--hive", 2, "--", "true"], "have one GPU")]
)
def test_a_hive_that_cannot_be_is_refused(execute, words, message):
    ran = execute(*words)
    assert ran.returncode and message in ran.stderr
