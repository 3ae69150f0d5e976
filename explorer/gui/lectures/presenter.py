"""The Lecture menu: gives a lecture in the window, by the keys that a keyboard or a clicker sends."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QLabel, QProgressDialog, QWidget

from explorer.errors import ExplorerError
from explorer.gui.commands.files import FileCommands
from explorer.gui.commands.menu import Menu
from explorer.gui.commands.viewing import ViewCommands
from explorer.gui.diagram.export_menu import save_as
from explorer.gui.lectures.deck import Deck
from explorer.gui.lectures.headline import Headline
from explorer.gui.lectures.projector import Projector, check_panes
from explorer.gui.lessons.guide import pane_titles
from explorer.gui.shell.workspace import Workspace
from explorer.gui.widgets.parts import literal
from explorer.lessons.lectures import Lecture, open_lecture

HOLD_MS = 1200  # a slide that takes longer is shown as it is being made


class Cover(QLabel):
    """Lies over the window: a still of the last slide until the next is whole, or else black."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self.is_black = False
        self._timer = QTimer(self, singleShot=True, interval=HOLD_MS)
        self._timer.timeout.connect(self.lift)
        window.installEventFilter(self)
        self.hide()

    def hold(self) -> None:
        if self._window.isVisible() and not self._timer.isActive():
            self._lay(self._window.grab())
            self.is_black = False
            self._timer.start()

    def blacken(self) -> None:
        self._timer.stop()
        black = QPixmap(1, 1)
        black.fill(Qt.GlobalColor.black)
        self._lay(black)
        self.is_black = True

    def lift(self) -> None:
        self._timer.stop()
        self.is_black = False
        self.hide()

    def _lay(self, picture: QPixmap) -> None:
        self.setScaledContents(True)
        self.setPixmap(picture)
        self.setGeometry(self._window.rect())
        self.raise_()
        self.show()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.setGeometry(self._window.rect())
        return False


class Presenter(Menu):
    def __init__(
        self, files: FileCommands, viewing: ViewCommands, workspace: Workspace, window: QWidget
    ) -> None:
        super().__init__("&Lecture", files.session)
        self._files, self._viewing, self._workspace, self._window = files, viewing, workspace, window
        self.projector: Projector | None = None
        self.headline, self.cover = Headline(), Cover(window)
        self.headline.hide()
        self._resume = self.command("&Resume", partial(self.advance, 0), "Ctrl+Shift+R")
        self._while_giving = [
            self.command("&Next step", partial(self.advance, 1), ("PgDown", "Right", "Down", "Space")),
            self.command("&Previous step", partial(self.advance, -1), ("PgUp", "Left", "Up", "Backspace")),
            self.command("&First step", partial(self.go_to, 0), "Home"),
            self.command("&Last step", partial(self.go_to, -1), "End"),
            self.command("&Black screen", self._toggle_black, ("B", ".")),
        ]
        self.submenu("&Go to", self._list_steps)
        self.addSeparator()
        self.command("Read the file &again", self._reload, tip="After editing it. The step stays")
        self.command("Save as a PDF &deck…", self._save_deck)
        self.command("&Close the lecture", self.close_lecture)
        viewing.lecturing_changed.connect(self._on_layout)
        files.give_lecture = self.open
        self.menuAction().setVisible(False)
        self._set_giving(False)

    def give(self, lecture: Lecture, index: int = 0) -> None:
        check_panes(lecture, self._workspace)
        if not self._files.may_discard():
            return
        self.close_lecture()
        self.projector = Projector(lecture, self.session, self._workspace, self.headline)
        self.projector.shown.connect(self._on_shown)
        self.menuAction().setVisible(True)
        self._show(self.projector, index)

    def open(self, target: str | Path) -> None:
        self.give(open_lecture(target))

    def close_lecture(self) -> None:
        """The last slide's experiment stays open."""
        if self.projector:
            self._viewing.leave_lecture()
            self.projector.close()
            self.projector = None
            self.menuAction().setVisible(False)
            self._set_giving(False)

    def advance(self, by: int) -> None:
        if self.cover.is_black:
            self.cover.lift()
        elif self.projector and 0 <= self.projector.index + by < len(self.projector.lecture.slides):
            self.go_to(self.projector.index + by)

    def go_to(self, index: int) -> None:
        if projector := self.projector:
            index %= len(projector.lecture.slides)
            if not projector.leaves_the_document(index) or self._files.may_discard():
                self._show(projector, index)

    def _show(self, projector: Projector, index: int) -> None:
        if self.headline.isVisible():
            self.cover.hold()
        else:
            self._viewing.enter_lecture(pane_titles(projector.lecture.slides[index].step, self._workspace))
            self._set_giving(True)
        projector.show(index)
        self._take_the_keys()

    def _take_the_keys(self) -> None:
        """An editor with the focus would keep the arrows and the space bar for itself."""
        self.headline.setFocus()

    def _on_shown(self, error: ExplorerError | None) -> None:
        self._take_the_keys()
        if not self.cover.is_black:
            self.cover.lift()

    def _toggle_black(self) -> None:
        (self.cover.lift if self.cover.is_black else self.cover.blacken)()

    def _on_layout(self, is_lecturing: bool) -> None:
        if self.projector and not is_lecturing:
            self.projector.guide.stop()
            self.cover.lift()
            self._set_giving(False)
            self.session.remarked.emit("Lecture > Resume (Ctrl+Shift+R) goes back to the lecture.")

    def _set_giving(self, is_giving: bool) -> None:
        self.headline.setVisible(is_giving)
        self._resume.setEnabled(self.projector is not None)
        for action in self._while_giving:
            action.setEnabled(is_giving)

    def _list_steps(self, menu: Menu) -> None:
        if projector := self.projector:
            for index, slide in enumerate(projector.lecture.slides):
                action = menu.command(f"{index + 1}. {literal(slide.step.title)}", partial(self.go_to, index))
                action.setCheckable(True)
                action.setChecked(index == projector.index)

    def _reload(self) -> None:
        if self.projector:
            lecture = open_lecture(self.projector.lecture.path)
            self.give(lecture, min(self.projector.index, len(lecture.slides) - 1))

    def _save_deck(self) -> None:
        if self.projector:
            lecture = self.projector.lecture
            save_as(self._window, lecture.title, [".pdf"], partial(self._write_deck, lecture))

    def _write_deck(self, lecture: Lecture, path: Path) -> None:
        deck = Deck(lecture)
        progress = QProgressDialog("Running each step…", "Cancel", 0, len(lecture.slides), self._window)
        progress.setWindowModality(Qt.WindowModality.WindowModal)
        progress.canceled.connect(deck.cancel)
        deck.progressed.connect(progress.setValue)
        progress.show()
        try:
            deck.save(path)
        finally:
            progress.hide()
            progress.deleteLater()
