"""Listings and precompiled headers kept on disk. A damaged, full or read-only cache only slows compiles."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from explorer.compiler.clang import zig_program
from explorer.compiler.diagnostics import HEADERS
from explorer.compiler.listing import Listing
from explorer.paths import cache_folder, write_atomically

if TYPE_CHECKING:
    from pydantic import TypeAdapter

MOST_ENTRIES = 1000
MOST_HEADERS = 32  # of about 3 MB each


def cache_key(*request: object) -> str:
    return _digest(ascii((_toolchain_digest(), request)).encode())


def load_listing(key: str) -> Listing | None:
    try:
        files, listing = _load("listings", key).split(b"\n", 1)
        if any(_file_digest(Path(name)) != digest for name, digest in json.loads(files).items()):
            return None
        return _listing_format().validate_json(listing)
    except (OSError, ValueError):
        return None


def store_listing(key: str, listing: Listing, included: Iterable[Path]) -> None:
    with suppress(OSError, ValueError):
        files = json.dumps({str(path): _file_digest(path) for path in included})
        _store("listings", key, files.encode() + b"\n" + _listing_format().dump_json(listing), MOST_ENTRIES)


def load_header(key: str) -> bytes | None:
    try:
        return _load("headers", key)
    except (OSError, ValueError):
        return None


def store_header(key: str, header: bytes) -> None:
    with suppress(OSError):
        _store("headers", key, header, MOST_HEADERS)


def _load(kind: str, key: str) -> bytes:
    checksum, entry = (cache_folder(kind) / key).read_bytes().split(b"\n", 1)
    if checksum.decode() != _digest(entry):
        raise ValueError("the entry is damaged")
    return entry


def _store(kind: str, key: str, entry: bytes, most: int) -> None:
    folder = cache_folder(kind)
    write_atomically(folder / key, _digest(entry).encode() + b"\n" + entry)
    entries = list(folder.glob("[0-9a-f]*"))
    if len(entries) > most:
        for old in sorted(entries, key=lambda path: path.stat().st_mtime)[: len(entries) // 2]:
            old.unlink()


@cache
def _listing_format() -> "TypeAdapter[Listing]":
    from pydantic import TypeAdapter  # slow to import

    return TypeAdapter(Listing)


@cache
def _toolchain_digest() -> str:
    """Covers clang, our headers and this package's own code."""
    from importlib.metadata import distributions  # slow to import

    versions = [found.version for name in ("ziglang", "gpu-explorer") for found in distributions(name=name)]
    files = sorted([*HEADERS.rglob("*"), *Path(__file__).parent.rglob("*.py")])
    size = zig_program().stat().st_size if zig_program().is_file() else 0
    return _digest(repr((versions, size, [(path.name, _file_digest(path)) for path in files])).encode())


def _file_digest(path: Path) -> str | None:
    return _digest(path.read_bytes()) if path.is_file() else None


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
