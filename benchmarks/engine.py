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
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np

import explorer
from explorer.engine import Simulation
from explorer.experiment import examples
from explorer.hardware import MAIN_GPUS, load_gpu
from explorer.paths import RESOURCES

MOST_BUILD_SECONDS = 60


@dataclass(frozen=True)
class Race:
    kernel: str
    global_size: tuple[int, int]
    local_size: tuple[int, int]
    args: list[Any]  # buffers of ones, and numbers
    answer: float  # every element of the first buffer
    targets: dict[str, int]  # how many times faster we should be

    @property
    def path(self) -> Path:
        return RESOURCES / "examples" / f"{self.kernel}.cl"


MATRIX, VECTOR = np.ones(256 * 256, np.float32), np.ones(1 << 20, np.float32)
RACES = (
    Race(
        "sgemm",
        (256, 256),
        (16, 16),
        [MATRIX.copy(), MATRIX, MATRIX.copy(), 256],
        256,
        dict.fromkeys(MAIN_GPUS, 40) | {"hd7970": 100},
    ),
    Race("saxpy", (1 << 20, 1), (256, 1), [VECTOR.copy(), VECTOR, 2.0, 1 << 20], 3, {"hd7970": 15}),
)


def seconds(action: Callable[[], object], repeats: int = 1) -> float:
    """The best of several."""
    best = float("inf")
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        best = min(best, time.perf_counter() - start)
    return best


def oclgrind_seconds(race: Race, folder: Path) -> float:
    sizes = [f"{x} {y} 1" for x, y in (race.global_size, race.local_size)]
    values = [
        f"<size={each.nbytes} float fill=1>"
        if isinstance(each, np.ndarray)
        else f"<size=4 {type(each).__name__}> {each}"
        for each in race.args
    ]
    (folder / "race.sim").write_text("\n".join([str(race.path), race.kernel, *sizes, *values, ""]))
    command = ["oclgrind-kernel", "--num-threads", "1", "race.sim"]
    return seconds(lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True))


def run_ours(race: Race, gpu: str) -> None:
    result = explorer.run(
        race.path, gpu, global_size=race.global_size, local_size=race.local_size, args=race.args
    )
    if not (result.outputs[0] == race.answer).all():
        sys.exit(f"{race.kernel} is wrong on the {gpu}")


def meets_targets(race: Race, folder: Path) -> bool:
    reference, met = oclgrind_seconds(race, folder), True
    print(f"{race.kernel}: Oclgrind {reference:.1f} s")
    for gpu, target in race.targets.items():
        taken = seconds(partial(run_ours, race, gpu), repeats=4)
        print(f"  {gpu:10} {taken:5.2f} s, {reference / taken:4.0f} times faster (at least {target})")
        met &= reference / taken >= target
    return met


def first_build_seconds(folder: Path) -> float:
    command = [sys.executable, "-c", "import explorer.engine; explorer.engine.build()"]
    empty_cache = os.environ | {"GPU_EXPLORER_CACHE": str(folder)}
    return seconds(lambda: subprocess.run(command, check=True, env=empty_cache))


def example_rate(name: str, gpu: str) -> float:
    """Millions of wave-instructions per second, from laying out the chip to the run's end."""
    first = explorer.run(name, gpu).simulation
    return first.instructions / seconds(lambda: Simulation(first.workload).run(), repeats=2) / 1e6


def print_rates() -> None:
    print(f"{'M wave-instructions/s':22}" + "".join(f"{gpu:>11}" for gpu in MAIN_GPUS))
    rates = {}
    for name in examples(*map(load_gpu, MAIN_GPUS)):
        rates[name] = [example_rate(name, gpu) for gpu in MAIN_GPUS]
        print(f"  {name:20}" + "".join(f"{rate:11.1f}" for rate in rates[name]))
    means = [geometric_mean(column) for column in zip(*rates.values(), strict=True)]
    print(
        f"  {'geometric mean':20}"
        + "".join(f"{mean:11.1f}" for mean in means)
        + f"   all: {geometric_mean(means):.1f}"
    )


def main() -> int:
    if not shutil.which("oclgrind-kernel"):
        sys.exit("Oclgrind is not installed: apt-get install oclgrind")
    with tempfile.TemporaryDirectory() as folder:
        build = first_build_seconds(Path(folder))
        print(f"first compilation of the engine: {build:.1f} s (at most {MOST_BUILD_SECONDS})")
        met = [meets_targets(race, Path(folder)) for race in RACES]
    print_rates()
    return int(build > MOST_BUILD_SECONDS or not all(met))


if __name__ == "__main__":
    sys.exit(main())
