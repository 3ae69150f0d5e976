"""The timed engine's speed: beside one-thread Oclgrind, on every example, and its first compilation.

Needs Debian's `oclgrind` for the comparison. Exits with 1 if a target is missed.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean

import numpy as np

import explorer
from explorer.experiment import examples
from explorer.hardware import MAIN_GPUS
from explorer.paths import RESOURCES

SGEMM = RESOURCES / "examples" / "sgemm.cl"
SIZE = 256
LEAST_SPEED_UP = 30
MOST_BUILD_SECONDS = 60


def seconds(action: Callable[[], object], repeats: int = 1) -> float:
    """The best of several."""
    best = float("inf")
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        best = min(best, time.perf_counter() - start)
    return best


def oclgrind_seconds(folder: Path) -> float:
    matrix = f"<size={4 * SIZE * SIZE} float fill=1>"
    lines = [
        str(SGEMM),
        "sgemm",
        f"{SIZE} {SIZE} 1",
        "16 16 1",
        matrix,
        matrix,
        matrix,
        f"<size=4 int> {SIZE}",
    ]
    (folder / "sgemm.sim").write_text("\n".join(lines) + "\n")
    command = ["oclgrind-kernel", "--num-threads", "1", "sgemm.sim"]
    return seconds(lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True))


def sgemm_seconds(gpu: str) -> float:
    ones = [np.ones((SIZE, SIZE), np.float32) for _ in range(3)]

    def run() -> None:
        result = explorer.run(SGEMM, gpu, global_size=(SIZE, SIZE), local_size=(16, 16), args=[*ones, SIZE])
        if not (result.outputs[0] == SIZE).all():
            sys.exit(f"sgemm is wrong on the {gpu}")

    return seconds(run, repeats=3)


def first_build_seconds(folder: Path) -> float:
    command = [sys.executable, "-c", "import explorer.engine; explorer.engine.build()"]
    return seconds(
        lambda: subprocess.run(command, check=True, env=os.environ | {"GPU_EXPLORER_CACHE": str(folder)})
    )


def example_rate(name: str, gpu: str) -> float:
    """Millions of wave-instructions a second, over the whole of `explorer.run`."""
    instructions = explorer.run(name, gpu).instructions
    return instructions / seconds(lambda: explorer.run(name, gpu), repeats=2) / 1e6


def main() -> int:
    if not shutil.which("oclgrind-kernel"):
        sys.exit("Oclgrind is not installed: apt-get install oclgrind")
    with tempfile.TemporaryDirectory() as folder:
        build = first_build_seconds(Path(folder))
        print(f"first compilation of the engine: {build:.1f} s (at most {MOST_BUILD_SECONDS})")
        reference = oclgrind_seconds(Path(folder))
    print(f"{SIZE}^3 tiled SGEMM: Oclgrind {reference:.1f} s")
    ours = {gpu: sgemm_seconds(gpu) for gpu in MAIN_GPUS}
    for gpu, taken in ours.items():
        print(f"  {gpu:10} {taken:5.2f} s, {reference / taken:4.0f} times faster")
    print(f"{'M wave-instructions/s':22}" + "".join(f"{gpu:>11}" for gpu in MAIN_GPUS))
    rates = []
    for name in examples():
        rates += [example_rate(name, gpu) for gpu in MAIN_GPUS]
        print(f"  {name:20}" + "".join(f"{rate:11.1f}" for rate in rates[-len(MAIN_GPUS) :]))
    print(f"geometric mean: {geometric_mean(rates):.1f}")
    return int(build > MOST_BUILD_SECONDS or reference / ours["hd7970"] < LEAST_SPEED_UP)


if __name__ == "__main__":
    sys.exit(main())
