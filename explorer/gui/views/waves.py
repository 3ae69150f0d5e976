"""What every wave slot of one CU issued, or waited for, along the run."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QSpinBox

from explorer.analysis.findings.bound import launch_cycles
from explorer.drawing.palette import UNIT_OF, WAIT_OF
from explorer.drawing.place import cu_word
from explorer.engine.causes import Cause
from explorer.gui.state.session import Session
from explorer.gui.state.workers import Lane, Task
from explorer.gui.timeline.canvas import Timeline
from explorer.gui.timeline.painter import Scene, state_colours
from explorer.gui.timeline.rows import ISSUING, Row, sort_into_rows, states_present
from explorer.gui.view import Area, View
from explorer.gui.widgets.legend import Key, Legend
from explorer.gui.widgets.parts import column, configured, icon_button, row
from explorer.isa.kinds import Kind


class WavesView(View):
    title = "Waves"
    purpose = "A row for each wave slot of one compute unit, coloured by what it issues or waits for."
    area = Area.BOTTOM
    order = 60
    shortcut = "Alt+5"
    is_plot = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.timeline = timeline = Timeline()
        self.legend = Legend()
        self.cu = configured(
            QSpinBox(),
            role="quiet",
            toolTip="The compute unit to watch. You can also click one in the diagram.",
        )
        self.cu.setKeyboardTracking(False)
        self._sorting = Lane(session.workers, "timeline")
        self._states: Sequence[int] = ()
        tools = row(
            self.cu,
            (self.legend, 1),
            icon_button("magnify-minus-outline", "Zoom out", lambda: timeline.zoom_by(1 / 4)),
            icon_button("magnify-plus-outline", "Zoom in at the cursor", lambda: timeline.zoom_by(4)),
            icon_button("arrow-expand-horizontal", "Show the whole run", timeline.show_all),
            margins=(6, 4, 6, 2),
        )
        self.setLayout(column(tools, (timeline, 1), spacing=0))
        selection, playback = session.selection, session.playback
        self.cu.valueChanged.connect(selection.select_cu)
        timeline.sought.connect(playback.step_to)
        timeline.picked.connect(self._pick)
        timeline.opened.connect(session.open_access_of)
        session.document.opened.connect(timeline.show_all)
        self.follow(self._show_cu, selection.cu_changed, session.gpu_changed)
        self.follow(self._show_run, session.run_changed, session.waiting_changed)
        self.follow(self._sort, session.replay.trace_changed)
        self.follow(self._show_legend, themed=True)
        self.follow(self._show_wave, selection.wave_changed)
        self.follow(lambda: timeline.set_cycle(playback.cycle), playback.moved)

    def _pick(self, issue: np.void | None) -> None:
        if issue is None:
            self.session.selection.select_wave(None)
        else:
            self.session.debugger.show(issue)

    def _show_cu(self) -> None:
        with QSignalBlocker(self.cu):
            self.cu.setPrefix(f"{cu_word(self.session.gpu)} ")
            self.cu.setMaximum(self.session.gpu.chip.compute_units - 1)
            self.cu.setValue(self.session.selection.cu)

    def _show_run(self) -> None:
        run, scene = self.timed_run(), self.timeline.scene
        if not run or not run.latest.series:
            return
        gpu = run.gpu
        scene.edges, series = run.latest.series
        scene.occupancy = series.per_cycle("simd", "wave_cycles").mean(axis=-1) / gpu.usable_wave_slots
        self.timeline.length = self.session.playback.length
        if self.timeline.zoom:
            start, end = self.timeline.zoom
            self.timeline.show_cycles(start, end - start)
        self.timeline.redraw()

    def _sort(self) -> None:
        run, trace = self.session.run, self.session.replay.trace
        if not run or not trace:
            self._sorting.cancel()
            self._show_rows((Scene(remark="Replaying the run for this compute unit…"), ()))
            return

        def work(task: Task) -> tuple[Scene, Sequence[int]]:
            rows: list[Row] = sort_into_rows(trace.issues, run.programs)
            remark = "" if rows else f"No wave has run on {cu_word(run.gpu)} {trace.cu}."
            if trace.full or trace.start:
                remark = f"Cycles {trace.start:,} to {trace.end:,} only: move the cursor to see others."
            return Scene(rows, run.programs, remark, launch_cycles(run.gpu)), states_present(rows)

        self._sorting.submit(work, self._show_rows, lambda error: self.explain(str(error)))

    def _show_rows(self, sorted_rows: tuple[Scene, Sequence[int]]) -> None:
        old, (scene, self._states) = self.timeline.scene, sorted_rows
        scene.edges, scene.occupancy, scene.wave = old.edges, old.occupancy, old.wave
        self.timeline.scene = scene
        self.timeline.redraw()
        self._show_legend()

    def _show_legend(self) -> None:
        """A swatch for each colour. Its tooltip lists the states that share it."""
        colours = state_colours()
        issuing: dict[tuple[str, str], list[str]] = defaultdict(list)
        waiting: dict[tuple[str, str], list[str]] = defaultdict(list)
        for state in self._states:
            if state >= ISSUING:
                kind = Kind(state - ISSUING)
                name = "LDS" if kind is Kind.LDS else UNIT_OF[kind].value.lower()
                issuing[name, colours[state]].append(f"The wave issues a {kind.label} instruction.")
            else:
                waiting[WAIT_OF[Cause(state)].value, colours[state]].append(Cause(state).meaning)
        keys = []
        for heading, swatches in (("Issuing:", issuing), ("Waiting for:", waiting)):
            keys += [Key(heading)] * bool(swatches)
            keys += [Key(name, colour, "\n".join(tips)) for (name, colour), tips in swatches.items()]
        self.legend.set_keys(keys)

    def _show_wave(self) -> None:
        self.timeline.scene.wave = self.session.selection.wave
        self.timeline.reveal_wave()
        self.timeline.redraw()
