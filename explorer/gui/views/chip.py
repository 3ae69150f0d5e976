"""The block diagram, lit by the run at the cursor."""

from PySide6.QtGui import QHideEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QToolButton

from explorer.drawing.blocks import Block
from explorer.drawing.facts import simds_of
from explorer.drawing.meters import Waves
from explorer.drawing.palette import Palette
from explorer.drawing.place import Zoom
from explorer.drawing.poster import SLIDE, Poster
from explorer.drawing.shapes import Picture, Size
from explorer.drawing.typical import simds_at
from explorer.drawing.wave_gauges import wave_in
from explorer.gui.diagram.rest_bar import RestBar
from explorer.gui.diagram.view import DiagramView
from explorer.gui.state.session import Session
from explorer.gui.view import Area, View
from explorer.gui.widgets.parts import column, configured


class ChipView(View):
    title = "Chip"
    purpose = (
        "The GPU's blocks, lit by what they do at the cursor. Double-click a compute unit to look inside."
    )
    area = Area.CENTRE
    order = 20
    shortcut = "Alt+4"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.diagram = diagram = DiagramView()
        self.setLayout(column(diagram))
        self.rest_bar = RestBar(session)
        self.slow = configured(
            QToolButton(),
            text="Slow motion",
            role="pill",
            checkable=True,
            toolTip="Play slowly enough to read each instruction, and hurry while nothing issues",
        )
        self.watts = configured(
            QToolButton(),
            text="Watts",
            role="pill",
            checkable=True,
            toolTip="Colour each block by an estimate of the power that it draws",
        )
        self.watts.toggled.connect(diagram.show_watts)
        diagram.breadcrumb.add_at_end(self.watts)
        diagram.breadcrumb.add_at_end(self.slow)
        diagram.breadcrumb.add_at_end(self.rest_bar)
        self.slow.clicked.connect(self._choose_slow_motion)
        session.slow_motion.changed.connect(self._show_slow_motion)
        session.playback.changed.connect(self._show_slow_motion)
        self._awaits_the_wave = False
        selection = session.selection
        diagram.cu_watched.connect(selection.select_cu)
        diagram.place_changed.connect(self._watch_its_cus)
        diagram.canvas.entered.connect(self._find_waves)
        diagram.canvas.entered.connect(lambda: session.slow_motion.want(True))
        diagram.block_selected.connect(self._select)
        selection.cu_opened.connect(lambda: diagram.set_place(str(Zoom(selection.cu))))
        selection.block_changed.connect(lambda: diagram.set_selected(selection.block))
        selection.wave_changed.connect(self._await_the_wave)
        session.gpu_changed.connect(self._show_gpu)
        diagram.canvas.card_wanted.connect(self._open_card)
        for signal in (session.run_changed, session.document.opened, session.document.changed):
            signal.connect(self._show_seat)
        self._show_seat()
        self._show_gpu()
        self.follow(lambda: diagram.set_watched_cu(selection.cu), selection.cu_changed, session.gpu_changed)
        self.follow(
            self.show_moment, session.replay.frame_changed, session.resting.changed, selection.wave_changed
        )

    def show_moment(self) -> None:
        self.diagram.show_moment(self.session.pictured)
        self._offer_watts()
        self._show_rest()
        selection, frame = self.session.selection, self.session.replay.frame
        if self._awaits_the_wave and frame and frame.wave and frame.wave.wave == selection.wave:
            self._awaits_the_wave = False
            if self.diagram.canvas.place.simd is not None:
                self.diagram.canvas.go_to(Zoom(selection.cu, frame.wave.simd))

    def slide(self, palette: Palette, size: Size = SLIDE) -> Picture:
        canvas = self.diagram.canvas
        poster = Poster(self.session.gpu, canvas.place, palette, size, canvas.shows_watts)
        picture = poster.picture(self.session.pictured, self._moment_name())
        if canvas.overlay:
            picture.shapes.extend(canvas.overlay(poster.scene, palette))
        return picture

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._show_rest()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.session.slow_motion.set_seen(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self.session.slow_motion.set_seen(False)

    def _offer_watts(self) -> None:
        canvas = self.diagram.canvas
        self.watts.setVisible(canvas.place.has_watts and (self.watts.isChecked() or bool(canvas.moment)))

    def _show_rest(self) -> None:
        self.rest_bar.refresh(self.diagram.breadcrumb.room_for(self.rest_bar))

    def _choose_slow_motion(self, is_wanted: bool) -> None:
        self.session.playback.set_speed(None)
        self.session.slow_motion.want(is_wanted)

    def _show_slow_motion(self) -> None:
        self.slow.setVisible(self.session.slow_motion.is_offered)
        self.slow.setChecked(self.session.playback.is_slow)

    def _moment_name(self) -> str:
        if self.session.rests:
            return "A typical busy moment"
        return "The whole run's averages" if self.session.shows_whole_run else ""

    def _find_waves(self) -> None:
        """Zooming in on a unit that is empty at a halted cursor moves the cursor to when it is busy."""
        session, playback = self.session, self.session.playback
        recording = session.run.latest.recording if session.run else None
        if not recording or playback.playing or playback.at_end or not session.resting.moment:
            return
        simds, moment = simds_at(session.gpu, self.diagram.canvas.place), session.moment
        waves = Waves(moment, session.gpu.cu.simds) if moment else None
        if waves and all(map(waves.knows, simds)):
            is_empty = not any(map(waves.on, simds))
        else:
            held = recording.between(playback.cycle, playback.cycle).count("simd", "wave_cycles")
            is_empty = not held[simds.start : simds.stop].any()
        if is_empty:
            session.remarked.emit(
                f"No wave was here in cycle {playback.cycle:,}, so the cursor moved to a busy moment."
            )
            session.go_to_the_typical_moment()

    def _await_the_wave(self) -> None:
        """Zoomed in on a SIMD, the diagram moves to that of a newly selected wave, when it is known."""
        self._awaits_the_wave = True

    def _select(self, block: Block | None) -> None:
        """A click on a wave's slot selects the wave too, to step it and to show its registers."""
        selection, gpu, moment = self.session.selection, self.session.gpu, self.diagram.canvas.moment
        selection.select_block(block)
        if not (block and block.topic == "wave_slot" and moment):
            return
        if wave := wave_in(Waves(moment, gpu.cu.simds), block, gpu):
            if self.session.rests:  # the wave is there only then
                self.session.playback.step_to(moment.cycle)
            selection.select_cu(simds_of(gpu, block).start // gpu.cu.simds)
            selection.select_wave(wave.wave)

    def _show_seat(self) -> None:
        self.diagram.set_seat(self.session.seat)

    def _open_card(self, gpu: int) -> None:
        if self.session.show_gpu(gpu):
            self.diagram.canvas.go_to(Zoom(), glide=True)

    def _show_gpu(self) -> None:
        self.diagram.set_gpu(self.session.gpu)
        self._watch_its_cus()

    def _watch_its_cus(self) -> None:
        self._offer_watts()
        self.session.resting.set_place(self.diagram.canvas.place)
        self.session.slow_motion.look_at(self.session.gpu, self.diagram.canvas.place)
        self.session.replay.also_watch(frozenset(self.diagram.needed_cus))
