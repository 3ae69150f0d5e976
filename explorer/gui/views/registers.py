"""The selected wave's registers by lane, and its group's LDS, at the cursor."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.analysis.accesses import pending_places
from explorer.engine.inspection import WaveSnapshot
from explorer.gui.state.session import Session
from explorer.gui.view import Area, View
from explorer.gui.widgets.parts import FittedLabel, chooser, column, configured, label, row
from explorer.gui.widgets.table import Cell, Table
from explorer.isa.microcode import S0, Place, Space

FORMATS: dict[str, Callable[[np.uint32], str]] = {
    "Integer": lambda word: str(word.view(np.int32)),
    "Float": lambda word: f"{word.view(np.float32):#.5g}",
    "Hex": lambda word: f"{word:08x}",
}
AUTOMATIC = "Integer or float"
FILES = {
    "Vector registers": "A value for each lane. Lanes that are off are dim; new values stand out.",
    "Scalar registers": "Values that the whole wave shares.",
    "LDS": "The work-group's local data share, a column for each bank.",
}
SCALARS_A_ROW = 8
PENDING = Cell(
    "pending", "A load into this register has issued, and its data is not back yet.", ink="warning"
)


def _looks_like_a_float(word: np.uint32) -> bool:
    """Whether the bits, read as a float, lie between about 1e-9 and 1e9. Few integers' bits do."""
    return 97 <= (int(word) >> 23 & 0xFF) <= 157


class RegistersView(View):
    title = "Registers"
    purpose = "One wave's registers, lane by lane, at the cursor."
    area = Area.BOTTOM
    order = 67

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.file = chooser(FILES, "Which values to show")
        self.format = chooser(
            {AUTOMATIC: "Float or integer, whichever the bits look like", **dict.fromkeys(FORMATS, "")},
            "How to read each 32-bit word",
        )
        self.status = configured(FittedLabel(), role="muted")
        self.status.setToolTip("The selected wave, and the instruction that it issues or waits at.")
        self.masks = label(
            role="muted", tip="Bit n is lane n. EXEC switches lanes on; VCC holds a comparison's results."
        )
        self.table = Table(monospaced=True)
        # The wave last shown, its vector registers, and what they were before.
        self._values: tuple[int, NDArray[Any], NDArray[Any]] = (-1, np.zeros(0), np.zeros(0))
        self._pending: set[Place] = set()
        tools = row(self.file, self.format, (self.status, 1), self.masks, margins=(6, 4, 10, 0), spacing=8)
        self.setLayout(column(tools, (self.table, 1), spacing=0))
        changes = (self.file.currentIndexChanged, self.format.currentIndexChanged, session.waiting_changed)
        self.follow(self._show, session.replay.frame_changed, session.run_changed, *changes, themed=True)

    def _show(self) -> None:
        run, frame, number = self.timed_run(), self.session.replay.frame, self.session.selection.wave
        if not run:
            return
        if number is None:
            self.explain(
                f"{self.purpose}\nClick a wave under Waves or in the diagram, or step one instruction (F11)."
            )
            return
        if not frame or not frame.wave or not frame.registers:
            self.explain(f"Wave {number} is not running at this cycle. Step (F11 or Shift+F11) to reach it.")
            return
        wave, registers = frame.wave, frame.registers
        text = " ".join(run.programs[wave.dispatch].instructions[wave.pc].text.split())
        name = f"Wave {wave.wave}"
        self.status.set_forms(
            [f"{name} of group {wave.group} · {wave.cause.label} · {text}", f"{name} · {text}", name]
        )
        self._pending = pending_places(frame, run.programs)
        digits = wave.lanes // 4
        self.masks.setFont(self.table.font())
        vcc = "" if run.gpu.is_vliw else f"   VCC {registers.vcc:0{digits}x}"
        self.masks.setText(f"EXEC {registers.exec_mask:0{digits}x}{vcc}")
        if self.file.currentIndex() == 0:
            self._show_vectors(registers.vector, wave, registers.exec_mask, run.gpu.is_vliw)
        elif self.file.currentIndex() == 1:
            scalars = registers.scalar[: run.programs[wave.dispatch].resources.sgprs]
            self._show_words(
                scalars, SCALARS_A_ROW, "s{}".format, "+{}".format, "This wave has no scalar registers"
            )
        else:
            words = registers.lds.view(np.uint8)[: registers.lds.nbytes // 4 * 4].view(np.uint32)
            self._show_words(
                words, run.gpu.lds.banks, lambda word: f"byte {word * 4}", "bank {}".format, "No LDS in use"
            )

    def _cell(self, word: Any, ink: str = "text") -> Cell:
        word = np.uint32(word)
        tip = "   ".join(f"{name.lower()} {read(word)}" for name, read in FORMATS.items())
        name = self.format.currentText()
        if name == AUTOMATIC:
            name = "Float" if _looks_like_a_float(word) else "Integer"
        return Cell(FORMATS[name](word), tip, ink=ink)

    def _show_vectors(self, values: NDArray[Any], wave: WaveSnapshot, exec_mask: int, vliw: bool) -> None:
        if values is not self._values[1]:
            last_wave, last, _ = self._values
            self._values = (
                wave.wave,
                values,
                last if last_wave == wave.wave and last.shape == values.shape else values,
            )
        earlier = self._values[2]

        def ink(index: int, lane: int) -> str:
            if values[index, lane] != earlier[index, lane]:
                return "accent"
            return "text" if exec_mask >> lane & 1 else "faint"

        def cell(index: int, lane: int) -> Cell:
            if Place(Space.VECTOR, index) in self._pending and exec_mask >> lane & 1:
                return PENDING
            return self._cell(values[index, lane], ink(index, lane))

        self.table.set_cells(
            (len(values), wave.lanes),
            cell,
            lambda index: f"T{index // 4}.{'XYZW'[index % 4]}" if vliw else f"v{index}",
            "lane {}".format,
        )

    def _show_words(
        self,
        words: NDArray[Any],
        width: int,
        first: Callable[[int], str],
        heading: Callable[[int], str],
        none: str,
    ) -> None:
        def cell(line: int, place: int) -> Cell:
            index = line * width + place
            if self.file.currentIndex() == 1 and S0 + index in self._pending:
                return PENDING
            return self._cell(words[index]) if index < len(words) else Cell("")

        if len(words):
            self.table.set_cells(
                (-(-len(words) // width), width), cell, lambda line: first(line * width), heading
            )
        else:
            self.table.set_cells((0, 0), cell, str, str)
            self.status.set_forms([f"{none}."])
