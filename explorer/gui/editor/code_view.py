"""What the Source and ISA panes share: an editor tied to the run's profile and the selection."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PySide6.QtWidgets import QWidget

from explorer.analysis.accesses import Choice, is_access
from explorer.analysis.lines import with_alu_waits_at_the_work
from explorer.gui.editor.code_editor import CodeEditor
from explorer.gui.editor.find_bar import FindBar
from explorer.gui.editor.line_costs import METRICS, costs_by_line, heat
from explorer.gui.state.problems import problems
from explorer.gui.state.session import Session
from explorer.gui.view import View
from explorer.gui.widgets.notices import Banner
from explorer.gui.widgets.parts import STRETCH, chooser, column, row
from explorer.isa.kinds import Kind
from explorer.isa.program import Instruction, Program


class CodeView(View):
    def __init__(self, session: Session, editor: CodeEditor, tools: Sequence[QWidget]) -> None:
        super().__init__(session)
        self.editor = editor
        self.find_bar = FindBar(editor)
        self.banner = Banner()
        self.measure = chooser(METRICS, "What the bars beside the lines show, over the whole run")
        self._profiled: object = None  # the run whose lines the editor's are matched with
        self._accesses: dict[int, Choice] = {}  # by the editor's line
        footer = row(*tools, STRETCH, self.measure, margins=(6, 2, 4, 2), spacing=10)
        self.setLayout(column(self.banner, (editor, 1), self.find_bar, footer, spacing=0))
        self.setFocusProxy(editor)
        session.line_wanted.connect(self._go_to)

    def follow_the_session(self) -> None:
        """Connects the profile and the selection. A subclass calls it after connecting its own text."""
        session = self.session
        self.follow(
            self._show_heat, session.run_changed, session.built, self.measure.currentIndexChanged, themed=True
        )
        self.follow(self._mark_accesses, session.run_changed, session.built, self.editor.textChanged)
        self.editor.line_chosen.connect(self._select_access)
        self.editor.access_opened.connect(lambda line: session.accesses.open(self._accesses[line]))
        self.follow(self._show_problems, session.built, session.run_changed)
        self.follow(self._show_staleness, session.status_changed)
        self.follow(self._show_wave, session.replay.frame_changed)

    def line_of(self, instruction: Instruction) -> int:
        raise NotImplementedError

    def shows(self, program: Program) -> bool:
        """Whether the editor's lines are those that this program was read from."""
        raise NotImplementedError

    def blame(self, program: Program, profile: NDArray[np.void]) -> NDArray[np.void]:
        """The run's profile, with each wait charged to the instruction that this pane blames."""
        return with_alu_waits_at_the_work(program, profile)

    def access_at(self, dispatch: int, pc: int, line: int) -> Choice:
        """The access that a click on this instruction's line means."""
        raise NotImplementedError

    def _mark_accesses(self) -> None:
        run, self._accesses, marked = self.session.run, {}, set()
        if run and run.options.timed and not run.active:
            for dispatch, (program, rows) in enumerate(zip(run.programs, run.latest.profiles, strict=False)):
                for pc in rows["executions"].nonzero()[0].tolist() if self.shows(program) else ():
                    if is_access(each := program.instructions[pc]) and (line := self.line_of(each)):
                        self._accesses.setdefault(line, self.access_at(dispatch, pc, line))
                        # In a source, most scalar loads only fetch the arguments.
                        if self.editor.assembly or each.kind != Kind.SCALAR_MEMORY:
                            marked.add(line)
        self.editor.set_access_lines(marked)

    def _select_access(self, line: int) -> None:
        if (choice := self._accesses.get(line)) and choice != self.session.selection.access:
            self.session.selection.select_access(choice)

    def _show_heat(self) -> None:
        run = self.session.run
        dispatches = zip(run.programs, run.latest.profiles, run.live_registers, strict=False) if run else ()
        profiled = [
            (program, self.blame(program, rows), live)
            for program, rows, live in dispatches
            if self.shows(program)
        ]
        if run is not self._profiled:
            self.editor.forget_heat()
        metric = self.measure.currentText()
        if (
            run
            and not (run.options.timed or run.options.estimate)
            and metric in ("Stall cycles", "Cache hits")
        ):
            metric = "Executions"
        if profiled or run is not self._profiled:
            self.editor.set_heat(heat(costs_by_line(profiled, self.line_of), metric))
        self._profiled = run
        self.measure.setVisible(bool(self.editor.heat) or bool(profiled))

    def _show_staleness(self) -> None:
        if self.editor.heat_is_stale != self.session.is_stale:
            self.editor.heat_is_stale = self.session.is_stale
            self.editor.set_heat(self.editor.heat, lines_have_moved=True)

    def _show_problems(self) -> None:
        if not self.session.is_building:
            self.editor.set_problems(
                each.diagnostic for each in problems(self.session) if each.pane == self.title
            )

    def _show_wave(self) -> None:
        run, frame, line = self.session.run, self.session.replay.frame, 0
        if run and frame and frame.wave and self.shows(program := run.programs[frame.wave.dispatch]):
            line = self.line_of(program.instructions[frame.wave.pc])
        self.editor.set_wave_line(line)

    def _go_to(self, title: str, line: int, column: int) -> None:
        if title == self.title:
            self.editor.go_to(line, column)
            self.editor.setFocus()
