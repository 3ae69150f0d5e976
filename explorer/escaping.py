"""Text from a user's file stays text, wherever it is shown."""

import html
import re

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_FORMULA = re.compile(r"\s*[=+@-]")
_NUMBER = re.compile(r"[-+][\d.]+([eE][-+]?\d+)?")


def printable(text: object) -> str:
    """With whatever would command a terminal, or spoil XML, spelled out."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(text))


def xml_text(text: object) -> str:
    return html.escape(printable(text))


def markdown_text(text: object) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$]", r"\\\g<0>", printable(text))


def csv_cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula, unless an apostrophe comes first."""
    if not isinstance(value, str):
        return value
    return "'" * bool(_FORMULA.match(value) and not _NUMBER.fullmatch(value)) + printable(value)
