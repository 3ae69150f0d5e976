"""The engine's speed against an earlier commit's, in both modes; against PoCL; and on two cores against one.

    python benchmarks/release.py [COMMIT]

Each commit runs in a process of its own. The two take turns, on the same core. A time runs from laying out
the chip to the run's end. Needs Linux, git and Debian's `pocl-opencl-icd`.
Exits with 1 if a target is missed.
"""

import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np

RELEASE = "0502d82"
ROOT = Path(__file__).parents[1]
EXAMPLES = ("saxpy", "stencil", "transpose", "reduction", "histogram", "sgemm", "mandelbrot")
GPUS = ("hd5870", "hd7970", "mi100", "rx7900xtx")
REPEATS, LARGE = 5, 512
LEAST_GAINS = {"timed": 1.6, "functional": 3}
MOST_BEHIND_POCL, LEAST_GAIN_OF_TWO_CORES = 3, 1.7

Timer = Callable[..., float]


def serve() -> None:
    """In the child: a line that describes a run is answered with its seconds."""
    from explorer.engine import Simulation, build
    from explorer.experiment import open_experiment, prepare

    @cache
    def workload(name: str, gpu: str, size: int) -> Any:
        return prepare(open_experiment(name), gpu, parameters={"n": size} if size else None).workload

    build()
    Simulation(workload("saxpy", GPUS[0], 256)).run()  # loads the engine
    allowed = sorted(os.sched_getaffinity(0))
    for line in sys.stdin:
        name, gpu, size, mode, cores = json.loads(line)
        os.sched_setaffinity(0, allowed[:cores])
        settings = {"timed": mode == "timed"} | ({"cores": cores} if cores > 1 else {})
        prepared, start = workload(name, gpu, size), time.perf_counter()
        Simulation(prepared, **settings).run()
        print(time.perf_counter() - start, flush=True)


@contextmanager
def timer(tree: Path) -> Iterator[Timer]:
    command, environment = [sys.executable, __file__, "--serve"], os.environ | {"PYTHONPATH": str(tree)}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment
    ) as child:
        assert child.stdin and child.stdout
        questions, answers = child.stdin, child.stdout

        def seconds(name: str, gpu: str, mode: str, size: int = 0, cores: int = 1) -> float:
            print(json.dumps([name, gpu, size, mode, cores]), file=questions, flush=True)
            return float(answers.readline())

        yield seconds


def gains_enough(tree: Path, mode: str) -> bool:
    """Both start afresh, so that a first run has none of its kernel's arithmetic compiled."""
    print(f"{mode + ': times faster':24}" + "".join(f"{gpu:>11}" for gpu in GPUS))
    first, best = [], []
    with timer(tree) as before, timer(ROOT) as now:
        for name in EXAMPLES:
            for gpu in GPUS:
                rounds = np.array([(before(name, gpu, mode), now(name, gpu, mode)) for _ in range(REPEATS)])
                first.append(rounds[0, 0] / rounds[0, 1])
                best.append(rounds[:, 0].min() / rounds[:, 1].min())
            print(f"  {name:22}" + "".join(f"{gain:11.2f}" for gain in best[-len(GPUS) :]), flush=True)
    print(
        f"  geometric mean {geometric_mean(best):.2f} (at least {LEAST_GAINS[mode]}), least {min(best):.2f}; "
        f"of first runs alone {geometric_mean(first):.2f}, least {min(first):.2f}"
    )
    return geometric_mean(best) >= LEAST_GAINS[mode] and min(best) >= 1


def pocl_seconds() -> float:
    """The kernel alone, on one thread."""
    os.environ["POCL_MAX_PTHREAD_COUNT"] = "1"
    import pyopencl as cl

    # The copy from PyPI fails on recent processors, so the newest is taken.
    platform = max(
        (each for each in cl.get_platforms() if "PoCL" in each.version), key=lambda each: each.version
    )
    context = cl.Context(platform.get_devices()[:1])
    queue, ones = cl.CommandQueue(context), np.ones(LARGE * LARGE, np.float32)
    kernel = cl.Program(context, (ROOT / "resources/examples/sgemm.cl").read_text()).build().sgemm
    buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=ones) for _ in range(3)]
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        kernel(queue, (LARGE, LARGE), (16, 16), *buffers, np.int32(LARGE)).wait()
        times.append(time.perf_counter() - start)
    cl.enqueue_copy(queue, ones, buffers[0])
    if context.devices[0].max_compute_units != 1 or (ones != LARGE).any():
        sys.exit("PoCL did not compute the product on one thread")
    return min(times)


def large_sgemm_meets_targets() -> bool:
    reference, met = pocl_seconds(), True
    print(f"functional {LARGE}³ SGEMM: PoCL on one thread {reference:.3f} s")
    with timer(ROOT) as now:
        for gpu in GPUS:
            rounds = [
                [now("sgemm", gpu, "functional", LARGE, cores) for cores in (1, 2)] for _ in range(REPEATS)
            ]
            one, two = np.min(rounds, axis=0)
            print(
                f"  {gpu:10} {one:.3f} s, {one / reference:.1f} times PoCL's (at most {MOST_BEHIND_POCL}); "
                f"on two cores {one / two:.2f} times faster (at least {LEAST_GAIN_OF_TWO_CORES})"
            )
            met &= one / reference <= MOST_BEHIND_POCL and one / two >= LEAST_GAIN_OF_TWO_CORES
    return met


def main(commit: str = RELEASE) -> int:
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, check=True, capture_output=True).stdout
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
        met = [gains_enough(Path(folder), mode) for mode in LEAST_GAINS]
    return int(not all([*met, large_sgemm_meets_targets()]))


if __name__ == "__main__":
    serve() if sys.argv[1:] == ["--serve"] else sys.exit(main(*sys.argv[1:]))
