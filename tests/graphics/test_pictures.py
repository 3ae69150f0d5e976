"""What draws leave in their targets, against Mesa's llvmpipe."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.graphics.scenes import ALWAYS, HEIGHT, SCENES, WIDTH, Scene, draw, sheet

GPUS = ("hd5870", "hd7970", "rx7900xtx")
MOST_STRAYS = (
    2  # pixels on an edge. Mesa cuts triangles at the screen's sides, and so moves their edges a little
)


@pytest.fixture(scope="module")
def mesa(tmp_path_factory):
    path = tmp_path_factory.mktemp("mesa") / "frames.npz"
    command = [sys.executable, "-m", "tests.graphics.mesa", path]
    drawn = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    if drawn.returncode and not os.environ.get("CI"):
        pytest.skip("Mesa's llvmpipe does not work through EGL here")
    assert not drawn.returncode, drawn.stderr
    return dict(np.load(path))


def assert_same(result, expected, tolerance):
    assert len(np.unique(expected[..., :4])) > 20
    assert (abs(result.outputs["frame"] - expected[..., :4]).max(axis=2) > tolerance).sum() <= MOST_STRAYS
    assert (abs(result.outputs["depths"] - expected[..., 4]) > 1e-3).sum() <= MOST_STRAYS


@pytest.mark.parametrize("gpu", GPUS)
@pytest.mark.parametrize("name", SCENES)
def test_a_scene_is_mesas(mesa, tmp_path, name, gpu):
    assert_same(draw(SCENES[name], tmp_path, gpu), mesa[name], SCENES[name].tolerance)


@pytest.mark.parametrize(
    ("gpu", "keywords"),
    [
        ("rx7900xtx", {"options": ["-mwavefrontsize64"]}),
        ("rx7900xtx", {"mode": "functional"}),
        ("hd7970", {"options": ["-O0"]}),
        ("hd6970", {}),
        ("rx5700xt", {}),
        ("rx6900xt", {}),
    ],
)
def test_other_chips_and_modes_draw_the_same(mesa, tmp_path, gpu, keywords):
    for name in ("discard", "a mip-mapped floor"):
        assert_same(draw(SCENES[name], tmp_path, gpu, **keywords), mesa[name], SCENES[name].tolerance)


@pytest.mark.parametrize("gpu", GPUS)
@pytest.mark.parametrize(
    ("cells", "jitter", "reach"), [(9, 0.7, 1.2), (10, 0, 1.1), (60, 0.5, 1.1), (3, 0.9, 90)]
)
def test_triangles_that_share_edges_cover_each_pixel_once(tmp_path, gpu, cells, jitter, reach):
    corners, indices = sheet(cells, jitter * reach, reach)
    corners[:, 1] = 1 / 255
    corners[:, 0] *= np.random.default_rng(2).uniform(
        1, 5, (len(corners), 1)
    )  # the same places, in perspective
    scene = Scene(corners, indices, state=ALWAYS | {"blend": "add", "clear_colour": [0, 0, 0, 0]})
    result = draw(scene, tmp_path, gpu)
    assert (result.outputs["frame"] == 1).all()
    assert result.counters["PixelsCovered"] == WIDTH * HEIGHT
    assert bool(result.counters["DrawClipped"]) == (reach > 16)


def test_corners_that_are_no_numbers_drop_their_triangle(tmp_path):
    scene = SCENES["one triangle"]
    broken = np.concatenate([scene.vertices] * 4)
    broken[0, 0, 0], broken[4, 0, 3], broken[6:9, 0] = np.nan, np.inf, 0
    result = draw(replace(scene, vertices=broken), tmp_path, "hd7970")
    assert np.array_equal(result.outputs["frame"], draw(scene, tmp_path, "hd7970").outputs["frame"])
    assert result.counters["DrawCulled"] == 3
