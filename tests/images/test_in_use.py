"""Images in launches, on a device and in experiments; and what is refused."""

import numpy as np
import PIL.Image
import pytest
from numpy.testing import assert_array_equal

import explorer
from explorer import Image, Sampler
from explorer.cli import main
from explorer.errors import ExplorerError, InputError
from explorer.experiment import open_experiment, save_experiment
from tests.languages.devices import GPUS

SHIFT = explorer.Source(
    """kernel void shift(read_only image2d_t in, sampler_t sampler, write_only image2d_t out) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, read_imagef(in, sampler, (convert_float2(at) + 1.5f) / (float2)(24, 16)));
}""",
    "opencl",
)
EXPERIMENT = """format = 1
source = "shift.cl"

[buffers]
in = { file = "in.png", image = { mipmaps = true } }
out = { type = "uchar4", shape = [16, 24], image = { tiled = false, order = "bgra" } }

[[dispatch]]
global_size = [24, 16]
args = ["in", { normalized = true, addressing = "repeat" }, "out"]
"""
PICTURE = np.random.default_rng(1).integers(0, 256, (16, 24, 4), np.uint8)
SHIFTED = np.roll(PICTURE, (-1, -1), (0, 1))
REPEAT, GRID = Sampler(True, "repeat"), {"global_size": (24, 16), "local_size": (8, 8)}


def shift(given, gpu="hd7970", sampler=REPEAT, out=None, **settings):
    args = [given, sampler, Image(np.zeros_like(PICTURE) if out is None else out)]
    return explorer.run(SHIFT, gpu, args=args, **GRID, **settings)


@pytest.mark.parametrize("gpu", GPUS)
@pytest.mark.parametrize("settings", [{}, {"mode": "functional"}, {"sanitize": True}])
def test_a_written_image_is_an_output_in_every_mode(gpu, settings):
    result = shift(Image(PICTURE), gpu, **settings)
    assert_array_equal(result.outputs["out"], SHIFTED)
    assert not (result.warnings or result.hazards)


@pytest.mark.parametrize(("gpu", "sanitize"), [("hd5870", False), ("hd7970", True), ("rx7900xtx", True)])
def test_images_last_on_a_device(gpu, sanitize):
    with explorer.Device(gpu, sanitize=sanitize) as device:
        first, second = (device.buffer(Image(np.zeros_like(PICTURE[..., :3]))) for _ in range(2))
        program = device.compile(SHIFT)
        first.write(PICTURE[..., :3])
        earlier = device.launch(program, args=[first, REPEAT, second], **GRID)
        device.launch(program, args=[second, REPEAT, first], **GRID)
        assert_array_equal(first.read(), np.roll(PICTURE[..., :3], (-2, -2), (0, 1)))
        assert_array_equal(earlier.outputs["out"], SHIFTED[..., :3])
        with pytest.raises(InputError, match="not a plain buffer"):
            device.launch(program, args=[device.buffer(PICTURE), REPEAT, first], **GRID)
        first.free()
        with pytest.raises(InputError, match="has been freed"):
            device.launch(program, args=[second, REPEAT, first], **GRID)


def test_a_write_outside_the_image_is_dropped_with_a_warning():
    with pytest.warns(Warning, match="outside its image"):
        result = shift(Image(PICTURE), out=np.zeros((16, 20, 4), np.uint8))
    assert_array_equal(result.outputs["out"], SHIFTED[:, :20])


@pytest.mark.parametrize(
    ("given", "sampler", "message"),
    [
        (Image(np.zeros((4, 4))), REPEAT, "not float64"),
        (Image(np.zeros((4, 4, 5), "f4")), REPEAT, "up to 4 channels"),
        (Image(np.zeros((0, 4), "f4")), REPEAT, "rows x columns"),
        (Image(np.zeros((1, 16385), "u1")), REPEAT, "at most 16,384 columns"),
        (Image(PICTURE, "3d"), REPEAT, "takes a 2d image"),
        (Image(PICTURE, order="rg"), REPEAT, "has 2 channels"),
        (Image(PICTURE, order="rbga"), REPEAT, "rgba"),
        (Image([[1]]), REPEAT, "an image takes"),
        (Image(PICTURE), "repeat", "needs normalized"),
        (Image(PICTURE), "lineer", "linear"),
        (Image(PICTURE), 3, "a sampler takes"),
    ],
)
def test_a_wrong_image_or_sampler_is_refused(given, sampler, message):
    with pytest.raises(InputError, match=message):
        shift(given, sampler=sampler)


def test_terascale_chooses_between_its_arguments_but_takes_no_texture_from_a_struct():
    text = """kernel void k(read_only image2d_t a, read_only image2d_t b, global float4 *out, int which) {
        if (which) *out = read_imagef(a, (int2)0); else *out = read_imagef(b, (int2)0);
    }"""
    args = [Image(PICTURE), Image(SHIFTED), np.zeros(4, np.float32), 0]
    result = explorer.run(explorer.Source(text, "opencl"), "hd5870", global_size=1, args=args)
    assert_array_equal(np.rint(255 * result.outputs["out"]), SHIFTED[0, 0])
    held = """struct Holder { hipTextureObject_t texture; int n; };
        __global__ void k(float *p, Holder holder) { *p = tex1D<float>(holder.texture, 0); }"""
    with pytest.raises(ExplorerError, match="not one of the kernel's own arguments"):
        explorer.run(explorer.Source(held, "hip"), "hd5870")


def test_an_experiment_with_images_saves_and_opens_again(tmp_path):
    (tmp_path / "shift.cl").write_text(SHIFT.text)
    (tmp_path / "first.toml").write_text(EXPERIMENT)
    PIL.Image.fromarray(PICTURE).save(tmp_path / "in.png")
    save_experiment(open_experiment(tmp_path / "first.toml"), tmp_path / "again.toml")
    first, again = (explorer.run(tmp_path / name) for name in ("first.toml", "again.toml"))
    assert_array_equal(again.outputs["out"], SHIFTED[..., [2, 1, 0, 3]])
    assert again.cycles == first.cycles
    assert again.prepared.workload.images["in"].levels == 5


def test_a_run_from_python_saves_as_an_experiment(tmp_path):
    first = shift(Image(PICTURE, order="bgra", tiled=False))
    save_experiment(first.prepared.experiment, tmp_path / "saved.toml")
    again = explorer.run(tmp_path / "saved.toml")
    assert_array_equal(again.outputs[2], SHIFTED[..., [2, 1, 0, 3]])
    assert again.cycles == first.cycles


def test_the_command_guesses_a_launch_and_takes_a_picture(tmp_path):
    (tmp_path / "shift.cl").write_text(SHIFT.text)
    PIL.Image.fromarray(PICTURE).save(tmp_path / "in.png")
    assert main(["run", str(tmp_path / "shift.cl"), "--mode", "functional"]) == 0
    assert main(["run", str(tmp_path / "shift.cl"), "--set", f"in={tmp_path / 'in.png'}"]) == 0
