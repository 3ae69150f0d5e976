"""Finding lessons: the bundled ones, and those in any folder."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from explorer.errors import ExplorerError, InputError
from explorer.experiment.model import Experiment
from explorer.experiment.reading import read_experiment
from explorer.paths import RESOURCES
from explorer.textfiles import read_text

LESSONS = RESOURCES / "lessons"
_TOML = "*.[tT][oO][mM][lL]"


@dataclass(frozen=True)
class Shelf:
    lessons: dict[Path, Experiment]  # in their suggested order
    errors: list[ExplorerError]  # of the files that look like lessons, but cannot be read


def lesson_names() -> list[str]:
    return sorted(path.stem for path in LESSONS.glob("*.toml"))


def find_lessons(folder: Path = LESSONS) -> Shelf:
    """In the folder, and in those directly inside it. Other TOML files, such as models, are passed over."""
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}.")
    found, errors = [], []
    for path in sorted([*folder.glob(_TOML), *folder.glob(f"*/{_TOML}")]):
        try:
            if re.search(r"\[\s*(lesson|variant)", read_text(path)):
                found.append((path, read_experiment(path)))
        except ExplorerError as error:
            errors.append(error)
    ranked = [
        (math.inf if each.lesson.order is None else each.lesson.order, path, each)
        for path, each in found
        if each.lesson
    ]
    return Shelf({path: each for _, path, each in sorted(ranked, key=lambda entry: entry[:2])}, errors)
