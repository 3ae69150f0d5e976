"""A matrix instruction's tiles, and the lanes that hold them."""

from functools import partial

from explorer.drawing.simd.tiles import Pick, matrix_tiles
from explorer.gui.state.session import Session
from explorer.gui.view import Area, View
from explorer.gui.widgets.parts import column
from explorer.gui.widgets.picture_pane import PicturePane
from explorer.isa.program import Instruction


class MatrixView(View):
    title = "Matrix"
    purpose = "The tiles A, B and D of an MFMA or a WMMA, and which lane holds which element."
    area = Area.CENTRE
    order = 26
    is_plot = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.pane = PicturePane()
        self.instruction: Instruction | None = None
        self._pick = Pick()
        self.setLayout(column(self.pane))
        self.pane.clicked.connect(self._draw)
        self.follow(
            self._show, session.built, session.selection.place_changed, session.selection.dispatch_changed
        )

    def _show(self) -> None:
        """The selected instruction, or one of the selected line, or else the first."""
        build, selection, gpu = self.session.build, self.session.selection, self.session.gpu
        programs = build.programs if build else ()
        found = [each for program in programs for each in program.instructions if each.tiles]
        self.instruction = max(
            found,
            key=lambda each: (
                each.listing_line == selection.listing_line,
                each.source_line == selection.source_line,
                each is self.instruction,
            ),
            default=None,
        )
        why = "This kernel has none" if gpu.matrix else f"The {gpu.short_name} has no matrix instructions"
        self.explain("" if found else f"{self.purpose}\n{why}. The lesson Matrix cores has both sorts.")
        self._draw(self._pick)

    def _draw(self, pick: Pick) -> None:
        self._pick = pick
        self.pane.set_draw(partial(matrix_tiles, self.instruction, pick) if self.instruction else None)
