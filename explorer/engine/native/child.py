"""Has another process compile a part of the engine: compiling holds the GIL, and numba is slow to import."""

import base64
import os
import subprocess
import sys
from collections.abc import Callable

from explorer.errors import ExplorerError
from explorer.paths import PACKAGE

# A frozen app has no interpreter to give a module to. It starts itself, with this word first.
FROZEN_FLAG = "--compile-engine"
# The first words of the lines that the child prints. Any other line is a complaint.
PROGRESS, CODE = "progress", "code"
_LONGEST_COMPLAINT = 3000


def compile_in_child(part: str, on_progress: Callable[[float], None]) -> bytes:
    """The part's object code. An exception from `on_progress` stops the child."""
    code, complaints = b"", ""
    with _start(part) as child:
        try:
            for line in child.stdout or ():
                word, _, rest = line.partition(" ")
                if word == PROGRESS:
                    on_progress(float(rest))
                elif word == CODE and rest.endswith("\n"):
                    code = base64.b64decode(rest)
                else:
                    complaints += line
        except BaseException:
            child.kill()
            raise
    if child.returncode or not code:
        reason = complaints[-_LONGEST_COMPLAINT:] or f"Its compiler ended with status {child.returncode}."
        raise ExplorerError(f"The simulator could not be compiled.\n{reason}")
    return code


def _start(part: str) -> subprocess.Popen[str]:
    words = [FROZEN_FLAG] if getattr(sys, "frozen", False) else ["-P", "-m", "explorer.engine.native.compile"]
    search_path = os.pathsep.join(filter(None, (str(PACKAGE.parent), os.environ.get("PYTHONPATH"))))
    try:
        return subprocess.Popen(
            [sys.executable, *words, part],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            env=os.environ | {"PYTHONPATH": search_path},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError as error:
        raise ExplorerError(f"Cannot start the simulator's compiler: {error.strerror}.") from error
