"""Finding the declarations in a HIP program, and which of them are the host's."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from explorer.compiler.diagnostics import line_at
from explorer.compiler.source import Source, blank, code_only

_DIRECTIVE = re.compile(r"^[ \t]*#(?:\\\n|.)*", re.M)
_HOST_HEADER = re.compile(
    r"^[ \t]*#[ \t]*include[ \t]*<(?:\w*stream|iomanip|string|vector|list|deque|queue|\w*map|\w*set"
    r"|chrono|random|thread|mutex|future|memory|filesystem|regex|stdexcept|numeric|algorithm)>",
    re.M,
)
_MAIN = re.compile(r"\b(?:int|auto|void)\s+main\s*\(")
_DEVICE_WORDS = ("__global__", "__device__", "__constant__", "__shared__")
_OPENS_SCOPE = re.compile(r"\s*(?:(?:inline\s+)?namespace\b[\w\s:]*|extern\s*)\Z")
_FUNCTION_HEAD = re.compile(r"\)[^()=]*\Z")
_TYPE_HEAD = re.compile(r"\s*(?:template\s*<.*?>\s*)?(?:typedef\s+)?(?:struct|class|union|enum)\b", re.S)
_ATTRIBUTE = re.compile(r"\b(?:__launch_bounds__|__attribute__)\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)")


@dataclass(frozen=True)
class Declaration:
    """One at file or namespace scope."""

    start: int
    body: int  # its first brace, or else its end
    end: int
    lines: range
    is_function: bool
    on_device: bool


def declarations(text: str) -> Iterator[Declaration]:
    code = code_only(text)
    words = "|".join(_DEVICE_WORDS)
    macros = re.findall(rf"(?m)^[ \t]*#[ \t]*define[ \t]+(\w+).*\b(?:{words})", code.replace("\\\n", ""))
    device = re.compile(rf"\b(?:{'|'.join([words, *macros])})\b")
    code = _DIRECTIVE.sub(lambda match: blank(match[0]), code)
    start, body, depth, is_function, line = 0, 0, 0, False, 1
    for mark in re.finditer(r"[{};]", code):
        ended = skipped = False
        if mark[0] == ";":
            ended = depth == 0
        elif mark[0] == "}":
            skipped, depth = depth == 0, max(depth - 1, 0)
            ended = depth == 0 and is_function
        elif depth == 0 and _OPENS_SCOPE.match(head := code[start : mark.start()]):
            skipped = True
        else:
            if depth == 0:
                body = body or mark.start()
                is_function = bool(_FUNCTION_HEAD.search(head)) and not _TYPE_HEAD.match(head)
            depth += 1
        if ended or skipped:
            part = code[start : mark.end()]
            first = line + line_at(part, len(part) - len(part.lstrip())) - 1
            line += part.count("\n")
            if ended:
                lines, on_device = range(first, line + 1), bool(device.search(part))
                yield Declaration(start, body or mark.end(), mark.end(), lines, is_function, on_device)
            start, body, is_function = mark.end(), 0, False


def without(text: str, start: int, end: int) -> str:
    """Directives stay, as do all line numbers."""
    part = text[start:end]
    code = code_only(part)
    kept = list(blank(part))
    for directive in _DIRECTIVE.finditer(code):
        # A comment that starts on the directive's line may end after it, so comments go too.
        content = re.sub(r"/\*(?:(?!\*/).)*\Z", "", part[directive.start() : directive.end()], flags=re.S)
        kept[directive.start() : directive.start() + len(content)] = content
    return text[:start] + "".join(kept) + text[end:]


def without_host_headers(text: str) -> str:
    """Blanks the includes of standard headers that are slow to parse, and of no use to a kernel."""
    return _HOST_HEADER.sub(lambda match: blank(match[0]), text)


def has_main(source: Source) -> bool:
    """Whether it is a whole program, by the look of it."""
    return source.language == "hip" and "main" in source.text and bool(_MAIN.search(code_only(source.text)))


def function_name(head: str) -> str | None:
    match = re.search(r"(\w+)\s*\(", _ATTRIBUTE.sub("", head))
    return match[1] if match else None


def kernel_name(text: str, declaration: Declaration) -> str | None:
    """With its namespaces; None if the declaration is not a kernel's."""
    code = code_only(text)
    name = function_name(code[declaration.start : declaration.body].partition("__global__")[2])
    return name and qualified(name, code, declaration.start)


def qualified(name: str, code: str, position: int) -> str:
    """The name, after the namespaces that are open at that position."""
    scopes: list[str | None] = []
    for brace in re.finditer(r"(?:\bnamespace\s+([\w:]+)\s*)?\{|\}", code[:position]):
        scopes = scopes[:-1] if brace[0] == "}" else [*scopes, brace[1]]
    return "::".join([*filter(None, scopes), name])
