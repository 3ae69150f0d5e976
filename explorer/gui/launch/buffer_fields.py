"""The fields of one buffer or variable: its size and contents, with the rest folded away."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QCheckBox, QComboBox, QLayout, QMenu, QWidget

from explorer.errors import InputError
from explorer.experiment import Buffer
from explorer.experiment.model import ImageSettings
from explorer.gui.launch import texts
from explorer.gui.launch.form import Form
from explorer.gui.state.setup import lacks_size
from explorer.gui.widgets.field import Field, Parsed
from explorer.gui.widgets.parts import configured, icon_button, label, row
from explorer.runtime.images import Sampler

FILLS = {
    "zeros": "Zeros",
    "uninitialized": "Uninitialised: the sanitiser reports a read",
    "random": "Random",
    "iota": "Counting up: 0, 1, 2, …",
    "1": "A constant",
    "i % 16": "An expression of the index i",
}
PLACES = {None: "This GPU", "host": "The host", "peer": "A peer GPU", "spread": "Spread over the hive"}
SIZE_TIP = "Elements, such as n or 1024; or a shape, such as rows, columns."
CONTENTS_TIP = (
    "zeros, random, iota, a number, an expression of i, row and col,\n"
    "a list such as 1, 2, 3, or a .npy, .csv or .png file."
)
SAMPLER_TIP = (
    "Words: nearest or linear; none, clamp, clamp_to_edge, repeat or mirrored_repeat;\n"
    "normalized for coordinates from 0 to 1; and mip_linear to blend two levels."
)
IMAGE_SWITCHES = {
    "tiled": "Texels that are neighbours up and down share a cache line too.",
    "mipmaps": "Smaller copies follow it, each the mean of the one before.",
}


def sampler_text(value: Any) -> str:
    """A wrong one is shown as it was written; the build says what is wrong with it."""
    try:
        return Sampler.read(value or "").text
    except InputError:
        return str(value)


class BufferFields:
    """`read` gives the buffer as edited, the buffer as built, and whether it is a guess."""

    def __init__(
        self,
        form: Form,
        key: str,
        read: Callable[[], tuple[Buffer, Buffer, bool]],
        write: Callable[[Buffer | None], object],
    ) -> None:
        self._form, self._key, self._read, self._write = form, key, read, write

    def add(self, caption: QWidget, binding: QWidget | None = None, taken_as: str = "buffer") -> None:
        form, key = self._form, self._key
        size = Field(f"{key}.size", self._size, self._set_size, SIZE_TIP, "as given")
        contents = Field(
            f"{key}.contents", self._contents, self._set_contents, CONTENTS_TIP, "as in the source"
        )
        contents.add_menu(partial(self._offer_contents, contents))
        more = icon_button("dots-horizontal", "More settings", self._fold)
        form.add(caption, row((size, 2), label("×", "muted"), (contents, 3), more, spacing=4))
        self._details = form.add(label("buffer", "detail"), binding) if binding else []
        kind = self._detail("type", str, "Such as float or uchar4.", "the kernel's")
        ends = self._detail(
            "range",
            texts.quantities,
            "The range of random values: low, high. They stay below high.",
            "low, high",
        )
        seed = self._detail(
            "seed",
            texts.quantity,
            "The seed of random values. By default it comes from the buffer's name.",
            "seed",
        )
        self._details += form.add(label("type", "detail"), kind)
        self._details += form.add(label("random", "detail"), row((ends, 3), (seed, 2), spacing=4))
        if binding:  # a variable has no placement
            self._details += form.add(label("lies in", "detail"), self._placing())
            self._details += form.add(label("on GPU", "detail"), self._home())
        if taken_as != "buffer":
            self._details += form.add(label("image", "detail"), row(*map(self._switch, IMAGE_SWITCHES)))
        if taken_as == "texture":
            sampler = Field(
                f"{key}.sampler",
                lambda: (sampler_text(self._image().sampler), ""),
                lambda text: self._change_image(sampler=Sampler.read(text).text),
                SAMPLER_TIP,
            )
            self._details += form.add(label("sampler", "detail"), sampler)
        self._show_details()

    def _image(self) -> ImageSettings:
        return self._read()[0].image or ImageSettings()

    def _change_image(self, **fields: Any) -> None:
        self._write(replace(self._editable(), image=replace(self._image(), **fields)))

    def _switch(self, name: str) -> QCheckBox:
        box = configured(
            QCheckBox(name.capitalize()), objectName=f"{self._key}.{name}", toolTip=IMAGE_SWITCHES[name]
        )
        box.clicked.connect(lambda: self._change_image(**{name: box.isChecked()}))
        self._form.refreshers.append(lambda: box.setChecked(getattr(self._image(), name)))
        return box

    def _placing(self) -> QLayout:
        def change(**fields: Any) -> None:
            self._write(replace(self._editable(), **fields))

        def choose(placement: str | None) -> None:
            change(placement=placement, gpu=0 if placement else self._read()[0].gpu)

        def refresh() -> None:
            place.setCurrentIndex(max(place.findData(self._read()[0].placement), 0))
            surface.setChecked(self._read()[0].surface)

        tip = "Traffic to another memory crosses PCIe or Infinity Fabric."
        place = configured(QComboBox(), objectName=f"{self._key}.placement", toolTip=tip)
        for placement, caption in PLACES.items():
            place.addItem(caption, placement)
        place.activated.connect(lambda: choose(place.currentData()))
        tip = "A picture of 4-byte pixels: stores are counted as whole or partial compression blocks."
        surface = configured(QCheckBox("Surface"), objectName=f"{self._key}.surface", toolTip=tip)
        surface.clicked.connect(lambda: change(surface=surface.isChecked()))
        self._form.refreshers.append(refresh)
        return row((place, 1), surface)

    def _home(self) -> Field:
        def write(text: str) -> None:
            buffer, gpu = self._editable(), texts.quantity(text or "0")
            self._write(replace(buffer, gpu=gpu, placement=None if gpu else buffer.placement))

        tip = "Which GPU of a hive holds it, from 0."
        return Field(f"{self._key}.gpu", lambda: texts.show(self._read()[0].gpu or None), write, tip, "0")

    def _fold(self) -> None:
        self._form.unfolded ^= {self._key}
        self._show_details()

    def _show_details(self) -> None:
        for widget in self._details:
            widget.setVisible(self._key in self._form.unfolded)

    def _editable(self) -> Buffer:
        """Editing another field leaves a guessed size as a guess."""
        edited, _, guessed = self._read()
        return replace(edited, count=None, shape=None) if guessed else edited

    def _size(self) -> Parsed:
        edited, built, guessed = self._read()
        shown = built if lacks_size(edited) else edited
        text = texts.show(shown.count if shown.shape is None else shown.shape)
        return text, "guessed" if text and (guessed or lacks_size(edited)) else ""

    def _set_size(self, text: str) -> None:
        self._write(texts.with_size(self._editable(), text))

    def _contents(self) -> Parsed:
        edited, _, guessed = self._read()
        return "" if edited == Buffer() else texts.show_contents(
            edited, self._form.folder
        ), "guessed" if guessed else ""

    def _set_contents(self, text: str) -> None:
        buffer = self._editable()
        if not text and (buffer.placement or buffer.gpu):  # a guess would move it
            text = "zeros"
        self._write(texts.with_contents(buffer, text, self._form.folder) if text else None)

    def _offer_contents(self, field: Field, menu: QMenu) -> None:
        for fill, caption in FILLS.items():
            menu.addAction(caption, partial(field.enter, fill))
        menu.addSeparator()
        self._form.offer_file(menu, field, "A data file", texts.DATA_SUFFIXES)

    def _detail(self, name: str, parse: Callable[[str], Any], tip: str, hint: str) -> Field:
        def write(text: str) -> None:
            buffer = self._editable()
            if text and name != "type":
                buffer = texts.with_contents(buffer, "random", None)
            value: Any = parse(text) if text else None
            self._write(replace(buffer, **{name: value}))

        return Field(
            f"{self._key}.{name}", lambda: texts.show(getattr(self._read()[0], name)), write, tip, hint
        )
