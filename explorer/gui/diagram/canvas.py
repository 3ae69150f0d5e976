"""The widget that shows a scene, magnifies it and marks blocks in it."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import QEasingCurve, QPoint, QPointF, QRectF, QSize, QSizeF, Qt, QVariantAnimation, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QWidget

from explorer.analysis.hive import ALONE
from explorer.drawing.blocks import Block, Scene
from explorer.drawing.geometry import Rect
from explorer.drawing.layout import lay_out
from explorer.drawing.moment import Moment
from explorer.drawing.palette import Palette
from explorer.drawing.place import Zoom
from explorer.drawing.power_overlay import power_overlay
from explorer.drawing.shapes import Box, Shape
from explorer.gui import theme
from explorer.gui.diagram.painting import paint
from explorer.gui.diagram.stage import Stage
from explorer.gui.widgets.custom_paint import is_exporting
from explorer.hardware import Gpu

_GLIDE_MS = 220
_MARGIN = 6

Overlay = Callable[[Scene, Palette], Iterable[Shape]]  # in the scene's coordinates


class Glide(QVariantAnimation):
    """The short zoom between two pictures, which shows where one lies in the other."""

    def __init__(self, widget: QWidget) -> None:
        super().__init__(widget)
        self._before = QPixmap()
        self._part = QRectF()
        self._inwards = True
        self.setDuration(_GLIDE_MS)
        self.setStartValue(0.0)
        self.setEndValue(1.0)
        self.setEasingCurve(QEasingCurve.Type.OutCubic)
        self.valueChanged.connect(lambda _: widget.update())

    @property
    def is_running(self) -> bool:
        return self.state() == QVariantAnimation.State.Running

    def begin(self, before: QPixmap, part: QRectF, inwards: bool) -> None:
        """`part` is where the closer picture lies within the wider one, in the pixmaps' pixels."""
        self.stop()
        if not part.isEmpty():
            self._before, self._part, self._inwards = before, part, inwards
            self.start()

    def paint(self, painter: QPainter, after: QPixmap) -> None:
        wide, close = (self._before, after) if self._inwards else (after, self._before)
        depth = self.currentValue() if self._inwards else 1 - self.currentValue()
        whole, part = QRectF(wide.rect()), self._part
        seen = QRectF(part.topLeft() * depth, whole.size() + (part.size() - whole.size()) * depth)
        painter.scale(whole.width() / seen.width(), whole.height() / seen.height())
        painter.translate(-seen.topLeft())
        painter.drawPixmap(0, 0, wide)
        painter.setOpacity(depth)
        painter.drawPixmap(part, close, QRectF(close.rect()))


class Canvas(QWidget):
    """It draws only when something changed. Magnifying lays the scene out anew, so detail appears."""

    moved = Signal()  # to another place
    entered = Signal()  # a CU or a SIMD, by the user's own hand

    def __init__(self) -> None:
        super().__init__()
        self.gpu: Gpu | None = None
        self.place = Zoom()
        self.seat = ALONE
        self.moment: Moment | None = None
        self.magnification = 1.0
        self.selected: Block | None = None
        self.hovered: Block | None = None
        self.watched_cu: int | None = None
        self.overlay: Overlay | None = None
        self.shows_watts = False
        self._origin = QPoint()  # the scene's point at the widget's corner, in device pixels
        self._stage: Stage | None = None
        self._staged: object = None
        self._marks: dict[object, Block | None] = {}
        self._glide = Glide(self)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(160, 90)

    @property
    def stage(self) -> Stage:
        """Brought up to date with the widget's size, place and moment."""
        assert self.gpu is not None
        density, size, palette = self.devicePixelRatioF(), self._device_size, theme.current()
        wanted = (id(self.gpu), self.place, size, density, self.magnification, palette, theme.text_scale())
        if self._stage is None or wanted != self._staged:
            whole = size * self.magnification
            bounds = Rect(0, 0, whole.width(), whole.height()).inset(
                round(_MARGIN * density), round(2 * density)
            )
            scene = lay_out(self.gpu, self.place, bounds, density * theme.text_scale())
            self._stage = Stage(scene, palette, size)
            self._staged, self._marks, self.hovered = wanted, {}, None
            self._scroll_to(self._origin)
        self._stage.show(self.moment, self._origin)
        return self._stage

    @property
    def scene(self) -> Scene:
        return self.stage.scene

    @property
    def outer(self) -> Zoom:
        return self.place.outer_in(self.seat)

    @property
    def _device_size(self) -> QSize:
        return self.size() * self.devicePixelRatioF()

    def set_overlay(self, overlay: Overlay | None) -> None:
        """It is drawn above the blocks at every repaint. Call `update` when it changes."""
        self.overlay = overlay
        self.update()

    def blocks_at(self, point: QPointF) -> list[Block]:
        if self.gpu is None:
            return []
        scene = self.scene
        spot = point * self.devicePixelRatioF() + QPointF(self._origin)
        return scene.blocks_at(spot.x(), spot.y())

    def centre_of(self, block: Block) -> QPointF:
        return self._on_pixmap(block.rect).center() / self.devicePixelRatioF()

    def go_to(self, place: Zoom, glide: bool = False) -> None:
        is_entering = glide and place.cu is not None and place not in (self.place, self.place.outer)
        glide = glide and self.isVisible() and place != self.place
        left, inwards = self.place, bool(self.place.hive) or place.outer == self.place
        before, part = (self.stage.pixmap, self._tile_of(place)) if glide else (None, QRectF())
        self.place, self.magnification, self._origin = place, 1.0, QPoint()
        if place != left:
            self.moved.emit()
        if is_entering:
            self.entered.emit()
        if before is not None:
            self._glide.begin(before, part if inwards else self._tile_of(left), inwards)
        self.update()

    def magnify(self, magnification: float, about: QPointF) -> None:
        before, origin, growth = self.stage.pixmap, self._origin, magnification / self.magnification
        spot = about * self.devicePixelRatioF()
        tiles = [block for block in self.blocks_at(about) if block.target]
        self.magnification, aim = magnification, spot + QPointF(origin)
        # Gaps grow slower than blocks, so a tile would drift from under the pointer.
        if tiles and (grown := next(filter(tiles[-1].is_same_as, self.scene.blocks), None)):
            old, new = tiles[-1].rect, grown.rect
            aim = QPointF(
                new.x + (aim.x() - old.x) * new.w / old.w, new.y + (aim.y() - old.y) * new.h / old.h
            )
        else:
            aim *= growth
        self._scroll_to((aim - spot).toPoint())
        wide, close, ratio = (
            (origin, self._origin, growth) if growth > 1 else (self._origin, origin, 1 / growth)
        )
        part = QRectF(QPointF(close) / ratio - QPointF(wide), QSizeF(before.size()) / ratio)
        self._glide.begin(before, part, growth > 1)
        self.update()

    def scroll_by(self, distance: QPointF) -> None:
        self._scroll_to(self._origin + (distance * self.devicePixelRatioF()).toPoint())
        self.update()

    def _scroll_to(self, origin: QPoint) -> None:
        most = self._device_size * (self.magnification - 1)
        self._origin = QPoint(min(max(origin.x(), 0), most.width()), min(max(origin.y(), 0), most.height()))

    def _on_pixmap(self, rect: Rect) -> QRectF:
        return QRectF(*rect).translated(-QPointF(self._origin))

    def _tile_of(self, place: Zoom) -> QRectF:
        """Where the scene shows the place, or the place that holds it."""
        tiles = (block for block in self.scene.blocks if block.target in (place, place.outer))
        tile = next((each for each in tiles if each.topic != "card" or self.seat.gpu in each.span), None)
        return self._on_pixmap(tile.rect) if tile else QRectF()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.gpu is None:
                painter.fillRect(self.rect(), theme.current().surface)
                return
            stage, as_shapes = self.stage, is_exporting(painter, self)
            painter.scale(1 / self.devicePixelRatioF(), 1 / self.devicePixelRatioF())
            if self._glide.is_running:
                self._glide.paint(painter, stage.pixmap)
                return
            painter.translate(-self._origin)
            if as_shapes:
                paint(painter, stage.shapes())
            else:
                painter.drawPixmap(self._origin, stage.pixmap)
            if self.shows_watts:
                paint(painter, power_overlay(stage.scene, theme.current(), self.moment))
            paint(painter, self._outlines())
            if self.overlay:
                paint(painter, self.overlay(stage.scene, theme.current()))

    def _outlines(self) -> list[Box]:
        palette, scene = theme.current(), self.scene
        watched, selected = self.watched_cu, self.selected
        if watched not in self._marks:
            tiles = (b for b in scene.blocks if b.topic == "cu" and b.target == Zoom(watched))
            if scene.place.hive:
                tiles = (b for b in scene.blocks if b.target and self.seat.gpu in b.span)
            self._marks[watched] = next(tiles, None)
        if selected and selected not in self._marks:
            self._marks[selected] = next(filter(selected.is_same_as, scene.blocks), None)
        line = scene.metrics.hairline
        marks = (
            (self._marks[watched], palette.text, line),
            (self.hovered, palette.muted, line),
            (self._marks[selected] if selected else None, palette.text, 2 * line),
        )
        return [
            Box(block.rect.inset(-weight), "", colour, 3 * line, weight)
            for block, colour, weight in marks
            if block
        ]
