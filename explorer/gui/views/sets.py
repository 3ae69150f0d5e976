"""A cache on the selected access's way, opened to its sets and ways."""

from functools import partial

from explorer.drawing.access import draw_sets
from explorer.engine.access import MemoryAccess
from explorer.gui.access_view import SelectedAccessView
from explorer.gui.state.session import Session
from explorer.gui.widgets.picture_pane import PicturePane


class SetsView(SelectedAccessView):
    title = "Sets"
    purpose = "A cache's sets and ways, coloured by buffer, and the line that one access evicts."
    order = 25

    def __init__(self, session: Session) -> None:
        super().__init__(session, PicturePane(), [])
        self.pane.clicked.connect(lambda opened: session.accesses.pick(opened.request, opened.level))

    def show_access(self, access: MemoryAccess) -> None:
        accesses = self.session.accesses
        self.pane.set_draw(partial(draw_sets, access, picked=accesses.request, level=accesses.level))
