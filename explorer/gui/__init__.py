"""The window. Qt is imported only once `main` knows that it can start."""

import gc
from collections.abc import Callable
from typing import TYPE_CHECKING

from explorer.errors import InputError
from explorer.gui.display import display_problem

if TYPE_CHECKING:
    from explorer.gui.window import MainWindow


def main(file: str | None = None, on_open: Callable[["MainWindow"], object] | None = None) -> int:
    """Open the window on a kernel, an experiment or an example's name. Returns the exit status."""
    if problem := display_problem():
        raise InputError(problem)
    gc.disable()  # start-up makes many objects and no garbage; `application` enables it again
    from explorer.gui.application import run_application

    return run_application(file, on_open)
