"""The selected access's requests on their way over the chip, at the cursor."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent, QPainter

from explorer.drawing.access.journey import Journey, draw_journey
from explorer.drawing.access.parts import Opened
from explorer.drawing.access.waterfall import Seek
from explorer.drawing.palette import Palette
from explorer.drawing.shapes import Draw, Picture, Size
from explorer.engine.access import MemoryAccess
from explorer.gui.access_view import SelectedAccessView
from explorer.gui.diagram.painting import paint
from explorer.gui.state.session import Session
from explorer.gui.widgets.parts import button
from explorer.gui.widgets.picture_pane import PicturePane
from explorer.gui.widgets.theming import icon


class JourneyPane(PicturePane):
    def __init__(self) -> None:
        super().__init__()
        self.cycle = 0
        self.journey: Journey | None = None

    def show_access(self, access: MemoryAccess, picked: int | None) -> None:
        self.set_draw(partial(self._draw, access, picked))

    def show_cycle(self, cycle: int) -> None:
        before, self.cycle = self.cycle, cycle
        if self.journey and (self.journey.is_under_way(cycle) or self.journey.is_under_way(before)):
            self.update()

    def _draw(
        self, access: MemoryAccess, picked: int | None, size: Size, palette: Palette, scale: float
    ) -> Picture:
        self.journey = Journey(access, size, palette, scale, picked)
        return self.journey.picture

    def paint_over(self, painter: QPainter) -> None:
        if self.draw and self.journey:
            paint(painter, self.journey.at(self.cycle))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if event.buttons() & Qt.MouseButton.LeftButton and isinstance(
            value := self._value_under(event), Seek
        ):
            self.clicked.emit(value)


class JourneyView(SelectedAccessView):
    title = "Journey"
    purpose = "One access's requests on their way through the caches to DRAM and back, and where they wait."
    order = 24

    def __init__(self, session: Session) -> None:
        self.journey_pane = JourneyPane()
        self.follower = button(
            "Follow", self._toggle, "Play the wait slowly, from the issue to the answer", "small"
        )
        super().__init__(session, self.journey_pane, [self.follower])
        self.pane.clicked.connect(self._act_on)
        self.follow(lambda: self.journey_pane.show_cycle(session.playback.cycle), session.playback.moved)
        self.follow(self._show_follower, session.accesses.changed, themed=True)

    def show_access(self, access: MemoryAccess) -> None:
        self.journey_pane.show_access(access, self.session.accesses.request)

    def drawing(self) -> Draw | None:
        accesses = self.session.accesses
        if not accesses.shown or self.explanation:
            return None
        return partial(
            draw_journey, accesses.shown, picked=accesses.request, cycle=self.session.playback.cycle
        )

    def _show_follower(self) -> None:
        is_following = self.session.accesses.is_following
        self.follower.setText("Pause" if is_following else "Follow")
        self.follower.setIcon(icon("pause" if is_following else "play", "accent"))

    def _toggle(self) -> None:
        accesses = self.session.accesses
        if accesses.is_following:
            accesses.stop_following()
        else:
            accesses.follow()

    def _act_on(self, value: Seek | Opened | int) -> None:
        accesses = self.session.accesses
        if isinstance(value, Seek):
            accesses.go_to(value.cycle)
        elif isinstance(value, Opened):
            accesses.pick(value.request, value.level)
            self.session.pane_wanted.emit("Sets")
        else:
            accesses.pick(value)
