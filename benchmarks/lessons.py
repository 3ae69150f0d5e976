"""Times every variant of every lesson in the window: until something moves, and until it has ended.

    python benchmarks/lessons.py [LESSON ...]

Exits with 1 if a variant fails or misses its target.
"""

import os
import sys
import tempfile
from collections.abc import Iterator

from window import rest, settle, wait

from explorer import engine
from explorer.experiment.lessons import lesson_names
from explorer.experiment.variants import variants_of
from explorer.gui.application import new_application, open_window
from explorer.gui.display import display_problem
from explorer.gui.window import MainWindow

MOST_SECONDS, MOST_SECONDS_BY_LESSON = 10, {"cache-tiling": 60}


def variant_times(window: MainWindow, name: str) -> Iterator[tuple[float, float]]:
    session, course = window.session, window.classroom.course
    window.files.open(name)
    for number, variant in enumerate(variants_of(course.experiment)):
        if number:
            course.choose(variant)
        moving = wait(lambda: not session.wants_run and (session.playback.cycle or not session.run))[0]
        rest_of_it = wait(lambda: not (session.run and session.run.active))[0]
        if not (session.run and session.run.result):
            sys.exit(f"{name}, {variant.name}, failed")
        yield moving, moving + rest_of_it
        session.stop()
        settle(window)


def main() -> int:
    if display_problem():
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    engine.build()
    is_met = True
    with tempfile.TemporaryDirectory() as folder:
        os.environ["GPU_EXPLORER_STATE"] = folder
        application = new_application()
        window = open_window(None)
        window.tour.hide()
        rest(1)
        print(f"{window.width()}x{window.height()} on {application.platformName()}; each lesson's slowest")
        for name in sys.argv[1:] or lesson_names():
            moving, ended = map(max, zip(*variant_times(window, name), strict=True))
            target = MOST_SECONDS_BY_LESSON.get(name, MOST_SECONDS)
            verdict = "" if ended <= target else "  MISSED"
            print(f"{name:20} moves in {moving:4.1f} s, ends in {ended:4.1f} s (at most {target}){verdict}")
            is_met &= ended <= target
        window.close()
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())
