"""How time and memory grow with the work, how good estimates are, and how soon a small run answers.

Name parts to run only those: growth, memory, accuracy, large, response, launches, program, sanitizer.
Exits with 1 if a target is missed.
"""

import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

import explorer
from explorer.engine.sharing import host_cores
from explorer.experiment import Prepared, open_experiment, prepare
from explorer.hardware import MAIN_GPUS
from explorer.runs.run import simulate

Line = tuple[str, bool]  # what was measured, and whether it meets its target
REGISTER_SGEMM = Path(__file__).with_name("register_sgemm.toml")
MB = 1e6
# The smaller size fills the chip too: resident waves cost the host cache, whatever the total.
GROWTH = [("saxpy", 1 << 20, 10 << 20), ("sgemm", 320, 688), ("histogram", 1 << 21, 10 << 21)]
# Each is several times what an estimate times, and the full run still takes only seconds.
REGULAR = [
    (REGISTER_SGEMM, "hd7970", 1024),
    ("sgemm", "rx7900xtx", 768),
    ("sgemm", "hd5870", 512),
    ("saxpy", "hd5870", 1 << 25),
    ("saxpy", "mi100", 3 << 23),
    ("stencil", "hd7970", 4096),
    ("transpose", "hd7970", 6144),
    ("reduction", "hd5870", 1 << 26),
]
IRREGULAR = [("mandelbrot", "hd7970", 2560), ("histogram", "hd7970", 1 << 26)]
SANITIZED: list[tuple[str | Path, str, dict[str, int]]] = [
    (REGISTER_SGEMM, "mi100", {"n": 512}),
    ("sgemm", "rx7900xtx", {}),
    ("saxpy", "hd7970", {"n": 1 << 22}),
    ("stencil", "hd5870", {}),
    ("transpose", "mi100", {}),
    ("reduction", "hd7970", {}),
    ("histogram", "rx7900xtx", {}),
    ("mandelbrot", "hd5870", {}),
]
PEAK_MEMORY = """
import resource, sys, explorer
result = explorer.run(sys.argv[1], sys.argv[2], parameters={"n": int(sys.argv[3])})
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(peak, sum(each.nbytes for each in result.prepared.workload.buffers.values()), result.instructions)
"""


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def prepared(target: str | Path, gpu: str, **parameters: int) -> Prepared:
    return prepare(open_experiment(target), gpu, parameters=parameters)


def growth() -> Iterator[Line]:
    for name, *sizes in GROWTH:
        runs = [prepared(name, "hd7970", n=size) for size in sizes]
        # In turn and as often as each other, so that a slow spell of the machine falls on both.
        rounds = [[seconds(lambda run=run: simulate(run)) for run in runs] for _ in range(3)]
        small, large = map(min, zip(*rounds, strict=True))
        work = simulate(runs[1], mode="functional").instructions / simulate(runs[0]).instructions
        text = f"{name}, {work:.1f} times the instructions: {small:.2f} s to {large:.2f} s"
        yield f"{text}, {large / small:.1f} times (at most {1.2 * work:.1f})", large <= 1.2 * work * small


def memory() -> Iterator[Line]:
    for name, gpu, n in (("sgemm", "mi100", 128), ("sgemm", "mi100", 768), ("saxpy", "hd7970", 1 << 25)):
        printed = subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, name, gpu, str(n)])
        peak, buffers, instructions = map(int, printed.split())
        limit = 600 * MB + 2 * buffers
        text = (
            f"{name} on the {gpu}, {instructions / 1e6:.1f} M instructions, {buffers / MB:.0f} MB of buffers"
        )
        yield f"{text}: {peak / MB:.0f} MB (at most {limit / MB:.0f})", peak < limit


def accuracy() -> Iterator[Line]:
    def check(case: tuple[str | Path, str, int]) -> Line:
        name, gpu, n = case
        run = prepared(name, gpu, n=n)
        guess, full = simulate(run, mode="estimate"), simulate(run)
        error, said = guess.cycles / full.cycles - 1, guess.estimate
        assert said
        text = f"{Path(name).stem} on the {gpu}, n = {n}: {error:+.1%}, said ± {said.uncertainty:.0%}"
        is_close = abs(error) <= (0.05 if case in REGULAR else said.uncertainty)
        return f"{text}, from {said.timed_share:.0%} of it", is_close and said.timed_share < 1

    with ThreadPoolExecutor(host_cores()) as pool:
        yield from pool.map(check, REGULAR + IRREGULAR)


def large() -> Iterator[Line]:
    for gpu in MAIN_GPUS:
        start = time.perf_counter()
        result = explorer.run(REGISTER_SGEMM, gpu, mode="estimate")
        taken = time.perf_counter() - start
        text = f"4096^3 register-tiled SGEMM on the {gpu}, {result.instructions / 1e6:,.0f} M instructions"
        yield f"{text}: {result.time_text}, estimated in {taken:.1f} s (at most 60)", taken <= 60


def response() -> Iterator[Line]:
    def edit_and_run(gpu: str) -> None:
        number = uuid.uuid4().int % 10**6  # so that no cache has the listing
        source = explorer.Source(f"__kernel void k(__global int *x) {{ x[get_global_id(0)] += {number}; }}")
        result = explorer.run(source, gpu, global_size=4096, local_size=256, args=[np.zeros(4096, np.int32)])
        if not (result.headline.text and (result.outputs["x"] == number).all()):
            sys.exit(f"the edited kernel is wrong on the {gpu}")

    for gpu in MAIN_GPUS:
        taken = median(seconds(lambda gpu=gpu: edit_and_run(gpu)) for _ in range(3))
        yield f"edit, compile and first result on the {gpu}: {taken:.2f} s (at most 1)", taken <= 1
    command = [sys.executable, "-m", "explorer", "run", "saxpy"]
    taken = median(seconds(lambda: subprocess.check_output(command)) for _ in range(5))
    yield f"gpu-explorer run saxpy, the whole process: {taken:.2f} s (at most 2.5)", taken <= 2.5


def launches() -> Iterator[Line]:
    for gpu in MAIN_GPUS:
        device = explorer.Device(gpu)
        program, x = device.compile("saxpy"), device.buffer(np.ones(256, np.float32))
        started, resident = time.perf_counter(), []
        for number in range(10_000):
            device.launch(program, global_size=256, local_size=256, args=[x, x, 0.0, 256])
            if number in (999, 9_999):
                resident.append(int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / MB)
        each, grown = (time.perf_counter() - started) / 10, resident[1] - resident[0]
        text = f"10,000 small launches on one {gpu}: {each:.2f} ms each (at most 2); the last 9,000 took"
        yield f"{text} {grown:.1f} MB more (at most 2)", each <= 2 and grown <= 2


def program() -> Iterator[Line]:
    command = [sys.executable, "-m", "explorer", "exec", str(Path(__file__).with_name("vector_add.cu"))]
    run = partial(subprocess.run, command, check=True, capture_output=True)
    run()  # the first builds the libraries
    taken = median(seconds(run) for _ in range(5))
    yield f"gpu-explorer exec of a vector add, as a whole process: {taken:.2f} s (at most 5)", taken <= 5


def sanitizer() -> Iterator[Line]:
    for name, gpu, parameters in SANITIZED:
        run = prepared(name, gpu, **parameters)
        if simulate(run, sanitize=True).warnings:  # this compiles the sanitiser's listing too
            sys.exit(f"{name} is not clean on the {gpu}")
        rounds = [[seconds(partial(simulate, run, sanitize=on)) for on in (False, True)] for _ in range(2)]
        plain, checked = map(min, zip(*rounds, strict=True))
        text = f"{Path(name).stem} on the {gpu}: {plain:.2f} s, and {checked:.2f} s sanitised"
        yield f"{text}, {checked / plain:.1f} times (at most 5)", checked <= 5 * plain


def main() -> int:
    explorer.run("saxpy")  # builds the engine, if need be
    is_met = True
    for part in (memory, growth, response, launches, program, sanitizer, accuracy, large):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(part.__name__)
            for text, meets in part():
                print(f"  {'ok    ' if meets else 'MISSED'} {text}", flush=True)
                is_met &= meets
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())
