"""Which functions a source marks as shaders, read from its text."""

import re

from explorer.compiler.source import Source, code_only
from explorer.errors import InputError


def shader_names(source: Source, stage: str) -> list[str]:
    if source.language != "opencl" or f"__{stage}" not in source.text:
        return []
    return list(dict.fromkeys(re.findall(rf"\b__{stage}\s+void\s+(\w+)\s*\(", code_only(source.text))))


def check_is_kernel(source: Source, kernel: str | None) -> None:
    """A shader runs only in a draw."""
    vertex, pixel = (shader_names(source, stage) for stage in ("vertex", "pixel"))
    if not (vertex or pixel):
        return
    if kernel in (*vertex, *pixel):
        what = f"{kernel} is a shader, and runs only in a draw"
    elif not re.search(r"\b(__)?kernel\b", code_only(source.text)):
        what = f"{source.name} holds only shaders, which run in a draw"
    else:
        return
    names = [f'{stage} = "{own[0]}"' for stage, own in (("vertex", vertex), ("pixel", pixel)) if own]
    raise InputError(
        f"{what}. Write an experiment (.toml) with a [[draw]] that has {', '.join(names)}, its vertices "
        "and a colour target, and open that."
    )
