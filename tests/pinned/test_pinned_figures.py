"""The cycles and counters of every example on every GPU, so that no change moves them unnoticed.

These figures are the simulator's own: they show change, not truth. `make pin` renews them.
"""

import json
from pathlib import Path

import pytest

import explorer
from explorer.experiment import examples
from explorer.hardware import MAIN_GPUS, load_gpu

PINNED = Path(__file__).with_name("figures.json")
RUNS = [f"{example} on {gpu}" for gpu in MAIN_GPUS for example in examples(load_gpu(gpu))]


def figures(run):
    example, gpu = run.split(" on ")
    result = explorer.run(example, gpu=gpu)
    return {"cycles": result.cycles, "instructions": result.instructions, **result.stalls, **result.counters}


@pytest.mark.parametrize("run", RUNS)
def test_figures_are_as_pinned(run):
    # The tolerance only absorbs the order in which NumPy adds floats.
    assert figures(run) == pytest.approx(json.loads(PINNED.read_text())[run], rel=1e-12)


if __name__ == "__main__":
    PINNED.write_text(json.dumps({run: figures(run) for run in RUNS}, indent=1) + "\n")
