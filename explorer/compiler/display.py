"""The lines of a listing that are worth showing."""

import re
from dataclasses import dataclass

from explorer.compiler.listing import Listing, Signature

_LABEL = re.compile(r'"?([\w.$]+)"?:')
_FUNCTION_END = re.compile(r"\.Lfunc_end\d+:|\s*\.(?:section|rodata|amdhsa_kernel|amdgpu_metadata|size)\b")


@dataclass(frozen=True)
class ShownLine:
    number: int  # in Listing.text, from 1
    text: str
    source_line: int  # in the user's text; 0 for a label, or if unknown


def shown_lines(listing: Listing, kernel: Signature) -> list[ShownLine]:
    """The kernel's instructions and the labels that they name, then those of the functions that it calls."""
    lines = listing.text.split("\n")
    starts = {match[1]: index for index, line in enumerate(lines) if (match := _LABEL.match(line))}
    functions = set(re.findall(r"\.type\s+([\w.$]+),\s*@function", listing.text))
    others = {other.symbol for other in listing.kernels}
    source_lines = _source_lines(lines)
    shown: list[ShownLine] = []
    pending = [kernel.symbol]
    for symbol in pending:
        body = _body(lines, starts[symbol], others)
        named = set(
            re.findall(r"[\w.$]+", " ".join(text for text in body.values() if not _LABEL.match(text)))
        )
        pending += sorted(named & functions & starts.keys() - set(pending))
        for index, text in body.items():
            label = _LABEL.match(text)
            if not label:
                shown.append(ShownLine(index + 1, text, source_lines[index]))
            elif label[1] in named or label[1] == symbol:
                shown.append(ShownLine(index + 1, text, 0))
    return shown


def _body(lines: list[str], start: int, kernels: set[str]) -> dict[int, str]:
    """By index, without comments and directives."""
    body = {}
    for index in range(start, len(lines)):
        text = lines[index].partition(";")[0].rstrip()
        label = _LABEL.match(text)
        if _FUNCTION_END.match(text) or (label and label[1] in kernels and index > start):
            break
        if label or (text and not text.lstrip().startswith(".")):
            body[index] = text.expandtabs(4)
    return body


def _source_lines(lines: list[str]) -> list[int]:
    current, found = 0, []
    for line in lines:
        if line.startswith("\t.loc\t"):
            current = int(line.split()[2])
        found.append(current)
    return found
