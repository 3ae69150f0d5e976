"""Making menu entries."""

from collections.abc import Callable, Sequence

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from explorer.errors import ExplorerError
from explorer.gui.state.session import Session
from explorer.gui.widgets.field import commit_the_focused_field
from explorer.gui.widgets.theming import give_icon

Keys = str | Sequence[str] | QKeySequence.StandardKey


class Menu(QMenu):
    def __init__(self, title: str, session: Session) -> None:
        super().__init__(title)
        self.session = session
        self.setToolTipsVisible(False)

    def command(
        self, text: str, do: Callable[[], object], keys: Keys = (), icon: str = "", tip: str = ""
    ) -> QAction:
        """An ExplorerError from `do` is shown to the user."""

        def perform() -> None:
            commit_the_focused_field()
            try:
                do()
            except ExplorerError as error:
                self.session.failed.emit(error)

        action = self.addAction(text)
        action.triggered.connect(perform)
        if isinstance(keys, QKeySequence.StandardKey):
            action.setShortcuts(keys)
        else:
            action.setShortcuts([QKeySequence(each) for each in ([keys] if isinstance(keys, str) else keys)])
        shortcut = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip((tip or text.replace("&", "")) + (f" ({shortcut})" if shortcut else ""))
        action.setStatusTip(tip)
        if icon:
            give_icon(action, icon)
            action.setIconVisibleInMenu(False)
        return action

    def submenu(self, title: str, fill: Callable[["Menu"], object] | None = None) -> "Menu":
        """`fill` makes its entries each time that it opens."""
        menu = Menu(title, self.session)
        menu.setParent(self, menu.windowFlags())
        self.addMenu(menu)
        if fill:
            menu.aboutToShow.connect(menu.clear)
            menu.aboutToShow.connect(lambda: fill(menu))
        return menu
