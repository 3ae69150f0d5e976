"""Puts a lecture's slides into a workspace, one at a time: for the screen, or for a deck."""

from PySide6.QtCore import QObject, Signal

from explorer.errors import ExplorerError, located
from explorer.experiment import Experiment
from explorer.gui.lectures.headline import Headline
from explorer.gui.lectures.rehearsal import Rehearsal
from explorer.gui.lessons.course import unsaved_copy
from explorer.gui.lessons.guide import Guide, pane_titles
from explorer.gui.shell.workspace import Workspace
from explorer.gui.state.session import Session
from explorer.gui.view import Area
from explorer.gui.widgets.parts import shortened
from explorer.lessons.captions import caption_of
from explorer.lessons.lectures import Lecture

_SHARE_OF_CODE, _SHARE_OVER_A_PLOT = 0.36, 0.62
_NARROW = (Area.LEFT, Area.RIGHT)


def check_panes(lecture: Lecture, workspace: Workspace) -> None:
    for number, slide in enumerate(lecture.slides, 1):
        with located(f"{lecture.origin}: step {number}"):
            pane_titles(slide.step, workspace)


class Projector(QObject):
    shown = Signal(object)  # the ExplorerError that spoilt the slide, or None

    def __init__(self, lecture: Lecture, session: Session, workspace: Workspace, headline: Headline) -> None:
        super().__init__(session)
        self.lecture, self.index = lecture, 0
        self._session, self._workspace, self._headline = session, workspace, headline
        self._open: Experiment | None = None  # the slide's experiment of which the document is a copy
        self.guide, self.rehearsal = Guide(session, workspace), Rehearsal(self)
        self.guide.setParent(self)
        self.guide.arrived.connect(self._arrive)
        self.guide.failed.connect(self._fail)
        session.document.opened.connect(self._forget_the_document)

    def leaves_the_document(self, index: int) -> bool:
        return self.lecture.slides[index].experiment is not self._open

    def show(self, index: int) -> None:
        """Edits made on an earlier slide of the same run stay."""
        session, (step, experiment) = self._session, self.lecture.slides[index]
        self.index = index
        self._arrange(pane_titles(step, self._workspace))
        try:
            session.set_mode("timed")
            if self.leaves_the_document(index):
                session.open(unsaved_copy(experiment))
                self._open = experiment
                if run := self.rehearsal.run_of(experiment):
                    session.show_run(run)
            else:
                session.choose_gpu(experiment.gpu or session.gpu_choice)
        except ExplorerError as error:
            self._fail(error)
            return
        self._write(caption_of(step, None))
        session.ensure_a_run()
        self.guide.visit(step)

    def close(self) -> None:
        self.guide.stop()
        self.rehearsal.workers.shut_down()
        self.deleteLater()

    def _arrange(self, titles: list[str]) -> None:
        first, last = (self._workspace.pages[title].kind.area for title in (titles[0], titles[-1]))
        if Area.BOTTOM in (first, last):
            share = 0.5 if first == last else _SHARE_OVER_A_PLOT if last == Area.BOTTOM else _SHARE_OF_CODE
        elif (first in _NARROW) != (last in _NARROW):
            share = _SHARE_OF_CODE if first in _NARROW else 1 - _SHARE_OF_CODE
        else:
            share = 0.5
        self._workspace.show_only(titles, share=share)

    def _forget_the_document(self) -> None:
        self._open = None

    def _write(self, caption: str, is_error: bool = False) -> None:
        slides = self.lecture.slides
        step, experiment = slides[self.index]
        gpu = [self._session.gpu.short_name] * (self._workspace.only != ("Compare",))
        notes = [
            shortened(experiment.title or experiment.source.name, 44),
            *gpu,
            f"{self.index + 1} / {len(slides)}",
        ]
        self._headline.show_slide(step.title, "  ·  ".join(notes), caption, is_error)

    def _arrive(self, caption: str) -> None:
        self._write(caption)
        session, slides = self._session, self.lecture.slides
        current = slides[self.index].experiment
        if session.run and not (session.document.is_modified or self.rehearsal.run_of(current)):
            self.rehearsal.remember(current, session.run)
        before, after = (
            [slide.experiment for slide in side if slide.experiment is not current][:1]
            for side in (slides[: self.index][::-1], slides[self.index :])
        )
        self.rehearsal.keep_only([*before, current, *after])
        for experiment in after:
            self.rehearsal.prepare(experiment)
        self.shown.emit(None)

    def _fail(self, error: ExplorerError) -> None:
        self._write(f"This step cannot be shown: {str(error).splitlines()[0]}", is_error=True)
        self.shown.emit(error)
