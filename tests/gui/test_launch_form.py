from pathlib import Path

import numpy as np
import pytest

import explorer
from explorer.experiment import Buffer
from explorer.gui.launch import texts

DEVELOP = Path(__file__).with_name("kernels") / "develop.hip"
AXPY = """
__kernel void axpy(__global float *y, __global const float *x, float a, int n)
{
    int i = get_global_id(0);
    if (i < n) y[i] += a * x[i];
}
"""


def developed(raw, dark, curve, falloff, matrix, gains):
    """What develop.hip should give, for the other arguments that the test types."""
    height, width = raw.shape
    y, x = np.indices(raw.shape)

    def near(array, dy, dx):
        return np.pad(array, 2, mode="reflect")[2 + dy : 2 + dy + height, 2 + dx : 2 + dx + width]

    def scaled(value, gain):
        return (value * gain + 128) >> 8

    level = np.maximum(raw.astype(int) - 64 - dark, 0)
    around = np.array([near(level, *step) for step in ((0, -2), (0, 2), (-2, 0), (2, 0))])
    hot = level > around.max(axis=0) + 500
    colour = (x & 1) | (y & 1) << 1
    level = scaled(np.where(hot, (around.sum(axis=0) + 2) >> 2, level), np.array(gains)[colour])
    level = np.minimum(scaled(level, falloff[np.minimum(((x - 40) ** 2 + (y - 20) ** 2) >> 7, 15)]), 4095)
    across, down = near(level, 0, -1) + near(level, 0, 1), near(level, -1, 0) + near(level, 1, 0)
    diagonal = (sum(near(level, dy, dx) for dy in (-1, 1) for dx in (-1, 1)) + 2) >> 2
    cross, across, down = (across + down + 2) >> 2, (across + 1) >> 1, (down + 1) >> 1
    sites = ([level, across, down, diagonal], [cross, level, level, cross], [diagonal, down, across, level])
    rgb = np.clip(
        np.tensordot(np.reshape(matrix, (3, 3)), [np.choose(colour, each) for each in sites], 1) >> 8, 0, 4095
    )
    grey = np.tensordot([54, 183, 19], rgb, 1) >> 8
    rgb = np.clip(grey + scaled(rgb - grey, 320), 0, 4095)
    toned = curve[rgb >> 4] + ((np.diff(curve)[rgb >> 4] * (rgb & 15)) >> 4)
    noise = y * width + x + 12345
    for _ in range(2):
        noise = (noise ^ noise >> 16) * 0x45D9F3B & 0xFFFFFFFF
    noise ^= noise >> 16
    shown = np.minimum((toned + [noise >> shift & 15 for shift in (0, 4, 8)]) >> 4, 255)
    picture = shown[0] | shown[1] << 8 | shown[2] << 16 | 200 << 24
    return (
        picture,
        np.bincount((np.tensordot([54, 183, 19], shown, 1) >> 10).ravel(), minlength=64),
        hot.sum(),
    )


def test_a_300_line_hip_kernel_with_15_arguments_from_paste_to_a_right_result(open_window, dialogs, tmp_path):
    raw = np.random.default_rng(1).integers(0, 2200, (44, 72), np.uint16)
    curve = (np.linspace(0, 1, 257) ** 0.45 * 4095).astype(int)
    matrix, gains = [400, -100, -44, -60, 380, -64, -10, -120, 386], [480, 256, 260, 400]
    np.save(tmp_path / "raw.npy", raw)
    np.savetxt(tmp_path / "curve.csv", curve, fmt="%d")
    app = open_window()
    app.paste(DEVELOP.read_text())
    assert DEVELOP.read_text().count("\n") >= 300
    assert len(app.session.build.signatures[0].arguments) == 15
    assert app.view("Source").language.currentText() == "HIP"
    assert "colour_matrix" in app.problems[0][2]
    for key, text in {
        **{"args.width": 72, "args.height": 44, "global_size": "80 x 48", "local_size": "16, 16"},
        **{"dynamic_lds": "18 * 18 * 4", "args.picture.size": "44, 72", "args.picture.contents": "zeros"},
        **{"args.histogram.size": 64, "args.histogram.contents": "0", "args.hot_count.size": 1},
        **{"args.hot_count.contents": "zeros", "args.raw.contents": tmp_path / "raw.npy"},
        **{
            "args.dark.size": "44 * 72",
            "args.dark.contents": "i % 7",
            "args.curve.contents": tmp_path / "curve.csv",
        },
        **{"args.black": 64, "args.hot_threshold": 500, "args.gains": texts.show(gains)},
        **{"args.lens.centre_x": 40, "args.lens.centre_y": 20, "args.lens.shift": 7, "args.lens.points": 16},
        **{
            "args.lens.falloff.size": 16,
            "args.lens.falloff.contents": "256 + 3 * i",
            "args.saturation": 1.25,
        },
        **{"args.seed": 12345, "args.alpha": 200, "symbols.colour_matrix.contents": texts.show(matrix)},
    }.items():
        app.fill(key, text)
    app.run()
    assert app.problems == []
    dark = np.arange(raw.size).reshape(raw.shape) % 7
    picture, histogram, hot = developed(raw, dark, curve, 256 + 3 * np.arange(16), matrix, gains)
    buffers = app.view("Buffers")
    for name, expected in (("picture", picture), ("histogram", histogram), ("hot_count", [hot])):
        buffers.name.setCurrentText(name)
        assert np.array_equal(app.settle().view("Buffers").array, expected)
    assert hot > 10

    dialogs.files = [tmp_path / "develop.toml"]
    app.command("Save as an experiment…")
    assert np.array_equal(
        explorer.run(tmp_path / "develop.toml", gpu="rx7900xtx").outputs["picture"], picture
    )


def test_a_pasted_kernel_runs_on_guesses_that_are_marked(app):
    app.paste(AXPY)
    keys = ("global_size", "local_size", "args.a", "args.n", "args.x.size", "args.x.contents")
    assert {app.field(key).property("role") for key in keys} == {"guessed"}
    app.fill("args.n", 1000).fill("args.a", 0.5).fill("args.x.contents", "iota").fill("args.y.contents", 1)
    assert np.array_equal(app.run().result.outputs["y"][:1000], 1 + 0.5 * np.arange(1000))


def test_edits_survive_a_recompile_and_guesses_follow_them(app):
    app.paste(AXPY).fill("args.x.contents", "iota").fill("args.n", 512).fill("args.a", 7)
    app.edit("float a, ", "").edit("int n)", "float a, float b, int n)").edit("axpy", "renamed")
    assert [
        (app.field(key).text(), app.field(key).property("role")) for key in ("args.a", "args.x.contents")
    ] == [
        ("7", ""),
        ("iota", ""),
    ]
    assert app.field("args.b").property("role") == "guessed"
    assert app.session.build.prepared.workload.buffers["x"].size == 512
    app.fill("args.a", "")
    assert app.field("args.a").property("role") == "guessed"


def test_each_kernel_of_a_file_keeps_its_own_launch(app):
    text = app.view("Source").editor.text
    app.paste(text + AXPY).fill("kernel", "axpy").fill("args.n", 64).fill("kernel", "scale")
    assert app.field("args.factor").text() == "3"
    assert app.fill("kernel", "axpy").field("args.n").text() == "64"
    assert app.paste(text).field("global_size").text() == "n"


def test_a_bad_launch_is_explained_and_the_listing_still_shows(app):
    app.fill("global_size", 1000)
    ((severity, place, text),) = app.problems
    assert (severity, place) == ("error", "Launch") and "1024" in text
    assert "s_endpgm" in app.view("ISA").editor.text
    assert app.run() is None
    app.fill("max_cycles", "soon")
    assert app.field("max_cycles").property("role") == "refused"


def test_a_second_dispatch_and_an_expected_result(app):
    app.press("Add a dispatch", "Launch")
    app.settle().fill("args.in.buffer", "out").fill("args.factor", 2)
    assert np.array_equal(app.run().result.outputs["out"], (np.arange(8192) * 3 + 1000) * 2 + 1000)
    app.press("Check a buffer", "Launch").command("Buffer out")
    app.fill("expect.out", "6 * i + 3000").run()
    assert app.window.summary.verdict.text() == "The result is as expected."
    app.fill("expect.out", "6 * i").run()
    assert "out[0] is 3000" in app.view("Findings").cards[0].text


@pytest.mark.parametrize(
    ("text", "sizes"),
    [
        ("16x16", [16, 16]),
        ("640 x 480", [640, 480]),
        ("0x100", ["0x100"]),
        ("1,048,576", [1048576]),
        ("128,128", [128, 128]),
        ("round_up(n, 64), max_x", ["round_up(n, 64)", "max_x"]),
    ],
)
def test_sizes_as_people_type_them(text, sizes):
    assert texts.sizes(text) == sizes


def test_a_new_fill_drops_what_does_not_go_with_it():
    random = Buffer("int", count=8, fill="random", range=[1, 5], seed=3)
    assert texts.with_contents(random, "iota", None) == Buffer("int", count=8, fill="iota")
    assert texts.with_contents(random, "1, 2", None) == Buffer("int", values=[1, 2])
    assert texts.with_contents(random, "a.npy", Path("/data")) == Buffer(file=Path("/data/a.npy"))
