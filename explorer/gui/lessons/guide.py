"""Takes the window to a step's spot in the current run: its zoom, its cycle and its selection."""

from collections.abc import Callable, Generator, Iterator
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from explorer.analysis.accesses import OnLine
from explorer.drawing.frame.overlays import Overlay
from explorer.drawing.place import Zoom, parse_place
from explorer.drawing.spotlight import spotlight
from explorer.drawing.topics import topics
from explorer.engine.inspection import ISSUE
from explorer.engine.replay import Trace
from explorer.engine.totals import Finished
from explorer.errors import ExplorerError, InputError, require_known
from explorer.experiment.model import Step
from explorer.gui.access_view import SelectedAccessView
from explorer.gui.shell.workspace import Workspace
from explorer.gui.state.run import Run
from explorer.gui.state.session import Session
from explorer.gui.state.workers import Lane
from explorer.gui.view import View
from explorer.gui.views.buffers import BuffersView
from explorer.gui.views.chip import ChipView
from explorer.gui.views.frame import FrameView
from explorer.gui.views.waves import WavesView
from explorer.gui.widgets.parts import Segments
from explorer.isa.program import Program
from explorer.lessons.captions import caption_of

_POLL_MS = 15
_BEFORE_THE_CURSOR = 0.9  # the share of a timeline's span: what comes after it is dimmed


def pane_titles(step: Step, workspace: Workspace) -> list[str]:
    titles = [pane.partition("/")[0] for pane in step.panes]
    require_known(titles, workspace.pages, "pane")
    return titles


class Guide(QObject):
    """The caller opens the step's experiment, starts its run and shows its panes."""

    arrived = Signal(str)  # the caption
    failed = Signal(ExplorerError)

    def __init__(self, session: Session, workspace: Workspace) -> None:
        super().__init__(session)
        self._session, self._workspace = session, workspace
        chip = workspace.view("Chip")
        assert isinstance(chip, ChipView)
        self._diagram = chip.diagram
        self._waits: Iterator[None] = iter(())
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._go_on)
        self._figures = Lane(session.workers, "caption")
        self._is_lit = False
        session.document.changed.connect(self.stop)
        session.gpu_changed.connect(self.stop)
        for signal in (self._diagram.place_changed, self._diagram.canvas.picked):
            signal.connect(self._lift_the_veil)

    @property
    def is_busy(self) -> bool:
        return self._timer.isActive()

    def visit(self, step: Step) -> None:
        self.stop()
        self._waits = self._travel(step)
        self._timer.start()

    def stop(self) -> None:
        self._timer.stop()
        self._figures.cancel()
        self._lift_the_veil()

    def _lift_the_veil(self) -> None:
        if self._is_lit:
            self._is_lit = False
            self._diagram.canvas.set_overlay(None)

    def _go_on(self) -> None:
        try:
            next(self._waits)
        except StopIteration as end:
            self._timer.stop()
            self.arrived.emit(end.value)
        except ExplorerError as error:
            self._timer.stop()
            self.failed.emit(error)

    def _travel(self, step: Step) -> Generator[None, None, str]:
        """Yields whenever it has to wait for the workers. Returns the caption."""
        session, titles = self._session, pane_titles(step, self._workspace)
        place = parse_place(step.place, session.gpu, session.seat)
        require_known(step.highlight, topics(), "block")
        self._diagram.set_place(str(place))
        self._turn_pages(step)
        yield from self._until(lambda: not (session.wants_run or (session.run and session.run.active)))
        run, finished = self._finished_run()
        if (step.dispatch or 1) > len(run.programs):
            raise InputError(f"there is no dispatch {step.dispatch}; the run has {len(run.programs)}.")
        if step.dispatch and (gpu := run.prepared.workload.dispatches[step.dispatch - 1].gpu) != run.seat.gpu:
            session.show_gpu(gpu)
            yield from self._until(lambda: not (session.wants_run or (session.run and session.run.active)))
            run, finished = self._finished_run()
        if "Compare" in titles and (session.comparison.is_stale or not session.comparison.entrants):
            session.compare()
        self._select(step, run, place)
        session.playback.step_to(_cycle(step, finished))
        yield from self._until(self._is_quiet)
        if step.instruction:
            session.debugger.go_to(_typical_issue(step, run.programs, session.replay.trace, place))
        for title in titles:
            self._set_up(self._workspace.view(title), step, run)
        answers: list[str | ExplorerError] = []
        self._figures.submit(lambda task: caption_of(step, run.result), answers.append, answers.append)
        yield from self._until(self._is_quiet)
        if isinstance(answers[0], ExplorerError):
            raise answers[0]
        if step.highlight:
            self._is_lit = True
            self._diagram.canvas.set_overlay(partial(spotlight, step.highlight))
        return answers[0]

    def _until(self, condition: Callable[[], bool]) -> Iterator[None]:
        while not condition():
            yield

    def _is_quiet(self) -> bool:
        session = self._session
        if session.playback.playing:  # the user has pressed Play, so frames will never stop coming
            return not self._figures.busy
        return not (session.is_building or session.comparison.active or session.workers.any_busy)

    def _finished_run(self) -> tuple[Run, Finished]:
        session, run = self._session, self._session.run
        error = (session.build and session.build.error) or (run and run.latest.error) or session.engine.error
        if error:
            raise error
        if not (run and run.result):
            raise ExplorerError("The run was stopped before its end.")
        if not (run.result.timed and isinstance(finished := run.result.simulation, Finished)):
            raise ExplorerError("A step shows a timed run. Switch off Functional only and Estimate only.")
        return run, finished

    def _turn_pages(self, step: Step) -> None:
        for title, _, page in (pane.partition("/") for pane in step.panes):
            choices = self._workspace.view(title).findChildren(Segments)
            buttons = {caption: button for each in choices for caption, button in each.buttons.items()}
            if page := page or Overlay.PICTURE.value * (title == FrameView.title):
                require_known([page], buttons, "page")
                buttons[page].click()

    def _select(self, step: Step, run: Run, place: Zoom) -> None:
        selection, experiment = self._session.selection, run.prepared.experiment
        if step.line and step.line > (lines := len(experiment.source.text.splitlines())):
            raise InputError(f"there is no line {step.line}; {experiment.source.name} has {lines}.")
        dispatch = step.dispatch and step.dispatch - 1
        selection.select_block(None)
        selection.select_cu(place.cu or 0)
        selection.select_wave(None)
        selection.select_place(step.line or 0)
        selection.select_access(OnLine(step.line, step.wave, step.nth, dispatch) if step.line else None)
        if dispatch is not None and len(experiment.dispatches) == len(run.programs):  # none is repeated
            selection.select_dispatch(dispatch)
        self._session.resting.show_averages(False)

    def _set_up(self, view: View, step: Step, run: Run) -> None:
        if isinstance(view, SelectedAccessView) and self._session.accesses.problem:
            raise InputError(self._session.accesses.problem)
        if isinstance(view, WavesView):
            span = step.span or view.timeline.length
            view.timeline.show_cycles(self._session.playback.cycle - _BEFORE_THE_CURSOR * span, span)
        if isinstance(view, FrameView) and step.image:
            view.target.setCurrentText(step.image)
        if isinstance(view, BuffersView) and step.image:
            require_known([step.image], run.prepared.workload.buffers, "buffer")
            view.show_image(step.image)


def _cycle(step: Step, run: Finished) -> int:
    """At the run's end, the pictures rest on its typical busy moment."""
    if step.cycle is None:
        return sum(run.dispatch_spans[step.dispatch - 1]) // 2 if step.dispatch else run.cycle
    if step.cycle > run.cycle:
        raise InputError(f"the run ends at cycle {run.cycle:,}, so it has no cycle {step.cycle:,}.")
    return step.cycle


def _typical_issue(step: Step, programs: list[Program], trace: Trace | None, place: Zoom) -> np.void:
    """The middle one with any lane on. Of VLIW bundles, those that hold the text most often count."""
    issues = trace.issues if trace else np.zeros(0, ISSUE)
    issues = issues[issues["exec_mask"] != 0]
    if place.simd is not None:
        issues = issues[issues["simd"] == place.simd]
    matches = np.zeros(len(issues), int)
    for number in [step.dispatch - 1] if step.dispatch else range(len(programs)):
        counts = np.array([each.text.count(step.instruction) for each in programs[number].instructions])
        is_own = issues["dispatch"] == number
        matches[is_own] = counts[issues["pc"][is_own]]
    if not matches.any():
        raise InputError(f"{str(place) or Zoom(0)} issues no instruction with '{step.instruction}' in it.")
    meant = issues[matches == matches.max()]
    issue: np.void = meant[len(meant) // 2]
    return issue
