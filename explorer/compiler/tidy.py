"""Making clang's assembly fit to read and to edit."""

import re

from explorer.compiler.diagnostics import STANDARD_INPUT

DEBUG_SECTION = re.compile(
    r"^[ \t]*\.section\s+\"?\.debug_.*\n(?:(?![ \t]*\.(?:section|text|data|rodata|amdgpu_metadata)\b).*\n)*",
    re.M,
)
_NOISE = re.compile(
    r"^(?:\t\.(?:cfi_\w+|ident|addrsig\w*)\b.*|\t\.section\t\"?\.note\.GNU-stack.*|\t\.file\t0 .*"
    r"|\t\.type\t\.L\S+\$local,.*|\t\.size\t\.L\S+\$local,.*"
    r"|\t\.(?:type|comm)\tllvm\.amdgcn\.\S+\.lds,.*)\n",
    re.M,
)


def file_directive(number: int | str, name: str) -> str:
    printable = re.sub(r'["\x00-\x1f]', "_", name)
    return f'\t.file\t{number} "{printable}"'


def tidy(assembly: str, file_name: str) -> str:
    """Names the user's file, and drops what only a debugger or a linker would read."""

    def renamed(match: re.Match[str]) -> str:
        return file_directive(match[1], file_name if match[2] in (STANDARD_INPUT, "-") else match[2])

    assembly = _NOISE.sub("", DEBUG_SECTION.sub("", assembly))
    text = re.sub(r'(?m)^\t\.file\t(\d+) (?:"[^"\n]*" )?"([^"\n]*)".*', renamed, assembly)
    text = re.sub(r"(?m)^(\t\.loc\t\d+ \d+ \d+).*", r"\1", text)
    located = set(re.findall(r"\t\.loc\t(\d+)", text))
    text = re.sub(r"(?m)^\t\.file\t(\d+) .*\n", lambda match: match[0] if match[1] in located else "", text)
    used = set(re.findall(r"(?<!\n)\.Ltmp\d+", text))
    return re.sub(r"(?m)^(\.Ltmp\d+):\n", lambda match: match[0] if match[1] in used else "", text)
