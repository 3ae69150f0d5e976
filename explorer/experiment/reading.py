"""Experiment files to experiments. Keys and their kinds are checked here; values, when they are used."""

import keyword
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from explorer.compiler import Source
from explorer.errors import InputError
from explorer.experiment.expressions import evaluate_integer
from explorer.experiment.messages import describe, located, require_known
from explorer.experiment.model import Bookmark, Bounds, Buffer, ExpectedOutput, Experiment, Launch
from explorer.textfiles import read_toml

FORMAT = 1

Entry = TypeVar("Entry")
Kinds = Mapping[str, tuple[type, ...]]

_TEXT, _LIST, _TABLE, _NUMBER, _QUANTITY = (str,), (list,), (dict,), (int, float), (int, float, str)
_KIND_NAMES = {str: "text in quotes", list: "a list", dict: "a table", int: "a number", float: "a number"}
_EXPERIMENT: Kinds = {
    **{"format": _NUMBER, "title": _TEXT, "description": _TEXT, "source": _TEXT + _TABLE, "gpu": _TEXT},
    **dict.fromkeys(("parameters", "buffers", "symbols", "overrides", "expect"), _TABLE),
    **{"options": _LIST, "dispatch": _LIST + _TABLE, "bookmark": _LIST + _TABLE},
}
_SOURCE: Kinds = {"text": _TEXT, "language": _TEXT}
_BUFFER: Kinds = {
    **dict.fromkeys(("count", "fill", "seed"), _QUANTITY),
    **dict.fromkeys(("shape", "range", "values"), _LIST),
    **{"type": _TEXT, "file": _TEXT},
}
_LAUNCH: Kinds = {
    **dict.fromkeys(("global_size", "local_size"), _LIST + _QUANTITY),
    **{"kernel": _TEXT, "args": _LIST + _TABLE, "dynamic_lds": _QUANTITY},
}
_EXPECTED_VALUES: Kinds = {"file": _TEXT, "values": _LIST, "expression": _QUANTITY, "reference": _TEXT}
_EXPECTED_OUTPUT: Kinds = {**_EXPECTED_VALUES, "rtol": _NUMBER, "atol": _NUMBER}
_BOOKMARK: Kinds = {"name": _TEXT, "gpu": _TEXT, "cycle": _NUMBER, "place": _TEXT, "tabs": _LIST}
_BOUNDS: Kinds = {"min": _QUANTITY, "max": _QUANTITY}


def read_experiment(path: Path) -> Experiment:
    table = read_toml(path)
    path = path.absolute()
    folder = path.parent
    with located(path.name):
        _check_format(table.get("format", FORMAT))
        _check_keys(table, _EXPERIMENT)
        if not all(isinstance(option, str) for option in table.get("options", ())):
            raise InputError('options must be a list of texts, such as ["-DTILE=16"].')
        for name in table.get("parameters", {}):
            if not name.isidentifier() or keyword.iskeyword(name):
                raise InputError(f"parameters: '{name}' cannot be used as a name in an expression.")
        gpu = table.get("gpu")
        return Experiment(
            dispatches=_series(table, "dispatch", lambda entry: Launch(**_check_keys(entry, _LAUNCH))),
            bookmarks=_series(table, "bookmark", _bookmark),
            buffers=_entries(table, "buffers", _buffer, folder),
            symbols=_entries(table, "symbols", _buffer, folder),
            expect=_entries(table, "expect", _expectation, folder),
            parameters=table.get("parameters", {}),
            options=tuple(table.get("options", ())),
            overrides=dict(dotted(table.get("overrides", {}))),
            source=_source(table.get("source"), folder),
            title=table.get("title", ""),
            description=table.get("description", ""),
            gpu=str(folder / gpu) if gpu and gpu.lower().endswith(".toml") else gpu,
            path=path,
        )


def _check_format(version: object) -> None:
    if version != FORMAT:
        newer = isinstance(version, int) and version > FORMAT
        cause = "the file is from a newer GPU Explorer" if newer else "its format is unknown"
        raise InputError(f"{cause} (format {version!r}); this one reads format {FORMAT}.")


def _check_keys(table: object, kinds: Kinds) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise InputError(f"{describe(table)} is not a table; its keys would be {', '.join(kinds)}.")
    require_known(table, kinds, "key")
    for key, value in table.items():
        if type(value) not in kinds[key]:
            wanted = " or ".join(dict.fromkeys(_KIND_NAMES[kind] for kind in kinds[key]))
            raise InputError(f"{key} must be {wanted}, not {describe(value)}.")
    return table


def _entries(
    table: Mapping[str, Any], section: str, read: Callable[[Any, Path], Entry], folder: Path
) -> dict[str, Entry]:
    entries = {}
    for name, entry in table.get(section, {}).items():
        with located(f"{section}.{name}"):
            entries[name] = read(entry, folder)
    return entries


def _series(table: Mapping[str, Any], key: str, read: Callable[[Any], Entry]) -> tuple[Entry, ...]:
    """The `[[key]]` tables, or a single `[key]`."""
    written = table.get(key, [])
    entries = []
    for number, entry in enumerate(written if isinstance(written, list) else [written], 1):
        with located(f"{key} {number}"):
            entries.append(read(entry))
    return tuple(entries)


def _bookmark(entry: object) -> Bookmark:
    table = _check_keys(entry, _BOOKMARK)
    if "name" not in table:
        raise InputError("name is missing.")
    with located("cycle"):
        table["cycle"] = evaluate_integer(table.get("cycle", 0), {}, least=0)
    table["tabs"] = tuple(map(str, table.get("tabs", ())))
    return Bookmark(**table)


def _with_paths(table: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    return {**table, **{key: _path(table[key], folder) for key in ("file", "reference") if key in table}}


def _path(text: str, folder: Path) -> Path:
    if "\0" in text:
        raise InputError(f"{text!r} is not a file's name.")
    return folder / text.replace("\\", "/")  # the file may have been written on Windows


def _source(source: object, folder: Path) -> Source:
    if source is None:
        raise InputError('source is missing; name the kernel\'s file, as in source = "saxpy.cl".')
    with located("source"):
        if isinstance(source, str):
            return Source.from_file(_path(source, folder))
        table = _check_keys(source, _SOURCE)
        if "text" not in table:
            raise InputError("text is missing.")
        return Source(**table, folder=folder)


def _buffer(entry: object, folder: Path) -> Buffer:
    if isinstance(entry, list | int | float):
        return Buffer(values=entry if isinstance(entry, list) else [entry])
    return Buffer(**_with_paths(_check_keys(entry, _BUFFER), folder))


def _expectation(entry: object, folder: Path) -> ExpectedOutput | Bounds:
    table = _check_keys(entry, {**_EXPECTED_OUTPUT, **_BOUNDS})
    if table and table.keys() <= _BOUNDS.keys():
        return Bounds(**table)
    if table.keys() & _BOUNDS.keys() or len(table.keys() & _EXPECTED_VALUES.keys()) != 1:
        raise InputError(
            f"give one of {', '.join(_EXPECTED_VALUES)} for a buffer, or min and max for a counter."
        )
    return ExpectedOutput(**_with_paths(table, folder))


def dotted(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Tables within tables, as `l2.size`: TOML reads an unquoted dotted key that way."""
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from dotted(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
