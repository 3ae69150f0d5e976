"""What the panes of one access share: the selected access, and the buttons that step from it."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtGui import QHideEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from explorer.analysis.accesses import OfInstruction
from explorer.engine.access import MemoryAccess
from explorer.gui import theme
from explorer.gui.state.session import Session
from explorer.gui.view import Area, View
from explorer.gui.widgets.parts import (
    FittedLabel,
    button,
    chooser,
    column,
    configured,
    icon_button,
    label,
    offer_items,
    row,
)
from explorer.gui.widgets.picture_pane import PicturePane

_WIDE = 640


class SelectedAccessView(View):
    area = Area.CENTRE
    is_plot = True

    def __init__(self, session: Session, pane: PicturePane, tools: Sequence[QWidget]) -> None:
        super().__init__(session)
        accesses, self.pane = session.accesses, pane
        self.code = configured(FittedLabel(), role="muted")
        self._shown: object = None
        self.instruction = chooser({}, "This line makes several accesses. Choose one to see its worst")
        self.instruction.activated.connect(self._choose_instruction)
        self._pcs: list[int] = []
        execution, wave = accesses.step_execution, accesses.step_wave
        bar = row(
            (self.code, 1),
            self.instruction,
            icon_button("chevron-left", "This wave's last access on the line", partial(execution, -1)),
            label("Execution", "muted"),
            icon_button("chevron-right", "This wave's next access on the line", partial(execution, 1)),
            icon_button("chevron-left", "The wave before", partial(wave, -1)),
            label("Wave", "muted"),
            icon_button("chevron-right", "The next wave", partial(wave, 1)),
            button(
                "Worst", accesses.go_to_worst, "The execution that wasted most, in the whole run", "small"
            ),
            *tools,
            margins=(12, 4, 8, 0),
            spacing=4,
        )
        self.setLayout(column(bar, (pane, 1), spacing=0))
        self.follow(self._show, accesses.changed, session.run_changed, session.waiting_changed)

    def show_access(self, access: MemoryAccess) -> None:
        raise NotImplementedError

    def _show(self) -> None:
        accesses = self.session.accesses
        access = accesses.shown
        if self.timed_run(finished=True) and not access:
            self.explain(accesses.problem or "Replaying the run up to the access…")
        if (shown := (id(access), accesses.request, accesses.level)) == self._shown:
            return
        self._shown = shown
        if access:
            place = f"Line {access.line}" if access.line else ""
            self.code.set_forms([f"{place}:  {access.code}" if access.code else place, place])
            self.code.setToolTip(access.instruction.text.strip())
            self._offer_instructions(access)
            self.show_access(access)
        else:
            self.pane.set_draw(None)

    def _offer_instructions(self, access: MemoryAccess) -> None:
        program = access.workload.dispatches[access.dispatch].program
        self._pcs = self.session.accesses.on_its_line()
        names = [
            f"{program.instructions[pc].mnemonic} ({n} of {len(self._pcs)})"
            for n, pc in enumerate(self._pcs, 1)
        ]
        offer_items(self.instruction, names, names[self._pcs.index(access.pc)])
        self._fit_the_bar()

    def _choose_instruction(self, index: int) -> None:
        if access := self.session.accesses.shown:
            self.session.selection.select_access(OfInstruction(access.dispatch, self._pcs[index]))

    def _fit_the_bar(self) -> None:
        """In a narrow pane, the arrows alone lead to a line's other instructions."""
        is_wide = self.width() >= _WIDE * theme.text_scale()
        self.instruction.setVisible(len(self._pcs) > 1 and is_wide)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_the_bar()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.session.accesses.set_on_show(self.title, True)

    def hideEvent(self, event: QHideEvent) -> None:
        self.session.accesses.set_on_show(self.title, False)
