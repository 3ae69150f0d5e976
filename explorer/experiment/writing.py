"""Experiments to experiment files."""

import os
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from explorer.compiler import Source
from explorer.engine.workload import Local
from explorer.errors import InputError
from explorer.experiment.elements import ElementType
from explorer.experiment.model import Buffer, Experiment
from explorer.experiment.reading import FORMAT
from explorer.paths import write_atomically
from explorer.textfiles import read_text


def save_experiment(experiment: Experiment, path: Path) -> None:
    """The source is named if its file holds the same text, and is written into the experiment if not."""
    try:
        write_atomically(path, experiment_text(experiment, path.absolute().parent).encode())
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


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
        return value

    def section(entries: Any) -> dict[str, Any]:
        return {key: inline(value) for key, value in _plain(entries, folder).items() if key != "guessed"}

    source, gpu = experiment.source, experiment.gpu
    content = {
        "format": FORMAT,
        "title": experiment.title,
        "description": experiment.description,
        "source": _plain(saved, folder)
        if (saved := _saved_file(source))
        else {"language": source.language, "text": tomlkit.string(source.text, multiline=True)},
        "gpu": _plain(Path(gpu), folder) if gpu and gpu.lower().endswith(".toml") else gpu,
        "options": list(experiment.options),
        **{
            name: section(getattr(experiment, name))
            for name in ("parameters", "overrides", "buffers", "symbols")
        },
        "dispatch": [section(launch) for launch in experiment.dispatches],
        "expect": section(experiment.expect),
        "bookmark": [section(bookmark) for bookmark in experiment.bookmarks],
    }
    return tomlkit.dumps({key: value for key, value in content.items() if value})


def _saved_file(source: Source) -> Path | None:
    if source.folder is None:
        return None
    path = source.folder / source.name
    try:
        return path if read_text(path) == source.text else None
    except InputError:
        return None


def _plain(value: Any, folder: Path) -> Any:
    """The value in TOML's own types, one level deep."""
    if isinstance(value, Local):
        return value.nbytes
    if isinstance(value, Buffer) and isinstance(value.values, np.ndarray) and not value.type:
        value = replace(value, type=ElementType(value.values.dtype).name)
    if is_dataclass(value):
        pairs = ((field, getattr(value, field.name)) for field in fields(value))
        return {field.name: each for field, each in pairs if each is not field.default}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Path):
        try:
            return Path(os.path.relpath(value, folder)).as_posix()
        except ValueError:  # on another drive
            return value.as_posix()
    return "null" if value is None else value
