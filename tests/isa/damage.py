"""Damages a listing as a careless edit would, and checks what the reader makes of it."""

import re

from explorer.isa.formula import BOOL
from explorer.isa.microcode import SCALAR_DWORDS, TEMPORARY_ROWS, Access, Addressing, Space, Special

SPLINTERS = [
    *(*',:|-*()[]@."0=é', "::", "", "1e999", "nowhere", ".", "k", "k@gotpcrel32@lo", ".Lfunc_end0"),
    *("null", "off", "gds", "glc", "offen", "idxen", "addr64", "clamp", "dst_sel:WORD_1", "_sdwa", "_e64"),
]
NUMBERS = [0, 1, 2, 3, 31, 32, 63, 64, 127, 128, 255, 256, 4095, 65535, 65536, -1, -4096, "007", "9" * 30]
NUMBERS += [2**31 - 1, 2**31, 2**32 - 1, 2**32, 2**63 - 1, "0x7fffffff", "0xffffffff", "1.0"]
REGISTERS = [
    *("v0", "v255", "v256", "v[254:255]", "v[252:255]", "v[9:3]", "a0", "a255", "a[240:255]", "s0", "s105"),
    *("s[0:1]", "s[100:103]", "s[104:107]", "vcc", "vcc_hi", "exec", "exec_lo", "m0", "scc", "flat_scratch"),
    *("src_shared_base", "src_private_limit", "k@abs32@lo", "T0.X", "T127.W", "T128.X", "T0099.X", "T9.XYZW"),
    *("T(120 + AR.x).W+", "T(0099 + AR.x).X+", "PV.X", "PS", "OQAP", "KC0[99999].W", "literal.w"),
]
_REGISTER = r"\b(?:[vsa](?:\d+\b|\[\d+:\d+\])|T\d+(?:\.[XYZW]+)?|vcc\w*|exec\w*|PV\.\w|PS\b)"
_NUMBER = r"(?<![\w.])-?(?:0x[0-9a-f]+|\d+)\b"
_TOKEN = r"\w+|\S"


def code_of(listing):
    """Without what the reader skips, so that more of the damage counts."""
    return re.sub(r"(?s)\t\.amdgpu_metadata.*|\n\s*(\.loc|;)[^\n]*|[ \t]*;[^\n]*", "", listing.text)


def _with_one(pattern, line, chance, change):
    found = list(re.finditer(pattern, line))
    if not found:
        return line
    match = chance.choice(found)
    return f"{line[: match.start()]}{change(match[0])}{line[match.end() :]}"


def _damaged_line(line, other, chance):
    def pick(pattern, ours):
        return chance.choice(chance.choice([ours, re.findall(pattern, other) or ours]))

    words = line.split() or [""]
    first, second = chance.randrange(len(words)), chance.randrange(len(words))
    words[first], words[second] = words[second], words[first]
    return chance.choice(
        [
            line[: chance.randrange(len(line) + 1)],
            " ".join(words),
            f"{line} {chance.choice(SPLINTERS)}",
            _with_one(_TOKEN, line, chance, lambda old: chance.choice(["", old * 2, f"{old} {old}"])),
            _with_one(_TOKEN, line, chance, lambda _: pick(_TOKEN, SPLINTERS)),
            _with_one(r"^\s*\w+", line, chance, lambda _: (other.split() or [""])[0]),
            *(_with_one(_NUMBER, line, chance, lambda _: pick(_NUMBER, NUMBERS)) for _ in range(3)),
            *(_with_one(_REGISTER, line, chance, lambda _: pick(_REGISTER, REGISTERS)) for _ in range(4)),
        ]
    )


def damaged(text, chance, foreign_lines=()):
    """`foreign_lines` may be pasted in, whole or damaged."""
    lines = text.split("\n")
    for _ in range(chance.choice([1, 1, 2, 3])):
        at, there = chance.randrange(len(lines)), chance.randrange(len(lines))
        other = chance.choice(chance.choice([lines, foreign_lines or lines]))
        match chance.randrange(20):
            case 0:
                del lines[at + 1 :]
            case 1 | 2:
                lines[at] = ""
            case 3:
                lines.insert(at, lines[at])
            case 4 | 5:
                lines[at], lines[there] = lines[there], lines[at]
            case 6 | 7 | 8:
                lines.insert(at, other)
            case 9 | 10 | 11 | 12:
                lines.insert(at, _damaged_line(other, lines[there], chance))
            case 13:  # a number that several lines share, such as a clause's address
                old = chance.choice(re.findall(_NUMBER, lines[at]) or ["nothing"])
                new = str(chance.choice(NUMBERS))
                lines = [re.sub(rf"(?<![\w.]){old}\b", new, line) for line in lines]
            case _:
                lines[at] = _damaged_line(lines[at], other, chance)
    return "\n".join(lines)


def _dwords_touched(op, lanes):
    """By the engine, from each operand's place on. This follows engine/core, not the readers."""
    if not isinstance(op.operation, Special):
        types = [each.type for each in (*op.operation.results, *op.operation.sources)]
        if op.operation.is_scalar:
            return [each.dwords for each in types]
        return [lanes // 32 if each == BOOL else each.dwords * lanes for each in types]
    data, indexed = max(op.size // 4, 1) * lanes, (max(op.limit, 1) - 1) * op.offset + op.size
    stored, compared = data * (op.access >= Access.STORE), data * (op.access > Access.STORE)
    base = 4 if op.addressing == Addressing.BUFFER else 2
    return {
        Special.SPLAT: [lanes, 1],
        Special.GATHER: [lanes, 2, lanes, lanes, 2],
        Special.SCATTER: [lanes] * 3,
        Special.READ_LANE: [1, lanes, 1],
        Special.READ_FIRST_LANE: [1, lanes],
        Special.READ_INDEXED: [op.size, indexed, op.size],
        Special.WRITE_INDEXED: [indexed, op.size, op.size],
        Special.MATRIX: [op.size * lanes, lanes, lanes, op.size * lanes, 2 * op.size * lanes],
        Special.SCALAR_LOAD: [op.size // 4, base, 1],
        Special.LDS: [data, stored, compared, lanes],
        Special.MEMORY: [data, stored, compared, lanes, lanes, base, 1],
        Special.CLOCK: [2],
    }[op.operation]


def stray_operands(program):
    """The instructions that would reach outside their wave's registers, which the engine does not check."""
    lanes = program.resources.wave_size
    rows = {
        Space.VECTOR: program.vector_rows,
        Space.TEMPORARY: TEMPORARY_ROWS,
        Space.CONSTANT: len(program.constants),
    }

    def fits(place, dwords):
        if place.space == Space.SCALAR:
            return 0 <= place.index <= SCALAR_DWORDS - dwords
        return 0 <= place.index * lanes <= rows[place.space] * lanes - dwords

    return [
        instruction.text
        for instruction in program.instructions
        for op in instruction.micro_ops
        if not all(map(fits, (op.mask, *op.operands), (2, *_dwords_touched(op, lanes))))
    ]
