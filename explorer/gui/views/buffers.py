"""A buffer's contents at the cursor, as a table, a plot or a picture."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QSpinBox, QStackedWidget

from explorer.drawing.access.elements import natural_width
from explorer.engine.workload import Pointer
from explorer.experiment import Prepared
from explorer.gui import plots, theme
from explorer.gui.buffers import arrays
from explorer.gui.buffers.image import BufferImage
from explorer.gui.state.session import Session
from explorer.gui.view import Area, View
from explorer.gui.widgets.file_dialogs import ask_to_save, file_stem
from explorer.gui.widgets.parts import STRETCH, button, chooser, column, configured, label, offer_items, row
from explorer.gui.widgets.table import Cell, Table

MOST_ROWS = 1 << 20


def _written_first(prepared: Prepared) -> list[str]:
    written = [
        value.buffer
        for dispatch in prepared.workload.dispatches[::-1]
        for argument, value in zip(dispatch.program.signature.arguments, dispatch.arguments, strict=True)
        if isinstance(value, Pointer) and value.buffer and not argument.read_only
    ]
    draws = [each.draw for each in prepared.workload.dispatches[::-1] if each.draw]
    targets = [name for each in draws for name in (each.state.colour, each.state.depth) if name]
    return list(dict.fromkeys([*targets, *written, *prepared.workload.buffers]))


class BuffersView(View):
    title = "Buffers"
    purpose = "What each buffer holds at the cursor: it fills in as the kernel writes."
    area = Area.BOTTOM
    order = 68
    is_plot = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.array: NDArray[Any] | None = None
        self.name = chooser({}, "The buffer or variable to show")
        self.form = chooser(dict.fromkeys(("Table", "Plot", "Image"), ""), "How to show it")
        self.columns = configured(
            QSpinBox(), role="quiet", maximum=1 << 16, suffix=" columns", specialValueText="auto columns"
        )
        self.columns.setToolTip("Elements in one row of the table or the image")
        self.about = label(role="muted")
        self.table, self.plot, self.image = (
            Table(monospaced=True),
            plots.Plot(y_text="{:.4g}".format),
            BufferImage(),
        )
        self.plot.name_axes(x="index")
        self._stack = QStackedWidget()
        for widget in (self.table, self.plot, self.image):
            self._stack.addWidget(widget)
        save = button("Save…", self._ask_to_save, "Save these contents as .npy or CSV", "small")
        tools = row(
            self.name, self.form, self.columns, self.about, STRETCH, save, margins=(6, 4, 8, 0), spacing=8
        )
        self.setLayout(column(tools, (self._stack, 1), spacing=2))
        self._drawn: object = None
        changes = (self.name.currentIndexChanged, self.form.currentIndexChanged, self.columns.valueChanged)
        self.follow(
            self._show,
            session.built,
            session.run_changed,
            session.replay.frame_changed,
            *changes,
            themed=True,
        )

    @property
    def _prepared(self) -> Prepared | None:
        run, build = self.session.run, self.session.build
        return run.prepared if run else build.prepared if build else None

    def show_image(self, name: str) -> None:
        self._show()  # so that the names on offer are those of the latest build
        self.name.setCurrentText(name)
        self.form.setCurrentText("Image")

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._show()

    def hideEvent(self, event: QHideEvent) -> None:
        self.session.selection.select_buffer(None)  # so that it is no longer copied for each frame

    def _contents(self, prepared: Prepared, name: str) -> tuple[NDArray[Any] | None, str]:
        run, frame = self.session.run, self.session.replay.frame
        final = run.latest.buffers.get(name) if run else None
        if (
            run
            and final is not None
            and (name not in prepared.workload.buffers or self.session.playback.at_end)
        ):
            return final, "after the run" if run.result else "at the fault"
        if frame:
            return frame.buffers.get(name), f"at cycle {frame.cycle:,}"
        return prepared.workload.buffers.get(name), "before the run"

    def _show(self) -> None:
        prepared, run = self._prepared, self.session.run
        names = (
            list(dict.fromkeys([*_written_first(prepared), *(run.latest.buffers if run else ())]))
            if prepared
            else []
        )
        self.explain(
            "" if names else f"{self.purpose}\nThere are none until a kernel with pointers is ready to run."
        )
        if not prepared or not names:
            return
        offer_items(self.name, names)
        name = self.name.currentText()
        self.session.selection.select_buffer(name)
        array, when = self._contents(prepared, name)
        if array is None:
            return  # the next frame brings it
        drawn = (self.form.currentIndex(), self.columns.value(), theme.current())
        self.about.setText(f"{' × '.join(f'{size:,}' for size in array.shape)} {array.dtype.name} {when}")
        if array is not self.array or drawn != self._drawn:
            self.array, self._drawn = array, drawn
            self._draw(arrays.numbers(array), arrays.numbers(prepared.workload.buffers.get(name, array)))

    def _width(self) -> int | None:
        prepared = self._prepared
        if self.columns.value() or self.array is None or not prepared:
            return self.columns.value() or None
        return natural_width(self.array, prepared.workload.dispatches[-1])

    def _draw(self, values: NDArray[Any], first: NDArray[Any]) -> None:
        form = self.form.currentText() if len(values) else "Table"
        self._stack.setCurrentIndex(self.form.findText(form))
        self.columns.setVisible(form != "Plot")
        if (
            form == "Image"
            and not self.columns.value()
            and self.array is not None
            and arrays.is_colour_picture(self.array)
        ):
            self.image.set_colours(self.array)
        elif form == "Image":
            self.image.set_pixels(arrays.picture(values, self._width()))
        elif form == "Plot":
            x, y = arrays.envelope(values)
            low, high = (float(y.min()), float(y.max())) if len(y) else (0.0, 0.0)
            margin = (high - low) * 0.08 or 1.0
            self.plot.wipe()
            self.plot.curve(x, y, theme.current().accent, width=1)
            self.plot.set_extent((0, max(len(values) - 1, 1)), (low - margin, high + margin))
        else:
            self._tabulate(values, first)

    def _tabulate(self, values: NDArray[Any], first: NDArray[Any]) -> None:
        width = max(self._width() or min(arrays.TABLE_WIDTH, len(values)), -(-len(values) // MOST_ROWS), 1)

        def cell(line: int, place: int) -> Cell:
            index = line * width + place
            if index >= len(values):
                return Cell("")
            value = values[index]
            text = f"{value:.6g}" if isinstance(value, np.floating) else str(value)
            if value.tobytes() == first[index].tobytes():
                return Cell(text, f"[{index}] = {value!s}, as at the start", ink="muted")
            return Cell(text, f"[{index}] = {value!s}; it was {first[index]!s}")

        self.table.set_cells(
            (-(-len(values) // width), width), cell, lambda line: f"{line * width:,}", "+{}".format
        )

    def _ask_to_save(self) -> None:
        kinds = {"NumPy array": [".npy"], "CSV table": [".csv"]}
        if path := ask_to_save(self, "Save the buffer", kinds, file_stem(self.name.currentText())):
            self.save(path)

    def save(self, path: Path) -> None:
        if (array := self.array) is not None:
            width, remark = self._width(), self.session.remarked.emit
            self.session.workers.start(
                "save",
                lambda task: arrays.save(array, path, width),
                lambda done: remark(f"Saved {path}."),
                self.session.failed.emit,
            )
