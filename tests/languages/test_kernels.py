"""Whole kernels, from the kernels folder, against PoCL."""

import functools
from pathlib import Path

import numpy as np
import pytest

import explorer
from explorer.errors import CompilerLimitError
from tests.languages.devices import GPUS, Launch

FOLDER = Path(__file__).parent / "kernels"
SHAPE = np.dtype(
    {
        "names": ["tag", "offset", "weights", "total", "scale"],
        "formats": ["i1", "2i2", "3i4", "i8", "f4"],
        "offsets": [0, 4, 8, 24, 32],
        "itemsize": 40,
    }
)
GIVEN = np.array([5, -70, 900, 11000, -130000], "i4")
BY_VALUE = [
    np.int8(-7),
    np.array([(-3, (10, -20), (100, 200, 300), -(2**45), 2.5)], SHAPE),
    np.array([-4, 5, 600, 0], "i2"),
    np.uint64(0x0123456789ABCDEF),
    np.array([1, 2.5, 3, -4], "f4"),
    np.array([1, 250], "u1"),
]

# Each kernel's file, and its arguments after `out` and `in`.
KERNELS = {
    "constant_tables": ("language.cl", [GIVEN]),
    "small_array": ("language.cl", []),
    "large_array": ("language.cl", []),
    "by_value": ("language.cl", BY_VALUE),
    "structs_in_memory": ("language.cl", []),
    "calls": ("language.cl", []),
    "vectors": ("language.cl", []),
    "negative_offsets": ("language.cl", []),
    "wide_integers": ("language.cl", []),
    "two_entries": ("language.cl", []),
    "private_bytes": ("narrow.cl", []),
    "private_shorts": ("narrow.cl", []),
    "private_byte_vectors": ("narrow.cl", []),
    "initialised_bytes": ("narrow.cl", []),
    "local_short_vectors": ("narrow.cl", []),
    "divided_bytes": ("narrow.cl", []),
    "sorted_bytes": ("narrow.cl", []),
    "swapped_pairs": ("narrow.cl", []),
    "work_items": ("cooperation.cl", []),
    "global_atomics": ("cooperation.cl", []),
    "local_atomics": ("cooperation.cl", []),
    "fences": ("cooperation.cl", []),
    "async_copies": ("cooperation.cl", [explorer.Local(800)]),
    "vector_access": ("cooperation.cl", [GIVEN]),
    "spilled_registers": ("spills.cl", []),
    "scratch_array": ("spills.cl", []),
}
BEYOND_R600 = ("two_entries", "scratch_array")


@functools.cache
def launch_of(kernel):
    file, more = KERNELS[kernel]
    args = [np.zeros(2048, "i4"), np.random.default_rng(5).integers(-(2**31), 2**31, 512, "i4"), *more]
    sizes = ((8, 9, 4), (4, 3, 2)) if kernel == "work_items" else ((128,), (64,))
    return Launch((FOLDER / file).read_text(), args, *sizes, kernel, FOLDER)


@pytest.mark.parametrize(
    ("kernel", "gpu"),
    [(kernel, gpu) for kernel in KERNELS for gpu in GPUS if gpu != "hd5870" or kernel not in BEYOND_R600],
)
def test_agrees_with_pocl(kernel, gpu):
    launch_of(kernel).assert_agrees(gpu)


@pytest.mark.parametrize(
    ("gpu", "option"), [("hd7970", "-O0"), ("rx7900xtx", "-O0"), ("rx7900xtx", "-mwavefrontsize64")]
)
@pytest.mark.parametrize("kernel", ["calls", "by_value", "structs_in_memory"])
def test_options_change_no_result(kernel, gpu, option):
    launch_of(kernel).assert_agrees(gpu, option)


def test_a_loop_with_two_entries_is_refused_on_r600():
    with pytest.raises(CompilerLimitError, match="middle of a loop"):
        launch_of("two_entries").on("hd5870")
