"""The queue timeline: dispatches, copies and idle gaps, over the waves of each kernel."""

from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen, QWheelEvent

from explorer.analysis.timeline import Timeline
from explorer.drawing.palette import Palette
from explorer.drawing.queues.axis import Stretch
from explorer.drawing.queues.chart import QueueChart, queue_chart
from explorer.drawing.queues.rows import Pick
from explorer.drawing.shapes import Draw, Picture, Size
from explorer.experiment.prepare import NO_LAUNCH
from explorer.gui import theme
from explorer.gui.state.session import Session
from explorer.gui.view import Area, View
from explorer.gui.widgets.custom_paint import paint_cursor
from explorer.gui.widgets.parts import column
from explorer.gui.widgets.picture_pane import PicturePane

_ZOOM_PER_NOTCH = 1.5
_DRAG_PIXELS = 4  # a press that moves less is a click


class QueuePane(PicturePane):
    def __init__(self) -> None:
        super().__init__()
        self.timeline: Timeline | None = None
        self.stretch: Stretch | None = None  # None: the whole run
        self.chart: QueueChart | None = None
        self.cycle = 0
        self.selected: int | None = None  # a command
        self._pressed: QPointF | None = None
        self._is_dragging = False

    def show_timeline(self, timeline: Timeline | None) -> None:
        self.timeline, self.stretch, self.chart, self.selected = timeline, None, None, None
        self.set_draw(partial(self._draw, timeline) if timeline else None)

    def show_stretch(self, stretch: Stretch | None) -> None:
        if self.timeline:
            self.stretch = stretch and stretch.within(self.timeline.seconds)
            self.redraw()

    def _draw(self, timeline: Timeline, size: Size, palette: Palette, scale: float) -> Picture:
        self.chart = QueueChart(timeline, self.stretch, size, palette, scale, advises=True)
        return self.chart.picture

    def paint_over(self, painter: QPainter) -> None:
        if not self.chart or not self.timeline:
            return
        axis = self.chart.axis
        if self.cycle < self.timeline.run.cycle:
            paint_cursor(painter, axis.x_of(self.cycle), QRectF(*axis.plot))
        if self.selected is not None and (bar := self.chart.bars.get(self.selected)):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(theme.current().text), 2))
            painter.drawRoundedRect(QRectF(*bar), 3, 3)

    def _shift(self, pixels: float) -> None:
        if self.chart:
            start, length = self.stretch or self.chart.axis.stretch
            self.show_stretch(Stretch(start - pixels * length / self.chart.axis.plot.w, length))

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn = event.angleDelta()
        if abs(turn.x()) > abs(turn.y()):
            self._shift(turn.x())
        elif self.chart:
            # Several turns may come before the next picture, whose axis would know of them.
            stretch, plot = self.stretch or self.chart.axis.stretch, self.chart.axis.plot
            about = stretch.start + stretch.length * min(max((event.position().x() - plot.x) / plot.w, 0), 1)
            self.show_stretch(stretch.zoomed(_ZOOM_PER_NOTCH ** (turn.y() / 120), about))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        is_left = event.button() == Qt.MouseButton.LeftButton
        self._pressed, self._is_dragging = event.position() if is_left else None, False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed is None:
            super().mouseMoveEvent(event)
        elif abs(moved := event.position().x() - self._pressed.x()) >= _DRAG_PIXELS or self._is_dragging:
            self._pressed, self._is_dragging = event.position(), True
            self._shift(moved)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._pressed is not None and not self._is_dragging:
            super().mousePressEvent(event)
        self._pressed = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.show_stretch(None)


class QueuesView(View):
    title = "Queues"
    purpose = "When each dispatch, draw and copy ran, and why its queue stood idle in between."
    area = Area.CENTRE
    order = 22
    is_plot = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.pane = QueuePane()
        self.setLayout(column(self.pane))
        self.pane.clicked.connect(self._go_to)
        self.follow(self._show, session.run_changed, session.waiting_changed)
        self.follow(self._show_selection, session.selection.dispatch_changed)
        self.follow(self._show_cursor, session.playback.moved)

    def drawing(self) -> Draw | None:
        return partial(queue_chart, self.pane.timeline, self.pane.stretch) if self.pane.timeline else None

    def _show(self) -> None:
        run = self.timed_run(finished=True)
        if run and run.options.estimate:
            self.explain(f"{self.purpose}\n{self.why_no_run()}")
        timeline = run.result.timeline if run and run.result and not run.options.estimate else None
        if timeline is not self.pane.timeline:
            self.pane.show_timeline(timeline)

    def _show_selection(self) -> None:
        """A launch may be repeated: the dispatch that was clicked stays marked, or else its first is."""
        launches = self.session.run.prepared.launches if self.session.run else ()
        launch, marked = self.session.selection.dispatch, self.pane.selected
        if marked is None or launches[marked : marked + 1] != (launch,):
            self.pane.selected = launches.index(launch) if launch in launches and any(launches) else None
        self.pane.update()

    def _show_cursor(self) -> None:
        self.pane.cycle = self.session.playback.cycle
        self.pane.update()

    def _go_to(self, pick: Pick) -> None:
        launches = self.session.run.prepared.launches if self.session.run else ()
        self.pane.selected = pick.command
        if pick.command is not None and launches[pick.command :][:1] not in ((), (NO_LAUNCH,)):
            self.session.selection.select_dispatch(launches[pick.command])
        self.session.playback.step_to(pick.cycle)
        self.pane.update()
