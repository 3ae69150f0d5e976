"""Times the pictures of one access: from a click to its paint, and the frames of a journey.

    python benchmarks/accesses.py [--gpu mi100] [--cpu-time]

On each example it opens every marked line's worst access, last line first so that each goes back in time.
The options and the exit status are those of window.py.
"""

import statistics
import sys
from typing import TYPE_CHECKING

from window import Clocks, Figure, new_user, read_options, rested_window, settle, wait

if TYPE_CHECKING:
    from explorer.gui.views.journey import JourneyPane
    from explorer.gui.window import MainWindow

PANES = ("Access", "Journey", "Sets")
FRAMES = 60


def open_accesses(window: "MainWindow", name: str) -> list[Figure]:
    from explorer.analysis.accesses import OnLine

    session, accesses = window.session, window.session.accesses
    window.files.open(name)
    window.workspace.show_view("Chip")
    settle(window)
    session.start()
    settle(window)
    session.playback.pause()
    settle(window)
    openings, frames = [], []
    for title in PANES:
        pane = window.workspace.show_view(title).pane
        settle(window)
        for line in sorted(window.workspace.view("Source").editor.access_lines, reverse=True):
            began = Clocks.whole()
            accesses.open(OnLine(line))
            wait(lambda: not accesses.is_busy)
            pane.repaint()
            openings.append(Clocks.whole() - began)
            if not (access := accesses.shown) or access.line != line:
                raise RuntimeError(f"{name}: line {line} did not open. {accesses.problem}")
            if title == "Journey":
                frames.append(frame_time(pane, access.issued, access.cycles))
    return [
        (f"{name}: slowest of {len(openings)} openings", max(openings), 0.5, "s"),
        (f"{name}: journey, median frame", max(frames) * 1000, 16, "ms"),
    ]


def frame_time(pane: "JourneyPane", issued: int, cycles: int) -> float:
    times = []
    for frame in range(FRAMES):
        began = Clocks.gui_thread()
        pane.show_cycle(issued + 1 + cycles * frame // FRAMES)
        pane.repaint()
        times.append(Clocks.gui_thread() - began)
    return statistics.median(times)


def main() -> int:
    options = read_options(__doc__)
    from explorer.experiment import examples

    with new_user(), rested_window() as window:
        window.session.choose_gpu(options.gpu)
        print(window.session.gpu.name)
        names = examples(window.session.gpu)
        figures = [figure for name in names for figure in open_accesses(window, name)]
    for what, value, target, unit in figures:
        print(f"{what:40}{value:8.2f} {unit:3} target {target:g}{'' if value <= target else '  MISSED'}")
    return int(any(value > target for _, value, target, _ in figures))


if __name__ == "__main__":
    sys.exit(main())
