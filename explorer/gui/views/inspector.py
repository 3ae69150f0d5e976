"""What the selected block of the diagram is, and what it is doing."""

from explorer.gui.diagram.inspector import Inspector
from explorer.gui.state.session import Session
from explorer.gui.view import Area, View
from explorer.gui.widgets.parts import button, column


class InspectorView(View):
    title = "Inspector"
    purpose = "What the block that you click in the diagram does, with its specs and live counters."
    area = Area.RIGHT
    order = 41

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        inspector, selection = Inspector(), session.selection
        self.back = button(
            "‹ Back to Findings", lambda: selection.select_block(None), "Or click the block again", "back"
        )
        self.setLayout(column(self.back, (inspector, 1), spacing=0))
        self.follow(self._offer_the_findings, selection.block_changed)
        self.follow(
            lambda: inspector.show_block(session.gpu, selection.block),
            selection.block_changed,
            session.gpu_changed,
        )
        self.follow(
            lambda: inspector.show_moment(session.pictured),
            session.replay.frame_changed,
            session.resting.changed,
        )

    def _offer_the_findings(self) -> None:
        self.back.setVisible(self.session.selection.block is not None)
