"""Opening and saving experiments, and finding the examples and lessons."""

import math
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from explorer.compiler import Source
from explorer.engine.workload import Local
from explorer.errors import ExplorerError, InputError, describe, did_you_mean, located
from explorer.experiment.draw_tables import command_tables, with_draw_headings, with_draws_as_dispatches
from explorer.experiment.model import Buffer, Experiment, ImageSettings, Launch, Lesson, Step, Variant
from explorer.experiment.schema import FORMAT, Table
from explorer.experiment.variants import find_variant, with_variant
from explorer.hardware import Gpu, looks_like_a_model
from explorer.paths import RESOURCES, write_atomically
from explorer.runtime.elements import ElementType
from explorer.runtime.images import Image, Sampler
from explorer.textfiles import check_format, is_file, parse_toml_file, read_text

EXAMPLES = RESOURCES / "examples"
LESSONS = RESOURCES / "lessons"
_TOML = "*.[tT][oO][mM][lL]"
DEFAULT_EXAMPLE = "saxpy"
_SUGGESTED_ORDER = ("saxpy", "stencil", "transpose", "reduction", "histogram", "sgemm", "mandelbrot")
_FIRST_KEYS = ("name", "title", "gpu", "description", "source", "options", "parameters", "buffers")

Openable = str | PathLike[str] | Source | Experiment


def example_names() -> list[str]:
    """In the order that a beginner should try them."""
    return [*_SUGGESTED_ORDER, *sorted({path.stem for path in EXAMPLES.glob("*.toml")} - {*_SUGGESTED_ORDER})]


def examples(*gpus: Gpu) -> dict[str, Experiment]:
    """Those that all of these GPUs can run."""
    found = {name: read_experiment(EXAMPLES / f"{name}.toml") for name in example_names()}
    if all(gpu.draws for gpu in gpus):
        return found
    return {name: each for name, each in found.items() if not any(launch.draw for launch in each.dispatches)}


def read_experiment(path: Path) -> Experiment:
    text = read_text(path)
    table = parse_toml_file(text, path)
    path = path.absolute()
    with located(path.name):
        check_format(table.get("format", FORMAT), FORMAT)
        if "source" not in table and looks_like_a_model(table):
            raise InputError("this is a model of a GPU, not an experiment. Give it as the GPU.")
        if looks_like_a_lecture(table):
            raise InputError("this is a lecture, not an experiment. Give it to `gpu-explorer lecture`.")
        if re.search(r"\bdraw\b", text):
            table = with_draws_as_dispatches(table, text)
        return replace(Experiment.read(table, path.parent), path=path)


def looks_like_a_lecture(table: Mapping[str, Any]) -> bool:
    return "step" in table and "source" not in table


def open_experiment(target: Openable) -> Experiment:
    """A bare kernel gives an experiment with no dispatch. `LESSON:VARIANT` gives one variant."""
    if isinstance(target, Experiment):
        return target
    if isinstance(target, Source):
        return Experiment(target)
    if not isinstance(target, str | PathLike):
        raise InputError(
            f"Give a file's path, an example's name or an explorer.Source, not {describe(target)}."
        )
    if any(mark in str(target) for mark in "\n\0") or str(target).rstrip().endswith("}"):
        raise InputError("This looks like a kernel's text, not a path. Wrap it in explorer.Source(text).")
    whole, _, variant = str(target).rpartition(":")
    if whole.lower() in lesson_names() or whole.lower().endswith(".toml"):
        experiment = open_experiment(whole)
        return with_variant(experiment, find_variant(experiment, variant))
    path, name, names = Path(target), str(target).lower(), example_names()
    if name in names:
        path = EXAMPLES / f"{name}.toml"
    elif name in lesson_names():
        path = LESSONS / f"{name}.toml"
    elif os.path.isdir(path):  # noqa: PTH112 (this one never raises)
        example = "".join(f", such as {each}" for each in sorted(path.glob(_TOML))[:1])
        raise InputError(f"{path} is a folder. Name a kernel or an experiment in it{example}.")
    elif not path.suffix and not is_file(path):
        hint = did_you_mean(name, [*names, *lesson_names()]) or f" The examples are {', '.join(names)}."
        raise InputError(f"'{target}' is neither an example nor a kernel or experiment file.{hint}")
    return read_experiment(path) if path.suffix.lower() == ".toml" else Experiment(Source.from_file(path))


@dataclass(frozen=True)
class Shelf:
    lessons: dict[Path, Experiment]  # in their suggested order
    errors: list[ExplorerError]  # of the files that look like lessons, but cannot be read


def lesson_names() -> list[str]:
    return sorted(path.stem for path in LESSONS.glob("*.toml"))


def find_lessons(folder: Path = LESSONS) -> Shelf:
    """Looks in the folder and its direct subfolders. Other TOML files, such as models, are skipped."""
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}.")
    lessons, errors = {}, []
    for path in sorted([*folder.glob(_TOML), *folder.glob(f"*/{_TOML}")]):
        try:
            if re.search(r"\[\s*(lesson|variant)", read_text(path)):
                lessons[path] = read_experiment(path)
        except ExplorerError as error:
            errors.append(error)
    orders = {path: each.lesson.order for path, each in lessons.items() if each.lesson}
    ranked = sorted((math.inf if order is None else order, path) for path, order in orders.items())
    return Shelf({path: lessons[path] for _, path in ranked}, errors)


def save_experiment(experiment: Experiment, path: Path) -> None:
    """Refers to the source's file if that holds the same text. Otherwise it embeds the text."""
    write_atomically(path, experiment_text(experiment, path.absolute().parent).encode())


def experiment_text(experiment: Experiment, folder: Path) -> str:
    """The TOML for a file in this folder."""
    import tomlkit  # slow to import, and only saving needs it

    def inline(value: Any) -> Any:
        value = _plain(value, folder)
        if isinstance(value, Mapping):
            table = tomlkit.inline_table()
            table.update({key: inline(each) for key, each in value.items()})
            return table
        if isinstance(value, list | tuple):
            array = tomlkit.array()
            array.extend(map(inline, value))
            return array
        return tomlkit.string(value, multiline=True) if isinstance(value, str) and "\n" in value else value

    def section(value: Any) -> Any:
        """An experiment's and a variant's tables get a [heading]. Those within them are written inline."""
        if isinstance(value, tuple) and any(isinstance(each, Launch) and each.draw for each in value):
            return [section(each) for each in command_tables(value)]
        if isinstance(value, tuple) and all(isinstance(each, Table) for each in value):
            return [section(each) for each in value]
        table = _plain(value, folder)
        if isinstance(value, Experiment | Variant):
            keys = [*(key for key in _FIRST_KEYS if key in table), *table]
            return {key: section(table[key]) for key in keys if table[key]}
        if isinstance(table, Mapping):
            return {key: inline(each) for key, each in table.items()}
        return inline(table)

    return with_draw_headings(tomlkit.dumps({"format": FORMAT, **section(_with_images_declared(experiment))}))


def _with_images_declared(experiment: Experiment) -> Experiment:
    """A file has no place for an image among the arguments, so one from Python becomes a buffer."""
    buffers, names = dict(experiment.buffers), dict[int, str]()

    def declared(value: Any) -> Any:
        image = Image.read(value)
        if not image:
            return value
        if id(image.array) not in names:
            name = names[id(image.array)] = next(f"image{n}" for n in count(1) if f"image{n}" not in buffers)
            buffers[name] = Buffer(values=np.asarray(image.array), image=ImageSettings.of(image))
        return names[id(image.array)]

    def with_names(args: Any) -> Any:
        if isinstance(args, Mapping):
            return {key: declared(value) for key, value in args.items()}
        return type(args)(map(declared, args)) if isinstance(args, list | tuple) else args

    dispatches = tuple(replace(each, args=with_names(each.args)) for each in experiment.dispatches)
    return replace(experiment, buffers=buffers, dispatches=dispatches) if names else experiment


def _plain(value: Any, folder: Path) -> Any:
    """The value in TOML's own types, one level deep."""
    match value:
        case Local():
            return value.nbytes
        case Sampler():
            return value.text
        case Source():
            with suppress(InputError):
                if value.folder and read_text(value.folder / value.name) == value.text:
                    return _plain(value.folder / value.name, folder)
            return {"language": value.language, "text": value.text}
        case Buffer(values=np.ndarray() as array, type=None):
            return replace(value, type=ElementType(array.dtype).name).written()
        case Experiment(gpu=str(name)) | Step(gpu=str(name)):
            return value.written() | {"gpu": _gpu(name)}
        case Lesson() | Variant():
            table = value.written() | {"gpus": [*map(_gpu, value.gpus)]}
            return {key: each for key, each in table.items() if each not in ([], {})}
        case Table():
            return value.written()
        case np.ndarray() | np.generic():
            return value.tolist()
        case Path():
            with suppress(ValueError):  # it may be on another drive
                value = Path(os.path.relpath(value, folder))
            return value.as_posix()
    return "null" if value is None else value


def _gpu(name: str) -> str | Path:
    return Path(name) if name.lower().endswith(".toml") else name
