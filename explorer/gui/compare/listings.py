"""The four GPUs' listings. Clicking a line marks what its source line became in each."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from explorer.compiler import ShownLine, shown_lines
from explorer.gui.editor.listing_editor import ListingEditor
from explorer.gui.quantities import counted
from explorer.gui.state.comparison import Entrant
from explorer.gui.widgets.parts import column, label, row
from explorer.hardware import MAIN_GPUS


class Listings(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.editors = [ListingEditor() for _ in MAIN_GPUS]
        self._headings = [label(role="muted") for _ in MAIN_GPUS]
        self._lines: list[Sequence[ShownLine]] = [() for _ in MAIN_GPUS]
        for index, (editor, heading) in enumerate(zip(self.editors, self._headings, strict=True)):
            editor.setReadOnly(True)
            editor.has_gutter = False
            editor.line_chosen.connect(partial(self._link, index))
            heading.setMinimumWidth(1)
        columns = (
            column(heading, editor, spacing=2)
            for heading, editor in zip(self._headings, self.editors, strict=True)
        )
        self.setLayout(row(*((each, 1) for each in columns), margins=(8, 0, 0, 0)))

    def show_entrants(self, entrants: Sequence[Entrant], launch: int = 0) -> None:
        for index, entrant in enumerate(entrants):
            programs = entrant.build.programs if entrant.build else ()
            program = programs[launch] if launch < len(programs) else None
            lines = self._lines[index] = shown_lines(program.listing, program.signature) if program else ()
            size = f"\n{counted(len(program.instructions), 'instruction')}" if program else "\n"
            self._headings[index].setText(entrant.gpu.short_name + size)
            editor = self.editors[index]
            editor.setPlaceholderText(str(entrant.error or "Compiling…"))
            if (text := "\n".join(line.text.strip() for line in lines)) != editor.text:
                editor.load(text)

    def _link(self, index: int, line: int) -> None:
        origin = self._lines[index][line - 1].source_line if line <= len(self._lines[index]) else 0
        for editor, lines in zip(self.editors, self._lines, strict=True):
            linked = [number for number, each in enumerate(lines, 1) if origin and each.source_line == origin]
            editor.set_linked_lines(linked[:500])
            if linked and editor is not self.editors[index]:
                editor.reveal(linked[0])
