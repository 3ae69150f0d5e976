"""`gpu-explorer lecture`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from explorer.cli.export import Theme
from explorer.cli.terminal import console, plain, progress_bar
from explorer.errors import InputError

_TEXT_SCALE = 1.75  # as on a screen of 1920 × 1080


def lecture(
    file: Annotated[
        str, Argument(metavar="[FILE]", help="A lecture's file or name, or a lesson that has steps.")
    ] = "vliw-to-chiplets",
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write a PDF deck instead. This needs no display.")
    ] = None,
    theme: Annotated[
        Theme | None, Option(case_sensitive=False, help="The deck's colours. By default, dark.")
    ] = None,
    step: Annotated[int | None, Option(min=1, help="The step at which the window starts.")] = None,
) -> None:
    """Give a lecture in the window, or write it as a PDF deck."""
    from explorer import gui
    from explorer.gui.display import display_problem
    from explorer.lessons.lectures import open_lecture

    opened = open_lecture(file)
    count = len(opened.slides)
    if output is None:
        if theme:
            raise InputError("--theme goes with --output. In the window, Ctrl+Shift+L changes the theme.")
        if step and step > count:
            raise InputError(f"There is no step {step}: the lecture has {count}.")
        raise Exit(gui.main(on_open=lambda window: window.presenter.give(opened, (step or 1) - 1)))
    if step:
        raise InputError("A deck has every step, so --output takes no --step.")
    if missing := display_problem({"QT_QPA_PLATFORM": "offscreen"}):
        raise InputError(f"A deck is drawn by the window's toolkit. {missing}")
    from explorer.gui.diagram.export import check_format, ensure_application
    from explorer.gui.lectures.deck import Deck
    from explorer.gui.theme import apply

    check_format(output, [".pdf"])
    if not output.absolute().parent.is_dir():  # now, and not after every run
        raise InputError(f"There is no folder {output.parent}.")
    ensure_application()
    apply(theme or Theme.DARK, _TEXT_SCALE)
    deck = Deck(opened)
    with progress_bar() as on_progress:
        deck.progressed.connect(lambda done: on_progress(done / count, f"Step {done} of {count}"))
        deck.save(output)
    console().print(plain(f"Wrote {output}"), soft_wrap=True)
