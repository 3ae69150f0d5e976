"""The View menu."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from explorer.gui import theme
from explorer.gui.commands.menu import Menu
from explorer.gui.shell.workspace import Layout, Workspace
from explorer.gui.state.preferences import Preferences
from explorer.gui.state.session import Session
from explorer.gui.view import Area

LECTURE_PAGE = (1088, 612)  # in the Lecture layout, text is as large as on a screen of this size


class ViewCommands(Menu):
    lecturing_changed = Signal(bool)

    def __init__(
        self, session: Session, preferences: Preferences, workspace: Workspace, window: QWidget
    ) -> None:
        super().__init__("&View", session)
        self._preferences, self._workspace, self._window = preferences, workspace, window
        self.is_lecturing = False
        tips = {
            Layout.EXPLORE: "Most of the window for the pictures",
            Layout.TUNE: "For editing and profiling",
        }
        self.layouts = {
            layout: self.command(
                f"&{layout.value.title()}", partial(self.choose, layout), keys, tip=tips[layout]
            )
            for layout, keys in zip(Layout, ("Ctrl+Shift+E", "Ctrl+Shift+T"), strict=True)
        }
        self.lecture = self.command(
            "Le&cture",
            self._toggle_lecture,
            "Ctrl+Shift+P",
            tip="One or two panes, full screen, in large text",
        )
        self._leave = self.command("Leave the Lecture layout", self.leave_lecture, "Esc")
        self._leave.setVisible(False)
        self.addSeparator()
        self._areas = {}
        for area in Area:
            panes = self.submenu(
                "Beside the centre" if area == Area.BESIDE else f"{area.value.title()} panes"
            )
            self._areas[area] = panes.command("Shown", partial(self._toggle_area, area))
            panes.addSeparator()
            if area == Area.BESIDE:
                for title, page in workspace.pages.items():
                    if page.kind.area == Area.CENTRE and title != "Chip":
                        panes.command(f"{title} beside the chip", partial(workspace.show_beside, title))
            for title, page in workspace.pages.items():
                if page.kind.area == area:
                    panes.command(
                        title, partial(self._show, title), page.kind.shortcut or (), tip=page.kind.purpose
                    )
        self.beside = self.command("&ISA beside the source", self._toggle_isa, "Ctrl+I")
        self.command("&Maximise this pane", self._maximise, "Ctrl+Shift+M", tip="Or double-click its tab")
        self.command("&Reset the layout", self._reset)
        self.addSeparator()
        self.light = self.command("&Light theme", self._toggle_theme, "Ctrl+Shift+L")
        for action in (*self._areas.values(), *self.layouts.values(), self.lecture, self.beside, self.light):
            action.setCheckable(True)
        workspace.areas_changed.connect(self._update)
        self._update()

    def choose(self, layout: Layout) -> None:
        self.leave_lecture()
        self._workspace.set_layout(layout)
        self._update()

    def enter_lecture(
        self, titles: Sequence[str], stacked: bool | None = None, share: float = 0.5, full_screen: bool = True
    ) -> None:
        """Takes the arguments of `Workspace.show_only`. Call it again to show other panes."""
        self._workspace.show_only(titles, stacked, share)
        self._set_lecturing(True, full_screen)

    def leave_lecture(self) -> None:
        self._set_lecturing(False, False)
        self._workspace.show_all()

    def _update(self) -> None:
        workspace = self._workspace
        for layout, action in self.layouts.items():
            action.setChecked(layout == workspace.chosen_layout and not self.is_lecturing)
        self.lecture.setChecked(self.is_lecturing)
        for area, action in self._areas.items():
            action.setChecked(area not in workspace.closed)
        self.beside.setChecked(workspace.area_of("ISA") != workspace.area_of("Source"))
        self.light.setChecked(not theme.current().is_dark)

    def _show(self, title: str) -> None:
        if self.is_lecturing and self._workspace.only[:1] == (title,):
            self._workspace.show_only([title])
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

    def _reset(self) -> None:
        self.leave_lecture()
        self._workspace.reset()

    def _toggle_theme(self) -> None:
        self._preferences.theme = "light" if theme.current().is_dark else "dark"
        theme.apply(self._preferences.theme, theme.text_scale())

    def _toggle_lecture(self) -> None:
        """It starts with the pictures on show: the centre's, and what is beside or else under it."""
        if self.is_lecturing:
            self.leave_lecture()
            return
        tabs, front = self._workspace.tabs, self._workspace.front
        areas = [
            area
            for area in (Area.CENTRE, Area.BESIDE, Area.BOTTOM, Area.LEFT, Area.RIGHT)
            if tabs[area].isVisible() and not tabs[area].is_folded
        ]
        areas = areas[:1] + [area for area in areas[1:2] if area in (Area.BESIDE, Area.BOTTOM)]
        self.enter_lecture(
            [front(area) for area in areas] or ["Chip"], share=0.62 if Area.BOTTOM in areas else 0.5
        )

    def _set_lecturing(self, lecturing: bool, full_screen: bool) -> None:
        if lecturing == self.is_lecturing:
            return
        self.is_lecturing, window = lecturing, self._window
        room = window.screen().size() if full_screen else window.size()
        scale = max(min(room.width() / LECTURE_PAGE[0], room.height() / LECTURE_PAGE[1]), 1)
        self.lecturing_changed.emit(lecturing)
        theme.apply(theme.current().name, scale if lecturing else 1.0)
        full, state = Qt.WindowState.WindowFullScreen, window.windowState()
        window.setWindowState(state | full if full_screen else state & ~full)
        self._leave.setVisible(lecturing)
        self._update()
