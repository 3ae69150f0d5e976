"""Printing: plain text that stays plain, errors, JSON and a progress bar."""

import json
import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console, RenderableType
from rich.text import Text

from explorer.errors import ExplorerError, InputError, LocatedError

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_WIDTH_OF_A_FILE = 120


def console(*, stderr: bool = False) -> Console:
    """It reads no markup, so that a name such as `a[i]` prints as it is."""
    made = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not made.is_terminal:
        made.width = _WIDTH_OF_A_FILE
    return made


def plain(text: object, style: str = "") -> Text:
    """Text from a user's file, with whatever would command the terminal spelled out."""
    return Text(_CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(text)), style)


def show(renderable: RenderableType) -> None:
    """Prints without the spaces that pad a table's lines, which would spoil a pasted report."""
    screen = console()
    with screen.capture() as captured:
        screen.print(renderable)
    screen.print(Text.from_ansi(re.sub(r"(?m) +$", "", captured.get()).removesuffix("\n")), soft_wrap=True)


def exit_status(error: ExplorerError) -> int:
    return 2 if isinstance(error, InputError) else 1


def show_error(error: ExplorerError) -> None:
    label = "" if isinstance(error, LocatedError) else "error: "  # a diagnostic has its own
    console(stderr=True).print(Text.assemble((label, "bold red"), plain(error)), soft_wrap=True)


def print_json(data: Any) -> None:
    print(json.dumps(_without_nan(data), indent=2))


def _without_nan(data: Any) -> Any:
    """JSON has no NaN and no infinity."""
    if isinstance(data, dict):
        return {key: _without_nan(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_without_nan(value) for value in data]
    return None if isinstance(data, float) and not math.isfinite(data) else data


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    """Gives a function that takes the share done and what is being done. It draws only on a terminal."""
    screen = console(stderr=True)
    if not screen.is_terminal:
        yield lambda share, activity: None
        return
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn())
    with Progress(
        *columns, TimeElapsedColumn(), console=screen, transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("Compiling", total=None)
        # A task that reaches its total stops its clock, and more stages may follow.
        yield lambda share, activity: bar.update(
            task, total=1.0001, completed=share, description=plain(activity).plain
        )
