"""A picture of a long list, which the wheel scrolls."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QWheelEvent

from explorer.drawing.palette import Palette
from explorer.drawing.shapes import Picture, Size
from explorer.drawing.simd.scroll import Row
from explorer.gui.widgets.picture_pane import PicturePane

ListDraw = Callable[[int, int | None, Size, Palette, float], Picture]  # given the focus and the marked row
_WHEEL_A_ROW = 40  # a notch is 120


class ListPane(PicturePane):
    def __init__(self) -> None:
        super().__init__()
        self.focus = self._count = self._wheeled = 0
        self.marked: int | None = None
        self._list: ListDraw | None = None

    def show_list(self, draw: ListDraw | None, count: int = 0, focus: int = 0) -> None:
        self._list, self._count, self.focus, self.marked = draw, count, focus, None
        self._refresh()

    @property
    def _rows_on_show(self) -> list[int]:
        return [spot.value.number for spot in self.picture.spots if isinstance(spot.value, Row)]

    def mark(self, row: int | None) -> None:
        """The list moves to the row, unless that is on show already."""
        if row != self.marked:
            if row is not None and row not in self._rows_on_show:
                self.focus = row
            self.marked = row
            self._refresh()

    def wheelEvent(self, event: QWheelEvent) -> None:
        rows, self._wheeled = divmod(self._wheeled - event.angleDelta().y(), _WHEEL_A_ROW)
        shown = self._rows_on_show
        if rows and shown:
            self.focus = min(max(shown[len(shown) // 3] + rows, 0), self._count - 1)
            self._refresh()

    def _refresh(self) -> None:
        self.set_draw(partial(self._list, self.focus, self.marked) if self._list else None)
