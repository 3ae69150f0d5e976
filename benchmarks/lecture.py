"""Gives lectures in the window, and times each step from the key press until its picture is whole.

    python benchmarks/lecture.py [LECTURE or LESSON ...]

A key is pressed once the next run has been simulated ahead, as it is while a lecturer talks.
Times are CPU time, of all threads. Exits with 1 if a step cannot be shown, or the median misses its target.
"""

import statistics
import sys
import time
from collections.abc import Iterator

from window import new_user, rested_window, wait

from explorer.errors import ExplorerError
from explorer.gui.window import MainWindow
from explorer.lessons.lectures import lecture_names

MOST_SECONDS = 0.5


def step_times(window: MainWindow, name: str) -> Iterator[float]:
    presenter = window.presenter
    presenter.open(name)
    projector = presenter.projector
    errors: list[ExplorerError | None] = []
    projector.shown.connect(errors.append)
    for index, slide in enumerate(projector.lecture.slides):
        began = time.process_time()
        if index:
            presenter.advance(1)
        wait(lambda: not projector.guide.is_busy)
        if error := errors.pop():
            sys.exit(f"{name}, step {index + 1}: {error}")
        print(f"{index + 1:3}  {(seconds := time.process_time() - began):4.2f} s  {slide.step.title}")
        yield seconds
        presenter.session.playback.pause()
        wait(lambda: not projector.rehearsal.workers.any_busy)


def main() -> int:
    with new_user(), rested_window() as window:
        # The first step has nothing simulated ahead.
        times = [each for name in sys.argv[1:] or lecture_names() for each in [*step_times(window, name)][1:]]
    median = statistics.median(times)
    print(
        f"A step takes {median:.2f} s at the median (at most {MOST_SECONDS}), and {max(times):.2f} s at worst"
    )
    return int(median > MOST_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
