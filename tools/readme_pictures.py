"""Regenerates the README's and the tutorial's pictures from real runs. It needs no display."""

import os
import re
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageOps
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from explorer import cli
from explorer.drawing.palette import DARK
from explorer.drawing.place import parse_place
from explorer.drawing.poster import Poster
from explorer.drawing.replay import film, record
from explorer.experiment import open_experiment, prepare
from explorer.gui import theme
from explorer.gui.diagram.export import ensure_application, save_film, save_widget
from explorer.gui.diagram.painting import to_image
from explorer.gui.state.preferences import Arrangement, Preferences
from explorer.gui.state.session import Session
from explorer.gui.window import MainWindow

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"
SCENES = (
    ("hd5870", "stencil", "chip"),
    ("hd7970", "transpose", "chip"),
    ("mi100", "stencil", "chip"),
    ("rx7900xtx", "mandelbrot", "chip"),
    ("rx7900xtx", "mandelbrot", "cu40"),
    ("hd7970", "mandelbrot", "cu9/simd0"),
)
FRAMES_A_SCENE = 13
SHARES = {"explore": [270, 730], "explore side": [660, 340], "explore main": [750, 250], "pair": [600, 400]}
ACCESSES = {
    "transpose-naive.png": "naive.cl --access 6",
    "transpose-tiled.png": "tiled.cl --access 14",
    "transpose-conflicts.png": "tiled.cl --access 13",
    "transpose-padded.png": "tiled.cl --access 13 -D PAD=2",
    "journey.gif": "tiled.cl --access 11 --wave 900 --view journey",
}


def settle(session: Session) -> None:
    """Until nothing has been compiling, simulating or catching up with the cursor for a while."""
    quiet = 0
    while quiet < 10:
        QApplication.processEvents()
        time.sleep(0.02)
        running = session.wants_run or (session.run and session.run.active)
        quiet = 0 if running or session.is_building or session.workers.any_busy else quiet + 1


def screenshot(path: Path) -> None:
    """The knot's frame while its table is being drawn, beside the chip that draws it."""
    theme.apply("dark")
    arrangement = Arrangement(layout="explore", sizes=SHARES)
    window = MainWindow(Preferences(gpu="hd7970", arrangement=arrangement))
    window.begin("knot")
    window.resize(1920, 1080)
    window.show()
    session = window.session
    session.start()
    settle(session)
    session.playback.step_to(session.playback.frontier * 61 // 100)
    window.workspace.show_beside("Frame")
    editor = window.workspace.view("Source").findChild(QPlainTextEdit)
    assert editor is not None
    editor.setLineWrapMode(QPlainTextEdit.LineWrapMode.WidgetWidth)
    editor.setFocus()
    settle(session)
    save_widget(window, path, "GPU Explorer", scale=1)
    window.close()
    ImageOps.posterize(Image.open(path), 6).save(path, optimize=True)  # a palette would spoil the knot


def accesses(folder: Path) -> None:
    """Of the tutorial's own kernels."""
    tutorial = (IMAGES.parent / "tutorial.md").read_text(encoding="utf-8")
    for text, name in re.findall(r"```c\n(// (\S+).*?)```", tutorial, re.DOTALL):
        (folder / name).write_text(text, encoding="utf-8")
    for picture, command in ACCESSES.items():
        kernel, *words = command.split()
        path = IMAGES / picture
        if cli.main(["export", str(folder / kernel), *words, "--size", "1120x700", "-o", str(path)]):
            raise SystemExit(f"{picture} could not be drawn.")
        if path.suffix == ".png":
            image = Image.open(path).quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
            image.save(path, optimize=True)


def frames() -> Iterator[QImage]:
    for gpu, example, zoom in SCENES:
        workload = prepare(open_experiment(example), gpu).workload
        place = parse_place(zoom, workload.gpu)
        poster = Poster(workload.gpu, place, DARK, (960, 540))
        recording = record(workload, None, lambda share, activity: None)
        for moment in film(workload, recording, place.cus(workload.gpu), FRAMES_A_SCENE):
            yield to_image(poster.picture(moment, example))


def main() -> None:
    ensure_application()
    with tempfile.TemporaryDirectory() as state:
        os.environ["GPU_EXPLORER_STATE"] = state  # so that the user's own preferences stay as they are
        screenshot(IMAGES / "window.png")
        accesses(Path(state))
    save_film(frames(), IMAGES / "chips.gif")
    for path in sorted(IMAGES.iterdir()):
        print(f"{path.name}: {path.stat().st_size / 1024:.0f} KiB")


if __name__ == "__main__":
    main()
