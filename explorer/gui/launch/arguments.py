"""The form's rows for a kernel's arguments and its module's variables."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from explorer.compiler import Argument, Signature, Variable
from explorer.compiler import Field as Member
from explorer.errors import InputError
from explorer.experiment import Buffer
from explorer.experiment.memory import NULL, buffer_at
from explorer.gui.launch import texts
from explorer.gui.launch.buffer_fields import SAMPLER_TIP, BufferFields, sampler_text
from explorer.gui.launch.form import Form
from explorer.gui.widgets.field import Field, Parsed
from explorer.gui.widgets.parts import label, row, typed_name
from explorer.hardware import format_size
from explorer.runtime.images import Sampler
from explorer.textfiles import dotted

VALUE_TIP = "A number or an expression of the parameters. A vector takes a list: 1, 2, 3, 4."
BINDING_TIP = (
    f"The buffer's name. Give two pointers one name to share it, or {NULL} for a null pointer.\n"
    "x + 64 bytes points into x."
)


def add_arguments(form: Form, signature: Signature) -> None:
    form.section("Arguments", "A pointer takes a number of elements and what they hold.")
    if not signature.arguments:
        form.add_wide(label(f"This {'shader' if signature.stage else 'kernel'} takes none.", "muted"))
    for argument in signature.arguments:
        key, caption = f"args.{argument.name}", typed_name(argument.name, argument.type_name)
        if argument.kind in ("buffer", "image", "texture"):
            target, bind = partial(_argument, form, key), partial(form.edit, key)
            _add_pointer(form, key, caption, target, bind, argument.kind)
        elif argument.kind == "sampler":
            form.add(caption, _sampler_field(form, key))
        elif argument.kind == "local":
            field = form.setting(key, texts.quantity, "Bytes of LDS for each work-group.")
            form.add(caption, row((field, 1), label("bytes", "muted")))
        elif argument.fields:
            form.add_wide(caption)
            for member in argument.fields:
                _add_member(form, argument, member)
        else:
            form.add(caption, form.setting(key, _value, VALUE_TIP))


def add_variables(form: Form, variables: Sequence[Variable]) -> None:
    if variables:
        form.section("Variables", "First values of __constant__ and __device__ variables.")
    for variable in variables:
        name = variable.name

        def read(name: str = name) -> tuple[Buffer, Buffer, bool]:
            buffer = form.experiment.symbols.get(name, Buffer())
            return buffer, buffer, False

        fields = BufferFields(form, f"symbols.{name}", read, partial(form.change_entry, "symbols", name))
        fields.add(typed_name(name, f"{variable.element}, {format_size(variable.size)}"))


def _sampler_field(form: Form, key: str) -> Field:
    def read() -> Parsed:
        value, guessed = form.value(key)
        return sampler_text(value), "guessed" if guessed else ""

    return Field(
        key, read, lambda text: form.edit(key, Sampler.read(text).text if text else None), SAMPLER_TIP
    )


def _value(text: str) -> Any:
    values = texts.quantities(text)
    return values if len(values) > 1 else texts.quantity(text)


def _argument(form: Form, key: str) -> Any:
    return form.value(key)[0]


def _add_member(form: Form, argument: Argument, member: Member) -> None:
    key = f"args.{argument.name}"

    def members() -> dict[str, Any]:
        value = _argument(form, key)
        if isinstance(value, Mapping):
            return dict(dotted(value))
        names = (each.name for each in argument.fields)
        return dict(zip(names, value, strict=False)) if isinstance(value, list | tuple) else {}

    def write(value: Any) -> None:
        form.edit(key, None if value is None else members() | {member.name: value})

    def read() -> Parsed:
        return texts.show(members().get(member.name)), "guessed" if form.value(key)[1] else ""

    def write_text(text: str) -> None:
        write(_value(text or "0"))

    caption = typed_name(f".{member.name}", member.type_name, indented=True)
    if member.is_pointer:
        _add_pointer(form, f"{key}.{member.name}", caption, lambda: members().get(member.name), write)
    else:
        form.add(caption, Field(f"{key}.{member.name}", read, write_text, VALUE_TIP))


def _add_pointer(
    form: Form,
    key: str,
    caption: QWidget,
    target: Callable[[], Any],
    bind: Callable[[Any], object],
    kind: str = "buffer",
) -> None:
    def name() -> str | None:
        value = target()
        return buffer_at(value) if isinstance(value, str) and buffer_at(value) != NULL else None

    def read() -> tuple[Buffer, Buffer, bool]:
        if (own := name()) is None:
            given = Buffer(values=target()) if isinstance(target(), list) else Buffer()
            return given, given, False
        edited, guessed = form.value(f"buffers.{own}")
        return edited or Buffer(), form.experiment.buffers.get(own, Buffer()), guessed

    def write(buffer: Buffer | None) -> None:
        if (own := name()) is None:
            bind(own := key.removeprefix("args."))
        form.edit(f"buffers.{own}", buffer)

    def rebind(text: str) -> None:
        if any(character.isspace() for character in buffer_at(text)):
            raise InputError("A buffer's name has no spaces.")
        bind(text or None)

    binding = Field(f"{key}.buffer", lambda: texts.show(target()), rebind, BINDING_TIP)
    BufferFields(form, key, read, write).add(caption, binding, kind)
