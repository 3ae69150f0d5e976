"""A rough reading of a kernel's text: its ids, variables, loops and subscripts.

It is no C parser, and it need not be: what it misreads only makes a guess worse.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from explorer.compiler import Signature, Source
from explorer.compiler.source import code_only
from explorer.errors import InputError
from explorer.textfiles import read_text

MAX_CHARACTERS = 200_000  # of a kernel with the functions that it calls; the rest is not read
_NAME = r"[A-Za-z_]\w*"
_HIP_IDS = {
    "threadIdx": "local_id",
    "blockIdx": "group_id",
    "blockDim": "local_size",
    "gridDim": "num_groups",
}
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
        code = "" if source.language == "assembly" else _respell(_with_includes(source))
        self.macros = dict(re.findall(rf"(?m)^[ \t]*#[ \t]*define[ \t]+({_NAME})[ \t]+(\S.*)", code))
        self.macros |= dict(re.findall(rf"const(?:expr|ant)? +(?:\w+ +)+({_NAME})\s*=\s*(\d+)\w*\s*;", code))
        self.macros |= dict(re.findall(rf"-D\s*({_NAME})=(\S+)", " ".join(options)))
        self.macros |= _template_arguments(code, signature.name)
        self.body = _reachable(code, re.sub(r"<.*", "", signature.name).split("::")[-1])
        if source.language == "assembly":
            wanted = re.findall(r"\.amdhsa_system_sgpr_workgroup_id_([yz])\s+1", source.text)
            self.body = " ".join(f"get_global_id({'xyz'.index(axis)})" for axis in ("x", *wanted))
        self.has_dynamic_lds = bool(re.search(r"extern\s+(\w+\s+)?__shared__|HIP_DYNAMIC_SHARED", code))
        self.assignments: dict[str, list[tuple[int, str, str]]] = defaultdict(list)  # position, sign, value
        for match in re.finditer(rf"(?<![\w.>])({_NAME})\s*(=(?!=)|[-+*/]=|<<=|>>=|\+\+)", self.body):
            self.assignments[match[1]].append((match.start(), match[2], self.expression_at(match.end())))
        self.loops = list(self._loops())
        self.statement_ends = [match.start() for match in re.finditer(";", self.body)]
        self._mentions: dict[str, list[tuple[int, int]]] = defaultdict(list)  # start, and of what follows
        for match in re.finditer(rf"\b({_NAME})\s*", self.body):
            self._mentions[match[1]].append(match.span())

    def axes(self, *kinds: str) -> set[int]:
        """The dimensions in which the kernel asks for these, such as `group_id`."""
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
        """Where a pointer is used but not subscripted, each with what is added to it there, if anything."""
        uses = []
        for start, after in self._mentions.get(name, ()):
            if not self.body.startswith("[", after):
                plus = re.compile(r"\+=?(?!\+)").match(self.body, after)
                uses.append((start, self.expression_at(plus.end()) if plus else ""))
        return uses

    def surroundings(self, name: str) -> str:
        """The text around each mention of a name, which is much less to search than the whole."""
        return ";".join(
            self.body[max(0, start - 80) : after + 80] for start, after in self._mentions.get(name, ())
        )

    def lds_arrays(self) -> Iterator[tuple[str, tuple[str, ...], int]]:
        """Each one's name, sizes and position."""
        for declaration in re.finditer(r"\b(?:__local|local|__shared__)\s[^;=()]*?\[[^;]*;", self.body):
            for match in re.finditer(rf"({_NAME})\s*(?=\[)", declaration[0]):
                start = declaration.start()
                yield match[1], self._brackets(start + match.end())[0], start + match.start()

    def expression_at(self, start: int) -> str:
        """Up to the first comma, semicolon or closing bracket that is not within it."""
        depth = 0
        for match in re.compile(r"[][(){},;]").finditer(self.body, start):
            depth += (match[0] in "([{") - (match[0] in ")]}")
            if depth < 0 or match[0] == ";" or (depth == 0 and match[0] == ","):
                return self.body[start : match.start()].strip()
        return ""

    def _brackets(self, position: int) -> tuple[tuple[str, ...], int]:
        indices = []
        while self.body.startswith("[", position):
            end = _closing(self.body, position)
            indices.append(self.body[position + 1 : end])
            position = end + 1
        return tuple(indices), position

    def _loops(self) -> Iterator[Loop]:
        for match in re.finditer(r"\b(for|while)\s*\(", self.body):
            close = _closing(self.body, match.end() - 1)
            end = _statement_end(self.body, close + 1)
            parts = self.body[match.end() : close].split(";")
            condition, advance = parts[1:] if len(parts) == 3 else (parts[0], self.body[close:end])
            bound = re.match(rf"[\s(]*({_NAME})\s*(<=|<(?!<)|!=)\s*((?:(?!&&|\|\|).)+)", condition, re.S)
            variable, sign, limit = bound.groups() if bound else ("", "", "")
            step = re.search(rf"\b{variable}\s*(?:\+=|=\s*{variable}\s*\+)([^;,]+)", advance)
            counts = re.search(rf"\b{variable}\s*\+\+|\+\+\s*{variable}\b", advance)
            yield Loop(
                match.start(), end, variable, limit, sign == "<=", step[1] if step else "1" * bool(counts)
            )


def _closing(code: str, opening: int) -> int:
    depth = 0
    for match in re.compile(f"[\\{code[opening]}\\{_CLOSERS[code[opening]]}]").finditer(code, opening):
        depth += 1 if match[0] == code[opening] else -1
        if depth == 0:
            return match.start()
    return len(code)


def _statement_end(code: str, position: int) -> int:
    while match := re.compile(r"[({;]").search(code, position):
        if match[0] != "(":
            return _closing(code, match.start()) if match[0] == "{" else match.end()
        position = _closing(code, match.start())
    return len(code)


def _with_includes(source: Source) -> str:
    texts = [source.text]
    for name in re.findall(r'(?m)^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)"', source.text):
        try:
            if source.folder and (source.folder / name).is_file():
                texts.insert(-1, read_text(source.folder / name))
        except (InputError, OSError, ValueError):
            continue
    return code_only("\n".join(texts)).replace("\\\n", " ")


def _respell(code: str) -> str:
    def opencl(match: re.Match[str]) -> str:
        word = match[1] or match[3][0].lower() + match[3][1:]
        return f"get_{_HIP_IDS[word]}({'xyz'.index(match[2] or match[4])})"

    hip = r"\b(?:(threadIdx|blockIdx|blockDim|gridDim)\s*\.\s*([xyz])"
    return re.sub(hip + r"|hip(ThreadIdx|BlockIdx|BlockDim|GridDim)_([xyz]))\b", opencl, code)


def _template_arguments(code: str, kernel: str) -> dict[str, str]:
    name, _, given = kernel.removesuffix(">").partition("<")
    declared = re.search(rf"template\s*<([^<>]*)>[^;{{]*\b{re.escape(name.split('::')[-1])}\s*\(", code)
    names = re.findall(rf"({_NAME})\s*(?:=[^,]*)?(?:,|$)", declared[1]) if declared else []
    return dict(zip(names, given.split(","), strict=False))


def _reachable(code: str, kernel: str) -> str:
    """The kernel's body, then those of the functions and macros that it names."""
    bodies: dict[str, str] = {}
    for match in re.finditer(rf"(?m)^[ \t]*#[ \t]*define[ \t]+({_NAME})(?:\([^)]*\))?(.*)", code):
        bodies[match[1]] = match[2]
    code = re.sub(r"(?m)^[ \t]*#.*", "", code)
    position = 0
    while call := re.compile(rf"\b({_NAME})\s*\(").search(code, position):
        position = _closing(code, call.end() - 1)
        if brace := re.compile(r"\)\s*(const\s*)?\{").match(code, position):
            position = _closing(code, brace.end() - 1)
            bodies[call[1]] = code[brace.end() : position]
    if kernel not in bodies:
        return code[:MAX_CHARACTERS]
    reached = [kernel]
    for name in reached:
        reached += sorted(set(re.findall(_NAME, bodies[name])) & bodies.keys() - set(reached))
    return "\n".join(bodies[name] for name in reached)[:MAX_CHARACTERS]
