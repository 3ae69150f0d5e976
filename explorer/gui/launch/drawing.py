"""The form's rows for a draw's triangles, targets and state."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import IntEnum
from functools import partial
from typing import Any

from PySide6.QtWidgets import QMenu

from explorer.engine.state.graphics import Blend, Cull, DepthTest
from explorer.experiment import Buffer, Experiment
from explorer.experiment.commands import command_of
from explorer.experiment.model import Drawing
from explorer.gui.launch import texts
from explorer.gui.launch.buffer_fields import BufferFields
from explorer.gui.launch.form import Form
from explorer.gui.widgets.field import Field
from explorer.gui.widgets.parts import literal, typed_name

_USUAL = Drawing()
_BUFFER_KEYS = ("colour", "depth", "indices", "indirect", "count")
_CHOICES: dict[str, type[IntEnum]] = {"cull": Cull, "depth_test": DepthTest, "blend": Blend}
# The caption, the key, its parser, what an empty field means, and the tip.
_ROWS: Sequence[tuple[str, str, Callable[[str], Any], str, str]] = (
    ("Vertices", "vertices", texts.quantity, "all of the indices", "Three for each triangle."),
    ("Indices", "indices", str, "none", "A buffer with the numbers of each triangle's vertices."),
    ("First", "first", texts.quantity, "0", "The first index, or else the first vertex."),
    ("Base vertex", "base_vertex", texts.quantity, "0", "It is added to every index."),
    ("Instances", "instances", texts.quantity, "1", "How often the triangles are drawn."),
    ("Indirect", "indirect", str, "no", "A buffer with a row of numbers for each part of the draw."),
    (
        "Count",
        "count",
        str,
        "every part",
        "A buffer that holds how many of an indirect draw's parts are drawn.",
    ),
    ("Colour target", "colour", str, "none", "A buffer of uchar4 or float4, in rows and columns."),
    ("Depth target", "depth", str, "none", "A buffer of floats, in rows and columns."),
    ("Cull", "cull", str, "none", "The faces that are dropped."),
    ("Depth test", "depth_test", str, "less", "When a pixel passes, against the stored depth."),
    ("Depth write", "depth_write", texts.condition, "true", "Whether a pixel that passes stores its depth."),
    ("Blend", "blend", str, "none", "How a colour is mixed with the stored one."),
    (
        "Clear colour",
        "clear_colour",
        texts.quantities,
        "no clear",
        "Red, green, blue and alpha, from 0 to 1.",
    ),
    ("Clear depth", "clear_depth", texts.quantity, "no clear", "The depth that the target starts with."),
)


def buffers_of_draw(experiment: Experiment, dispatch: int) -> dict[str, str]:
    """What the draw takes each as, by the buffer's name."""
    launches = experiment.dispatches
    draw = launches[command_of(launches, dispatch).start].draw if dispatch < len(launches) else None
    return {name: key for key in _BUFFER_KEYS if draw and (name := getattr(draw, key))}


def add_draw(form: Form) -> None:
    form.section("Draw", "Both shaders share these. Empty a field for its usual value.")
    for caption, key, parse, hint, tip in _ROWS:
        field = Field(f"draw.{key}", partial(_read, form, key), partial(_write, form, key, parse), tip, hint)
        if key in _CHOICES or key in _BUFFER_KEYS:
            field.add_menu(partial(_offer, form, key, field))
        form.add(caption, field, tip)
    form.section("The draw's buffers", "A target's size is its rows and its columns.")
    for name, role in buffers_of_draw(form.experiment, form.dispatch).items():
        key = f"buffers.{name}"
        BufferFields(form, key, partial(_buffer, form, name), partial(form.edit, key)).add(
            typed_name(name, role)
        )


def _read(form: Form, key: str) -> str:
    draw = form.session.document.setup.launch(form.command).draw or _USUAL
    value = getattr(draw, key)
    return "" if value == getattr(_USUAL, key) else "false" if value is False else texts.show(value)


def _write(form: Form, key: str, parse: Callable[[str], Any], text: str) -> None:
    launch = form.session.document.setup.launch(form.command)
    draw = replace(launch.draw or _USUAL, **{key: parse(text) if text else getattr(_USUAL, key)})
    draw.check()  # or it could be saved, but not opened again
    form.set_launch(form.command, replace(launch, draw=draw))


def _offer(form: Form, key: str, field: Field, menu: QMenu) -> None:
    names = [each.name.lower() for each in _CHOICES[key]] if key in _CHOICES else form.experiment.buffers
    for name in names:
        menu.addAction(literal(name), partial(field.enter, name))


def _buffer(form: Form, name: str) -> tuple[Buffer, Buffer, bool]:
    return form.value(f"buffers.{name}")[0] or Buffer(), form.experiment.buffers.get(name, Buffer()), False
