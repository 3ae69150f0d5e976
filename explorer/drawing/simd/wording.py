"""Instructions, written to be read in a picture."""

import re
import struct

import numpy as np

from explorer.isa.kinds import Kind
from explorer.isa.program import Instruction

_NOISE = re.compile(r"_e(32|64)\b|\s*\(MASKED\)|\s*BS:\S+|,\s*PredicateBit|,\s*KC\d\[(CB\S*)?\]")
_LITERAL = re.compile(r"literal\.([xyzw])")
_ON_INTEGERS = re.compile(r"(?!FLT_TO)\w*_U?INT|U?INT_TO|LSH|ASHR|BF[EIM]|BIT_|BCNT|FFB")
_SMALLEST_FLOAT_BITS = 1 << 23  # below it a float is denormal, so the bits are meant as an integer
_PLAUSIBLE_FLOATS = (1e-12, 1e12)


def _tidy(text: str) -> str:
    return re.sub(r"\s*,[\s,]*", ", ", " ".join(_NOISE.sub("", text).split())).rstrip(", ")


def _number(literal: str, operation: str) -> str:
    """LLVM prints a literal's bits both ways, as in `2(2.802597e-45)`. This picks the one that is meant."""
    if not (match := re.match(r"-?\d+(?=\(|$)", literal)):
        return literal
    bits = struct.pack("<I", int(match[0]) % 2**32)
    (whole,), real = struct.unpack("<i", bits), np.frombuffer(bits, np.float32)[0]
    if abs(whole) < _SMALLEST_FLOAT_BITS:
        return str(whole)
    is_copied = operation.startswith(("MOV", "CND", "LDS"))  # these take either type
    if is_copied:
        is_float = _PLAUSIBLE_FLOATS[0] < abs(real) < _PLAUSIBLE_FLOATS[1]
    else:
        is_float = not _ON_INTEGERS.match(operation)
    return str(real) if is_float else f"{whole % 2**32:#x}"


def operations(instruction: Instruction) -> dict[str, str]:
    """What each ALU does: by slot letter for a VLIW bundle, and under `1` and `2` for anything else."""
    if not instruction.slots:
        return {str(alu): _tidy(half) for alu, half in enumerate(instruction.text.split("::"), 1)}
    literals = dict(zip("xyzw", instruction.literals, strict=False))

    def with_numbers(text: str) -> str:
        return _LITERAL.sub(lambda match: _number(literals.get(match[1], match[0]), text), text)

    return {letter: with_numbers(_tidy(text)) for letter, text in instruction.slots.items()}


def in_brief(instruction: Instruction) -> str:
    """One operation in full, or the names of several."""
    parts = list(operations(instruction).values())
    return parts[0] if len(parts) == 1 else " + ".join(part.split()[0] for part in parts)


def destinations(instruction: Instruction) -> str:
    """The registers that it writes, as the listing names them. Empty if it has no result."""
    if not instruction.writes or instruction.kind in (Kind.STORE, Kind.BRANCH, Kind.CONTROL):
        return ""
    if instruction.mnemonic.startswith(("s_cmp", "s_bitcmp")):
        return "scc"
    if instruction.mnemonic.startswith("v_cmpx"):
        return "exec"
    split = (part.split(maxsplit=1) for part in operations(instruction).values())
    results = (words[1].split(",")[0] for words in split if len(words) > 1 and "LDS_WRITE" not in words[0])
    return ", ".join(results)
