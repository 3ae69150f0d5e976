"""The mouse and the keyboard on the diagram."""

from math import dist

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QToolTip

from explorer.drawing.blocks import Block, Style
from explorer.drawing.facts import whereabouts
from explorer.drawing.live_facts import is_simulated, live_facts
from explorer.drawing.place import Zoom
from explorer.drawing.topics import topics
from explorer.gui.diagram.canvas import Canvas

_NOTCH = 120
_STEP = 1.7
_MOST_STEPS = 3


class ExplorableCanvas(Canvas):
    """The wheel magnifies, then enters the CU or SIMD under the pointer; a double click enters at once."""

    picked = Signal(object)  # the blocks under a click, outermost first
    card_wanted = Signal(int)  # of a hive, by its number

    def __init__(self) -> None:
        super().__init__()
        self._wheeled = 0
        self._pressed: QPointF | None = None
        self._dragged = self._opened_a_card = False
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Block diagram")

    def zoom_in(self, point: QPointF) -> None:
        if self.place.hive:
            self._open_card_at(point)
            return
        steps = 2 if self.place.cu is None else 1
        if self.magnification >= _STEP**steps - 0.01 and (target := self._target_near(point)):
            self.go_to(target, glide=True)
        elif self.magnification < _STEP ** (_MOST_STEPS if self.place.cu is None else 1) - 0.01:
            self.magnify(self.magnification * _STEP, point)

    def zoom_out(self, point: QPointF) -> None:
        if self.magnification > 1.01:
            self.magnify(max(round(self.magnification / _STEP, 4), 1), point)
        else:
            self.go_to(self.outer, glide=True)

    def _open_card_at(self, point: QPointF) -> bool:
        card = next((block for block in self.blocks_at(point) if block.topic == "card"), None)
        if card:
            self.card_wanted.emit(card.span.start)
        return card is not None

    def _target_near(self, point: QPointF) -> Zoom | None:
        """The tile to zoom into from a point. Gaps between tiles count too, so the aim need not be exact."""
        under = self.blocks_at(point)
        holder = next((block for block in reversed(under) if block.topic in ("engine", "wgp", "cu")), None)
        tiles = [block for block in under if block.target] or [
            block for block in (holder.walk() if holder else ()) if block.target
        ]
        if not tiles:
            return None
        centres = [self.centre_of(tile) for tile in tiles]
        gaps = [dist((centre.x(), centre.y()), (point.x(), point.y())) for centre in centres]
        return tiles[-1 if tiles[0] in under else gaps.index(min(gaps))].target

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._wheeled += event.angleDelta().y()
        if self.gpu and abs(self._wheeled) >= _NOTCH:
            (self.zoom_in if self._wheeled > 0 else self.zoom_out)(event.position())
            self._wheeled = 0

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.BackButton:
            self.go_to(self.outer, glide=True)
        elif event.button() == Qt.MouseButton.LeftButton:
            self._pressed, self._dragged = event.position(), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed is not None and self.magnification > 1:
            distance = self._pressed - event.position()
            if self._dragged or distance.manhattanLength() >= QApplication.startDragDistance():
                self._pressed, self._dragged = event.position(), True
                self.setCursor(Qt.CursorShape.ClosedHandCursor)
                self.scroll_by(distance)
            return
        under = self.blocks_at(event.position())
        self._hover(under[-1] if under and under[-1].topic not in ("die", "package") else None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._pressed is not None and not self._dragged:
            self._opened_a_card = self._open_card_at(event.position())
            if not self._opened_a_card:
                self.picked.emit(self.blocks_at(event.position()))
        self._pressed = None
        self.unsetCursor()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.gpu is None or event.button() != Qt.MouseButton.LeftButton or self._opened_a_card:
            return  # after a card, the first click has done it
        if target := self._target_near(event.position()):
            self.go_to(target, glide=True)
        else:
            self.zoom_in(event.position())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        middle = QPointF(self.rect().center())
        if self.gpu is None:
            super().keyPressEvent(event)
        elif event.key() in (Qt.Key.Key_Escape, Qt.Key.Key_Backspace):
            self.go_to(self.place if self.magnification > 1 else self.outer, glide=True)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.go_to(self.place.inner(self.watched_cu or 0), glide=True)
        elif event.key() in (Qt.Key.Key_Plus, Qt.Key.Key_Equal):
            self.zoom_in(middle)
        elif event.key() == Qt.Key.Key_Minus:
            self.zoom_out(middle)
        else:
            super().keyPressEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(None)

    def _hover(self, block: Block | None) -> None:
        if block is not self.hovered:
            self.hovered = block
            self.update()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), self.tip_at(QPointF(event.pos())), self)
            return True
        return super().event(event)

    def tip_at(self, point: QPointF) -> str:
        under = self.blocks_at(point)
        if not under or self.gpu is None:
            return ""
        block = under[-1]
        lines = [f"{topics()[block.topic].name} · {whereabouts(self.gpu, block)}"]
        if self.moment:
            lines += [f"{fact.label}: {fact.text}" for fact in live_facts(self.gpu, block, self.moment)]
        if not is_simulated(block) and block.style is not Style.ABSENT:
            lines.append("Not simulated")
        zoomable = any(each.target for each in under)
        if under[0].topic != "card":
            lines.append(f"Click to inspect{', double-click to zoom in' * zoomable}")
        elif self.seat.gpu in block.span:
            lines.append("Click to zoom in")
        else:
            lines.append("Click to zoom in. The run is repeated, and every pane then shows this GPU")
        return "\n".join(lines)
