"""Launches as the user counts them: a draw is one command, though each of its shaders is a launch."""

import re
from collections.abc import Sequence
from typing import Any

from explorer.experiment.model import Launch

_OF_A_DRAW = ("name", "gpu", "repeat", "with_next", "barrier", "wait_for", "copy_before")
_DRAW_HEADING = re.compile(r'(?s:""".*?(?<!\\)""")|^(\[\[(?:variant\.)?)dispatch\]\](?=\nvertex = )', re.M)


def command_of(launches: Sequence[Launch], index: int) -> range:
    """The launches of the draw that this one is part of, or else only itself."""
    first = index - (index > 0 and launches[index].is_pixel_shader)
    has_pixel = launches[first].draw and any(each.is_pixel_shader for each in launches[first + 1 :][:1])
    return range(first, first + 1 + bool(has_pixel))


def commands_with(launches: Sequence[Launch], index: int) -> int:
    """A launch's `with_next`, in commands."""
    count = launches[index].with_next
    return count - sum(each.is_pixel_shader for each in launches[index + 1 :][:count])


def launches_with(launches: Sequence[Launch], index: int, commands: int) -> int:
    """The `with_next` that repeats this launch with so many more commands."""
    if not commands and launches[index].repeat == 1:
        return 0
    count = 0
    for each in launches[index + 1 :]:
        if not (commands or each.is_pixel_shader):
            break
        count, commands = count + 1, commands - (not each.is_pixel_shader)
    return count + commands


def command_tables(launches: Sequence[Launch]) -> list[dict[str, Any]]:
    """What a file has for them. A draw's table starts with `vertex`, which `with_draw_headings` looks for."""
    tables: list[dict[str, Any]] = []
    for index, launch in enumerate(launches):
        table = launch.written()
        if table.pop("with_next", 0) and (count := commands_with(launches, index)):
            table["with_next"] = count
        own = {launch.stage: table.pop("kernel", None)} if launch.stage else {}
        if launch.stage and table.pop("args", None):
            own[f"{launch.stage}_args"] = launch.args
        if launch.draw and launch.kernel and table.keys() <= {"draw", *_OF_A_DRAW}:
            state = table.pop("draw").written()
            if table.setdefault("barrier", True) is False:  # a draw has none unless it asks
                del table["barrier"]
            tables.append(own | state | table)
        elif launch.kernel and table.keys() == {"is_pixel_shader"} and index and launches[index - 1].draw:
            keys = [key for key in tables[-1] if key.startswith("vertex")]
            tables[-1] = {key: tables[-1][key] for key in keys} | own | tables[-1]
        elif launch.stage:  # written by hand, with keys that a [[draw]] lacks
            return [each.written() for each in launches]
        else:
            tables.append({key: table[key] for key in launch.written() if key in table})
    return tables


def with_draw_headings(text: str) -> str:
    """TOML's writers keep no order between two arrays of tables, so all are written as dispatches first."""
    return _DRAW_HEADING.sub(lambda found: f"{found[1]}draw]]" if found[1] else found[0], text)
