"""`gpu-explorer lessons`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich.table import Table
from rich.text import Text
from typer import Argument, Exit, Option

from explorer.cli import options
from explorer.cli.terminal import plain, print_json, show, show_error

if TYPE_CHECKING:
    from explorer.lessons.catalogue import Entry


def lessons(
    folder: Annotated[Path | None, Argument(metavar="[FOLDER]", help="A folder of your own lessons.")] = None,
    gpu: Annotated[
        str | None, Option("--gpu", "-g", metavar="GPU", help="Only the lessons that run on this GPU.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """List the bundled lessons, or those in a folder, by theme."""
    # Imported here, so that --help answers at once.
    from explorer.experiment.files import LESSONS, find_lessons
    from explorer.hardware import load_gpu
    from explorer.lessons.catalogue import catalogue

    wanted = load_gpu(gpu).short_name if gpu else None
    shelf = find_lessons(folder or LESSONS)
    entries = [each for each in catalogue(shelf) if not wanted or wanted in each.gpus]
    names = {each.path: str(each.path) if folder else each.path.stem for each in entries}
    if as_json:
        print_json({names[each.path]: _as_dict(each) for each in entries})
    elif entries:
        _show(entries, names)
    elif shelf.lessons:
        show(plain(f"No lesson is written for the {wanted}. `run LESSON --gpu {gpu}` tries one on it."))
    else:
        show(plain(f"There are no lessons in {folder}. A lesson is an experiment with a [lesson] table."))
    for error in shelf.errors:
        show_error(error)
    raise Exit(2 if shelf.errors else 0)


def _variants(entry: "Entry") -> list[str]:
    from explorer.experiment.model import variant_key

    return [variant_key(each.name) for each in entry.experiment.variants]


def _as_dict(entry: "Entry") -> dict[str, object]:
    return {
        "title": entry.experiment.title,
        "description": entry.experiment.description,
        "variants": _variants(entry),
        "path": str(entry.experiment.path),
        "theme": entry.theme,
        "beginner": entry.beginner,
        "gpus": entry.gpus,
    }


def _show(entries: list["Entry"], names: dict[Path, str]) -> None:
    """The advice on where to start comes last, where a terminal leaves it in view."""
    from explorer.lessons.catalogue import FIRST_HEADING, by_theme, for_beginners

    width = min(max(map(len, names.values())), 40)
    for theme, members in by_theme(entries).items():
        grid = Table.grid(padding=(0, 2))
        grid.add_column(overflow="fold", width=width)
        grid.add_column(overflow="fold")
        for each in members:
            about = each.experiment.description or each.experiment.title
            grid.add_row(plain(names[each.path], "bold cyan"), plain(about))
            details = ": ".join(filter(None, map(", ".join, (each.gpus, _variants(each)))))
            grid.add_row("", plain(details, "dim"))
        if theme:
            show(plain(theme, "bold underline"))
        show(grid)
        show("")
    first = [names[each.path] for each in for_beginners(entries)]
    if first:
        show(Text.assemble(plain(f"{FIRST_HEADING}: ", "bold"), plain(", ".join(first), "bold cyan")))
    example = [*first, *names.values()][0]
    show(plain(f"Run one with `gpu-explorer run {example}`; NAME:VARIANT runs one variant."))
