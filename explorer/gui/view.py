"""The base of every pane. To add one, put a module with a subclass in `views/`: the window finds it."""

import importlib
import pkgutil
from collections.abc import Callable
from enum import Enum
from functools import partial
from typing import ClassVar

from PySide6.QtCore import Qt, SignalInstance
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from explorer.drawing.palette import Palette
from explorer.drawing.shapes import Draw, Picture, Size
from explorer.drawing.sheet import SLIDE, kernel_names, slide
from explorer.gui import views
from explorer.gui.diagram.export import photograph
from explorer.gui.state.run import Run
from explorer.gui.state.session import Session
from explorer.gui.widgets.parts import STRETCH, column, holder, label
from explorer.gui.widgets.picture_pane import PicturePane
from explorer.gui.widgets.theming import on_theme_change


class Area(Enum):
    LEFT = "left"
    CENTRE = "centre"
    BESIDE = "beside"  # the centre: it opens when one of its panes is asked for
    RIGHT = "right"
    BOTTOM = "bottom"


class View(QWidget):
    """Made when it is first shown, and does no work while it is hidden."""

    title: ClassVar[str]
    purpose: ClassVar[str]  # one sentence: the tab's tooltip, and the text of an empty view
    area: ClassVar[Area]
    order: ClassVar[int]
    shortcut: ClassVar[str] = ""
    is_plot: ClassVar[bool] = False  # then it can be exported as a picture

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._owed: dict[Callable[[], object], None] = {}
        self._explanation = label(role="muted", wrap=True)
        self._explanation.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._cover = holder(column(STRETCH, self._explanation, STRETCH, margins=18), role="cover")
        self._cover.setParent(self)
        self._cover.hide()

    @property
    def explanation(self) -> str:
        return "" if self._cover.isHidden() else self._explanation.text()

    def follow(self, update: Callable[[], object], *signals: SignalInstance, themed: bool = False) -> None:
        """Calls `update` now and after each signal. While the view is hidden, the call is put off."""

        def when_visible() -> None:
            if self.isVisible():
                update()
            else:
                self._owed[update] = None

        for signal in signals:
            signal.connect(when_visible)
        if themed:
            on_theme_change(self, when_visible)
        when_visible()

    def explain(self, why_empty: str) -> None:
        """Cover the view with this text; an empty one uncovers it."""
        self._explanation.setText(why_empty)
        self._cover.setVisible(bool(why_empty))
        self._cover.raise_()
        if why_empty and (focus := self.focusWidget()):
            focus.clearFocus()  # keys must not reach what cannot be seen

    def timed_run(self, finished: bool = False) -> Run | None:
        """The run, if it has timing to show. Otherwise the view is covered with the reason."""
        run = self.session.run
        if run and ((run.result and run.result.timed) if finished else run.latest.cycle):
            self.explain("")
            return run
        self.explain(f"{self.purpose}\n{self.why_no_run()}")
        return None

    def why_no_run(self) -> str:
        session, run = self.session, self.session.run
        if session.wants_run:
            return "Compiling…" if session.engine.is_ready else "The run starts once the simulator is set up."
        if not run:
            return "Press Run (F5) to see it."
        if run.active:
            return "Simulating…"
        if run.options.estimate:
            return "An estimate has no timeline. Switch off Run > Estimate only, and run again."
        if not run.options.timed:
            return "A functional run has no timing. Tick Simulate timing under Launch, and run again."
        return "The run was stopped before its end." if run.stopped else "The run failed before its end."

    def drawing(self) -> Draw | None:
        """What a slide of this view shows: by default, its picture pane if just one is on show."""
        panes = [pane for pane in self.findChildren(PicturePane) if pane.isVisibleTo(self)]
        return panes[0].draw if len(panes) == 1 and not self.explanation else None

    def slide(self, palette: Palette, size: Size = SLIDE) -> Picture:
        """The view under a title. One with no drawing is photographed, in the window's theme."""
        self._catch_up()
        return slide(
            self.drawing() or partial(photograph, self, self.title), palette, size, self.slide_note()
        )

    def slide_note(self) -> str:
        run = self.session.run
        if not run:
            return self.session.gpu.name
        return f"{run.gpu.name} · {kernel_names(run.prepared.workload)}" + run.seat.words(" · {}")

    def showEvent(self, event: QShowEvent) -> None:
        self._catch_up()

    def _catch_up(self) -> None:
        owed, self._owed = self._owed, {}
        for update in owed:
            update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._cover.setGeometry(self.rect())


def view_classes() -> list[type[View]]:
    found = []
    for module in pkgutil.iter_modules(views.__path__, f"{views.__name__}."):
        members = vars(importlib.import_module(module.name)).values()
        classes = (each for each in members if isinstance(each, type) and issubclass(each, View))
        found += [each for each in classes if each.__module__ == module.name]
    return sorted(found, key=lambda each: each.order)
