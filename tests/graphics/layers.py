"""Upright rectangles, whose pixels can be counted by hand."""

import numpy as np

from tests.graphics.scenes import run_draws, targets

SIDE = 64
RED, GREEN, BLUE = (1, 0, 0, 1), (0, 1, 0, 1), (0, 0, 1, 1)
DRAW = {
    "vertex": "place",
    "vertex_args": ["vertices"],
    "pixel": "plain",
    "colour": "frame",
    "depth": "depths",
}
CLEARS = {"clear_colour": [0, 0, 0, 1], "clear_depth": 1.0}
# Left, top, right, bottom, depth and colour: the second is the nearest, and the third the farthest.
LAYERS = [(8, 8, 40, 40, 0.5, RED), (24, 24, 56, 56, 0.25, GREEN), (16, 16, 48, 48, 0.75, BLUE)]


def rectangles(layers):
    """Of each, the upper right triangle comes first."""
    found = []
    for left, top, right, bottom, depth, colour in layers:
        for x, y in (
            (left, top),
            (right, top),
            (right, bottom),
            (left, top),
            (right, bottom),
            (left, bottom),
        ):
            found.append([(2 * x / SIDE - 1, 1 - 2 * y / SIDE, depth, 1), colour, (0, 0, 0, 0)])
    return np.array(found, np.float32)


def counts():
    """How often each pixel is covered, and how often it passes the depth test."""
    covered, passed, nearest = np.zeros((SIDE, SIDE), int), np.zeros((SIDE, SIDE), int), np.ones((SIDE, SIDE))
    for left, top, right, bottom, depth, _ in LAYERS:
        part = np.s_[top:bottom, left:right]
        covered[part] += 1
        passed[part] += depth < nearest[part]
        nearest[part] = np.minimum(nearest[part], depth)
    return covered, passed


def run_layers(folder, gpu="hd7970", draws=None, buffers=None, **keywords):
    every = targets(SIDE, SIDE) | {"vertices": rectangles(LAYERS)} | (buffers or {})
    return run_draws(folder, gpu, every, draws or [DRAW | CLEARS | {"vertices": 18}], **keywords)


def run_rolls(folder, count, state="iteration % 2", **keywords):
    """Small draws whose state changes with `state`."""
    draw = DRAW | CLEARS | {"vertices": 6, "repeat": count, "depth_write": state}
    return run_layers(folder, draws=[draw], **keywords)
