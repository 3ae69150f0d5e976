"""The listing as a grid, with a column for each ALU that an instruction can fill."""

from functools import partial

from explorer.drawing.simd.bundles import Bundles, bundle_grid, has_bundles
from explorer.drawing.simd.scroll import Row
from explorer.gui.state.session import Session
from explorer.gui.view import Area, View
from explorer.gui.widgets.list_pane import ListPane
from explorer.gui.widgets.parts import column


class BundlesView(View):
    title = "Bundles"
    purpose = "The listing with a column for each ALU: VLIW's x, y, z, w and t, or the two of dual issue."
    area = Area.CENTRE
    order = 25
    is_plot = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.pane = ListPane()
        self.bundles: Bundles | None = None
        self._shown: tuple[object, object] = (None, None)
        self.setLayout(column(self.pane))
        self.pane.clicked.connect(self._select)
        selection = session.selection
        self.follow(self._show, session.built, session.run_changed, selection.dispatch_changed)
        self.follow(self._show_place, selection.place_changed)
        self.follow(self._show_wave, session.replay.frame_changed)

    def _show(self) -> None:
        session, number = self.session, self.session.selection.dispatch
        build, run, gpu = session.build, session.run, session.gpu
        if not has_bundles(gpu):
            why = (
                f"The {gpu.short_name} issues one operation at a time. Choose the HD 5870 or the RX 7900 XTX."
            )
        elif not build or build.draft.gpu.chip.processor != gpu.chip.processor:
            why = "Compiling…"
        elif number >= len(build.programs):
            why = "There is no listing while the source does not compile."
        else:
            profiles = run.latest.profiles if run and not run.active and not session.is_stale else ()
            launches = run.prepared.launches if run else ()
            own = (each for each, launch in zip(profiles, launches, strict=False) if launch == number)
            program, profile = build.programs[number], next(own, None)
            if self._shown[0] is not program or self._shown[1] is not profile:
                fits = profile is not None and len(profile) == len(program.instructions)
                executions = profile["executions"] if profile is not None and fits else None
                self._shown, self.bundles = (program, profile), Bundles(gpu, program, executions)
                self.pane.show_list(
                    partial(bundle_grid, self.bundles), len(self.bundles.pcs), self.bundles.hottest
                )
            self.explain("")
            return
        self._shown, self.bundles = (None, None), None
        self.pane.show_list(None)
        self.explain(f"{self.purpose}\n{why}")

    def _show_place(self) -> None:
        selection = self.session.selection
        if self.bundles and (selection.listing_line or selection.source_line):
            rows = (
                row
                for row, each in enumerate(self.bundles.instructions)
                if each.listing_line == selection.listing_line
                or (not selection.listing_line and each.source_line == selection.source_line)
            )
            self.pane.mark(next(rows, None))

    def _show_wave(self) -> None:
        session, frame = self.session, self.session.replay.frame
        wave = frame.wave if frame and not session.is_stale else None
        launches = session.run.prepared.launches if session.run else ()
        if self.bundles and wave and launches[wave.dispatch] == session.selection.dispatch:
            self.pane.mark(self.bundles.row_of(wave.pc))

    def _select(self, clicked: Row) -> None:
        if self.bundles:
            instruction = self.bundles.instructions[clicked.number]
            self.session.selection.select_place(instruction.source_line, instruction.listing_line)
