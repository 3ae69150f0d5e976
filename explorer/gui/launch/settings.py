"""The form's rows for parameters, compiler options, how to run, and the experiment's description."""

import keyword
import shlex
from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox

from explorer.errors import InputError
from explorer.experiment.expressions import evaluate_integer
from explorer.gui.launch import texts
from explorer.gui.launch.form import Form
from explorer.gui.widgets.field import Field
from explorer.gui.widgets.parts import configured, label, row

MOST_CYCLES = 1 << 50
SWITCHES = {
    "timed": (
        "Simulate timing",
        "Switch it off for a functional run, which is faster and gives outputs but no times.",
    ),
    "check_lds": (
        "Check LDS accesses",
        "Reports LDS races, reads of unwritten LDS, and barriers that part of a group never reaches.",
    ),
    "sanitize": (
        "Sanitise memory accesses",
        "Reports overruns of local and private arrays, data races, and reads of what nothing wrote.",
    ),
}


def add_parameters(form: Form) -> None:
    def read(name: str) -> str:
        return texts.show(form.experiment.parameters.get(name))

    def write(name: str, text: str) -> None:
        form.change_entry("parameters", name, texts.quantity(text) if text else None)

    def define(text: str) -> None:
        name, _, value = (part.strip() for part in text.partition("="))
        if text and not (name.isidentifier() and not keyword.iskeyword(name) and value):
            raise InputError("Write a name and a value, such as n = 1024.")
        if text:
            write(name, value)

    form.section("Parameters", "Names that every size, argument and fill may use.")
    for name in form.experiment.parameters:
        tip = "A number, or an expression of the other parameters. Empty it to remove it."
        form.add(label(name), Field(f"parameters.{name}", partial(read, name), partial(write, name), tip))
    form.add("Add", Field("parameters", str, define, "Define a parameter.", "name = value"))


def add_run_settings(form: Form) -> None:
    session = form.session

    def set_options(text: str) -> None:
        lexer = shlex.shlex(text, posix=True)
        # No escapes, since Windows paths hold backslashes.
        lexer.whitespace_split, lexer.escape, lexer.commenters = True, "", ""
        try:
            form.change(options=tuple(lexer))
        except ValueError as error:
            raise InputError(f"{error}.") from error

    def show_options() -> str:
        return " ".join(
            shlex.quote(each) if set(each) & set(" \"'") else each for each in form.experiment.options
        )

    def set_budget(text: str) -> None:
        cycles = evaluate_integer(texts.quantity(text.replace(",", "")), {}, least=1) if text else None
        session.set_options(max_cycles=cycles and min(cycles, MOST_CYCLES))

    def show_budget() -> str:
        return f"{session.options.max_cycles:,}" if session.options.max_cycles else ""

    form.section("Build and run")
    tip = "Compiler options: -D, -I, -O, -cl-*, -mwavefrontsize64, -mcumode. ${n} stands for a parameter."
    form.add("Options", Field("options", show_options, set_options, tip, "-DTILE=16"))
    hive = _hive_field(form, "hive", 1, "How many of this GPU are joined in a hive, up to 4.")
    shown = _hive_field(form, "shown_gpu", 0, "The GPU that the counters and the diagram show, from 0.")
    form.add("Hive", row((hive, 1), label("GPUs, showing", "muted"), (shown, 1)), hive.toolTip())
    tip = "A kernel that has not ended after this many cycles is stopped. Raise it for a long run."
    budget = Field("max_cycles", show_budget, set_budget, tip, "default")
    form.add("Cycle budget", row((budget, 1), label("cycles", "muted")), tip)
    for name, (caption, tip) in SWITCHES.items():
        form.add("", _switch(form, name, caption, tip))


def _hive_field(form: Form, key: str, usual: int, tip: str) -> Field:
    def read() -> str:
        value = getattr(form.experiment, key)
        return "" if value == usual else texts.show(value)

    def write(text: str) -> None:
        form.change(**{key: texts.quantity(text) if text else usual})

    return Field(key, read, write, tip, str(usual))


def _switch(form: Form, name: str, caption: str, tip: str) -> QCheckBox:
    box = configured(QCheckBox(caption), toolTip=tip, objectName=name)

    def refresh() -> None:
        with QSignalBlocker(box):
            box.setChecked(getattr(form.session.options, name))

    box.toggled.connect(lambda on: form.session.set_options(**{name: on}))
    form.refreshers.append(refresh)
    return box


def add_description(form: Form) -> None:
    def write(name: str, text: str) -> None:
        form.change(**{name: text})

    def read(name: str) -> str:
        return " ".join(getattr(form.experiment, name).split())

    form.section("About", "Saved with the experiment, and shown when it is opened.")
    for name in ("title", "description"):
        form.add(
            name.title(), Field(name, partial(read, name), partial(write, name), f"The experiment's {name}.")
        )
