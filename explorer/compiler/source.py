"""A kernel's text, and which language it is in."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from explorer.errors import InputError, did_you_mean
from explorer.textfiles import MAX_TEXT_BYTES, read_text

EXTENSIONS = {
    "opencl": (".cl", ".ocl"),
    "hip": (".hip", ".cu", ".cpp", ".cc", ".cxx", ".cuh", ".hpp"),
    "assembly": (".s", ".amdgcn", ".asm"),
}
LANGUAGES = tuple(EXTENSIONS)
_ALIASES = {"cl": "opencl", "cuda": "hip", "asm": "assembly", "amdgcn": "assembly"}

_COMMENT_OR_LITERAL = re.compile(
    r"""//(?:\\\n|[^\n])* | /\*.*?(?:\*/|\Z) | \bR"(\w*)\(.*?(?:\)\1"|\Z)
    | "(?:\\.|[^"\\\n])*" | '(?:\\[^\n][0-9a-fA-F]*|[^'\\\n])'""",
    re.DOTALL | re.VERBOSE,
)
_ASSEMBLY = re.compile(r"^\s*(\.amdgcn_target|\.amdhsa_kernel|s_endpgm|CF_END|ALU clause starting)\b", re.M)
_OPENCL = re.compile(r"\b(__kernel|kernel\s+void|get_(global|local|group)_id)\b")
_HIP = re.compile(r"\b(__global__|__device__|threadIdx|blockIdx|hipThreadIdx_x)\b")


def blank(text: str) -> str:
    """Spaces in place of the text, so that every later line and column stays where it is."""
    return re.sub(r"[^\n]", " ", text)


def code_only(text: str) -> str:
    """C or C++ text with its comments and its string and character literals blanked."""
    return _COMMENT_OR_LITERAL.sub(lambda match: blank(match[0]), text)


def detect_language(text: str) -> str:
    code = code_only(text)
    if _ASSEMBLY.search(code):
        return "assembly"
    # Portable kernels define one language's words in terms of the other's, so directives do not vote.
    body = re.sub(r"(?m)^[ \t]*#.*", "", code)
    for part in (body, code):
        if _HIP.search(part):
            return "hip"
        if _OPENCL.search(part):
            return "opencl"
    return "opencl"


@dataclass(frozen=True, init=False)
class Source:
    """`name` is what messages call the text, and `folder` is where `#include "..."` looks first."""

    text: str
    language: str
    name: str
    folder: Path | None

    def __init__(
        self,
        text: str,
        language: str | None = None,
        name: str | None = None,
        folder: Path | str | None = None,
    ) -> None:
        if not isinstance(text, str):
            raise InputError(
                f"A Source takes text, not {type(text).__name__}; use Source.from_file for a path."
            )
        if len(text) > MAX_TEXT_BYTES:
            raise InputError(
                f"{name or 'The source'} is larger than the limit of {MAX_TEXT_BYTES >> 20} MiB."
            )
        text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        language = _known_language(str(language)) if language else detect_language(text)
        object.__setattr__(self, "text", text)
        object.__setattr__(self, "language", language)
        object.__setattr__(self, "name", name or f"kernel{EXTENSIONS[language][0]}")
        object.__setattr__(self, "folder", Path(folder).absolute() if folder else None)

    @classmethod
    def from_file(cls, path: Path | str) -> Self:
        """The extension gives the language; with an unknown one, the text does."""
        path = Path(path)
        language = next((name for name, known in EXTENSIONS.items() if path.suffix.lower() in known), None)
        return cls(read_text(path), language, path.name, path.parent)


def _known_language(name: str) -> str:
    language = _ALIASES.get(name.lower(), name.lower())
    if language not in LANGUAGES:
        choices = ", ".join(LANGUAGES)
        raise InputError(f"Unknown language '{name}'; use {choices}.{did_you_mean(language, LANGUAGES)}")
    return language
