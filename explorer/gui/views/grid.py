"""The launch's work-groups: which CU ran each, when, and for how long."""

import math
import time
from functools import partial

import numpy as np
from PySide6.QtCore import QRectF, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter
from PySide6.QtWidgets import QSpinBox

from explorer.analysis.hive import seat_of
from explorer.drawing.grid_map import GridMap, GridRun, Visit, grid_map
from explorer.drawing.palette import Palette
from explorer.drawing.shapes import Draw, Picture, Size
from explorer.engine.totals import groups_of
from explorer.gui import theme
from explorer.gui.state.session import Session
from explorer.gui.view import Area, View
from explorer.gui.widgets.custom_paint import paint_cursor
from explorer.gui.widgets.parts import column, holder, label, row
from explorer.gui.widgets.picture_pane import PicturePane

_SECONDS_BETWEEN_MAPS = 1  # while the run goes on: a large map takes several frames to draw
_VEIL = 170  # the opacity, of 255, of what covers a group that has not started at the cursor


class GridPane(PicturePane):
    opened = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.cycle = 0
        self.map: GridMap | None = None

    def show_run(self, run: GridRun | None, cu: int) -> None:
        self.map = None
        self.set_draw(partial(self._draw, run, cu) if run else None)

    def _draw(self, run: GridRun, cu: int, size: Size, palette: Palette, scale: float) -> Picture:
        self.map = GridMap(run, cu, size, palette, scale)
        return self.map.picture

    def paint_over(self, painter: QPainter) -> None:
        if not self.map or not self.map.maps or self.cycle >= self.map.run.span[1]:
            return
        run, cells = self.map.run, self.map.cells
        first, last = run.span
        for x, y, width, height in self.map.timelines:
            paint_cursor(
                painter, x + (self.cycle - first) * width / (last - first), QRectF(x, y, width, height)
            )
        veil = QColor(theme.current().surface)
        veil.setAlpha(_VEIL)
        is_to_come = (cells >= 0) & (run.starts[cells] > self.cycle)
        pixels = np.where(is_to_come, veil.rgba(), 0).astype(np.uint32)
        image = QImage(pixels.data, cells.shape[1], cells.shape[0], QImage.Format.Format_ARGB32)
        for area in self.map.maps:
            painter.drawImage(QRectF(*area), image)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        # The first click has chosen the CU, and may have changed what lies under the pointer.
        if self.picture.spot_at(event.position().x(), event.position().y()):
            self.opened.emit()


class GridView(View):
    title = "Grid"
    purpose = "Which CU ran each work-group, when, and for how long. Click one to go there."
    area = Area.CENTRE
    order = 22
    is_plot = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.pane, self.dispatch, self._kernel = GridPane(), QSpinBox(prefix="Dispatch "), label(role="muted")
        self._chooser = holder(row(self.dispatch, (self._kernel, 1), margins=(10, 4, 10, 0)))
        self._run: GridRun | None = None
        self.setLayout(column(self._chooser, (self.pane, 1), spacing=0))
        self.pane.clicked.connect(self._go_to)
        self.pane.opened.connect(self._open)
        self._shown_at = -math.inf
        self.follow(self._show_progress, session.run_changed, session.waiting_changed)
        self.dispatch.valueChanged.connect(lambda number: self._show())
        self.follow(lambda: self.pane.show_run(self._run, session.selection.cu), session.selection.cu_changed)
        self.follow(self._show_cursor, session.playback.moved)

    def drawing(self) -> Draw | None:
        return partial(grid_map, self._run, self.session.selection.cu) if self._run else None

    def slide_note(self) -> str:
        note, run = super().slide_note(), self.session.run
        if run and self._run:  # its own GPU, which may not be the shown one
            note = note.replace(run.seat.words(), run.seat._replace(gpu=self._run.dispatch.gpu).words())
        return note + f" · dispatch {self.dispatch.value()}" * (self.dispatch.maximum() > 1)

    def _show_progress(self) -> None:
        run = self.session.run
        is_growing = self._run and run and run.active and run.latest.cycle >= self._run.cycle
        if not is_growing or time.monotonic() - self._shown_at >= _SECONDS_BETWEEN_MAPS:
            self._show()

    def _show(self) -> None:
        self._run, self._shown_at = None, time.monotonic()
        if run := self.timed_run():
            dispatches, logs = run.prepared.workload.dispatches, run.latest.group_logs
            self.dispatch.setRange(1, len(dispatches))
            self._chooser.setVisible(len(dispatches) > 1)
            number = self.dispatch.value() - 1
            if len(logs[number]):
                is_partial = bool(run.result and len(logs[number]) < groups_of(run.result.simulation, number))
                self._run = GridRun(run.gpu, dispatches[number], logs[number], run.latest.cycle, is_partial)
            name = dispatches[number].program.signature.name
            name += seat_of(run.prepared.workload, number).words(", on {}")
            self._kernel.setText(f"of {len(dispatches)}: {name}" + ", with no group so far" * (not self._run))
            if not any(map(len, logs)):
                self.explain(f"{self.purpose}\nNo group has started.")
        self.pane.show_run(self._run, self.session.selection.cu)

    def _show_cursor(self) -> None:
        self.pane.cycle = self.session.playback.cycle
        self.pane.update()

    def _go_to(self, visit: Visit) -> None:
        session = self.session
        session.selection.select_cu(visit.cu)
        session.playback.step_to(visit.cycle)
        if self._run:
            session.show_gpu(self._run.dispatch.gpu)

    def _open(self) -> None:
        self.session.pane_wanted.emit("Chip")
        self.session.selection.cu_opened.emit()
