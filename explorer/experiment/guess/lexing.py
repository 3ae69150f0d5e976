"""Finding a kernel's own code in a source: includes, macros, brackets and the functions that it calls."""

import re

from explorer.compiler import Source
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
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


def closing(code: str, opening: int) -> int:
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


def with_includes(source: Source) -> str:
    headers = find_headers(source.text, [source.folder] if source.folder else [], source.folder)
    return code_only("\n".join([*reversed(headers.values()), source.text])).replace("\\\n", " ")


def respell(code: str) -> str:
    def opencl(match: re.Match[str]) -> str:
        word = match[1] or match[3][0].lower() + match[3][1:]
        return f"get_{_HIP_IDS[word]}({'xyz'.index(match[2] or match[4])})"

    hip = r"\b(?:(threadIdx|blockIdx|blockDim|gridDim)\s*\.\s*([xyz])"
    return re.sub(hip + r"|hip(ThreadIdx|BlockIdx|BlockDim|GridDim)_([xyz]))\b", opencl, code)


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
