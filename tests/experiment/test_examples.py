"""Each example against NumPy. The expected values are worked out here, apart from its own `[expect]`."""

import numpy as np
import pytest

import explorer
from explorer.errors import InputError
from explorer.experiment import examples
from explorer.hardware import MAIN_GPUS, load_gpu


def saxpy(inputs, outputs):
    np.testing.assert_allclose(outputs["y"], 2 * inputs["x"] + inputs["y"], rtol=1e-6)


def stencil(inputs, outputs):
    plate = inputs["plate"].astype(float)
    edged = np.pad(plate, 1, mode="edge")
    neighbours = edged[:-2, 1:-1] + edged[2:, 1:-1] + edged[1:-1, :-2] + edged[1:-1, 2:]
    np.testing.assert_allclose(outputs["next"], plate + 0.2 * (neighbours - 4 * plate), atol=1e-6)


def transpose(inputs, outputs):
    np.testing.assert_array_equal(outputs["transposed"], inputs["matrix"].T)


def reduction(inputs, outputs):
    np.testing.assert_allclose(outputs["total"], inputs["values"].sum(dtype=float), rtol=1e-6)


def histogram(inputs, outputs):
    np.testing.assert_array_equal(outputs["bins"], np.histogram(inputs["pixels"], range(257))[0])


def sgemm(inputs, outputs):
    np.testing.assert_allclose(outputs["c"], inputs["a"].astype(float) @ inputs["b"], atol=1e-5)


def mandelbrot(inputs, outputs):
    n = len(outputs["steps"])
    offsets = np.arange(n, dtype=np.float32) * np.float32(2.5 / n)
    c_re, c_im = np.meshgrid(offsets - 2, offsets - 1.25)
    re, im = np.zeros((2, n, n), np.float32)
    steps = np.zeros((n, n), np.int32)
    for _ in range(64):
        inside = re * re + im * im <= 4
        re, im = np.where(inside, [re * re - im * im + c_re, 2 * re * im + c_im], [re, im])
        steps += inside
    np.testing.assert_array_equal(outputs["steps"], steps)


def knot(inputs, outputs):
    """A pixel's depth is where its ray first meets the tube or the table. Only the knot has teal on it."""
    n, tube = len(outputs["depths"]), 0.53
    back, up = np.array([0, -0.352, 0.936]), np.array([0, 0.936, 0.352])
    y, x = (np.mgrid[:n, :n, :1][:2] + 0.5) * 2 / n - 1
    rays = (x * [1, 0, 0] + (0.05 - y) * up) / 3.9 - back
    t = np.linspace(0, 2 * np.pi, 200)
    ring = (2 + np.cos(3 * t)) * np.exp(1j * (2 * t + np.pi / 2))
    centres = np.stack([ring.real, ring.imag, np.sin(3 * t)]) - 16 * back[:, None]
    squared = (rays**2).sum(axis=2, keepdims=True)
    nearest = rays @ centres / squared
    inside = nearest**2 - ((centres**2).sum(axis=0) - tube**2) / squared
    on_knot = np.where(inside > 0, nearest - np.sqrt(abs(inside)), np.inf).min(axis=2)
    on_table = (-1 - tube - 16 * back[2]) / rays[..., 2]
    assert (abs(8 / (1 - outputs["depths"]) - np.minimum(on_knot, on_table)) < 0.1).mean() > 0.98
    is_teal = outputs["frame"][..., 1] > outputs["frame"][..., 0]
    assert is_teal[on_knot < on_table].mean() > 0.2 and is_teal[on_knot > on_table].mean() < 0.01


# Sizes that the groups do not divide, wherever the kernel allows it.
CASES = {
    "saxpy": (saxpy, {"n": 10_000}),
    "stencil": (stencil, {"n": 100}),
    "transpose": (transpose, {"n": 100}),
    "reduction": (reduction, {"n": 50_000, "groups": 40}),
    "histogram": (histogram, {"n": 50_000, "groups": 40}),
    "sgemm": (sgemm, {"n": 64}),
    "mandelbrot": (mandelbrot, {"n": 72}),
    "knot": (knot, {"n": 170, "rings": 100, "sides": 20, "cells": 9}),
}


@pytest.mark.parametrize(
    ("name", "gpu"), [(name, gpu) for gpu in MAIN_GPUS for name in examples(load_gpu(gpu))]
)
def test_example_gives_numpys_answer_timed_and_functional(name, gpu):
    check, parameters = CASES[name]
    timed = explorer.run(name, gpu=gpu, parameters=parameters)
    check(timed.prepared.workload.buffers, timed.outputs)
    assert not timed.warnings

    functional = explorer.run(name, gpu=gpu, parameters=parameters, mode="functional")
    assert functional.instructions == timed.instructions
    for buffer, array in timed.outputs.items():
        np.testing.assert_array_equal(functional.outputs[buffer], array)


def test_only_the_knot_is_beyond_the_mi100():
    assert examples().keys() - examples(load_gpu("mi100")).keys() == {"knot"}
    assert examples(load_gpu("hd5870")).keys() == CASES.keys()
    with pytest.raises(InputError, match="The MI100 has no graphics pipeline"):
        explorer.run("knot", "mi100")


def test_two_stores_that_llvm_merges_are_charged_to_one_of_their_lines():
    result = explorer.run("sgemm", "hd7970", parameters={"n": 32})
    source = result.prepared.experiment.source.text.splitlines()
    (store,) = (
        each
        for each in result.simulation.workload.dispatches[0].program.instructions
        if "ds_write2" in each.text
    )
    assert "_tile[ty][tx] =" in source[store.source_line - 1]
