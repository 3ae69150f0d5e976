"""A rough reading of a kernel's text: its ids, variables, loops and subscripts.

This is not a full C parser. Code that it misreads only makes a guess worse.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from explorer.compiler import Signature, Source
from explorer.compiler.includes import find_headers
from explorer.compiler.source import code_only

MAX_CHARACTERS = 200_000  # of a kernel with the functions that it calls; the rest is not read
MACRO_DEPTH = 3
NAME = r"[A-Za-z_]\w*"
_HIP_IDS = {
    "threadIdx": "local_id",
    "blockIdx": "group_id",
    "blockDim": "local_size",
    "gridDim": "num_groups",
}
_DYNAMIC_LDS = re.compile(r"(?:extern\s+(?:\w+\s+)?__shared__|__shared__\s+extern|HIP_DYNAMIC_SHARED)[^;{}]*")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


@dataclass(frozen=True)
class Loop:
    start: int
    end: int
    variable: str  # empty if the condition is not `variable < limit`
    limit: str
    inclusive: bool
    step: str  # empty if the variable does not grow by adding


@dataclass(frozen=True)
class Subscript:
    position: int
    indices: tuple[str, ...]
    is_store: bool


class KernelText:
    """HIP's ids are respelled as OpenCL's, so that there is one form to look for."""

    def __init__(self, source: Source, options: Sequence[str], signature: Signature) -> None:
        code = "" if source.language == "assembly" else respell(with_includes(source))
        self.macros = dict(re.findall(rf"(?m)^[ \t]*#[ \t]*define[ \t]+({NAME})[ \t]+(\S.*)", code))
        self.macros |= dict(re.findall(rf"const(?:expr|ant)? +(?:\w+ +)+({NAME})\s*=\s*(\d+)\w*\s*;", code))
        self.macros |= dict(re.findall(rf"-D\s*({NAME})=(\S+)", " ".join(options)))
        self.macros |= template_arguments(code, signature.name)
        self.body = expanded(reachable(code, re.sub(r"<.*", "", signature.name).split("::")[-1]), code)
        if source.language == "assembly":
            wanted = re.findall(r"\.amdhsa_system_sgpr_workgroup_id_([yz])\s+1", source.text)
            self.body = " ".join(f"get_global_id({'xyz'.index(axis)})" for axis in ("x", *wanted))
        self.has_dynamic_lds = uses_dynamic_lds(self.body, code)
        self.assignments: dict[str, list[tuple[int, str, str]]] = defaultdict(list)  # position, sign, value
        for match in re.finditer(rf"(?<![\w.>])({NAME})\s*(=(?!=)|[-+*/]=|<<=|>>=|\+\+)", self.body):
            self.assignments[match[1]].append((match.start(), match[2], self.expression_at(match.end())))
        self.loops = list(self._loops())
        self.statement_ends = [match.start() for match in re.finditer(";", self.body)]
        self._mentions: dict[str, list[tuple[int, int]]] = defaultdict(list)  # start, next token
        for match in re.finditer(rf"\b({NAME})\s*", self.body):
            self._mentions[match[1]].append(match.span())

    def axes(self, *kinds: str) -> set[int]:
        """The dimensions for which the kernel calls `get_KIND`, such as `get_group_id`."""
        return {int(axis) for axis in re.findall(rf"get_(?:{'|'.join(kinds)})\s*\(\s*([012])", self.body)}

    def subscripts(self, name: str) -> list[Subscript]:
        found = []
        for start, after in self._mentions.get(name, ()):
            indices, end = self._brackets(after)
            if indices:
                is_store = re.match(r"(\.\w+)?\s*=(?!=)", self.body[end : end + 40]) is not None
                found.append(Subscript(start, indices, is_store))
        return found

    def other_uses(self, name: str) -> list[tuple[int, str]]:
        """Each use of a pointer without a subscript: its position, and any offset added to it."""
        uses = []
        for start, after in self._mentions.get(name, ()):
            if not self.body.startswith("[", after):
                plus = re.compile(r"\+=?(?!\+)").match(self.body, after)
                uses.append((start, self.expression_at(plus.end()) if plus else ""))
        return uses

    def surroundings(self, name: str) -> str:
        """The text around each mention of a name. It is much quicker to search than the whole body."""
        return ";".join(
            self.body[max(0, start - 80) : after + 80] for start, after in self._mentions.get(name, ())
        )

    def lds_arrays(self) -> Iterator[tuple[str, tuple[str, ...], int]]:
        """Each LDS array's name, sizes and position."""
        for declaration in re.finditer(r"\b(?:__local|local|__shared__)\s[^;=()]*?\[[^;]*;", self.body):
            for match in re.finditer(rf"({NAME})\s*(?=\[)", declaration[0]):
                start = declaration.start()
                yield match[1], self._brackets(start + match.end())[0], start + match.start()

    def expression_at(self, start: int) -> str:
        """The text from here up to the first comma, semicolon or closing bracket at this depth."""
        depth = 0
        for match in re.compile(r"[][(){},;]").finditer(self.body, start):
            depth += (match[0] in "([{") - (match[0] in ")]}")
            if depth < 0 or match[0] == ";" or (depth == 0 and match[0] == ","):
                return self.body[start : match.start()].strip()
        return ""

    def _brackets(self, position: int) -> tuple[tuple[str, ...], int]:
        indices = []
        while self.body.startswith("[", position):
            end = closing(self.body, position)
            indices.append(self.body[position + 1 : end])
            position = end + 1
        return tuple(indices), position

    def _loops(self) -> Iterator[Loop]:
        for match in re.finditer(r"\b(for|while)\s*\(", self.body):
            close = closing(self.body, match.end() - 1)
            end = statement_end(self.body, close + 1)
            parts = self.body[match.end() : close].split(";")
            condition, advance = parts[1:] if len(parts) == 3 else (parts[0], self.body[close:end])
            bound = re.match(rf"[\s(]*({NAME})\s*(<=|<(?!<)|!=)\s*((?:(?!&&|\|\|).)+)", condition, re.S)
            variable, sign, limit = bound.groups() if bound else ("", "", "")
            step = re.search(rf"\b{variable}\s*(?:\+=|=\s*{variable}\s*\+)([^;,]+)", advance)
            counts = re.search(rf"\b{variable}\s*\+\+|\+\+\s*{variable}\b", advance)
            yield Loop(
                match.start(), end, variable, limit, sign == "<=", step[1] if step else "1" * bool(counts)
            )


def closing(code: str, opening: int) -> int:
    """The position of the bracket that closes the one at `opening`."""
    depth = 0
    for match in re.compile(f"[\\{code[opening]}\\{_CLOSERS[code[opening]]}]").finditer(code, opening):
        depth += 1 if match[0] == code[opening] else -1
        if depth == 0:
            return match.start()
    return len(code)


def statement_end(code: str, position: int) -> int:
    while match := re.compile(r"[({;]").search(code, position):
        if match[0] != "(":
            return closing(code, match.start()) if match[0] == "{" else match.end()
        position = closing(code, match.start())
    return len(code)


def uses_dynamic_lds(body: str, code: str) -> bool:
    """Whether the kernel declares such an array or names one of the file's. Another kernel's is no reason."""
    if _DYNAMIC_LDS.search(body):
        return True
    for kernel in reversed(list(re.finditer(r"\b__global__\b[^;{]*\{", code))):
        code = code[: kernel.start()] + code[closing(code, kernel.end() - 1) + 1 :]
    # What is left may be reached in ways that we do not follow, such as a struct's conversion operator.
    words = set(re.findall(NAME, body))
    for found in _DYNAMIC_LDS.finditer(code):
        owners = [
            each[1]
            for each in re.finditer(rf"\b(?:struct|class)\s+({NAME})[^;{{]*\{{", code[: found.start()])
            if closing(code, each.end() - 1) > found.start()
        ]
        if words & {*owners, *re.findall(rf"({NAME})\s*[\[)]", found[0])}:
            return True
    return False


def with_includes(source: Source) -> str:
    headers = find_headers(source.text, [source.folder] if source.folder else [], source.folder)
    return code_only("\n".join([*reversed(headers.values()), source.text])).replace("\\\n", " ")


def respell(code: str) -> str:
    """HIP's `threadIdx.x` and `hipThreadIdx_x` become OpenCL's `get_local_id(0)`, and so on."""
    for hip, opencl in _HIP_IDS.items():
        for axis, letter in enumerate("xyz"):
            spellings = rf"{hip}\s*\.\s*{letter}|hip{hip[0].upper()}{hip[1:]}_{letter}"
            code = re.sub(rf"\b(?:{spellings})\b", f"get_{opencl}({axis})", code)
    return code


def template_arguments(code: str, kernel: str) -> dict[str, str]:
    name, _, given = kernel.removesuffix(">").partition("<")
    declared = re.search(rf"template\s*<([^<>]*)>[^;{{]*\b{re.escape(name.split('::')[-1])}\s*\(", code)
    names = re.findall(rf"({NAME})\s*(?:=[^,]*)?(?:,|$)", declared[1]) if declared else []
    return dict(zip(names, given.split(","), strict=False))


def expanded(body: str, code: str) -> str:
    """The body with the code's function-like macros expanded, a few levels deep."""
    pattern = rf"(?m)^[ \t]*#[ \t]*define[ \t]+({NAME})\(([^)]*)\)(.*)"
    macros = {name: (re.findall(NAME, names), text) for name, names, text in re.findall(pattern, code)}
    for _ in range(MACRO_DEPTH if macros else 0):
        parts, position, length = [], 0, 0
        for call in re.finditer(rf"\b({NAME})\s*\(", body):
            if call[1] in macros and call.start() >= position and length < MAX_CHARACTERS:
                end = closing(body, call.end() - 1)
                names, text = macros[call[1]]
                given = dict(zip(names, _split_arguments(body[call.end() : end]), strict=False))
                parts += [body[position : call.start()], *(given.get(w, w) for w in re.split(r"(\w+)", text))]
                position, length = end + 1, length + len(text) * (end - call.end()) // 4
        body = ("".join(parts) + body[position:])[:MAX_CHARACTERS]
    return body


def _split_arguments(text: str) -> list[str]:
    arguments, depth = [""], 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if character == "," and depth == 0:
            arguments.append("")
        else:
            arguments[-1] += character
    return arguments


def reachable(code: str, kernel: str) -> str:
    """The kernel's body, then those of the functions and macros that it names."""
    bodies: dict[str, str] = {}
    for match in re.finditer(rf"(?m)^[ \t]*#[ \t]*define[ \t]+({NAME})(\([^)]*\))?(.*)", code):
        # A macro with parameters is expanded later. Only the names in it are wanted now.
        bodies[match[1]] = " ".join(re.findall(rf"({NAME})\s*\(", match[3])) if match[2] else match[3]
    code = re.sub(r"(?m)^[ \t]*#.*", "", code)
    position = 0
    while call := re.compile(rf"\b({NAME})\s*\(").search(code, position):
        position = closing(code, call.end() - 1)
        if brace := re.compile(r"\)\s*(const\s*)?\{").match(code, position):
            position = closing(code, brace.end() - 1)
            bodies[call[1]] = code[brace.end() : position]
    if kernel not in bodies:
        return code[:MAX_CHARACTERS]
    reached = [kernel]
    for name in reached:
        reached += sorted(set(re.findall(NAME, bodies[name])) & bodies.keys() - set(reached))
    return "\n".join(bodies[name] for name in reached)[:MAX_CHARACTERS]
