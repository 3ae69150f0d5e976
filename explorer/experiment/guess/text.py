"""A rough reading of a kernel's text: its ids, variables, loops and subscripts.

It is no C parser, and it need not be: what it misreads only makes a guess worse.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from explorer.compiler import Signature, Source
from explorer.experiment.guess.lexing import (
    NAME,
    closing,
    expanded,
    reachable,
    respell,
    statement_end,
    template_arguments,
    with_includes,
)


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
        self.has_dynamic_lds = bool(re.search(r"extern\s+(\w+\s+)?__shared__|HIP_DYNAMIC_SHARED", code))
        self.assignments: dict[str, list[tuple[int, str, str]]] = defaultdict(list)  # position, sign, value
        for match in re.finditer(rf"(?<![\w.>])({NAME})\s*(=(?!=)|[-+*/]=|<<=|>>=|\+\+)", self.body):
            self.assignments[match[1]].append((match.start(), match[2], self.expression_at(match.end())))
        self.loops = list(self._loops())
        self.statement_ends = [match.start() for match in re.finditer(";", self.body)]
        self._mentions: dict[str, list[tuple[int, int]]] = defaultdict(list)  # start, and of what follows
        for match in re.finditer(rf"\b({NAME})\s*", self.body):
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
            for match in re.finditer(rf"({NAME})\s*(?=\[)", declaration[0]):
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
