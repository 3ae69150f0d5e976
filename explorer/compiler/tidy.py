"""Making clang's assembly fit to read and to edit."""

import re

from explorer.compiler.diagnostics import STANDARD_INPUT

DEBUG_SECTION = re.compile(
    r"^[ \t]*\.section\s+\"?\.debug_.*\n(?:(?![ \t]*\.(?:section|text|data|rodata|amdgpu_metadata)\b).*\n)*",
    re.M,
)
_NOISE = re.compile(
    r"^(?:\t\.(?:cfi_\w+|ident|addrsig\w*)\b.*|\t\.section\t\"?\.note\.GNU-stack.*|\t\.file\t.*"
    r"|\t\.type\t\.L\S+\$local,.*|\t\.size\t\.L\S+\$local,.*"
    r"|\t\.(?:type|comm)\tllvm\.amdgcn\.\S+\.lds,.*)\n",
    re.M,
)


def file_directive(name: str) -> str:
    printable = re.sub(r'["\\\x00-\x1f]', "_", name)
    return f'\t.file\t1 "{printable}"'


def tidy(assembly: str, file_name: str) -> str:
    """Makes the user's text the only file, and drops what only a debugger or a linker would read."""
    files = re.findall(r'(?m)^\t\.file\t(\d+) (?:"[^"\n]*" )?"([^"\n]*)"', assembly)
    own = {number for number, name in files if name in (STANDARD_INPUT, "-") or len(files) == 1}

    def located(match: re.Match[str]) -> str:
        """Code inlined from an included file belongs to the user's call, which LLVM names in a comment."""
        if match[1] in own and match[2] != "0":
            return f"\t.loc\t1 {match[2]} {match[3]}"
        caller = re.search(rf"{STANDARD_INPUT}:([1-9]\d*)(?::(\d+))?", match[4])
        return f"\t.loc\t1 {caller[1]} {caller[2] or 0}" if caller else "\t.loc\t1 0 0"

    text = _NOISE.sub("", DEBUG_SECTION.sub("", assembly))
    text = re.sub(r"(?m)^\t\.loc\t(\d+) (\d+) (\d+)(.*)", located, text)
    used = set(re.findall(r"(?<!\n)\.Ltmp\d+", text))
    text = re.sub(r"(?m)^(\.Ltmp\d+):\n", lambda match: match[0] if match[1] in used else "", text)
    return f"{file_directive(file_name)}\n{text}"
