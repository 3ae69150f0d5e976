"""The diagram with its breadcrumb and its legend."""

from functools import partial

from PySide6.QtCore import QSize, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from explorer.analysis.hive import Seat
from explorer.drawing.blocks import Block, Metrics
from explorer.drawing.geometry import Rect
from explorer.drawing.legend import legend
from explorer.drawing.moment import Moment
from explorer.drawing.place import Zoom, parse_place
from explorer.drawing.shapes import Shape
from explorer.errors import InputError
from explorer.gui import theme
from explorer.gui.diagram.breadcrumb import Breadcrumb
from explorer.gui.diagram.explorable import ExplorableCanvas
from explorer.gui.diagram.painting import paint
from explorer.gui.widgets.parts import column
from explorer.hardware import Gpu


class DiagramView(QWidget):
    block_selected = Signal(object)  # a Block, or None
    cu_watched = Signal(int)
    place_changed = Signal(str)

    def __init__(self, compact: bool = False) -> None:
        """A compact view has no breadcrumb and no legend."""
        super().__init__()
        self.canvas = ExplorableCanvas()
        self.breadcrumb = Breadcrumb()
        self._legend: list[Shape] = []
        self._legend_room = QWidget()
        self.setLayout(column(self.breadcrumb, (self.canvas, 1), self._legend_room, spacing=0))
        self.breadcrumb.setHidden(compact)
        self._legend_room.setHidden(compact)
        self.breadcrumb.chosen.connect(partial(self.canvas.go_to, glide=True))
        self.canvas.moved.connect(self._moved)
        self.canvas.entered.connect(partial(self._select, None))  # a double click's first half selects
        self.canvas.picked.connect(self._picked)
        theme.notifier().changed.connect(self._refresh)

    @property
    def gpu(self) -> Gpu | None:
        return self.canvas.gpu

    @property
    def place(self) -> str:
        return str(self.canvas.place)

    @property
    def needed_cus(self) -> range:
        """The CUs whose snapshots a moment should carry at this zoom level."""
        return self.canvas.place.cus(self.gpu) if self.gpu else range(0)

    def set_gpu(self, gpu: Gpu) -> None:
        """It keeps the zoom level, so that one unit can be compared across generations."""
        canvas = self.canvas
        if gpu == canvas.gpu:
            return
        canvas.gpu, canvas.moment = gpu, None
        self._select(None)
        canvas.go_to(canvas.place.nearest_on(gpu))
        self._refresh()

    def set_seat(self, seat: Seat) -> None:
        canvas = self.canvas
        if seat != canvas.seat:
            canvas.seat = seat
            if canvas.place.hive:
                self._select(None)
                canvas.go_to(Zoom().outer_in(seat))
            self._refresh()

    def set_place(self, place: str) -> None:
        """Shows the whole chip if this GPU has no such place, as can happen with an old bookmark."""
        try:
            self.canvas.go_to(parse_place(place, self.gpu, self.canvas.seat) if self.gpu else Zoom())
        except InputError:
            self.canvas.go_to(Zoom())

    def set_watched_cu(self, cu: int) -> None:
        canvas = self.canvas
        canvas.watched_cu = cu
        if self.gpu and self.needed_cus and cu not in self.needed_cus:
            canvas.go_to(Zoom(cu, canvas.place.simd).nearest_on(self.gpu))
        self._refresh()

    def set_selected(self, block: Block | None) -> None:
        self.canvas.selected = block
        self.canvas.update()

    def show_moment(self, moment: Moment | None) -> None:
        if moment is not self.canvas.moment:
            self.canvas.moment = moment
            self.canvas.update()

    def show_watts(self, is_wanted: bool) -> None:
        self.canvas.shows_watts = is_wanted
        self._refresh()

    def _moved(self) -> None:
        if self.canvas.place.cu is not None:
            self._watch(self.canvas.place.cu)
        self._refresh()
        self.place_changed.emit(self.place)

    def _picked(self, blocks: list[Block]) -> None:
        block, selected = blocks[-1] if blocks else None, self.canvas.selected
        self._select(None if block and selected and block.is_same_as(selected) else block)
        if cus := [block.span.start for block in blocks if block.topic == "cu"]:
            self._watch(cus[0])
        self._refresh()

    def _select(self, block: Block | None) -> None:
        if block or self.canvas.selected:
            self.canvas.selected = block
            self.block_selected.emit(block)

    def _watch(self, cu: int) -> None:
        if cu != self.canvas.watched_cu:
            self.canvas.watched_cu = cu
            self.cu_watched.emit(cu)

    def _refresh(self) -> None:
        if gpu := self.gpu:
            place = self.canvas.place
            self.breadcrumb.show_trail(gpu, place, self.canvas.watched_cu or 0, self.canvas.seat)
            scale = theme.text_scale()
            metrics = Metrics(min(self.width() / 720, self.height() / 400) / scale, scale)
            bounds = Rect(0, 0, self.width(), self.height()).inset(4, 2)
            self._legend, height = legend(
                gpu, place, theme.current(), bounds, metrics, watts=self.canvas.shows_watts
            )
            self._legend_room.setFixedHeight(min(height + 4, self.height() // 3))
        self.update()
        self.canvas.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._refresh()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), QColor(theme.current().surface))
            if self._legend_room.isVisibleTo(self):
                paint(painter, self._legend)

    def sizeHint(self) -> QSize:
        return QSize(960, 540)
