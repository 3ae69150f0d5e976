"""The Help menu."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QMessageBox, QWidget

import explorer
from explorer.gui.commands.menu import Menu
from explorer.gui.state.session import Session
from explorer.gui.widgets.parts import column


class HelpCommands(Menu):
    def __init__(self, session: Session, window: QWidget, start_tour: Callable[[], object]) -> None:
        super().__init__("&Help", session)
        self._window = window
        self.command("&Tour", start_tour, tip="From Run down to one wave's lanes, in a minute")
        self.command("&Glossary", self._show_glossary, "F1")
        self.command("&About GPU Explorer", self._show_about)

    def _show_glossary(self) -> None:
        from explorer.gui.diagram.glossary import GlossaryView  # not needed for the window to open

        dialog = QDialog(self._window)
        dialog.setWindowTitle("Glossary")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setLayout(column(GlossaryView()))
        dialog.resize(620, 560)
        dialog.show()

    def _show_about(self) -> None:
        QMessageBox.about(
            self._window,
            "About GPU Explorer",
            f"<h3>GPU Explorer {explorer.__version__}</h3>"
            "<p>Your kernel is compiled to each chip's real instructions, every lane's result is computed, "
            "and a cycle-level model times it.</p><p>Times are a model's, not a card's.</p>",
        )
