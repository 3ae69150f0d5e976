"""Opens the installed program's window on a kernel. On Linux it also presses Run and Quit, under Xvfb."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from user import PATIENCE_SECONDS, User, require

_WATCH_SECONDS = 5


@contextmanager
def virtual_display() -> Iterator[dict[str, str]]:
    if sys.platform != "linux":
        yield {}
        return
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1600x900x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield {"DISPLAY": f":{server.stdout.readline().strip()}"}
        finally:
            server.terminate()


def check_window(user: User, new_kernel: str) -> None:
    def listings() -> int:
        return len(list(user.home.rglob("listings/*")))

    def xdotool(*words: str) -> str:
        return subprocess.run(
            ["xdotool", *words], env=os.environ | display, capture_output=True
        ).stdout.decode()

    def wait_until(condition: Callable[[], object], claim: str) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (holds := bool(condition())) and app.poll() is None and time.monotonic() < deadline:
            time.sleep(0.2)
        if not holds:
            app.kill()
            require(False, f"{claim}:\n{app.communicate()[1]}")

    (user.folder / "shown.cl").write_text(new_kernel)
    before = listings()
    with virtual_display() as display, user.start("shown.cl", **display) as app:
        try:
            wait_until(lambda: listings() > before, "the window compiles its kernel")
            if display:
                find = ("search", "--onlyvisible", "--name", "shown.cl")
                wait_until(lambda: xdotool(*find), "a window with the file's name is on the screen")
                xdotool(*find, "windowfocus", "--sync")
                xdotool("key", "Escape", "F5")
            time.sleep(_WATCH_SECONDS)
            wait_until(lambda: app.poll() is None, "the window stays open")
            if display:
                xdotool("key", "ctrl+q")
                wait_until(lambda: app.poll() == 0, "Ctrl+Q closes the window")
        finally:
            app.kill()
        errors = app.communicate()[1]
    require("Traceback" not in errors, f"the window raises nothing:\n{errors}")
