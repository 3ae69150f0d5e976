import json
import os
import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageSequence

from explorer.cli import main


def export(path, *words):
    assert main(["export", *words, "-o", str(path)]) == 0
    return path


def svg_texts(path):
    elements = list(ElementTree.parse(path).iter())
    assert {element.tag.split("}")[1] for element in elements} - {"path", "polygon"} == {
        "svg",
        "title",
        "rect",
        "text",
    }
    return [element.text for element in elements if element.tag.endswith("}text")]


def test_an_svg_holds_shapes_and_text_with_a_title_and_a_legend(tmp_path):
    texts = svg_texts(export(tmp_path / "chip.svg", "--gpu", "MI100", "--set", "chip.compute_units=64"))
    assert {"Instinct MI100", "No graphics pipeline", "Matrix", "Not simulated"} <= set(texts)
    assert texts.count("HBM2") == 4
    assert any("64 CUs" in text for text in texts)


def test_a_chosen_cycle_shows_that_cycles_waves(tmp_path):
    words = ("saxpy", "--set", "n=65536", "--zoom", "cu3/simd1", "--cycle")
    assert "0 of 10 slots taken" in svg_texts(export(tmp_path / "launch.svg", *words, "0"))
    running = svg_texts(export(tmp_path / "running.svg", *words, "2500"))
    assert {"saxpy", "cycle 2,500 · 2.70 µs"} <= set(running)
    assert any(text.startswith("s_waitcnt") for text in running)


@pytest.mark.parametrize(("theme", "page"), [("light", (255, 255, 255)), ("dark", (18, 21, 28))])
def test_a_png_has_the_size_and_theme_asked_for(tmp_path, theme, page):
    image = Image.open(export(tmp_path / "a.PNG", "--size", "800x450", "--scale", "1.5", "--theme", theme))
    assert (image.size, image.getpixel((1, 1))) == ((1200, 675), page)


def test_a_gif_moves(tmp_path):
    path = export(tmp_path / "run.gif", "saxpy", "--set", "n=65536", "--frames", "5", "--size", "640x360")
    frames = [np.array(frame.convert("RGB"))[60:] for frame in ImageSequence.Iterator(Image.open(path))]
    assert len(frames) == 5
    assert tuple(frames[3][0, 0]) == (18, 21, 28)
    assert (frames[0] != frames[2]).any(axis=-1).mean() > 0.05


def test_a_pdf_is_written_with_no_display_as_vectors_and_text(tmp_path):
    absent = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in absent}
    code = "import sys; from explorer.cli import main; sys.exit(main())"
    subprocess.run(
        [sys.executable, "-c", code, "export", "-o", tmp_path / "a.pdf"], env=environment, check=True
    )
    content = (tmp_path / "a.pdf").read_bytes()
    assert re.search(rb"/MediaBox \[0 0 1200(\.0+)? 675(\.0+)?\]", content)
    assert b"SourceSansPro" in content
    assert b"/Subtype /Image" not in content


@pytest.mark.parametrize(
    ("name", "words", "complaint"),
    [
        ("a.jpg", "", "End the name in"),
        ("a.gif", "", "name a FILE"),
        ("a.svg", "--cycle 5", "name a FILE"),
        ("a.svg", "--zoom cu32", "CUs are 0 to 31"),
        ("a.svg", "--size 10x10", "--size takes"),
        ("a.png", "--scale 0", "A scale of 0"),
        ("a.png", "--scale nan", "A scale of nan"),
        ("a.png", "--scale 1000", "250 million"),
        ("a.svg", "--set l2.sise=1", "Did you mean"),
        ("a.svg", "saxpy --set n=256 --cycle 99999999", "The run ends at cycle"),
        ("file/a.svg", "", "Cannot write"),
    ],
)
def test_a_bad_export_says_why_and_writes_nothing(tmp_path, capsys, name, words, complaint):
    (tmp_path / "file").touch()
    assert main(["export", *words.split(), "-o", str(tmp_path / name)]) == 2
    assert complaint in capsys.readouterr().err
    assert not (tmp_path / name).exists()


def test_specs_prints_every_card_and_cuts_no_figure(capsys):
    assert main(["specs", "all"]) == 0
    printed = capsys.readouterr().out
    assert all(text in printed for text in ("HD 4870", "RX 7900 XTX", "184,566 GFLOPS", "specs only"))
    assert "…" not in printed


def test_specs_as_json_has_values_ratios_and_sources(capsys):
    assert main(["specs", "hd5870", "--baseline", "hd4870", "--json"]) == 0
    threads = json.loads(capsys.readouterr().out)["hd5870"]["Concurrent threads"]
    assert (threads["value"], threads["ratio"]) == (31744, 2)
    assert any("radeon driver" in line for line in threads["sources"])
    assert main(["specs", "--sort", "fp33"]) == 2


def test_a_kernel_that_returns_before_a_barrier_can_be_drawn(tmp_path):
    kernel = tmp_path / "early.cl"
    kernel.write_text("""kernel void early(global int *out) {
        if (get_local_id(0) >= 64) return;
        barrier(CLK_GLOBAL_MEM_FENCE);
        out[get_global_id(0)] = 1;
    }""")
    launch = (str(kernel), "--set", "global_size=128", "--set", "local_size=128")
    assert main(["run", *launch]) == 1
    assert any("early" in text for text in svg_texts(export(tmp_path / "chip.svg", *launch, "--zoom", "cu0")))
