"""The time of a frame at 1920x1080 while a simulation runs: the diagram, Lanes, Bundles and Matrix.

Run `python benchmarks/animation.py`. Qt's raster engine draws in software; with no display, off screen.
"""

import os
import statistics
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

import explorer
from explorer import engine
from explorer.drawing.moment import Moment
from explorer.drawing.replay import film, record
from explorer.drawing.shapes import Draw
from explorer.drawing.simd.bundles import Bundles, bundle_grid
from explorer.drawing.simd.masks import mask_history
from explorer.drawing.simd.subjects import first_with_tiles, wave_on
from explorer.drawing.simd.tiles import Pick, matrix_tiles
from explorer.engine.workload import Workload
from explorer.experiment import open_experiment, prepare
from explorer.gui import theme
from explorer.gui.diagram.view import DiagramView
from explorer.gui.display import display_problem
from explorer.gui.widgets.picture_pane import PicturePane

FRAME_TARGET_MS = 16
IDLE_TARGET_SHARE = 0.01
FRAMES = 120
MFMA = explorer.Source(
    """kernel void product(global float16 *d) {
        d += get_global_id(0);
        *d = __builtin_amdgcn_mfma_f32_32x32x2f32(d->s0, d->s1, *d, 0, 0, 0);
    }""",
    language="opencl",
)


def simulate_until(stop: threading.Event, workload: Workload) -> None:
    while not stop.is_set():
        simulation = engine.Simulation(workload, record=True)
        while not simulation.finished and not stop.is_set():
            simulation.advance()


def report(workload: Workload, kernel: str, picture: str, frames: Iterable[Callable[[], object]]) -> float:
    """Prints a frame's milliseconds on the clock and of this thread's CPU, and returns the latter."""
    stop = threading.Event()
    rival = threading.Thread(target=simulate_until, args=(stop, workload))
    rival.start()
    wall, cpu = [], []
    for frame in frames:
        started, used = time.perf_counter(), time.thread_time()
        frame()
        wall.append((time.perf_counter() - started) * 1e3)
        cpu.append((time.thread_time() - used) * 1e3)
        QApplication.processEvents()
    stop.set()
    rival.join()
    slow, used = statistics.quantiles(wall, n=10)[-1], statistics.median(cpu)
    figures = f"{statistics.median(wall):8.1f}{slow:8.1f}{used:12.1f}"
    print(f"{workload.gpu.short_name:<12}{kernel:<12}{picture:<12}{figures}")
    return used


def show_moment(view: DiagramView, moment: Moment) -> None:
    view.show_moment(moment)
    view.canvas.repaint()


def show_picture(pane: PicturePane, draw: Draw) -> None:
    pane.set_draw(draw)
    pane.repaint()


def pane_pictures() -> Iterator[tuple[Workload, str, str, list[Draw]]]:
    """Each frame scrolls by a row, or picks another lane."""
    workload = prepare(open_experiment("mandelbrot"), "hd5870").workload
    life, bundles = wave_on(workload, 0, None, None), Bundles(workload.gpu, workload.dispatches[0].program)
    yield workload, "mandelbrot", "Lanes", [partial(mask_history, life, row, row) for row in range(FRAMES)]
    yield workload, "mandelbrot", "Bundles", [partial(bundle_grid, bundles, row, row) for row in range(40)]
    workload = explorer.run(MFMA, "mi100", global_size=64, args=[np.zeros(1024, "f")]).simulation.workload
    instruction = first_with_tiles(workload, None)
    yield workload, "mfma", "Matrix", [partial(matrix_tiles, instruction, Pick(lane)) for lane in range(64)]


def cpu_share_while_waiting(seconds: float) -> float:
    loop, used = QEventLoop(), time.process_time()
    QTimer.singleShot(round(seconds * 1000), loop.quit)
    loop.exec()
    return (time.process_time() - used) / seconds


def main() -> int:
    if display_problem():
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    application = QApplication([])
    theme.apply("dark")
    view = DiagramView()
    view.setFixedSize(1920, 1080)
    view.show()
    print(f"{application.platformName()}; milliseconds a frame over {FRAMES} frames")
    print(f"{'GPU':<12}{'kernel':<12}{'picture':<12}{'median':>8}{'90th':>8}{'median CPU':>12}")
    medians = []
    for gpu in ("hd5870", "mi100", "rx7900xtx"):
        for example, places in (("sgemm", ("chip", "cu0", "cu0/simd0")), ("stencil", ("chip",))):
            workload = prepare(open_experiment(example), gpu).workload
            recording = record(workload, None, lambda share, activity: None)
            view.set_gpu(workload.gpu)
            for place in places:
                view.set_place(place)
                cpu_share_while_waiting(0.2)
                moments = film(workload, recording, view.needed_cus, FRAMES)
                medians.append(
                    report(workload, example, place, [partial(show_moment, view, each) for each in moments])
                )
    pane = PicturePane()
    pane.setFixedSize(1920, 1080)
    pane.show()
    cpu_share_while_waiting(0.2)
    for workload, kernel, name, draws in pane_pictures():
        medians.append(report(workload, kernel, name, [partial(show_picture, pane, draw) for draw in draws]))
    idle = cpu_share_while_waiting(3)
    print(f"Idle: {idle:.2%} of a core.")
    print(f"Targets: a median of CPU time under {FRAME_TARGET_MS} ms; idle under {IDLE_TARGET_SHARE:.0%}.")
    return 0 if max(medians) < FRAME_TARGET_MS and idle < IDLE_TARGET_SHARE else 1


if __name__ == "__main__":
    sys.exit(main())
