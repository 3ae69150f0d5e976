"""Scenes from OBJ files and buffers, as an experiment has them."""

import numpy as np
import pytest

import explorer
from explorer.errors import InputError
from explorer.experiment import open_experiment, prepare, save_experiment

SQUARE = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4\n"
TRIANGLES = np.float32([[[0, 0, 0], [1, 0, 0], [1, 1, 0]], [[0, 0, 0], [1, 1, 0], [0, 1, 0]]])
KERNEL = """
#include <gpu_explorer/rays.h>
__kernel void look(__global float *depth, __global const uint *scene) {
    RT_STACK(stack, 8);
    RtRay ray = {{get_global_id(0) + 0.25f, 0.5f, 10}, {0, 0, -1}, 0, 99};
    depth[get_global_id(0)] = rt_closest_hit(scene, ray, stack).t;
}"""


@pytest.fixture
def write(tmp_path):
    def make(instances, more=""):
        (tmp_path / "k.cl").write_text(KERNEL)
        (tmp_path / "square.obj").write_text(SQUARE)
        (tmp_path / "e.toml").write_text(
            f'source = "k.cl"\ngpu = "rx7900xtx"\n[buffers]\ndepth = {{ count = 8 }}\n'
            f"square = {{ values = {TRIANGLES.ravel().tolist()} }}\n"
            f"scene = {{ instances = [{instances}]{more} }}\n"
            '[[dispatch]]\nglobal_size = 8\nlocal_size = 8\nargs = ["depth", "scene"]\n'
        )
        return tmp_path / "e.toml"

    return make


def test_instances_are_scaled_then_turned_then_moved_and_survive_saving(write, tmp_path):
    path = write(
        '{ file = "square.obj", count = 2, translate = ["2 * i", 0, "i + 1"] },'
        '{ mesh = "square", scale = [1, 3, 1], rotate = [0, 0, 90], translate = [7, 0, -5] }'
    )
    depths = [9, 99, 8, 99, 15, 15, 15, 99]
    assert explorer.run(path).outputs["depth"].tolist() == pytest.approx(depths)
    (tmp_path / "elsewhere").mkdir()
    save_experiment(open_experiment(path), saved := tmp_path / "elsewhere" / "saved.toml")
    assert explorer.run(saved).outputs["depth"].tolist() == pytest.approx(depths)


@pytest.mark.parametrize(
    ("instances", "more", "message"),
    [
        ('{ mesh = "squar" }', "", "Did you mean 'square'"),
        ('{ mesh = "scene" }', "", "scene"),
        ('{ mesh = "depth" }', "", "triangles x 3 corners"),
        ('{ file = "none.obj" }', "", "none.obj"),
        ('{ mesh = "square", file = "square.obj" }', "", "give a mesh, .* or the file"),
        ('{ mesh = "square", scale = 0 }', "", "flattens"),
        ('{ mesh = "square", translate = [1, 2] }', "", "three for x, y and z"),
        ('{ mesh = "square", count = "1 << 40" }', "", "at most .* instances"),
        ('{ mesh = "square", count = 0 }', "", "1 to .* instances"),
        ('{ mesh = "square" }', ", fill = 1", "takes no fill"),
    ],
)
def test_bad_instances_are_refused(write, instances, more, message):
    with pytest.raises(InputError, match=message):
        prepare(open_experiment(write(instances, more)))


def test_the_file_that_passes_the_limit_is_the_last_to_be_read(write, tmp_path, monkeypatch):
    monkeypatch.setattr("explorer.experiment.scenes.MAX_TRIANGLES", 3)
    (tmp_path / "second.obj").write_text(SQUARE)
    files = ", ".join(f'{{ file = "{name}.obj" }}' for name in ("square", "square", "second", "missing"))
    with pytest.raises(InputError, match=r"instances 3: second\.obj takes the scene past the limit of 3"):
        prepare(open_experiment(write(files)))
