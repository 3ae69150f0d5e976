"""What a program is made from. Its binary holds source, as a launch may need it compiled anew."""

import re
import shlex
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from pydantic import TypeAdapter

from explorer.compiler import Source
from explorer.compiler.front_end import Job, Translation
from explorer.compiler.opencl import translate_opencl
from explorer.compiler.options import parse_options
from explorer.compiler.rewrite import DEFAULT_GROUP_SIZE
from explorer.errors import InputError
from explorer.hardware.processors import Target

_MAGIC = b"GPU Explorer OpenCL program 1\n"
_INCLUDE = re.compile(r'(?m)^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)[">].*')


class Stage(IntEnum):
    NONE = 0
    OBJECT = 1
    LIBRARY = 2
    EXECUTABLE = 4


@dataclass(frozen=True)
class Unit:
    text: str
    options: tuple[str, ...]
    folder: str  # the program's working directory when it was compiled


@dataclass(frozen=True)
class Binary:
    stage: Stage
    units: tuple[Unit, ...]

    def to_bytes(self) -> bytes:
        return _MAGIC + _FORMAT.dump_json(self)

    @staticmethod
    def from_bytes(data: bytes) -> "Binary | None":
        try:
            binary = _FORMAT.validate_json(data[len(_MAGIC) :].rstrip(b"\0"))
        except ValueError:
            return None
        return binary if data.startswith(_MAGIC) and binary.units else None


_FORMAT = TypeAdapter(Binary)


def split_options(text: str, target: Target) -> tuple[str, ...]:
    """Raises InputError for one that the compiler does not take."""
    try:
        options = tuple(shlex.split(text))
    except ValueError as error:
        raise InputError(f"The options cannot be read: {error}.") from error
    parse_options(options, "opencl", target)
    return options


def with_headers(text: str, headers: dict[str, str], within: tuple[str, ...] = ()) -> str:
    """Puts the headers that were given as programs in place of their `#include` lines."""

    def included(match: re.Match[str]) -> str:
        name = match[1]
        if name not in headers or name in within:
            return "" if name in within else match[0]
        guard = "__INCLUDED_" + re.sub(r"\W", "_", name)
        body = with_headers(headers[name], headers, (*within, name))
        if re.search(once := r"(?m)^[ \t]*#[ \t]*pragma[ \t]+once\b", body):
            body = f"#ifndef {guard}\n#define {guard}\n{re.sub(once, '', body)}\n#endif"
        return body

    return _INCLUDE.sub(included, text)


def joined(units: Sequence[Unit], name: str, target: Target) -> tuple[Source, tuple[str, ...]]:
    """There is no linker for kernels, so units are compiled as one text, each between its own macros."""
    first = units[0]
    if len(units) == 1:
        return Source(first.text, "opencl", name, first.folder), first.options
    parts: list[str] = []
    options: list[str] = []
    for unit in units:
        parsed = parse_options(unit.options, "opencl", target)
        undefined = "".join(f"#undef {macro.partition('(')[0]}\n" for macro, _ in parsed.macros)
        parts.append(f"{parsed.directives}{unit.text}\n{undefined}")
        options += [*(f"-I{Path(unit.folder, each)}" for each in parsed.include_folders), parsed.level]
        options += parsed.front_end
    return Source("".join(parts), "opencl", name, first.folder), tuple(options)


def front_end(source: Source, options: Sequence[str], target: Target) -> Translation:
    """Checks a text that may call functions of other units. Raises CompileError."""
    with tempfile.TemporaryDirectory(prefix="gpu-explorer-") as scratch:
        parsed = parse_options(options, "opencl", target)
        return translate_opencl(Job(source, target, parsed, Path(scratch), DEFAULT_GROUP_SIZE))
