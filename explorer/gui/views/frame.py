"""The frame at the cursor, with its overlays, and the triangles of one pixel."""

from functools import partial

from PySide6.QtGui import QHideEvent, QShowEvent

from explorer.analysis.pixels import (
    Canvas,
    PixelFate,
    ShadingWave,
    canvas_of,
    find_wave,
    follow_pixel,
    surfaces,
)
from explorer.drawing.frame.chart import draw_frame, telling_pixel
from explorer.drawing.frame.overlays import MEANINGS, Overlay
from explorer.drawing.frame.pixel import Followed, Pixel
from explorer.engine.replay import Follower
from explorer.engine.totals import Finished
from explorer.errors import ExplorerError
from explorer.gui.state.run import Run
from explorer.gui.state.session import Session
from explorer.gui.state.workers import Lane, Task
from explorer.gui.view import Area, View
from explorer.gui.widgets.parts import STRETCH, Segments, chooser, column, offer_items, row
from explorer.gui.widgets.picture_pane import PicturePane

_QUICK_INSTRUCTIONS = 1_000_000  # a longer run is repeated for a pixel only when one is clicked


class FrameView(View):
    title = "Frame"
    purpose = "The frame as it is drawn, and the triangles and waves behind each pixel."
    area = Area.CENTRE
    order = 26
    is_plot = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.pane, self.target = PicturePane(), chooser({}, "The target or surface to show")
        self.overlays = Segments([each.value for each in Overlay])
        for overlay, button in zip(Overlay, self.overlays.buttons.values(), strict=True):
            button.setToolTip(MEANINGS[overlay])
            button.setMinimumWidth(24)
        self.canvas: Canvas | None = None
        self.followed: Followed | None = None
        self._subject: tuple[Run, str] | None = None
        self._last: Canvas | None = None  # the subject at the run's end
        self._fates, self._waves = Lane(session.workers, "pixel"), Lane(session.workers, "pixel's wave")
        tools = row(self.overlays, self.target, STRETCH, margins=(8, 4, 8, 0), spacing=8)
        self.setLayout(column(tools, (self.pane, 1), spacing=0))
        self.pane.clicked.connect(self._pick)
        self.overlays.changed.connect(self._turn_page)
        changes = (session.run_changed, session.waiting_changed, session.replay.frame_changed)
        self.follow(self._show, *changes, self.target.currentIndexChanged)

    @property
    def overlay(self) -> Overlay:
        return list(Overlay)[self.overlays.index]

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._show()

    def hideEvent(self, event: QHideEvent) -> None:
        self.session.replay.watch_surface(None)  # so that it is no longer copied for each moment

    def _turn_page(self) -> None:
        compressed = self._subject[0].prepared.workload.compressed if self._subject else ()
        if self.overlay is Overlay.COMPRESSION and compressed and self.target.currentText() not in compressed:
            self.target.setCurrentText(compressed[0])
        self._draw()

    def _show(self) -> None:
        session, run = self.session, self.session.run
        names = surfaces(run.prepared.workload) if run else []
        if run and names:
            offer_items(self.target, names)
            self.target.setVisible(len(names) > 1)
        self._choose((run, self.target.currentText()) if run and names else None)
        session.replay.watch_surface(self._subject[1] if self._subject else None)
        canvas = self._canvas_now(*self._subject) if self._subject else None
        if canvas or not self._is_awaited:  # the old picture stays until the next one has come
            self.explain("" if canvas else f"{self.purpose}\n{self._why_empty(run, bool(names))}")
            if canvas is not self.canvas:
                self.canvas = canvas
                self._draw()

    @property
    def _is_awaited(self) -> bool:
        return bool(self.canvas and self._subject and self.canvas.name == self._subject[1])

    def _choose(self, subject: tuple[Run, str] | None) -> None:
        if subject != self._subject:
            self._fates.cancel()
            self._waves.cancel()
            is_new_run = not (subject and self._subject and subject[0] is self._subject[0])
            self._subject, self._last, self.followed, self.canvas = subject, None, None, None
            (self._turn_page if is_new_run else self._draw)()

    def _canvas_now(self, run: Run, name: str) -> Canvas | None:
        finished = run.result.simulation if run.result else None
        if isinstance(finished, Finished) and not self._last:
            self._last = canvas_of(finished, name)
            if not self.followed:
                pixel = telling_pixel(self._last)
                self.followed = Followed(
                    pixel, None, "Click a pixel for its triangles." * bool(self._last.draws)
                )
                if finished.instructions <= _QUICK_INSTRUCTIONS:
                    self._follow(pixel)
        if self._last and (self.session.playback.at_end or not run.options.timed):
            return self._last
        live = self.session.replay.canvas
        return live if live and live.name == name else None

    def _why_empty(self, run: Run | None, has_surfaces: bool) -> str:
        if run and not has_surfaces:
            gpu = run.gpu
            return (
                "This run has no draws." if gpu.draws else f"The {gpu.short_name} has no graphics pipeline."
            )
        return "Going to the cursor…" if run and run.latest.cycle else self.why_no_run()

    def _draw(self) -> None:
        canvas = self.canvas
        self.pane.set_draw(partial(draw_frame, canvas, self.overlay, self.followed) if canvas else None)

    def _pick(self, picked: Pixel | ShadingWave) -> None:
        if isinstance(picked, Pixel):
            self._follow(picked)
        else:
            self._go_to(picked)

    def _follow(self, pixel: Pixel) -> None:
        assert self._subject
        run, name = self._subject

        def show(fates: list[PixelFate] | None, remark: str = "No triangle covers it.") -> None:
            self.followed = Followed(pixel, fates, remark)
            self._draw()

        def find(task: Task) -> list[PixelFate]:
            timed, budget = run.options.timed, run.options.max_cycles
            return follow_pixel(workload, *pixel, name, timed=timed, max_cycles=budget, step=task.check)

        def fail(error: ExplorerError) -> None:
            show(None, str(error).splitlines()[0])

        self._fates.cancel()
        workload, canvas = run.prepared.workload, self._last or self.canvas
        if not (canvas and canvas.draws):
            show(None, "")
        elif self._last and self._last.log is not None and not self._last.log["covered"][pixel.y, pixel.x]:
            show([])
        else:
            show(None, "Finding its triangles: the run is repeated.")
            self._fates.submit(find, show, fail)

    def _go_to(self, wave: ShadingWave) -> None:
        assert self._subject
        session, run = self.session, self._subject[0]
        if not run.options.timed:
            session.remarked.emit("A functional run has no moments. Tick Simulate timing under Launch.")
            return
        if (gpu := run.prepared.workload.dispatches[wave.dispatch].gpu) != run.seat.gpu:
            session.remarked.emit(f"That wave ran on GPU {gpu}. Show that GPU first, under Launch.")
            return

        def find(task: Task) -> tuple[int, int] | None:
            def keep_going() -> bool:
                task.check()
                return True

            follower = Follower(run.new_simulation, run.checkpoints)
            return find_wave(wave, lambda cycle: follower.reach(cycle, keep_going))

        def arrive(found: tuple[int, int] | None) -> None:
            cycle, number = found or (wave.written_at, None)
            session.selection.select_cu(wave.cu)
            session.selection.select_wave(number)
            session.selection.select_dispatch(run.prepared.launches[wave.dispatch])
            session.playback.step_to(cycle)
            if number is not None:
                session.remarked.emit(
                    f"Pixel wave {wave.number:,} is the GPU's wave {number:,}. F11 steps through it."
                )

        self._waves.cancel()
        self._waves.submit(find, arrive, session.failed.emit)
