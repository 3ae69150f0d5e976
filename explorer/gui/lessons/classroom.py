"""Ties lessons into the window: the gallery, the panel, and the view that each lesson asks for."""

from functools import cached_property
from pathlib import Path

from PySide6.QtWidgets import QWidget

from explorer.errors import ExplorerError
from explorer.gui.commands.files import FileCommands
from explorer.gui.diagram.view import DiagramView
from explorer.gui.lessons.course import Course
from explorer.gui.lessons.gallery import Gallery
from explorer.gui.lessons.panel import LessonPanel
from explorer.gui.shell.workspace import Workspace
from explorer.gui.state.preferences import Preferences
from explorer.gui.view import Area
from explorer.gui.views.buffers import BuffersView

ROOMY_WIDTH = 1700  # in a narrower window, the panel takes the place of the panes at the right


class Classroom:
    def __init__(
        self,
        files: FileCommands,
        preferences: Preferences,
        workspace: Workspace,
        diagram: DiagramView,
        window: QWidget,
    ) -> None:
        self._files, self._preferences, self._window = files, preferences, window
        self._workspace, self._diagram = workspace, diagram
        self._closed_the_right = self._owes_the_image = False
        self.course = Course(files.session)
        self.panel = LessonPanel(self.course, workspace, files.may_discard, self.show_gallery)
        tip = "The ideas behind these GPUs, as experiments that run"
        self.action = files.command("&Lessons…", self.show_gallery, "Ctrl+Shift+O", tip=tip)
        after_examples = files.actions()[files.actions().index(files.examples.menuAction()) + 1]
        files.insertAction(after_examples, self.action)
        self.action.setIconText("Lessons")
        self.course.lesson_changed.connect(self._arrange)
        files.session.built.connect(self._show_the_image)

    @cached_property
    def gallery(self) -> Gallery:
        return Gallery(self._preferences, self._open, self._window)

    def show_gallery(self) -> None:
        self.gallery.present()

    def _open(self, target: str | Path) -> None:
        try:
            self._files.open(target)
        except ExplorerError as error:
            self._files.session.failed.emit(error)

    def _arrange(self) -> None:
        workspace, lesson = self._workspace, self.course.lesson
        self._owes_the_image = bool(lesson.image)
        if self._closed_the_right:
            workspace.set_open(Area.RIGHT, True)
        is_cramped = self.course.experiment is not None and self._window.width() < ROOMY_WIDTH
        self._closed_the_right = is_cramped and Area.RIGHT not in workspace.closed
        if self._closed_the_right:
            workspace.set_open(Area.RIGHT, False)
        if self.course.experiment is None:
            return
        for title in lesson.tabs:
            if title in workspace.pages:
                workspace.show_view(title)
        self._diagram.set_place(lesson.place)

    def _show_the_image(self) -> None:
        """The view can offer the buffer only once there is a build."""
        build = self._files.session.build
        if self._owes_the_image and build and build.prepared:
            self._owes_the_image = False
            view = self._workspace.show_view("Buffers")
            assert isinstance(view, BuffersView)
            view.show_image(self.course.lesson.image)
