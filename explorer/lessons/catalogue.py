"""How lessons are listed: those for a beginner first, then by theme, each with the GPUs that it runs on."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from explorer.errors import ExplorerError
from explorer.experiment import DEFAULT_GPU, Experiment
from explorer.experiment.files import Shelf
from explorer.experiment.variants import gpus_of, variants_of
from explorer.hardware import load_specs

FIRST_HEADING = "Start here"
_NO_THEME = "Other lessons"


@dataclass(frozen=True)
class Entry:
    path: Path
    experiment: Experiment
    theme: str
    beginner: int | None
    gpus: tuple[str, ...]  # the short names of those that its variants run on


def catalogue(shelf: Shelf) -> list[Entry]:
    entries, short_name = [], cache(_short_name)
    for path, each in shelf.lessons.items():
        assert each.lesson
        names = (name or DEFAULT_GPU for variant in variants_of(each) for name in gpus_of(each, variant))
        gpus = tuple(dict.fromkeys(map(short_name, names)))
        entries.append(Entry(path, each, " ".join(each.lesson.theme.split()), each.lesson.beginner, gpus))
    return entries


def for_beginners(entries: Iterable[Entry]) -> list[Entry]:
    return sorted((each for each in entries if each.beginner), key=lambda each: each.beginner or 0)


def by_theme(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    """A theme stands where its first lesson does. If no lesson has one, the only heading is empty."""
    groups: dict[str, list[Entry]] = {}
    spellings: dict[str, str] = {}
    for each in entries:
        groups.setdefault(spellings.setdefault(each.theme.casefold(), each.theme), []).append(each)
    if "" in groups and len(groups) > 1:
        groups.setdefault(_NO_THEME, []).extend(groups.pop(""))
    return groups


def _short_name(gpu: str) -> str:
    try:
        return load_specs(gpu).short_name
    except ExplorerError:  # running the lesson says what is wrong
        return Path(gpu).name
