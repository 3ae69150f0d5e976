"""The form's rows for when and where a dispatch runs: its repeats, queue, waits, copies and indirect grid."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from explorer.errors import InputError
from explorer.experiment import Launch
from explorer.experiment.commands import commands_with, launches_with
from explorer.experiment.memory import buffer_at
from explorer.experiment.model import Transfer
from explorer.gui.launch import texts
from explorer.gui.launch.form import Form
from explorer.gui.widgets.field import Field
from explorer.gui.widgets.parts import icon_button, label, row

_KEY = "scheduling"
_USUAL = Launch()
_NOT_OF_A_DRAW = ("queue", "priority", "indirect", "indirect_offset")
_ITERATION = "\nAn expression may use iteration, which counts the repeats from 0."
_PRIORITY_TIP = "0 to 15. While it has groups to start, dispatches of a lower priority start none."
_WAIT_TIP = "Earlier dispatches that must have ended, in any queue: by name, or by how many back."


def add_scheduling(form: Form) -> None:
    def show_details() -> None:
        for widget in details:
            widget.setVisible(_KEY in form.unfolded)

    def fold() -> None:
        form.unfolded ^= {_KEY}
        show_details()

    def detail(caption: str, key: str, parse: Callable[[str], Any], hint: str, tip: str) -> list[Any]:
        if form.stage and key in _NOT_OF_A_DRAW:
            return []
        return form.add(label(caption, "detail"), _field(form, key, parse, hint, tip))

    repeat = _field(
        form,
        "repeat",
        texts.quantity,
        "once",
        "How often it runs. In its sizes and arguments, iteration counts from 0.",
    )
    more = icon_button(
        "dots-horizontal", "More: name, GPU, queue, priority, waits and indirect dispatch", fold
    )
    form.add("Repeat", row((repeat, 1), more, spacing=4))
    details = [
        *detail(
            "with next", "with_next", _count, "0", "How many of the following dispatches repeat with it."
        ),
        *detail(
            "name", "name", str, "the kernel's", "Its name under Queues. ${iteration} numbers the repeats."
        ),
        *detail("GPU", "gpu", texts.quantity, "0", f"Which GPU of a hive runs it, from 0.{_ITERATION}"),
        *detail("queue", "queue", texts.quantity, "0", f"Queues run side by side.{_ITERATION}"),
        *detail("priority", "priority", texts.quantity, "0", _PRIORITY_TIP),
        *detail("wait for", "wait_for", texts.quantities, "nothing", _WAIT_TIP),
        *detail(
            "barrier",
            "barrier",
            texts.condition,
            "false" if form.stage else "true",
            f"Whether it waits for its queue to drain.{_ITERATION}",
        ),
        *detail(
            "indirect",
            "indirect",
            str,
            "no",
            "A buffer with its three group counts. The global size is then their limit.",
        ),
        *detail(
            "at byte",
            "indirect_offset",
            texts.quantity,
            "0",
            f"The offset of the group counts in that buffer, in bytes.{_ITERATION}",
        ),
    ]
    show_details()
    _add_copies(form)


def _add_copies(form: Form) -> None:
    """They are only listed: the experiment's file is where they are edited."""

    def refresh() -> None:
        launch = form.session.document.setup.launch(form.command)
        lines = [
            _copy_text(when, each)
            for when, copies in (("Before", launch.copy_before), ("After", launch.copy_after))
            for each in copies
        ]
        listed.setText("\n".join(lines))
        for widget in widgets:
            widget.setVisible(bool(lines))

    listed = label(
        role="caption", tip="Made by the DMA engines. Edit them in the experiment's file.", wrap=True
    )
    listed.setObjectName("copies")
    widgets = form.add("Copies", listed)
    form.refreshers.append(refresh)


def _copy_text(when: str, copy: Transfer) -> str:
    size = "" if copy.bytes is None else f", {copy.bytes} bytes"
    queue = "" if copy.queue is None else f", in queue {copy.queue}"
    return f"{when}: {buffer_at(copy.from_)} → {buffer_at(copy.to)}{size}{queue}"


def _field(form: Form, key: str, parse: Callable[[str], Any], hint: str, tip: str) -> Field:
    document = form.session.document
    usual = False if form.stage and key == "barrier" else getattr(_USUAL, key)

    def read() -> str:
        value = getattr(document.setup.launch(form.command), key)
        if key == "with_next" and value:
            value = commands_with(form.experiment.dispatches, form.command)
        return "" if value == usual else str(value).lower() if isinstance(value, bool) else texts.show(value)

    def write(text: str) -> None:
        index, value = form.command, parse(text) if text else usual
        changes: dict[str, Any] = {key: value}
        launch = replace(document.setup.launch(index), **changes)
        if key in ("repeat", "with_next"):  # a draw repeats with its pixel shader
            launches = document.setup.with_launch(index, launch).experiment.dispatches
            commands = int(value) if key == "with_next" else commands_with(launches, index)
            launch = replace(launch, with_next=launches_with(launches, index, commands))
        form.set_launch(index, launch)

    return Field(key, read, write, tip, hint)


def _count(text: str) -> int:
    if not text.isdecimal():
        raise InputError(f"'{text}' is not a number of dispatches.")
    return int(text)
