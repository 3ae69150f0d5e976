"""Beside the workspace while a lesson is open: its variants, its text and its results."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QButtonGroup, QFrame, QRadioButton, QTabWidget

from explorer.errors import ExplorerError
from explorer.experiment.model import Variant
from explorer.experiment.variants import variants_of
from explorer.gui import theme
from explorer.gui.lessons.course import Course
from explorer.gui.lessons.prose import Prose
from explorer.gui.lessons.results import results_page
from explorer.gui.lessons.stepper import Stepper
from explorer.gui.shell.workspace import Workspace
from explorer.gui.widgets.field import commit_the_focused_field
from explorer.gui.widgets.parts import (
    Scroller,
    button,
    column,
    configured,
    empty,
    icon_button,
    label,
    literal,
    row,
)
from explorer.gui.widgets.theming import on_theme_change

WIDTH = 340


class LessonPanel(QFrame):
    def __init__(
        self,
        course: Course,
        workspace: Workspace,
        may_discard: Callable[[], bool],
        show_gallery: Callable[[], object],
    ) -> None:
        super().__init__()
        self._course, self._may_discard = course, may_discard
        self.choices: list[QRadioButton] = []
        self._group = QButtonGroup(self)
        self.heading = label(role="heading", wrap=True)
        self._variants = column(spacing=1)
        self._about = label(role="caption", wrap=True)
        self.prose, self.results, self.tabs = Prose(), Scroller(), QTabWidget()
        self.tabs.addTab(self.prose, "Lesson")
        self.tabs.addTab(self.results, "Results")
        tip = "Run every variant without your edits, and compare their figures"
        self.run_all = button("Run all", self._toggle_run, tip, "small")
        self.tabs.setCornerWidget(self.run_all)
        self._progress = label(role="caption", wrap=True)
        gallery = icon_button("view-grid-outline", "All the lessons", show_gallery)
        self.leave = icon_button("close", "Close the lesson, and keep its kernel open", course.close)
        head = column(
            row((self.heading, 1), gallery, self.leave, spacing=0),
            self._variants,
            self._about,
            margins=(8, 4, 0, 4),
            spacing=4,
        )
        self.stepper = Stepper(course, workspace, self._choose)
        self.setLayout(column(head, (self.tabs, 1), self._progress, self.stepper, spacing=2))
        course.lesson_changed.connect(self._show_lesson)
        course.variant_changed.connect(self._show_variant)
        course.findings_changed.connect(self._show_results)
        course.progressed.connect(self._show_progress)
        on_theme_change(self, self._restyle)
        self._restyle()
        self.hide()

    def _restyle(self) -> None:
        self.setFixedWidth(round(WIDTH * theme.text_scale()))
        self._about.setMinimumHeight(2 * self._about.fontMetrics().lineSpacing())  # so the text does not jump
        self._show_results()

    def _show_lesson(self) -> None:
        experiment = self._course.experiment
        self.setVisible(experiment is not None)
        if experiment is None:
            return
        self.heading.setText(experiment.title or experiment.source.name)
        self.prose.set_text(self._course.lesson.text or experiment.description)
        self.tabs.setCurrentIndex(0)
        empty(self._variants)
        self.choices = []
        for variant in variants_of(experiment):
            choice = configured(QRadioButton(literal(variant.name)), toolTip=variant.description)
            choice.clicked.connect(partial(self._choose, variant))
            self._group.addButton(choice)
            self._variants.addWidget(choice)
            self.choices.append(choice)
        self._show_variant()
        self._show_results()

    def _show_variant(self) -> None:
        course = self._course
        for variant, choice in zip(
            variants_of(course.experiment) if course.experiment else (), self.choices, strict=False
        ):
            choice.setChecked(variant is course.variant or len(self.choices) == 1)
        self._about.setText(course.variant.description)

    def _choose(self, variant: Variant) -> None:
        commit_the_focused_field()
        try:
            if not self._course.would_lose_edits(variant) or self._may_discard():
                self._course.choose(variant)
        except ExplorerError as error:
            self._course.session.failed.emit(error)
        self._show_variant()

    def _show_results(self) -> None:
        if self._course.experiment:
            position = self.results.verticalScrollBar().value()
            self.results.set_content(results_page(self._course))
            self.results.verticalScrollBar().setValue(position)

    def _show_progress(self) -> None:
        words = self._course.progress
        self._progress.setText(words)
        self._progress.setVisible(bool(words))
        self.run_all.setText("Stop" if words else "Run all")

    def _toggle_run(self) -> None:
        course = self._course
        if course.progress:
            course.stop()
        elif not course.session.engine.is_ready:
            course.session.remarked.emit("The simulator is still being set up.")
        else:
            self.tabs.setCurrentWidget(self.results)
            try:
                course.run_all()
            except ExplorerError as error:
                course.session.failed.emit(error)
