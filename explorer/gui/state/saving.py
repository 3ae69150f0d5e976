"""Writing over a file that someone else's editor made. No Qt."""

import codecs
from contextlib import suppress
from pathlib import Path

from explorer.errors import ExplorerError
from explorer.paths import write_atomically
from explorer.textfiles import read_text, read_toml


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
