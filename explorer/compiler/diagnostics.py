"""clang's messages, as Diagnostics that point at the user's text."""

import os
import re
from dataclasses import replace
from pathlib import Path

from explorer.compiler.clang import zig_folder
from explorer.compiler.source import Source
from explorer.errors import Diagnostic
from explorer.paths import RESOURCES

HEADERS = RESOURCES / "include"
STANDARD_INPUT = "<stdin>"
_MESSAGE = re.compile(
    r"^(?:(?P<file>.+?):(?P<line>\d+):(?:(?P<column>\d+):)? |[\w.]+: )?(?:fatal )?"
    r"(?P<severity>error|warning|note): (?:(?P<place>\S+?):(?P<at>\d+):\d+: )?(?P<message>.*)",
    re.M,
)
_CRASH = re.compile(r"clang \w+ command failed|unable to execute command")
_MOST_SHOWN = 20


def is_ours(file: str) -> bool:
    """Whether the file is one of our headers or of the C++ library's."""
    path = Path(os.path.normpath(file))
    return path.is_relative_to(HEADERS) or path.is_relative_to(zig_folder())


def parse_messages(messages: str, source: Source) -> list[Diagnostic]:
    """Errors and warnings. One that lies in our headers moves to the user's line that led there."""
    found: list[Diagnostic] = []
    for match in _MESSAGE.finditer(messages):
        file, line = match["place"] or match["file"] or "", int(match["at"] or match["line"] or 0)
        column = int(match["column"] or 0)
        if file == STANDARD_INPUT:
            file, column = source.name, _character_column(source.text, line, column)
        elif not file or file.startswith("<") or is_ours(file):
            file, line, column = source.name, 0, 0
        file = file.removeprefix("./")
        if match["severity"] != "note":
            message = re.sub(
                r"^in function \S+ .*?\): | \(\) exceeds limit \(\) in ''$", "", match["message"]
            )
            found.append(Diagnostic(message, file, line, column, match["severity"]))
        elif found and not found[-1].line:
            found[-1] = replace(found[-1], file=file, line=line, column=column)
    return list(dict.fromkeys(found))


def errors_in(diagnostics: list[Diagnostic], source: Source) -> list[Diagnostic]:
    """The errors of a run that failed; never empty."""
    errors = [each for each in diagnostics if each.severity == "error" and not _CRASH.match(each.message)]
    return errors[:_MOST_SHOWN] or [
        Diagnostic("the compiler crashed on this source; another GPU or -O1 may avoid it", source.name)
    ]


def warnings_in(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """The first of each warning about the user's text."""
    first: dict[str, Diagnostic] = {}
    for diagnostic in diagnostics:
        if diagnostic.severity == "warning" and diagnostic.line:
            first.setdefault(diagnostic.message, diagnostic)
    return list(first.values())[:_MOST_SHOWN]


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def _character_column(text: str, line: int, byte_column: int) -> int:
    if text.isascii() or not byte_column:
        return byte_column
    content = "".join(text.split("\n", line)[line - 1 : line])
    return len(content.encode(errors="replace")[: byte_column - 1].decode(errors="ignore")) + 1
