"""The block diagram, lit by the run at the cursor."""

from explorer.gui.diagram.view import DiagramView
from explorer.gui.state.moments import current_moment
from explorer.gui.state.session import Session
from explorer.gui.view import Area, View
from explorer.gui.widgets.parts import column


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
        selection = session.selection
        diagram.cu_watched.connect(selection.select_cu)
        diagram.place_changed.connect(self._watch_its_cus)
        diagram.block_selected.connect(selection.select_block)
        session.gpu_changed.connect(self._show_gpu)
        self._show_gpu()
        self.follow(lambda: diagram.set_watched_cu(selection.cu), selection.cu_changed, session.gpu_changed)
        self.follow(self.show_moment, session.replay.frame_changed)

    def show_moment(self) -> None:
        self.diagram.show_moment(current_moment(self.session))

    def _show_gpu(self) -> None:
        self.diagram.set_gpu(self.session.gpu)
        self._watch_its_cus()

    def _watch_its_cus(self) -> None:
        self.session.replay.also_watch(frozenset(self.diagram.needed_cus))
