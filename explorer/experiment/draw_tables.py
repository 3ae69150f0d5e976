"""Reading and writing `[[draw]]` tables. Each is two launches: a vertex shader's and a pixel shader's."""

import re
from collections.abc import Sequence
from typing import Any

from explorer.errors import InputError, describe, located, require_known
from explorer.experiment.commands import commands_with
from explorer.experiment.model import Drawing, Launch
from explorer.paths import RESOURCES

_OF_THE_SHADERS = ("vertex", "vertex_args", "pixel", "pixel_args")
_OF_THE_COMMAND = ("with_next", "name", "gpu", "repeat", "barrier", "wait_for", "copy_before")
# Both also match multi-line strings, so that a heading inside one is passed over.
_HEADING = re.compile(
    r'(?s:""".*?"""|\'\'\'.*?\'\'\')|^[ \t]*\[\[?\s*(variant|(?:variant\.)?(?:dispatch|draw))\s*\]', re.M
)
_DRAW_HEADING = re.compile(r'(?s:""".*?(?<!\\)""")|^(\[\[(?:variant\.)?)dispatch\]\](?=\nvertex = )', re.M)


def with_draws_as_dispatches(table: dict[str, Any], text: str) -> dict[str, Any]:
    """TOML keeps no order between two arrays of tables, so that is read off the headings in the text."""
    orders: list[list[str]] = [[]]
    for heading in filter(None, _HEADING.findall(text)):
        if heading == "variant":
            orders.append([])
        else:
            orders[-1 if "." in heading else 0].append(heading.removeprefix("variant."))
    table = dict(_merged(table, orders[0]))
    if isinstance(variants := table.get("variant"), list):
        for number, variant in enumerate(variants, 1):
            with located(f"variant {number}"):
                variants[number - 1] = _merged(variant, orders[number] if number < len(orders) else [])
    return table


def _merged(table: Any, order: list[str]) -> Any:
    if not isinstance(table, dict) or "draw" not in table:
        return table
    given = {key: table.get(key, []) for key in ("dispatch", "draw")}
    given = {key: value if isinstance(value, list) else [value] for key, value in given.items()}
    if any(order.count(key) != len(value) for key, value in given.items()):
        if given["dispatch"]:
            raise InputError(
                "write each as a [[dispatch]] or a [[draw]] of its own, so that their order shows."
            )
        order = ["draw"] * len(given["draw"])
    draws, dispatches = enumerate(given["draw"], 1), iter(given["dispatch"])
    parts = [_launches(*next(draws)) if key == "draw" else [next(dispatches)] for key in order]
    for number, (first, *own) in enumerate(parts):
        following = first.get("with_next", 0) if isinstance(first, dict) else None
        if type(following) is int and 0 <= following < len(parts) - number:
            parts[number][0] = first | {
                "with_next": len(own) + sum(map(len, parts[number + 1 :][:following]))
            }
            if first.get("repeat", 1) == 1 and not following:
                del parts[number][0]["with_next"]
    rest = {key: value for key, value in table.items() if key != "draw"}
    return rest | {"dispatch": [launch for part in parts for launch in part]}


def _launches(number: int, table: Any) -> list[dict[str, Any]]:
    with located(f"draw {number}"):
        if not isinstance(table, dict):
            raise InputError(f"{describe(table)} is not a table.")
        require_known(table, [*_OF_THE_SHADERS, *_OF_THE_COMMAND, *Drawing.file_keys()], "key")
        state = {key: table[key] for key in Drawing.file_keys() if key in table}
        Drawing.read(state, RESOURCES)  # so that a message names the draw
        if "vertex" not in table:
            raise InputError("vertex is missing: name the vertex shader.")
        if "pixel_args" in table and "pixel" not in table:
            raise InputError("pixel_args go with pixel, which names the pixel shader.")
    own = {key: table[key] for key in _OF_THE_COMMAND if key in table}
    vertex = {
        "kernel": table["vertex"],
        "args": table.get("vertex_args", []),
        "barrier": False,
        **own,
        "draw": state,
    }
    pixel = {"kernel": table.get("pixel"), "args": table.get("pixel_args", []), "is_pixel_shader": True}
    return [vertex, pixel] if "pixel" in table else [vertex]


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
        if launch.draw and launch.kernel and table.keys() <= {"draw", *_OF_THE_COMMAND}:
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
