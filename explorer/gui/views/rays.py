"""What the ray accelerators tested for each work-item, and one work-item's way through the tree."""

from functools import partial

from explorer.analysis.rays import RayStep, follow_ray, ray_dispatches, ray_tests
from explorer.drawing.rays import Item, Rays, busiest_item, draw_rays
from explorer.engine.totals import Finished
from explorer.gui.state.session import Session
from explorer.gui.state.workers import Lane
from explorer.gui.view import Area, View
from explorer.gui.widgets.parts import column
from explorer.gui.widgets.picture_pane import PicturePane


class RaysView(View):
    title = "Rays"
    purpose = "The boxes and triangles that each work-item tested, and one ray's way through the tree."
    area = Area.CENTRE
    order = 27
    is_plot = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.pane, self._lane = PicturePane(), Lane(session.workers, "ray")
        self.rays: Rays | None = None
        self._shown: tuple[Finished, int] | None = None
        self.setLayout(column(self.pane))
        self.pane.clicked.connect(self._pick)
        self.follow(
            self._show, session.run_changed, session.waiting_changed, session.selection.dispatch_changed
        )

    def _show(self) -> None:
        run, gpu = self.session.run, self.session.gpu
        finished = run.result.simulation if run and run.result else None
        counted = ray_dispatches(finished) if isinstance(finished, Finished) else []
        if not isinstance(finished, Finished) or not counted:
            lack = "This run does not use it" if gpu.rays else f"The {gpu.short_name} has no ray accelerator"
            why = f"{lack}. The lesson Ray instances does." if finished else self.why_no_run()
            self._lane.cancel()
            self._shown = None
            self._draw(None)
            self.explain(f"{self.purpose}\n{why}")
            return
        self.explain("")
        launches = run.prepared.launches if run else ()
        number = next(
            (each for each in counted if launches[each] == self.session.selection.dispatch), counted[0]
        )
        if self._shown != (finished, number):
            self._shown, tests = (finished, number), ray_tests(finished, number)
            self.rays = Rays(tests, (0, 0), None)
            self._pick(busiest_item(tests))

    def _pick(self, item: Item) -> None:
        assert self._shown and self.rays
        (finished, number), tests = self._shown, self.rays.tests

        def show(steps: list[RayStep] | None) -> None:
            self._draw(Rays(tests, item, steps))

        show(None)
        self._lane.cancel()
        self._lane.submit(
            lambda task: follow_ray(finished, *item, number, task.check),
            show,
            lambda error: self.explain(str(error)),
        )

    def _draw(self, rays: Rays | None) -> None:
        self.rays = rays
        self.pane.set_draw(partial(draw_rays, rays) if rays else None)
