"""The strip left of the text: breakpoints, problems, line numbers, heat bars and marks of accesses."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QMouseEvent, QPainter, QPaintEvent, QPen

from explorer.gui import theme
from explorer.gui.widgets.custom_paint import RIGHT, PaintedWidget
from explorer.gui.widgets.theming import translucent

if TYPE_CHECKING:
    from explorer.gui.editor.code_editor import CodeEditor

MARK_WIDTH = 13


@dataclass(frozen=True)
class Heat:
    """A line's figure, over a bar in one or more colours."""

    figure: str
    segments: tuple[tuple[float, str], ...]  # share of the full bar, colour
    tip: Callable[[], str]


class Gutter(PaintedWidget):
    def __init__(self, editor: "CodeEditor") -> None:
        super().__init__(editor)
        self._editor = editor
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    @property
    def _digit(self) -> int:
        return self._editor.fontMetrics().horizontalAdvance("9")

    @property
    def _numbers_end(self) -> int:
        return MARK_WIDTH + self._digit * max(2, len(str(self._editor.blockCount())))

    @property
    def _access_width(self) -> int:
        return self._digit * 2 if self._editor.heat else 0

    def _is_access_at(self, point: QPoint) -> bool:
        line = self._editor.block_at(point.y()).blockNumber() + 1
        return point.x() >= self.width() - self._access_width and line in self._editor.access_lines

    @property
    def wanted_width(self) -> int:
        if not self._editor.has_gutter:
            return 0
        return self._numbers_end + 6 + (self._digit * 6 if self._editor.heat else 0) + self._access_width

    def paintEvent(self, event: QPaintEvent) -> None:
        editor, palette = self._editor, theme.current()
        breakpoints, problems = editor.breakpoints, editor.problems_by_line()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(event.rect(), QColor(palette.surface))
            for block, box in editor.visible_blocks():
                line = block.blockNumber() + 1
                ink = palette.text if line == editor.line else palette.faint
                if line in problems:
                    ink = palette.error if problems[line].severity == "error" else palette.warning
                    painter.fillRect(QRectF(0, box.top(), self.width(), box.height()), translucent(ink, 0.16))
                painter.setFont(editor.font())
                painter.setPen(QColor(ink))
                painter.drawText(QRectF(0, box.top(), self._numbers_end, box.height()), RIGHT, str(line))
                painter.setPen(Qt.PenStyle.NoPen)
                y = box.center().y()
                if line in breakpoints:
                    painter.setBrush(QColor(palette.error))
                    painter.drawEllipse(QPointF(7, y), 4.5, 4.5)
                if line == editor.wave_line:
                    painter.setBrush(QColor(palette.success))
                    painter.drawPolygon([QPointF(3, y - 5), QPointF(12, y), QPointF(3, y + 5)])
                if heat := editor.heat.get(block.userState()):
                    left = self._numbers_end + 6
                    width = self.width() - self._access_width - left - 2
                    self._paint_heat(painter, heat, QRectF(left, box.top(), width, box.height()))
                if line in editor.access_lines and self._access_width:
                    self._paint_fan(painter, QPointF(self.width() - self._access_width + 3, y))

    def _paint_fan(self, painter: QPainter, start: QPointF) -> None:
        """Lanes that fan out: the mark of a line that accesses memory."""
        colour, reach = QColor(theme.current().accent), self._access_width - 8
        painter.setPen(QPen(colour, 1.2))
        painter.setBrush(colour)
        for slope in (-0.5, 0, 0.5):
            painter.drawLine(start, end := start + QPointF(reach, reach * slope))
            painter.drawEllipse(end, 1, 1)

    def _paint_heat(self, painter: QPainter, heat: Heat, box: QRectF) -> None:
        painter.setOpacity(0.35 if self._editor.heat_is_stale else 1.0)
        left = box.left()
        for share, colour in heat.segments:
            width = share * box.width()
            painter.fillRect(QRectF(left, box.top() + 1, width, box.height() - 2), translucent(colour, 0.45))
            painter.fillRect(QRectF(left, box.bottom() - 3, width, 2), QColor(colour))
            left += width
        font = QFont(self._editor.font())
        font.setPixelSize(font.pixelSize() - 2)
        painter.setFont(font)
        painter.setPen(QColor(theme.current().text))
        painter.drawText(box.adjusted(0, -1, -1, -1), RIGHT, heat.figure)
        painter.setOpacity(1.0)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        line = self._editor.block_at(event.position().y()).blockNumber() + 1
        if event.position().x() <= self._numbers_end:
            self._editor.toggle_breakpoint(line)
        else:
            self._editor.go_to(line)
            self._editor.line_chosen.emit(line)
            if self._is_access_at(event.position().toPoint()):
                self._editor.access_opened.emit(line)

    def tip_at(self, point: QPoint) -> str:
        block = self._editor.block_at(point.y())
        if self._is_access_at(point):
            return "Click to see this line's access to memory"
        if problem := self._editor.problems_by_line().get(block.blockNumber() + 1):
            return problem.message
        if (heat := self._editor.heat.get(block.userState())) and point.x() > self._numbers_end:
            return heat.tip()
        return "Click to set or clear a breakpoint (F9)"
