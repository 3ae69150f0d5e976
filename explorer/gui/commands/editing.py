"""The Edit menu. Its entries act on whichever text has the focus."""

from functools import partial

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication, QInputDialog, QPlainTextEdit

from explorer.gui.commands.menu import Menu
from explorer.gui.editor import typing_aids
from explorer.gui.editor.code_view import CodeView
from explorer.gui.shell.workspace import Workspace
from explorer.gui.state.session import Session

Key = QKeySequence.StandardKey


def _ask_the_focus(method: str) -> None:
    if action := getattr(QApplication.focusWidget(), method, None):
        action()


class EditCommands(Menu):
    def __init__(self, session: Session, workspace: Workspace) -> None:
        super().__init__("&Edit", session)
        self._workspace = workspace
        for group in (
            (("&Undo", "undo", Key.Undo), ("&Redo", "redo", Key.Redo)),
            (
                ("Cu&t", "cut", Key.Cut),
                ("&Copy", "copy", Key.Copy),
                ("&Paste", "paste", Key.Paste),
                ("Select &all", "selectAll", Key.SelectAll),
            ),
        ):
            for text, method, key in group:
                self.command(text, partial(_ask_the_focus, method), key)
            self.addSeparator()
        self.command("&Find…", lambda: self._code().find_bar.summon(), Key.Find)
        self.command("Find &next", lambda: self._code().find_bar.find_next(), "F3")
        self.command("Find pre&vious", lambda: self._code().find_bar.find_next(backwards=True), "Shift+F3")
        self.command("R&eplace…", lambda: self._code().find_bar.summon(replacing=True), "Ctrl+H")
        self.command("Go to &line…", self._ask_for_line, "Ctrl+L")
        self.addSeparator()
        self.command("Toggle co&mment", self._toggle_comment, "Ctrl+/")
        self.command("Toggle line &wrapping", self._toggle_wrapping, "Alt+Z")
        self.command("Toggle &breakpoint", self._toggle_breakpoint, "F9")

    def _code(self) -> CodeView:
        """The code pane with the focus, or else one that shows, or else the source."""
        showing = [view for view in self._workspace.showing() if isinstance(view, CodeView)]
        focused = [
            view for view in showing if (widget := QApplication.focusWidget()) and view.isAncestorOf(widget)
        ]
        view = next(iter(focused + showing), None) or self._workspace.show_view("Source")
        assert isinstance(view, CodeView)
        return view

    def _ask_for_line(self) -> None:
        editor = self._code().editor
        line, accepted = QInputDialog.getInt(
            editor, "Go to line", "Line", editor.line, 1, editor.blockCount()
        )
        if accepted:
            editor.go_to(line)
            editor.setFocus()

    def _toggle_comment(self) -> None:
        editor = self._code().editor
        typing_aids.toggle_comment(editor.textCursor(), ";" if editor.assembly else "//")

    def _toggle_wrapping(self) -> None:
        editor, modes = self._code().editor, QPlainTextEdit.LineWrapMode
        editor.setLineWrapMode(modes.WidgetWidth if editor.lineWrapMode() == modes.NoWrap else modes.NoWrap)

    def _toggle_breakpoint(self) -> None:
        editor = self._code().editor
        editor.toggle_breakpoint(editor.line)
