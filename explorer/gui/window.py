"""The main window: it only puts the session, the workspace and the menus together."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QByteArray, QSize
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QResizeEvent
from PySide6.QtWidgets import QMainWindow, QMessageBox

from explorer.drawing.moment import Moment
from explorer.drawing.replay import film
from explorer.errors import ExplorerError
from explorer.experiment import DEFAULT_EXAMPLE
from explorer.gui.commands.bookmarks import BookmarkCommands
from explorer.gui.commands.editing import EditCommands
from explorer.gui.commands.files import FileCommands
from explorer.gui.commands.gpu import GpuCommands
from explorer.gui.commands.help import HelpCommands
from explorer.gui.commands.running import RunCommands
from explorer.gui.commands.viewing import ViewCommands
from explorer.gui.diagram.export_menu import ExportMenu
from explorer.gui.lectures.presenter import Presenter
from explorer.gui.lessons.classroom import Classroom
from explorer.gui.shell.curtain import Curtain
from explorer.gui.shell.problem_list import ProblemList
from explorer.gui.shell.status_bar import StatusBar
from explorer.gui.shell.summary import Summary
from explorer.gui.shell.toolbar import Toolbar
from explorer.gui.shell.tour import Tour
from explorer.gui.shell.workspace import Layout, Workspace, first_arrangement
from explorer.gui.state.preferences import Preferences
from explorer.gui.state.recovery import Recovery
from explorer.gui.state.session import Session
from explorer.gui.view import View
from explorer.gui.views.chip import ChipView
from explorer.gui.views.program import ProgramView
from explorer.gui.widgets.field import commit_the_focused_field
from explorer.gui.widgets.parts import column, holder, row

_LOW_WINDOW = 900  # pixels: in a lower one, Explore has no room for the summary's bars


class MainWindow(QMainWindow):
    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self.preferences = preferences
        self.session = session = Session(self)
        self.recovery = Recovery(session)
        self.problems, self.summary = ProblemList(session), Summary(session)
        self.workspace = workspace = Workspace(session, self.problems, self.summary)
        chip = workspace.view("Chip")
        assert isinstance(chip, ChipView)
        self.diagram = chip.diagram
        self._drawing_source: str | None = None
        session.document.opened.connect(self._choose_the_picture)  # first, so that a lesson's tabs win
        self.files = FileCommands(session, preferences, self)
        self.gpus, self.running = GpuCommands(session), RunCommands(session)
        self.viewing = ViewCommands(session, preferences, workspace, self)
        self.classroom = Classroom(self.files, preferences, workspace, self.diagram, self)
        self.presenter = Presenter(self.files, self.viewing, workspace, self)
        self.toolbar = Toolbar(
            session, self.gpus, self.files.examples, self.classroom.action, self.running, self.viewing
        )
        self.summary.offer_pin(self.running.pin)
        lesson = holder(row(self.classroom.panel, margins=(4, 0, 0, 0)))
        panes = row((workspace, 1), lesson, spacing=0)
        self.page = column(self.toolbar, self.presenter.headline, (panes, 1), margins=(8, 2, 8, 0), spacing=0)
        self.setCentralWidget(holder(self.page))
        self.setStatusBar(StatusBar(session))
        self.tour = Tour(session, workspace, self.toolbar, self)
        self._add_menus()
        self.curtain = Curtain(self, self.toolbar, lesson)
        self.viewing.lecturing_changed.connect(self.curtain.set_drawn)
        self.viewing.lecture.triggered.connect(self.curtain.explain)
        workspace.areas_changed.connect(self._fit_the_summary)
        self.setAcceptDrops(True)
        session.pane_wanted.connect(workspace.show_view)
        session.program_wanted.connect(self._run_the_program)
        session.failed.connect(self._report)
        session.document.files_changed.connect(self._show_title)
        self._restore_layout()

    def begin(self, file: str | None) -> None:
        """Open that file, or else what a crash left, the last file, or the default example."""
        with suppress(ExplorerError):
            self.session.choose_gpu(self.preferences.gpu or self.session.gpu_choice)
        if self.recovery.restore(Path(file).absolute() if file else None):
            self.session.remarked.emit("Your unsaved edits from last time are back.")
            return
        try:
            self.files.open(file or self.preferences.last or DEFAULT_EXAMPLE)
        except ExplorerError:
            if file:
                raise
            self.files.open(DEFAULT_EXAMPLE)

    def _add_menus(self) -> None:
        exports = ExportMenu(
            self,
            self.diagram,
            self._plots,
            self._film,
            lambda: run.result if (run := self.session.run) else None,
        )
        self.files.insertMenu(self.files.before_quit, exports)
        editing, helping = (
            EditCommands(self.session, self.workspace),
            HelpCommands(self.session, self, self.tour.start),
        )
        self.bookmarks = BookmarkCommands(self.session, self.workspace, self.diagram)
        menus = (self.files, editing, self.viewing, self.gpus, self.running, self.bookmarks, self.presenter)
        for menu in (*menus, helping):
            menu.setParent(self, menu.windowFlags())
            self.menuBar().addMenu(menu)

    def _choose_the_picture(self) -> None:
        """Draws open with Frame in front. A reload or a lesson's next variant leaves the tabs alone."""
        experiment, workspace = self.session.document.experiment, self.workspace
        source = experiment.source.name if any(each.draw for each in experiment.dispatches) else None
        earlier, self._drawing_source = self._drawing_source, source
        if source == earlier or workspace.only:
            return
        if source:
            workspace.show_view("Frame")
        elif workspace.front(workspace.area_of("Frame")) == "Frame":
            workspace.show_view("Chip")

    def _run_the_program(self) -> None:
        view = self.workspace.show_view("Program")
        if isinstance(view, ProgramView) and not self.session.program.is_running:
            view.run_or_stop()

    def _plots(self) -> Mapping[str, View]:
        return {view.title: view for view in self.workspace.showing() if view.is_plot}

    def _film(self) -> Iterable[Moment]:
        run = self.session.run
        if not run or not run.latest.recording:
            return ()
        cus = self.diagram.needed_cus if run.result else range(0)  # a replay would hit the fault again
        return film(run.prepared.workload, run.latest.recording, cus)

    def _restore_layout(self) -> None:
        self.is_first_launch = self.preferences.arrangement is None
        self.workspace.restore(self.preferences.arrangement or first_arrangement())
        if not self.restoreGeometry(QByteArray.fromHex(self.preferences.geometry.encode())):
            self.resize(self.screen().availableSize().boundedTo(QSize(1920, 1080)))

    def _fit_the_summary(self) -> None:
        self.summary.set_brief(self.workspace.chosen_layout is Layout.EXPLORE and self.height() < _LOW_WINDOW)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_the_summary()

    def _show_title(self) -> None:
        document = self.session.document
        name = (document.experiment_path or Path(document.source.name)).name
        name = name.replace("[*]", "[*][*]")  # Qt's mark for unsaved work
        self.setWindowTitle(f"{name}[*] – GPU Explorer")
        self.setWindowModified(document.is_modified)

    def _report(self, error: ExplorerError) -> None:
        QMessageBox.warning(self, "GPU Explorer", str(error))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        try:
            self.files.take(
                next(Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile())
            )
        except ExplorerError as error:
            self._report(error)

    def closeEvent(self, event: QCloseEvent) -> None:
        commit_the_focused_field()
        if not self.files.may_discard():
            event.ignore()
            return
        self.shut_down()
        self.recovery.discard()

    def keep_work(self) -> bool:
        """Copy anything unsaved to disk now. False if that fails."""
        commit_the_focused_field()
        return self.recovery.write()

    def shut_down(self) -> None:
        self.presenter.close_lecture()
        self.classroom.course.close()  # which reopens the panes that the lesson closed
        self.preferences.geometry = bytes(self.saveGeometry().data()).hex() if not self.isFullScreen() else ""
        self.preferences.arrangement = self.workspace.arrangement()
        self.preferences.gpu = self.session.gpu_choice
        self.preferences.save()
        self.hide()
        self.session.close()
