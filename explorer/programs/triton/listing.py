"""Triton's assembly as a source of its own, with the Python above it. It needs no Triton to open."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from explorer.compiler import Source
from explorer.compiler.assembly.sources import LINES_ABOVE
from explorer.compiler.assembly.triton import respelled
from explorer.compiler.diagnostics import STANDARD_INPUT
from explorer.compiler.tidy import tidy

# Triton's name for each type, and OpenCL's. Others are taken as bytes.
_TYPES = {
    **{"i1": "bool", "i8": "char", "i16": "short", "i32": "int", "i64": "long"},
    **{"u1": "bool", "u8": "uchar", "u16": "ushort", "u32": "uint", "u64": "ulong"},
    **{"fp16": "half", "bf16": "bfloat16", "fp32": "float", "f32": "float", "fp64": "double"},
}
_SCRATCH = (("global_scratch", "*u8"), ("profile_scratch", "*u8"))


def as_source(assembly: str, file: str, python: str, parameters: Sequence[Sequence[str]]) -> Source:
    """Line n is a comment with line n of `file`, so costs and faults land on the Python, in a capture too."""
    name = PurePath(file).name or "kernel.amdgcn"
    text = _with_parameters(respelled(assembly), [*parameters, *_SCRATCH])
    directive = re.search(r'(?m)^\t\.file\t(\d+) (?:"[^"\n]*" )?"(?:[^"\n]*/)?([^"\n]*)"', text)
    if not (python and directive):
        return Source(text, "assembly", name)
    # The kernel's own file comes first. `tidy` charges what is inlined from others to the call in it.
    number, spelling = directive[1], re.escape(directive[2])
    text = text.replace(directive[0], f'\t.file\t{number} "{STANDARD_INPUT}"')
    text = tidy(re.sub(rf"@\[ (?:\S*/)?{spelling}:", f"@[ {STANDARD_INPUT}:", text), LINES_ABOVE)
    last = max(map(int, re.findall(r"(?m)^\t\.loc\t1 (\d+)", text)), default=0)
    comments = "".join(f"; {line}".rstrip() + "\n" for line in python.split("\n")[:last])
    return Source(f"{comments}\n{text}", "assembly", name)


def _with_parameters(text: str, parameters: Sequence[Sequence[str]]) -> str:
    """Triton's metadata gives only each argument's size."""
    remaining, taken = iter(parameters), set()

    def described(match: re.Match[str]) -> str:
        name, kind = next(remaining, ("", ""))
        if not name:  # one of the hidden arguments
            return match[0]
        name = re.sub(r"\W", "_", name, flags=re.ASCII)
        while name in taken:
            name += "_"
        taken.add(name)
        type_name = _TYPES.get(kind.removeprefix("*").removeprefix("k"), "uchar") + "*" * kind.startswith("*")
        return f"{match[0]}{match[1]}.name: !str {name}\n{match[1]}.type_name: '{type_name}'\n"

    return re.sub(r"(?m)^( +)\.value_kind:.*\n", described, text)
