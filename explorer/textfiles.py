"""Reading files as people save them."""

import logging
import os
import re
import stat
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from explorer.errors import InputError, did_you_mean

MAX_TEXT_BYTES = 16 << 20
MAX_TOML_DEPTH = 20
_TOML_INTEGERS = range(-(1 << 63), 1 << 64)
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it warns that an empty file could not be decoded


def check_file(path: Path, most_bytes: int) -> None:
    """Refuses what is missing or too large, and devices and pipes, which could be read for ever."""
    try:
        status = path.stat()
    except (OSError, ValueError) as error:
        raise unreadable(path, error) from error
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{path} is not a file.")
    if status.st_size > most_bytes:
        raise InputError(f"{path} is larger than the limit of {most_bytes >> 20:,} MiB for such a file.")


def unreadable(path: Path, error: Exception) -> InputError:
    hint = ""
    if isinstance(error, FileNotFoundError):
        with suppress(OSError):
            hint = did_you_mean(path.name, (each.name for each in path.parent.iterdir()))
    return InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.{hint}")


def is_file(path: Path | str) -> bool:
    """Unlike `Path.is_file`, it never raises, not even for a name that is too long."""
    return os.path.isfile(path)  # noqa: PTH113


def named_path(name: str, folder: Path) -> Path:
    """Resolves a path that a file in this folder names. Windows' backslashes are accepted."""
    if "\0" in name:
        raise InputError(f"{name!r} is not a file's name.")
    return folder / name.replace("\\", "/")


def read_bytes(path: Path, most_bytes: int) -> bytes:
    check_file(path, most_bytes)
    try:
        return path.read_bytes()
    except OSError as error:
        raise unreadable(path, error) from error


def read_text(path: Path, most_bytes: int = MAX_TEXT_BYTES) -> str:
    """The file's text with plain newlines, whether it is UTF-8, UTF-16 or Latin-1."""
    from bs4 import UnicodeDammit  # slow to import, and every command imports this file

    text = UnicodeDammit(read_bytes(path, most_bytes), user_encodings=["utf-8", "latin-1"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError(f"{path} is not a text file. If it should be, save it as UTF-8.")
    return re.sub(r"\r\r?\n|\r", "\n", text)  # Python's csv module writes \r\r\n to a text file on Windows


def read_toml(path: Path) -> dict[str, Any]:
    return parse_toml_file(read_text(path), path)


def parse_toml_file(text: str, path: Path) -> dict[str, Any]:
    """Its errors name the file that the text came from."""
    try:
        return parse_toml(text)
    except InputError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error


def parse_toml(text: str) -> dict[str, Any]:
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{error}.{_culprit(text, str(error))}") from error
    except (RecursionError, ValueError) as error:
        raise InputError("a value is nested too deeply, or a number is too long.") from error
    _check_values(table, ())
    return table


def check_format(version: object, known: int) -> None:
    if type(version) is not int or version != known:
        is_newer = isinstance(version, int | float) and version > known
        cause = "the file is from a newer GPU Explorer" if is_newer else "its format is unknown"
        raise InputError(f"{cause} (format = {version!r}); this one reads format = {known}.")


def dotted(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Flattens nested tables to keys such as `l2.size`. TOML reads an unquoted dotted key as nested."""
    for key, value in table.items():
        if isinstance(value, Mapping) and value:
            yield from dotted(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _culprit(text: str, message: str) -> str:
    """The line that tomllib rejected, and a likely fix."""
    place = re.search(r"at line (\d+), column (\d+)", message)
    if not place:
        return ""
    line, column = text.split("\n")[int(place[1]) - 1], int(place[2]) - 1
    shown, character = f"\n    {line[max(column - 80, 0) : column + 40].strip()}", line[column : column + 1]
    if "\\" in line and re.search("'\\\\'|hex value|Unicode", message):
        return f"{shown}\nWrite a path with / in place of \\."
    if not character.isascii():
        return f"{shown}\nThere is a character U+{ord(character):04X} there, where TOML needs a plain one."
    if re.search(r"=\s*[\d.]+\s*[KMGT]i?B", line, re.I):
        return f'{shown}\nA size with a unit goes in quotes, as in "2 MiB".'
    return shown


def _check_values(value: object, keys: tuple[str, ...]) -> None:
    """Refuses very deep nesting and huge integers, so that the code that reads the table need not."""
    if isinstance(value, dict | list):
        if len(keys) > MAX_TOML_DEPTH:
            raise InputError(f"{keys[0]} is nested more than {MAX_TOML_DEPTH} deep.")
        for key, each in value.items() if isinstance(value, dict) else (("", each) for each in value):
            _check_values(each, (*keys, key))
    elif isinstance(value, int) and value not in _TOML_INTEGERS:
        raise InputError(f"{'.'.join(filter(None, keys))} has more than 64 bits.")
