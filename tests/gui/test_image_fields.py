import numpy as np
from PIL import Image
from PySide6.QtWidgets import QCheckBox

import explorer

SHIFT = """
__kernel void shift(__read_only image2d_t in, sampler_t sampler, __write_only image2d_t out)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, read_imagef(in, sampler, convert_float2(at) + (float2)(1, 0.5f)));
}
"""


def test_a_picture_and_a_sampler_from_the_form_to_a_saved_experiment(app, dialogs, tmp_path):
    picture = np.random.default_rng(1).integers(0, 256, (16, 32, 4), np.uint8)
    Image.fromarray(picture).save(tmp_path / "in.png")
    app.paste(SHIFT)
    assert app.field("args.sampler").property("role") == "guessed"
    assert app.run().result.outputs["out"].any() and app.problems == []
    app.fill("global_size", "32, 16").fill("args.in.contents", tmp_path / "in.png")
    app.fill("args.sampler", "clamp linear")
    assert app.field("args.sampler").text() == "linear, clamp"
    app.view("Launch").findChildren(QCheckBox, "args.in.tiled")[-1].click()
    result = app.settle().run().result
    padded = np.pad(picture / 255, ((0, 0), (0, 1), (0, 0)))
    np.testing.assert_allclose(result.outputs["out"], (padded[:, 1:] + padded[:, :-1]) / 2, atol=1e-6)
    assert result.prepared.workload.images["in"].tiling == "linear"
    app.view("Access")
    assert app.settle().session.accesses.shown.buffer in ("in", "out")

    dialogs.files = [tmp_path / "shift.toml"]
    app.command("Save as an experiment…")
    again = explorer.run(tmp_path / "shift.toml")
    assert np.array_equal(again.outputs["out"], result.outputs["out"]) and again.cycles == result.cycles
    assert app.fill("args.sampler", "lineer").field("args.sampler").property("role") == "refused"
