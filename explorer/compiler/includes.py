"""The user's files that a compile read, and which of them it may read."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from explorer.compiler.diagnostics import is_ours, line_at
from explorer.compiler.source import Source
from explorer.errors import CompileError, Diagnostic, InputError
from explorer.textfiles import is_file, read_text

_CODE_EXTENSIONS = frozenset(
    ".h .hh .hpp .hxx .inc .inl .ipp .tpp .def .c .cc .cpp .cxx .cl .clh .ocl .cu .cuh .hip".split()  # noqa: SIM905
)
_INCLUDE = re.compile(r'(?m)^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)[">]')
# A word that reads a file, or a way to spell one in pieces: pasted tokens and spliced lines.
_MAY_READ = re.compile(r"include|import|embed|##|%:|\\\s*\n|\?\?[/=]")


@dataclass(frozen=True)
class Includes:
    watched: tuple[Path, ...] = ()  # files whose change, or arrival, would change the listing
    missing: tuple[str, ...] = ()


def is_self_contained(text: str) -> bool:
    """Whether it surely reads no other file, and builds no name out of pieces."""
    return not _MAY_READ.search(text)


def find_headers(text: str, search: Sequence[Path], home: Path | None) -> dict[Path, str]:
    """The texts of the files that `#include` lines name, at any depth. No preprocessor is run.

    `home` is the source's folder. A file that may not be included, or cannot be read, is left out.
    """
    found: dict[Path, str] = {}
    seen: set[Path] = set()
    pending = [(text, list(search))]
    for includer, folders in pending:
        for name, folder in product(_INCLUDE.findall(with_forward_slashes(includer)), folders):
            path = folder / name
            if is_file(path) and may_include(path, home) and path.resolve() not in seen:
                seen.add(path.resolve())
                with suppress(InputError):
                    found[path] = read_text(path)
                    pending.append((found[path], [path.parent, *search]))
    return found


def with_forward_slashes(text: str) -> str:
    """Only on Windows does clang take `#include "a\\b.h"`."""
    return _INCLUDE.sub(lambda match: match[0].replace("\\", "/"), text)


def read_includes(rule: str, source: Source, search: list[Path], scratch: Path) -> Includes:
    """From the makefile rule that clang wrote. `search` starts with clang's working directory."""
    watched: list[Path] = []
    missing: list[str] = []
    for name in _prerequisites(rule):
        path = search[0] / name
        if not os.access(path, os.F_OK):
            missing.append(name)
        elif is_ours(name) or path.is_relative_to(scratch):
            continue
        else:
            _check_allowed(path, source)
            watched.append(path)
        spellings = [path.relative_to(folder) for folder in search if path.is_relative_to(folder)]
        watched += [folder / spelling for folder in search for spelling in spellings]
    kept = (path for path in dict.fromkeys(watched) if not path.is_relative_to(scratch))
    return Includes(tuple(kept), tuple(missing))


def not_found(names: Iterable[str], source: Source, severity: str, remark: str = "") -> list[Diagnostic]:
    return [
        Diagnostic(f"'{name}' file not found{remark}", source.name, *_place(name, source), severity)
        for name in names
    ]


def _prerequisites(rule: str) -> list[str]:
    words = re.findall(r"(?:\\[ #]|\S)+", rule.replace("\\\n", " ").partition(":")[2])
    return [re.sub(r"\\([ #])", r"\1", word).replace("$$", "$") for word in words]


def may_include(path: Path, source_folder: Path | None) -> bool:
    """Messages quote what they read, so someone else's kernel must not reach the user's private files."""
    real = path.resolve()
    if real.suffix.lower() in _CODE_EXTENSIONS:
        return True
    return source_folder is not None and real.parent == source_folder.resolve() and real.name[:1] != "."


def _check_allowed(path: Path, source: Source) -> None:
    if may_include(path, source.folder):
        return
    message = (
        f"'{path.name}' may not be included: a file that is not beside the source needs "
        "a source extension, such as .h, .inc, .cl or .cuh"
    )
    raise CompileError(Diagnostic(message, source.name, *_place(path.name, source)))


def _place(name: str, source: Source) -> tuple[int, int]:
    """The line and column of the directive that names the file; zeros if another header does."""
    match = re.search(rf'(?m)^([ \t]*#[ \t]*\w+[ \t]*)["<][^\n]*{re.escape(name)}[">]', source.text)
    return (line_at(source.text, match.start()), len(match[1]) + 1) if match else (0, 0)
