"""Saving without loss: over a file that someone else's editor made, or with temporary data. No Qt."""

import codecs
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from explorer.errors import ExplorerError
from explorer.experiment import Experiment
from explorer.paths import write_atomically
from explorer.textfiles import read_text, read_toml

CAPTURE_PREFIX = "gpu-explorer-program-"  # of the temporary folders that hold a program's launches


def _bytes_of(path: Path) -> bytes:
    with suppress(OSError):
        if path.is_file():
            return path.read_bytes()
    return b""


def write_text(path: Path, text: str) -> None:
    """As UTF-8, with the line endings and the byte order mark of what was there."""
    before = _bytes_of(path)
    text = text.replace("\n", "\r\n") if b"\r" in before else text
    encoding = "utf-8-sig" if before.startswith(codecs.BOM_UTF8) else "utf-8"
    write_atomically(path, text.encode(encoding, errors="replace"))


def is_utf8(path: Path) -> bool:
    try:
        _bytes_of(path).decode()
    except UnicodeDecodeError:
        return False
    return True


def has_comments(path: Path) -> bool:
    """Of a TOML file: whether some of its `#` signs are in no key or value."""
    try:
        return read_text(path).count("#") > str(read_toml(path)).count("#")
    except ExplorerError:
        return False


def with_lasting_data(experiment: Experiment, path: Path) -> Experiment:
    """Copies a captured launch's data into a folder beside the experiment's file."""
    copies = {
        file: path.absolute().with_name(f"{path.stem}-data") / file.name
        for file in experiment.data_files
        if any(part.startswith(CAPTURE_PREFIX) for part in file.parts) and file.is_file()
    }
    for file, copy in copies.items():
        write_atomically(copy, file.read_bytes())

    def moved(section: str) -> dict[str, Any]:
        tables = getattr(experiment, section).items()
        return {
            name: replace(each, file=copies[each.file])
            for name, each in tables
            if getattr(each, "file", None) in copies
        }

    return experiment.merged(**{section: moved(section) for section in ("buffers", "symbols", "expect")})
