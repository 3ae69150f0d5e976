"""At the foot of a lesson's panel: walks the student through the lesson's steps."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QFrame

from explorer.errors import ExplorerError
from explorer.experiment.model import Variant
from explorer.experiment.variants import find_variant, gpus_of
from explorer.gui.lessons.course import Course
from explorer.gui.lessons.guide import Guide, pane_titles
from explorer.gui.shell.workspace import Layout, Workspace
from explorer.gui.view import Area
from explorer.gui.widgets.parts import button, column, holder, icon_button, label, row, set_role
from explorer.lessons.captions import caption_of


class Stepper(QFrame):
    def __init__(self, course: Course, workspace: Workspace, choose: Callable[[Variant], object]) -> None:
        """`choose` opens a variant, unless the student would rather keep their edits."""
        super().__init__()
        self._course, self._workspace, self._choose = course, workspace, choose
        self._index = 0
        self.guide = Guide(course.session, workspace)
        self.start = button("Show me", partial(self._advance, 0), "Go to each spot in turn", "primary")
        self.title, self._count = label(role="strong", wrap=True), label(role="muted")
        self.caption = label(wrap=True)
        self.back = icon_button("chevron-left", "The step before", partial(self._advance, -1))
        self.next = icon_button("chevron-right", "The next step", partial(self._advance, 1))
        head = row((self.title, 1), self.back, self._count, self.next, spacing=2)
        self._card = holder(column(head, self.caption, margins=(10, 5, 6, 8), spacing=2), "card")
        self.setLayout(column(self.start, self._card, margins=(0, 4, 0, 0)))
        self.guide.arrived.connect(self.caption.setText)
        self.guide.failed.connect(self._fail)
        course.lesson_changed.connect(self._begin)
        course.session.document.changed.connect(self._fold)
        course.session.gpu_changed.connect(self._fold)

    def _begin(self) -> None:
        self.guide.stop()
        self._index = 0
        self.setVisible(bool(self._course.lesson.steps))
        self._fold()

    def _fold(self) -> None:
        """A caption describes one run, and goes with it."""
        self._card.hide()
        self.start.show()

    def _advance(self, by: int) -> None:
        try:
            self._visit(self._index + by)
        except ExplorerError as error:
            self._course.session.failed.emit(error)

    def _visit(self, index: int) -> None:
        course, session, workspace = self._course, self._course.session, self._workspace
        assert course.experiment
        steps = course.lesson.steps
        step = steps[index]
        titles, variant = pane_titles(step, workspace), find_variant(course.experiment, step.variant or "1")
        if variant != course.variant:
            self._choose(variant)
            if variant != course.variant:
                return
        session.choose_gpu(step.gpu or gpus_of(course.experiment, variant)[0] or session.gpu_choice)
        session.ensure_a_run()
        self._show_panes(titles)
        self._index = index
        self.title.setText(step.title)
        self._count.setText(f"{index + 1} of {len(steps)}")
        self.caption.setText(caption_of(step, None))
        set_role(self.caption, "")
        self.back.setEnabled(index > 0)
        self.next.setEnabled(index + 1 < len(steps))
        self.start.hide()
        self._card.show()
        self.guide.visit(step)

    def _show_panes(self, titles: list[str]) -> None:
        workspace = self._workspace
        if workspace.chosen_layout is Layout.EXPLORE:
            workspace.set_open(Area.BOTTOM, False)  # it opens again if the step names a plot
        if len(set(titles)) > 1:
            workspace.show_beside(titles[1], titles[0])
        else:
            workspace.show_view(titles[0])

    def _fail(self, error: ExplorerError) -> None:
        self.caption.setText(f"This step cannot be shown: {str(error).splitlines()[0]}")
        set_role(self.caption, "error")
