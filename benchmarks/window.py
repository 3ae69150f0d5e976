"""Times the window: starting, staying responsive during a run, stopping, seeking back and idling.

    python benchmarks/window.py [--gpu mi100] [--cpu-time]

It uses the display if there is one (`xvfb-run` will do), and draws off screen otherwise.
On a busy machine, --cpu-time leaves out the time that other programs take: it counts the CPU time
of all the app's threads, and for blocks of the GUI thread, that thread's own.
The exit status is 1 if a figure misses its target.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from explorer.gui.display import display_problem

if TYPE_CHECKING:
    from explorer.gui.window import MainWindow

ENDLESS = "__kernel void spin(__global volatile int *flag) { while (flag[0] != -1) flag[1]++; }"
FIRST_PAINT = """
import gc, os, time
gc.disable()  # as gui.main does before the imports that are needed early here
from explorer import gui
from explorer.gui.diagram.view import DiagramView
from PySide6.QtCore import QTimer
def report():
    print(time.process_time(), flush=True)
    os._exit(0)
DiagramView.paintEvent = lambda view, event: QTimer.singleShot(0, report)
gui.main(None)
"""
Figure = tuple[str, float, float, str]  # what, the measurement, its target, their unit


class Clocks:
    whole = gui_thread = time.perf_counter


def start_up(folder: Path) -> Figure:
    """From starting Python to the end of the first paint. The first start only fills the caches."""
    times = []
    environment = {
        **os.environ,
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(folder / "bytecode"),
    }
    for _ in range(6):
        began = time.perf_counter()
        cpu_time = float(subprocess.check_output([sys.executable, "-c", FIRST_PAINT], env=environment))
        times.append(cpu_time if Clocks.whole is time.process_time else time.perf_counter() - began)
    return "window up, median of 5", statistics.median(times[1:]), 2, "s"


def wait(condition: Callable[[], object]) -> tuple[float, float]:
    """Runs Qt's loop until the condition holds. Returns the time taken, and the longest gap in the loop."""
    from PySide6.QtCore import QEventLoop, Qt, QTimer

    loop, timer, ticks = QEventLoop(), QTimer(interval=2), [Clocks.gui_thread()]
    began = Clocks.whole()

    def tick() -> None:
        ticks.append(Clocks.gui_thread())
        if condition():
            loop.quit()

    timer.setTimerType(Qt.TimerType.PreciseTimer)
    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    timer.stop()
    return Clocks.whole() - began, max(later - earlier for earlier, later in pairwise(ticks))


def settle(window: "MainWindow") -> float:
    session = window.session
    return wait(lambda: not (session.wants_run or session.is_building or session.workers.any_busy))[0]


def run_example(window: "MainWindow", name: str) -> list[Figure]:
    session = window.session
    window.files.open(name)
    settle(window)
    session.start()
    simulating, blocked = wait(lambda: session.run and not session.run.active)
    middle = session.playback.cycle + session.playback.length // 5
    blocked = max(blocked, wait(lambda: session.playback.cycle > middle or session.playback.at_end)[1])
    seeks = []
    for tenths in range(10, -1, -1):
        session.playback.step_to(session.playback.length * tenths // 10)
        seeks.append(
            wait(lambda: (frame := session.replay.frame) and frame.cycle == session.playback.cycle)[0]
        )
    print(f"{name}: {session.playback.length:,} cycles, simulated in {simulating:.2f} s while playing")
    return [
        (f"{name}: longest block", blocked * 1000, 100, "ms"),
        (f"{name}: slowest seek back", max(seeks[1:]), 0.5, "s"),
    ]


def stop_and_idle(window: "MainWindow") -> list[Figure]:
    from explorer import Source

    session = window.session
    window.files.open(Source(ENDLESS))
    session.start()
    wait(lambda: session.playback.cycle > 20_000)
    session.stop()
    stopping = settle(window)
    rest(0.5)
    before = time.process_time()
    rest(3)
    return [
        ("Stop, until all workers end", stopping * 1000, 200, "ms"),
        ("idle CPU", (time.process_time() - before) / 3 * 100, 1, "%"),
    ]


def rest(seconds: float) -> None:
    from PySide6.QtCore import QEventLoop, QTimer

    loop = QEventLoop()
    QTimer.singleShot(round(seconds * 1000), loop.quit)
    loop.exec()


@contextmanager
def new_user() -> Iterator[Path]:
    """A built engine, somewhere to draw, and an empty folder for the window's settings."""
    from explorer import engine

    if display_problem():
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    engine.build()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["GPU_EXPLORER_STATE"] = folder
        yield Path(folder)


@contextmanager
def rested_window() -> Iterator["MainWindow"]:
    from explorer.gui.application import new_application, open_window

    application = new_application()
    window = open_window(None)
    window.tour.hide()
    rest(1)
    print(f"{window.width()}x{window.height()} on {application.platformName()}")
    yield window
    window.close()


def read_options(usage: str) -> argparse.Namespace:
    """Sets the clocks too."""
    parser = argparse.ArgumentParser(description=usage.splitlines()[0])
    parser.add_argument("--gpu", default="hd7970")
    parser.add_argument("--cpu-time", action="store_true")
    options = parser.parse_args()
    if options.cpu_time:
        Clocks.whole, Clocks.gui_thread = time.process_time, time.thread_time
    return options


def main() -> int:
    options = read_options(__doc__)
    from explorer.experiment import examples

    with new_user() as folder:
        figures = [start_up(folder)]
        with rested_window() as window:
            window.session.choose_gpu(options.gpu)
            print(window.session.gpu.name)
            for name in examples(window.session.gpu):
                figures += run_example(window, name)
            figures += stop_and_idle(window)
    for what, value, target, unit in figures:
        print(f"{what:36}{value:8.2f} {unit:3} target {target:g}{'' if value <= target else '  MISSED'}")
    return int(any(value > target for _, value, target, _ in figures))


if __name__ == "__main__":
    sys.exit(main())
