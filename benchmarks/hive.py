"""What a hive costs to simulate: four GPUs against one, with the same work on each.

    python benchmarks/hive.py

The times are this process's CPU time, from laying out the chips to the run's end, and the two kinds of run
take turns. Exits with 1 if the target is missed.
"""

import sys
import time
from dataclasses import replace

from explorer.engine import Simulation
from explorer.engine.native.library import ensure_built
from explorer.engine.workload import Pointer, Workload
from explorer.experiment import open_experiment, prepare

GPUS, MOST_RATIO, REPEATS = 4, 5, 5
EXAMPLES = ("saxpy", "sgemm", "histogram")


def on_each(alone: Workload, count: int) -> Workload:
    """Every GPU gets the dispatches, and buffers of its own."""

    def own(name: str, gpu: int) -> str:
        return f"{name} of {gpu}"

    dispatches = [
        replace(
            dispatch,
            gpu=gpu,
            arguments=tuple(
                replace(each, buffer=own(each.buffer, gpu))
                if isinstance(each, Pointer) and each.buffer
                else each
                for each in dispatch.arguments
            ),
        )
        for gpu in range(count)
        for dispatch in alone.dispatches
    ]
    names = [(name, gpu) for name in alone.buffers for gpu in range(count)]
    buffers = {own(name, gpu): alone.buffers[name] for name, gpu in names}
    homes = {own(name, gpu): gpu for name, gpu in names}
    return replace(alone, hive=count, dispatches=tuple(dispatches), buffers=buffers, homes=homes)


def cost(workload: Workload) -> tuple[float, int]:
    """CPU seconds, and the wave-instructions that ran."""
    start = time.process_time()
    instructions = Simulation(workload).run().instructions
    return time.process_time() - start, instructions


def meets_target(name: str) -> bool:
    alone = prepare(open_experiment(name), "mi100").workload
    rounds = [(cost(alone), cost(on_each(alone, GPUS))) for _ in range(REPEATS)]
    (one, work), (all_, all_work) = (min(column) for column in zip(*rounds, strict=True))
    if all_work != GPUS * work:
        sys.exit(f"{name}: the hive ran {all_work:,} wave-instructions, not {GPUS * work:,}")
    print(
        f"{name:10} one MI100 {one:.2f} s, {GPUS} {all_:.2f} s: {all_ / one:.2f} times (at most {MOST_RATIO})"
    )
    return all_ / one <= MOST_RATIO


def main() -> int:
    ensure_built()
    met = [meets_target(name) for name in EXAMPLES]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
