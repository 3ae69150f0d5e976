"""Random integer kernels whose lanes take different paths through nested loops and branches.

Every operation is defined for all values, so any correct implementation gives the same bits.
"""

import random

import numpy as np

from tests.languages.devices import Launch

VARIABLES = "abcde"
ITEMS, GROUP = 192, 96  # a group ends in a partly filled wave

OPERATIONS = (
    *(f"({{}} {operator} {{}})" for operator in ("+", "+", "-", "*", "^", "^", "&", "|", "<<", ">>")),
    "({} / ({} | 1u))",
    "({} % (({} & 1023u) + 1u))",
    "(uint)((int){} / (int)(({} >> 9) + 1u))",
    "(uint)((int){} >> {})",
    "(uint)(char)({} + {})",
    "(uint)(ushort)({} * {})",
    "(uint)((ulong){} * 0x9e3779b97f4a7c15ul >> {})",
    "(uint)max((int){}, (int){})",
    "(({} >> 7 & 63u) + popcount({}))",
    "(clz({}) ^ {})",
    *(f"{name}({{}}, {{}})" for name in ("min", "rotate", "mul_hi", "add_sat", "abs_diff")),
    "(kept[{} & 7u] + {})",
    "(table[{} & 7u] ^ {})",
    f"(in[{{}} % {ITEMS}u] - {{}})",
)
CONDITIONS = (
    "{} < {}",
    "(int){} >= (int){}",
    "(({} ^ {}) & 3u) == 0",
    "({} + {}) & 16u",
    "{} % 3u != {} % 3u",
)


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def value(self, depth=2):
        pick = self.random.random()
        if depth == 0 or pick < 0.15:
            constant = f"{self.random.getrandbits(self.random.choice([3, 8, 32]))}u"
            return self.random.choice([*VARIABLES, *VARIABLES, "id", "uniform", constant])
        if pick < 0.22:
            return f"({self.condition(0)} ? {self.value(depth - 1)} : {self.value(depth - 1)})"
        return self.random.choice(OPERATIONS).format(self.value(depth - 1), self.value(depth - 1))

    def condition(self, depth=1):
        if depth and self.random.random() < 0.25:
            return f"({self.condition(0)} {self.random.choice(['&&', '||'])} {self.condition(0)})"
        return f"({self.random.choice(CONDITIONS).format(self.value(depth), self.value(0))})"

    def block(self, depth, in_loop):
        statements = [self.statement(depth, in_loop) for _ in range(self.random.randint(1, 3))]
        return "{\n" + "\n".join(statements) + "\n}"

    def statement(self, depth, in_loop):
        kinds = ["assign"] * 4 + ["keep", "store"] + ["jump"] * 2 * in_loop
        kind = self.random.choice(kinds + ["if", "else", "for", "while", "do", "switch"] * 2 * (depth > 0))
        if kind == "assign":
            return f"{self.random.choice(VARIABLES)} {self.random.choice('+-^')}= {self.value()};"
        if kind == "keep":
            return f"kept[{self.value(1)} & 7u] = {self.value(1)};"
        if kind == "store":
            return f"mine[{self.random.randint(6, 7)}] += {self.value(1)};"
        if kind == "jump":
            leave = "if (a % 5u == 0) { mine[0] = b; return; }"
            return f"if {self.condition()} {self.random.choice(['break;', 'break;', 'continue;', leave])}"
        return self.compound(kind, depth, in_loop)

    def compound(self, kind, depth, in_loop):
        if kind in ("if", "else"):
            otherwise = f" else {self.block(depth - 1, in_loop)}" if kind == "else" else ""
            return f"if {self.condition()} {self.block(depth - 1, in_loop)}{otherwise}"
        if kind == "switch":
            endings = ["break;", "break;", ""]
            arms = [
                f"{label}: {self.statement(depth - 1, in_loop)} {self.random.choice(endings)}"
                for label in ("case 0", "case 2", "default")
            ]
            return f"switch ({self.value(1)} & 3u) {{\n" + "\n".join(arms) + "\n}"
        count, body = f"n{depth}", self.block(depth - 1, True)
        start = f"uint {count} = {self.value(1)} % 5u;"
        if kind == "for":
            return f"for ({start} {count} < 5u; {count}++) {body}"
        if kind == "while":
            return f"{{ {start} while ({count}-- && {self.condition()}) {body} }}"
        return f"{{ {start} do {body} while ({count}--); }}"


def random_launch(seed):
    writer = Writer(seed)
    body = [
        writer.compound(kind, 3, False) for kind in ("for", writer.random.choice(["else", "switch", "do"]))
    ]
    text = "\n".join(
        [
            "constant uint table[8] = {3, 141, 59265, 358979, 0x80000000, 0xffffffff, 26, 433832795};",
            "kernel void test(global const uint *in, global uint *out, uint uniform) {",
            "uint id = get_global_id(0), a = in[id], b = a * 7u + id, c = id, d = uniform, e = a >> 20;",
            "uint kept[8] = {a, b, c, d, 1, 2, 3, 4};",
            "global uint *mine = out + id * 8;",
            *body,
            *(f"mine[{index}] = {name};" for index, name in enumerate(VARIABLES)),
            "mine[5] = kept[a & 7u];",
            "}",
        ]
    )
    values = np.random.default_rng(seed).integers(0, 2**32, ITEMS + 1, "u4")
    return Launch(text, [values[1:].copy(), np.zeros(ITEMS * 8, "u4"), values[0]], (ITEMS,), (GROUP,))
