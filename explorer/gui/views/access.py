"""One execution of a memory instruction: its lanes, and the cache lines or banks that they meet."""

from functools import partial

from explorer.drawing.access import draw_access
from explorer.engine.access import MemoryAccess
from explorer.gui.access_view import SelectedAccessView
from explorer.gui.state.session import Session
from explorer.gui.widgets.picture_pane import PicturePane


class AccessView(SelectedAccessView):
    title = "Access"
    purpose = "One memory or LDS instruction of one wave: the cache lines or banks that its lanes meet."
    order = 23

    def __init__(self, session: Session) -> None:
        super().__init__(session, PicturePane(), [])
        self.pane.clicked.connect(self._follow_line)

    def _follow_line(self, request: int) -> None:
        self.session.accesses.pick(request)
        self.session.pane_wanted.emit("Journey")

    def show_access(self, access: MemoryAccess) -> None:
        self.pane.set_draw(partial(draw_access, access, picked=self.session.accesses.request))
