"""The strip along the top: the GPU, examples, running, stepping, the cursor, the speed and the layout."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QFrame, QLayout, QMenu, QToolButton, QWidget

from explorer.analysis.findings import format_seconds
from explorer.gui import theme
from explorer.gui.commands.gpu import GpuCommands
from explorer.gui.commands.running import RunCommands
from explorer.gui.commands.viewing import ViewCommands
from explorer.gui.shell.speed import SpeedControl
from explorer.gui.state.session import Session
from explorer.gui.widgets.parts import button, configured, label, literal, row, shortened
from explorer.gui.widgets.scrubber import Scrubber
from explorer.gui.widgets.theming import give_icon, on_theme_change
from explorer.hardware import MAIN_GPUS


class GpuSwitcher(QFrame):
    def __init__(self, session: Session, main: Sequence[QAction], others: QMenu) -> None:
        super().__init__()
        self._session = session
        self.setProperty("role", "segments")
        self.buttons = [QToolButton() for _ in main]
        for each, action in zip(self.buttons, main, strict=True):
            each.setDefaultAction(action)
        self._more = configured(QToolButton(), checkable=True, toolTip="Other GPUs, and your own model files")
        self._more.setProperty("role", "bare-menu")
        self._more.setMenu(others)
        self._more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        give_icon(self._more, "chevron-down", "muted")
        self.setLayout(row(*self.buttons, self._more, margins=2, spacing=1))
        session.gpu_changed.connect(self._update)
        self._update()

    def _update(self) -> None:
        is_other = self._session.gpu_choice not in MAIN_GPUS
        self._more.setChecked(is_other)
        self._more.setText(literal(shortened(self._session.gpu.short_name, 18)))
        style = Qt.ToolButtonStyle
        self._more.setToolButtonStyle(
            style.ToolButtonTextBesideIcon if is_other else style.ToolButtonIconOnly
        )


class LayoutSwitcher(QFrame):
    """A button for each layout, or one with a menu where room is short."""

    def __init__(self, layouts: Sequence[QAction]) -> None:
        super().__init__()
        self.setProperty("role", "segments")
        self.buttons = [QToolButton() for _ in layouts]
        self.chooser = configured(QToolButton(), role="chooser", toolTip="The window's layout")
        self.chooser.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.chooser.setMenu(QMenu(self.chooser))
        self.chooser.menu().addActions(layouts)
        for each, action in zip(self.buttons, layouts, strict=True):
            each.setDefaultAction(action)
            each.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            action.toggled.connect(self._name_the_chosen)
        self.setLayout(row(*self.buttons, self.chooser, margins=2, spacing=1))
        self._name_the_chosen()

    def set_compact(self, is_compact: bool) -> None:
        self.chooser.setVisible(is_compact)
        for each in self.buttons:
            each.setVisible(not is_compact)

    def _name_the_chosen(self) -> None:
        chosen = (action.iconText() for action in self.chooser.menu().actions() if action.isChecked())
        self.chooser.setText(next(chosen, ""))


def _button(action: QAction) -> QToolButton:
    tool = configured(QToolButton(), role="small", iconSize=QSize(20, 20))
    tool.setDefaultAction(action)
    return tool


class Toolbar(QWidget):
    def __init__(
        self,
        session: Session,
        gpus: GpuCommands,
        examples: QMenu,
        lessons: QAction,
        running: RunCommands,
        viewing: ViewCommands,
    ) -> None:
        super().__init__()
        self._session = session
        self.switcher = GpuSwitcher(session, gpus.main, gpus.others)
        gallery = configured(QToolButton(), text="Examples", toolTip="Open one of the bundled kernels")
        gallery.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        gallery.setMenu(examples)
        self.lessons = QToolButton()
        self.lessons.setDefaultAction(lessons)
        self._run = running.run
        self.run_button = button("", running.run.trigger, running.run.toolTip(), "primary")
        self.run_button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        running.run.changed.connect(self._show_run)
        self._show_run()
        self.reading = label()
        self.speed = SpeedControl(session.playback)
        self.layouts = LayoutSwitcher([*viewing.layouts.values(), viewing.lecture])
        back = row(*map(_button, (running.rewind, running.back_instruction, running.back_cycle)), spacing=0)
        on = row(*map(_button, (running.step_cycle, running.step_instruction, running.stop)), spacing=0)
        time = (Scrubber(session.playback), 1), self.reading, self.speed
        self._row = row(
            self.switcher,
            gallery,
            self.lessons,
            back,
            self.run_button,
            on,
            *time,
            self.layouts,
            margins=(0, 0, 0, 2),
        )
        self._row.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.setLayout(self._row)
        self.setMinimumWidth(1)
        self._spare = (self.speed.reading, gallery, self.lessons, self.layouts, self.speed, self.reading)
        session.gpu_changed.connect(self._fit)  # another model's name widens the switcher
        session.playback.moved.connect(self._show_cycle)
        session.playback.changed.connect(self._show_cycle)
        on_theme_change(self, self._restyle)
        self._show_cycle()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        """Hides optional controls one by one until the rest fits. The menus still offer them all."""
        for part in self._spare:
            part.show()
        self.layouts.set_compact(False)
        savings = [part.hide for part in self._spare]
        savings.insert(1, partial(self.layouts.set_compact, True))
        for save_room in savings:
            # Or their old widths would count until the next event.
            for group in (self.switcher, self.speed, self.layouts):
                group.updateGeometry()
            self._row.invalidate()
            if self._row.minimumSize().width() > self.width():
                save_room()

    def _show_run(self) -> None:
        self.run_button.setText(self._run.text())
        self.run_button.setIcon(self._run.icon())
        self.run_button.setIconSize(QSize(18, 18) * theme.text_scale())
        self.run_button.setFixedWidth(round(104 * theme.text_scale()))

    def _restyle(self) -> None:
        self._show_run()
        self._show_cycle()
        self._fit()

    def _show_cycle(self) -> None:
        playback = self._session.playback
        self.reading.setText(f"cycle {playback.cycle:,}")
        widest = f"cycle {int('8' * max(len(str(playback.length)), 5)):,} "
        self.reading.setFixedWidth(self.reading.fontMetrics().horizontalAdvance(widest))
        run = self._session.run
        seconds = format_seconds(run.clock.seconds_at(playback.cycle) if run else 0)
        self.reading.setToolTip(f"The cursor, which all views share: {seconds} into the run.")
