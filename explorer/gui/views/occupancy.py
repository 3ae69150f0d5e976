"""Waves per CU against registers, LDS and group size, with this launch marked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PySide6.QtWidgets import QWidget

from explorer.gui import plots, theme
from explorer.gui.quantities import counted
from explorer.gui.state.session import Session
from explorer.gui.view import Area, View
from explorer.gui.widgets.parts import column, holder, label, row, set_role
from explorer.hardware import Demand, Gpu, format_size, occupancy

MOST_VGPRS = 256  # that an instruction can name


@dataclass(frozen=True)
class Resource:
    title: str
    field: str  # of `Demand`
    limiters: tuple[str, ...]

    def amounts(self, gpu: Gpu, demand: Demand) -> Sequence[int]:
        if self.field == "vgprs":
            return range(1, min(gpu.registers.vgprs, MOST_VGPRS // (2 if gpu.is_vliw else 1)) + 1)
        if self.field == "lds_bytes":
            return range(0, gpu.lds.max_per_group + 1, max(gpu.lds.granule, gpu.lds.max_per_group // 256))
        return range(demand.wave_size, gpu.cu.max_group_size + 1, demand.wave_size)

    def waves(self, gpu: Gpu, demand: Demand, amount: int) -> float:
        change: dict[str, Any] = {self.field: amount}
        return occupancy(gpu, replace(demand, **change)).waves_per_cu

    def text(self, amount: float) -> str:
        return format_size(amount) if self.field == "lds_bytes" else f"{amount:.0f}"


RESOURCES = (
    Resource("Registers per lane", "vgprs", ("VGPRs",)),
    Resource("LDS per group", "lds_bytes", ("LDS",)),
    Resource("Work-items per group", "group_size", ("work-groups", "wave slots")),
)


class OccupancyView(View):
    title = "Occupancy"
    purpose = "How many waves fit on a compute unit, and what would let more in."
    area = Area.BOTTOM
    order = 65
    is_plot = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.verdict = label(role="caption", wrap=True)
        self.cards = {each: (label(role="muted"), plots.Plot(x_text=each.text)) for each in RESOURCES}
        cards = row(spacing=18)
        self._holders: dict[Resource, QWidget] = {}
        for resource, (reading, plot) in self.cards.items():
            plot.setToolTip(
                f"Waves per CU if only this changed: {resource.title.lower()}. The dot is this launch."
            )
            plot.name_axes(y="waves per CU")
            heading = row(label(resource.title, "strong"), (reading, 1), spacing=8)
            self._holders[resource] = holder(column(heading, (plot, 1), spacing=0))
            cards.addWidget(self._holders[resource], 1)
        self.setLayout(column((cards, 1), self.verdict, margins=(12, 6, 14, 3), spacing=0))
        self.follow(self._show, session.built, session.selection.dispatch_changed, themed=True)

    def _show(self) -> None:
        build = self.session.build
        prepared = build.prepared if build else None
        dispatch = prepared.first_dispatch(self.session.selection.dispatch) if prepared else None
        if not prepared or not dispatch:
            self.explain(f"{self.purpose}\nIt appears once the kernel compiles and its launch is complete.")
            return
        self.explain("")
        gpu, demand = prepared.workload.gpu, dispatch.demand
        now = occupancy(gpu, demand)
        full = now.waves_per_cu >= now.max_waves_per_cu
        shown = RESOURCES[:1] if dispatch.stage else RESOURCES  # a shader chooses neither LDS nor groups
        for resource, card in self._holders.items():
            card.setVisible(resource in shown)
        steps = [
            self._draw(resource, gpu, demand, not full and now.limiter in resource.limiters)
            for resource in shown
        ]
        sentences = [f"{now.waves_per_cu:g} of {now.max_waves_per_cu} waves per CU"]
        sentences[0] += ": every slot can be filled." if full else f", limited by {now.limiter}."
        self.verdict.setText(" ".join(sentences + [step for step in steps if step]))

    def _draw(self, resource: Resource, gpu: Gpu, demand: Demand, limits: bool) -> str:
        """Returns a sentence on the nearest change to this resource that lets more waves in, if any does."""
        palette, (reading, plot), now = theme.current(), self.cards[resource], occupancy(gpu, demand)
        own, amounts = getattr(demand, resource.field), np.array(resource.amounts(gpu, demand))
        waves = np.array([resource.waves(gpu, demand, int(each)) for each in amounts])
        reading.setText(resource.text(own) + (" · the limit" if limits else ""))
        set_role(reading, "warning" if limits else "muted")
        most, end = now.max_waves_per_cu, int(amounts[-1])
        plot.wipe()
        plot.set_ticks("left", (0, most / 2, most))
        plot.set_ticks("bottom", (0, end / 4, end / 2, end * 3 / 4, end))
        plot.set_extent((-end * 0.04, end * 1.07), (0, most * 1.12))
        plot.curve(np.repeat(amounts, 2)[:-1], np.repeat(waves, 2)[1:], palette.muted)
        plot.dot(own, now.waves_per_cu, palette.accent)
        better = np.flatnonzero(waves > now.waves_per_cu)
        if not len(better):
            return ""
        nearest = better[np.argmin(np.abs(amounts[better] - own))]
        plot.dot(amounts[nearest], waves[nearest], palette.success, hollow=True)
        allowed = counted(waves[nearest], "wave")
        return f"{resource.title} at {resource.text(amounts[nearest])} would allow {allowed}."
