"""An experiment's values as the text of a field, and back. No Qt."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from explorer.compiler.source import EXTENSIONS
from explorer.experiment import Buffer, ExpectedOutput

DATA_SUFFIXES = (".npy", ".csv", ".tsv", ".txt", ".png")
KERNEL_SUFFIXES = tuple(suffix for suffixes in EXTENSIONS.values() for suffix in suffixes)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})*,000|[1-9]\d{0,2}(,\d{3}){3,}|[1-9],0\d\d(,\d{3})*")


def quantity(text: str) -> int | float | str:
    """Numbers become numbers, so that a saved file reads naturally; the rest is an expression."""
    with suppress(ValueError):
        return int(text)
    with suppress(ValueError):
        return float(text)
    return text.strip()


def quantities(text: str) -> list[int | float | str]:
    """Separated by commas outside brackets, or by `×`."""
    text = text.strip().removeprefix("[").removesuffix("]") if text.lstrip().startswith("[") else text
    parts, depth = [""], 0
    for character in text:
        depth += (character in "([") - (character in ")]")
        if character in ",×" and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return [quantity(part) for part in parts if part.strip()]


def sizes(text: str) -> list[int | float | str]:
    """`16x16` is two sizes, and `1,048,576` is one."""
    if _THOUSANDS.fullmatch(text.strip()):
        return [int(text.replace(",", ""))]
    return quantities(re.sub(r"(?<=[1-9]) ?x ?(?=\d)|(?<=\d0) ?x ?(?=\d)| x ", ",", text))


def condition(text: str) -> bool | str:
    return {"true": True, "yes": True, "false": False, "no": False}.get(text.lower(), text)


def show(value: Any) -> str:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return ", ".join(map(show, value))
    return "" if value is None else str(value)


def show_path(path: Path, folder: Path | None) -> str:
    return path.relative_to(folder).as_posix() if folder and path.is_relative_to(folder) else str(path)


def path_in(text: str, folder: Path | None) -> Path:
    path = Path(text.strip())
    with suppress(RuntimeError):  # no such user
        path = path.expanduser()
    return (folder or Path.cwd()) / path


def show_contents(buffer: Buffer, folder: Path | None) -> str:
    if buffer.instances:
        return "a scene"
    if buffer.file:
        return show_path(buffer.file, folder)
    return show(buffer.values) if buffer.values is not None else show(buffer.fill) or "zeros"


def with_contents(buffer: Buffer, text: str, folder: Path | None) -> Buffer:
    """From a fill's name, an expression of the index, a list of numbers or a file's name."""
    if buffer.instances and text == "a scene":
        return buffer
    settings = ("type", "placement", "gpu", "surface", "compressed", "image")
    given = Buffer(**{key: getattr(buffer, key) for key in settings})
    if text.lower().endswith(".obj"):
        return replace(given, file=path_in(text, folder), part=buffer.part)
    if text.lower().endswith(DATA_SUFFIXES):
        return replace(
            given,
            file=path_in(text, folder),
            type=None if text.lower().endswith((".npy", ".png")) else buffer.type,
        )
    if len(values := quantities(text)) > 1:
        return replace(given, values=values)
    kept = {"range": buffer.range, "seed": buffer.seed} if text == "random" else {}
    return replace(given, count=buffer.count, shape=buffer.shape, fill=quantity(text), **kept)  # type: ignore[arg-type]


def with_size(buffer: Buffer, text: str) -> Buffer:
    shape = sizes(text)
    return replace(
        buffer, count=shape[0] if len(shape) == 1 else None, shape=shape if len(shape) > 1 else None
    )


def show_expected(expected: ExpectedOutput, folder: Path | None) -> str:
    if path := expected.file or expected.reference:
        return show_path(path, folder)
    return show(expected.expression if expected.values is None else expected.values)


def with_expected(expected: ExpectedOutput, text: str, folder: Path | None) -> ExpectedOutput:
    tolerant = ExpectedOutput(rtol=expected.rtol, atol=expected.atol)
    if text.lower().endswith(DATA_SUFFIXES):
        return replace(tolerant, file=path_in(text, folder))
    if text.lower().endswith(KERNEL_SUFFIXES):
        return replace(tolerant, reference=path_in(text, folder))
    values = quantities(text)
    return (
        replace(tolerant, values=values) if len(values) > 1 else replace(tolerant, expression=quantity(text))
    )
