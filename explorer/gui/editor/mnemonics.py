"""A sentence for each instruction, from a table of patterns."""

import re
from functools import cache

from explorer.paths import RESOURCES
from explorer.textfiles import read_toml

_MNEMONIC = re.compile(r"\b[a-z]+_\w+|\b[A-Z][A-Z0-9]{1,}\w*(?![.\[\w])")
_TYPE = re.compile(r"_([fiub]|bf)(8|16|24|32|64|96|128|256|512)(?=_|$)")
_KINDS = {"f": "floats", "bf": "bfloats", "i": "signed integers", "u": "unsigned integers", "b": "words"}


@cache
def _patterns() -> list[tuple[re.Pattern[str], str]]:
    table = read_toml(RESOURCES / "mnemonics.toml")
    return [
        (re.compile(pattern), sentence) for section in table.values() for pattern, sentence in section.items()
    ]


def sentence(mnemonic: str) -> str | None:
    text = next((text for pattern, text in _patterns() if pattern.match(mnemonic)), None)
    if text and (types := _TYPE.findall(mnemonic)):
        kind, bits = types[-1]
        text += f" Operands: {bits}-bit {_KINDS[kind]}."
    return text


def describe(line: str) -> str:
    """Both halves of a dual-issue pair; empty for a label or a directive."""
    found = (_MNEMONIC.match(part.strip()) for part in line.split("::"))
    return "\n".join(f"{match[0]}: {text}" for match in found if match and (text := sentence(match[0])))
