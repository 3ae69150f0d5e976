"""A lecture as a PDF with a page for each slide. It is given in a workspace that is never on screen."""

from pathlib import Path

from PySide6.QtCore import QEventLoop, QSize, Qt, Signal
from PySide6.QtWidgets import QWidget

from explorer.errors import ExplorerError, InputError, KernelError
from explorer.gui import theme
from explorer.gui.commands.viewing import LECTURE_PAGE
from explorer.gui.diagram.export import PdfPages
from explorer.gui.lectures.headline import Headline
from explorer.gui.lectures.projector import Projector, check_panes
from explorer.gui.shell.workspace import Workspace
from explorer.gui.state.session import Session
from explorer.gui.widgets.parts import column
from explorer.lessons.lectures import Lecture
from explorer.paths import write_atomically


class Deck(QWidget):
    progressed = Signal(int)  # the pages that are done

    def __init__(self, lecture: Lecture) -> None:
        super().__init__()
        self._lecture, self._loop = lecture, QEventLoop(self)
        self._is_cancelled = False
        self._error: ExplorerError | None = None

    def cancel(self) -> None:
        self._is_cancelled = True
        self._loop.quit()

    def save(self, path: Path) -> None:
        """Events are handled meanwhile. After an error or `cancel`, the file is left as it was."""
        session, headline, lecture = Session(self), Headline(), self._lecture
        workspace = Workspace(session, QWidget(), QWidget())
        self.setLayout(column(headline, (workspace, 1), margins=(8, 2, 8, 8), spacing=0))
        self.setFixedSize(QSize(*LECTURE_PAGE) * theme.text_scale())
        self.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        self.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        projector = Projector(lecture, session, workspace, headline)
        projector.shown.connect(self._note, Qt.ConnectionType.QueuedConnection)
        try:
            check_panes(lecture, workspace)
            self.show()
            with PdfPages(self.size(), lecture.title) as pages:
                for index in range(len(lecture.slides)):
                    projector.show(index)
                    self._loop.exec()
                    if error := self._error:
                        kind = InputError if isinstance(error, InputError) else KernelError
                        raise kind(f"{lecture.origin}: step {index + 1}: {error}") from error
                    pages.add(self)
                    self.progressed.emit(index + 1)
                    if self._is_cancelled:
                        return
            write_atomically(path, pages.content)
        finally:
            self.hide()
            projector.close()
            session.close()
            self.deleteLater()

    def _note(self, error: ExplorerError | None) -> None:
        self._error = error
        self._loop.quit()
