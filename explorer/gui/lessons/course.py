"""The lesson that is open: which variant the document is a copy of, and what its runs have found."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from explorer.compiler import Source
from explorer.errors import ExplorerError
from explorer.experiment import Experiment, prepare
from explorer.experiment.model import Lesson, Variant
from explorer.experiment.variants import variants_of, with_variant
from explorer.gui.state.session import Session
from explorer.gui.state.workers import Lane, Task
from explorer.lessons.trials import Outcome, Trial, lesson_of, outcome_of, plot_trials, variant_trials
from explorer.paths import RESOURCES
from explorer.runs.result import Result
from explorer.runs.run import simulate

Finding = tuple[Trial, Outcome | ExplorerError]


def unsaved_copy(experiment: Experiment) -> Experiment:
    """A copy with no path, so that saving cannot overwrite the lesson. Bundled files need no copy."""
    source = experiment.source
    if source.folder is None or source.folder.resolve().is_relative_to(RESOURCES):
        return replace(experiment, path=None)
    folders = [f"-I{source.folder}"] * ("include" in source.text and source.language != "assembly")
    options = [
        f"-I{source.folder / each[2:]}" if each.startswith("-I") else each for each in experiment.options
    ]
    loose = Source(source.text, source.language, source.name)
    return replace(experiment, path=None, source=loose, options=(*options, *folders))


class Course(QObject):
    lesson_changed = Signal()  # another one, or none
    variant_changed = Signal()
    findings_changed = Signal()
    progressed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        self.experiment: Experiment | None = None
        self.variant = Variant("")
        self.findings: dict[tuple[str, str, float | None], Finding] = {}  # by variant, GPU and plotted value
        self.progress = ""  # of running them all; empty at other times
        self._is_switching = False
        self._recorded: Result | None = None
        self._all, self._latest = Lane(session.workers, "lesson"), Lane(session.workers, "lesson's figures")
        session.document.opened.connect(self._on_opened)
        session.run_changed.connect(self._record)

    @property
    def lesson(self) -> Lesson:
        return lesson_of(self.experiment) if self.experiment else Lesson()

    def would_lose_edits(self, variant: Variant) -> bool:
        """Edits to the source carry over to a variant that uses the same source."""
        document = self.session.document
        leaves_source = document.source_is_modified and variant.source != self.variant.source
        return leaves_source or document.launch_is_modified or bool(document.unsaved_listings)

    def choose(self, variant: Variant, *, is_first: bool = False) -> None:
        """Opens a copy, and runs it. The GPU stays unless one of the two variants names its own."""
        assert self.experiment
        session, document = self.session, self.session.document
        chosen = unsaved_copy(with_variant(self.experiment, variant))
        text = document.source.text if not is_first and variant.source == self.variant.source else None
        if not (is_first or variant.gpus or self.variant.gpus):
            chosen = replace(chosen, gpu=session.gpu_choice)
        self._is_switching = True
        try:
            session.open(chosen)
        finally:
            self._is_switching = False
        if text is not None and text != chosen.source.text:
            document.set_text(text)
        self.variant = variant
        if self.lesson.dispatch <= len(chosen.dispatches):
            session.selection.select_dispatch(self.lesson.dispatch - 1)
        session.start()
        self.variant_changed.emit()

    def close(self) -> None:
        """The document stays, as an ordinary experiment."""
        self._begin(None)
        self.lesson_changed.emit()

    def run_all(self) -> None:
        """Runs every variant as the lesson defines it, skipping those that have already run."""
        assert self.experiment
        trials = variant_trials(self.experiment) + plot_trials(self.experiment)
        owed = [each for each in trials if _key(each) not in self.findings] or trials
        self._report("Compiling…")
        self._all.submit(partial(self._run, self.lesson, owed), lambda _: self._report(""), self._give_up)

    def stop(self) -> None:
        self._all.cancel()
        self._report("")

    def _begin(self, experiment: Experiment | None) -> None:
        self.stop()
        self._latest.cancel()
        self.experiment, self.findings, self._recorded = experiment, {}, None

    def _on_opened(self) -> None:
        opened = self.session.document.experiment
        if self._is_switching or not (opened.lesson or self.experiment):
            return
        self._begin(opened if opened.lesson else None)
        try:
            if opened.lesson:
                variant_trials(opened)  # so that a misspelt GPU is reported now
                self.choose(variants_of(opened)[0], is_first=True)
        except ExplorerError as error:
            self._begin(None)
            self.session.failed.emit(error)
        self.lesson_changed.emit()

    def _record(self) -> None:
        session, document = self.session, self.session.document
        result = session.run.result if session.run and self.experiment else None
        if result is None or result is self._recorded or not result.timed or session.is_stale:
            self._recorded = result
            return
        self._recorded = result
        is_edited = (
            document.is_modified or document.source_path or document.experiment_path or document.listing_edits
        )
        name = self.variant.name + ", edited" * bool(is_edited)
        trial, lesson = Trial(name, document.experiment, session.stock_gpu), self.lesson
        keep = partial(self._keep, trial)
        self._latest.submit(lambda task: outcome_of(lesson, result), keep, keep)

    def _run(self, lesson: Lesson, trials: list[Trial], task: Task) -> None:
        for number, trial in enumerate(trials, 1):
            words = f"{number} of {len(trials)}: {trial.variant or 'the plot'}, {trial.gpu.short_name}"
            task.post(self._report, words)
            try:
                prepared = prepare(trial.experiment, trial.gpu)
                result = simulate(prepared, on_progress=lambda share, activity: task.check())
                task.post(self._keep, trial, outcome_of(lesson, result))
            except ExplorerError as error:
                task.post(self._keep, trial, error)
            task.check()

    def _keep(self, trial: Trial, outcome: Outcome | ExplorerError) -> None:
        self.findings[_key(trial)] = trial, outcome
        self.findings_changed.emit()

    def _report(self, words: str) -> None:
        self.progress = words
        self.progressed.emit()

    def _give_up(self, error: ExplorerError) -> None:
        self._report("")
        self.session.failed.emit(error)


def _key(trial: Trial) -> tuple[str, str, float | None]:
    return trial.variant, trial.gpu.key, trial.x
