"""Whatever stands in an experiment file, the user gets an ExplorerError or a launch, never a traceback."""

import copy
import datetime
import random
from contextlib import suppress

import pytest
import tomlkit

from explorer import ExplorerError
from explorer.experiment import compile_experiment, fill_launch, open_experiment, prepare

KERNEL = """typedef struct { int n; float2 f; } Pair;
__kernel void k(__global float *x, __global uchar *y, int2 v, Pair p, __local int *s, ulong n)
{ x[0] = y[n]; }"""
SOUND = {
    "source": "k.cl",
    "parameters": {"n": 64, "m": "n / 2"},
    "overrides": {"l2.size": "2 MiB"},
    "buffers": {
        "x": {"type": "float", "shape": ["n", 2], "fill": "random", "range": [0, 1], "seed": 1},
        "y": {"count": "m", "fill": "i % 3"},
        "z": {"type": "int", "values": [1, 2]},
    },
    "dispatch": [
        {
            "global_size": ["n"],
            "local_size": [32],
            "dynamic_lds": 0,
            "args": ["x", "y", [1, 2], {"n": 1, "f": [1.0, 2.0]}, 16, "n"],
        }
    ],
}
ODD_VALUES = [
    *(0, -1, 2**63 - 1, 0.5, 1e308, float("nan"), float("inf"), True, datetime.date(2020, 1, 1)),
    *("", " ", "x", "null", "n * n", "i", "row", "1, 2", "(", "é\0", "random", "1e999", "2 ** 100", "sum(i)"),
    *([], [[]], [0], [1, "n"], [[1], 2], [{}], ["a", "b"], [1.5, 2**62], {}, {"n": {}}, {"local": []}),
]


def places(tree):
    for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
        yield tree, key
        if isinstance(value, dict | list):
            yield from places(value)


@pytest.mark.parametrize("seed", range(3))
def test_odd_values_give_only_our_errors(tmp_path, seed):
    (tmp_path / "k.cl").write_text(KERNEL)

    def opened(table):
        (tmp_path / "e.toml").write_text(tomlkit.dumps(table), encoding="utf-8")
        return open_experiment(tmp_path / "e.toml")

    assert prepare(opened(SOUND)).workload.buffers["x"].shape == (64, 2)
    signature = compile_experiment(opened(SOUND)).kernel()
    choices = random.Random(seed)
    for _ in range(60):
        damaged = copy.deepcopy(SOUND)
        table, key = choices.choice(list(places(damaged)))
        table[key] = choices.choice(ODD_VALUES)
        with suppress(ExplorerError):
            prepare(opened(damaged))
        with suppress(ExplorerError):
            fill_launch(opened(damaged), signature)
