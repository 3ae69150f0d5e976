"""The View menu."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from explorer.gui import theme
from explorer.gui.commands.menu import Menu
from explorer.gui.shell.workspace import Workspace
from explorer.gui.state.preferences import Preferences
from explorer.gui.state.session import Session
from explorer.gui.view import Area

PRESENTATION_SCALES = (1.2, 1.5)  # of text: on a screen of up to 864 lines, and of 1080 or more


class ViewCommands(Menu):
    def __init__(
        self, session: Session, preferences: Preferences, workspace: Workspace, window: QWidget
    ) -> None:
        super().__init__("&View", session)
        self._preferences, self._workspace, self._window = preferences, workspace, window
        self._areas = {}
        for area in Area:
            panes = self.submenu(f"{area.value.title()} panes")
            self._areas[area] = panes.command("Shown", partial(self._toggle_area, area))
            panes.addSeparator()
            for title, page in workspace.pages.items():
                if page.kind.area == area:
                    panes.command(
                        title, partial(self._show, title), page.kind.shortcut or (), tip=page.kind.purpose
                    )
        self.beside = self.command("&ISA beside the source", self._toggle_isa, "Ctrl+I")
        self.command("&Maximise this pane", self._maximise, "Ctrl+Shift+M", tip="Or double-click its tab")
        self.command("&Reset the layout", workspace.reset)
        self.addSeparator()
        self.light = self.command("&Light theme", self._toggle_theme, "Ctrl+Shift+L")
        self.presenting = self.command(
            "&Presentation mode", self._present, "Ctrl+Shift+P", tip="Full screen, with large text"
        )
        self._leave = self.command("Leave presentation mode", self.presenting.trigger, "Esc")
        self._leave.setVisible(False)
        for action in (*self._areas.values(), self.beside, self.light, self.presenting):
            action.setCheckable(True)
        workspace.areas_changed.connect(self._update)
        self._update()

    def _update(self) -> None:
        workspace = self._workspace
        for area, action in self._areas.items():
            action.setChecked(area not in workspace.closed)
        self.beside.setChecked(workspace.area_of("ISA") != workspace.area_of("Source"))
        self.light.setChecked(not theme.current().is_dark)

    def _show(self, title: str) -> None:
        self._workspace.show_view(title).setFocus()

    def _toggle_area(self, area: Area) -> None:
        self._workspace.set_open(area, area in self._workspace.closed)

    def _toggle_isa(self) -> None:
        workspace = self._workspace
        home = workspace.area_of("Source")
        away = Area.CENTRE if home != Area.CENTRE else Area.LEFT
        workspace.move_view("ISA", away if workspace.area_of("ISA") == home else home)
        workspace.show_view("Source")

    def _maximise(self) -> None:
        focus = self._window.focusWidget()
        focused = [area for area, tabs in self._workspace.tabs.items() if focus and tabs.isAncestorOf(focus)]
        self._workspace.toggle_maximised(focused[0] if focused else Area.CENTRE)

    def _toggle_theme(self) -> None:
        self._preferences.theme = "light" if theme.current().is_dark else "dark"
        theme.apply(self._preferences.theme, theme.text_scale())

    def _present(self) -> None:
        presenting, state = self.presenting.isChecked(), self._window.windowState()
        least, most = PRESENTATION_SCALES
        scale = min(max(self._window.screen().size().height() / 720, least), most)
        theme.apply(theme.current().name, scale if presenting else 1.0)
        full = Qt.WindowState.WindowFullScreen
        self._window.setWindowState(state | full if presenting else state & ~full)
        self._leave.setVisible(presenting)
