"""What the user is looking at. Every view reads it, and any view may change it."""

from PySide6.QtCore import QObject, Signal

from explorer.analysis.accesses import Choice
from explorer.drawing.blocks import Block
from explorer.experiment.prepare import NO_LAUNCH


class Selection(QObject):
    cu_changed = Signal()
    cu_opened = Signal()  # the diagram should zoom in on it
    wave_changed = Signal()
    place_changed = Signal()
    buffer_changed = Signal()
    block_changed = Signal()
    dispatch_changed = Signal()
    access_changed = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.cu = 0
        self.wave: int | None = None  # its number in launch order
        self.source_line = 0  # 0: none
        self.listing_line = 0
        self.buffer: str | None = None  # the one whose contents follow the cursor
        self.block: Block | None = None  # of the diagram
        self.dispatch = 0  # whose launch and listing are shown
        self.access: Choice | None = None  # None: the run's most telling one

    def select_cu(self, cu: int) -> None:
        if cu != self.cu:
            self.cu, self.wave = cu, None
            self.cu_changed.emit()
            self.wave_changed.emit()

    def select_wave(self, wave: int | None) -> None:
        if wave != self.wave:
            self.wave = wave
            self.wave_changed.emit()

    def select_place(self, source_line: int, listing_line: int = 0) -> None:
        if (source_line, listing_line) != (self.source_line, self.listing_line):
            self.source_line, self.listing_line = source_line, listing_line
            self.place_changed.emit()

    def select_buffer(self, name: str | None) -> None:
        if name != self.buffer:
            self.buffer = name
            self.buffer_changed.emit()

    def select_block(self, block: Block | None) -> None:
        self.block = block
        self.block_changed.emit()

    def select_dispatch(self, dispatch: int) -> None:
        if dispatch not in (self.dispatch, NO_LAUNCH):
            self.dispatch = dispatch
            self.dispatch_changed.emit()

    def select_access(self, access: Choice | None) -> None:
        self.access = access
        self.access_changed.emit()
