"""Making clang's assembly fit to read and to edit."""

import re

from explorer.compiler.diagnostics import STANDARD_INPUT

_NOISE = re.compile(
    r"^(?:\t\.(?:cfi_\w+|ident|addrsig\w*)\b.*|\t\.section\t\"?\.note\.GNU-stack.*|\t\.file\t0 .*"
    r"|\t\.type\t\.L\S+\$local,.*|\t\.size\t\.L\S+\$local,.*)\n",
    re.M,
)


def file_directive(number: int | str, name: str) -> str:
    printable = re.sub(r'["\x00-\x1f]', "_", name)
    return f'\t.file\t{number} "{printable}"'


def tidy(assembly: str, file_name: str) -> str:
    """Names the user's file, and drops what only a debugger or a linker would read."""

    def renamed(match: re.Match[str]) -> str:
        return file_directive(match[1], file_name if match[2] in (STANDARD_INPUT, "-") else match[2])

    text = re.sub(r'(?m)^\t\.file\t(\d+) (?:"[^"\n]*" )?"([^"\n]*)".*', renamed, _NOISE.sub("", assembly))
    text = re.sub(r"(?m)^(\t\.loc\t\d+ \d+ \d+).*", r"\1", text)
    used = set(re.findall(r"(?<!\n)\.Ltmp\d+", text))
    return re.sub(r"(?m)^(\.Ltmp\d+):\n", lambda match: match[0] if match[1] in used else "", text)
