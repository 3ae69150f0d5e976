"""Precompiled headers. Parsing HIP's runtime header takes many times as long as parsing most kernels."""

import tempfile
from functools import lru_cache
from pathlib import Path

from explorer.compiler.cache import MOST_HEADERS, cache_key, load_header, store_header
from explorer.compiler.clang import run_clang


def precompiled_flags(arguments: list[str], includes: str, scratch: Path) -> list[str]:
    """Flags with which clang, given these arguments, starts as if it had read the text `includes`.

    There are none if that text does not compile cleanly, so that its messages reach the user.
    """
    if not (header := _header(tuple(arguments), includes)):
        return []
    # clang gets a copy, since another process may trim the cache at any time.
    (path := scratch / "header.pch").write_bytes(header)
    return ["-Xclang", "-include-pch", "-Xclang", str(path)]


@lru_cache(MOST_HEADERS)
def _header(arguments: tuple[str, ...], includes: str) -> bytes | None:
    key = cache_key(arguments, includes)
    if not (header := load_header(key)) and (header := _precompile(arguments, includes)):
        store_header(key, header)
    return header


def _precompile(arguments: tuple[str, ...], includes: str) -> bytes | None:
    with tempfile.TemporaryDirectory(prefix="gpu-explorer-", ignore_cleanup_errors=True) as name:
        # Without timestamps, it outlasts a new installation of the same files.
        flags = ["-Xclang", "-emit-pch", "-Xclang", "-fno-pch-timestamp"]
        made = run_clang([*arguments, *flags], includes, Path(name), output="made.pch")
        return Path(name, "made.pch").read_bytes() if made.succeeded and not made.messages else None
