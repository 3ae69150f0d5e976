"""Bytes per second through each level, against its peak."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from explorer.analysis.traffic import peak_of
from explorer.drawing.reading import percent
from explorer.engine.activity import Activity
from explorer.gui import plots, theme
from explorer.gui.plots.levels import LevelPlots
from explorer.gui.view import Area
from explorer.gui.widgets.legend import Key
from explorer.hardware import Gpu


class BandwidthView(LevelPlots):
    title = "Bandwidth"
    purpose = "Bytes read and written at each level of memory, against that level's peak."
    area = Area.BOTTOM
    order = 61
    reading_tip = "Reads plus writes, against the whole chip's peak bandwidth at this level. "
    reading_tip += "A link has its peak in each direction, so its figure is that of the busier one. "
    reading_tip += "In a hive, the fabric links to all the other GPUs are added up."

    def levels(self, gpu: Gpu) -> Sequence[str]:
        return ("lds", *gpu.data_levels, "memory", *gpu.links)

    def keys(self) -> Sequence[Key]:
        palette = theme.current()
        return [
            Key("read", palette.traffic("l2", True), "Bytes per second that the level delivers."),
            Key(
                "written, stacked on top (on a link, a line)",
                palette.traffic("l2", False),
                "Bytes per second that the level takes in.",
            ),
            Key("peak", palette.muted, "The dashed line is the level's peak bandwidth."),
        ]

    def tick_text(self, value: float) -> str:
        return percent(value)

    def draw(self, level: str, plot: "plots.TimePlot", edges: NDArray[np.int64], series: Activity) -> float:
        palette, peak = theme.current(), peak_of(series, level)
        both, read = series.bandwidth(level) / peak, series.bandwidth(level, "read") / peak
        plot.set_ticks("left", (0, 0.5, 1))
        plot.rule(1, palette.muted)
        if both.any() and level in series.layout.gpu.links:
            plot.area_under(edges, read, palette.traffic(level, True))
            plot.curve(np.repeat(edges, 2)[1:-1], np.repeat(both - read, 2), palette.traffic(level, False), 2)
        elif both.any():
            plot.area_under(edges, both, palette.traffic(level, False))
            plot.area_under(edges, read, palette.traffic(level, True))
        else:
            plot.remark = "No traffic"
        return 1.08

    def read(self, level: str, activity: Activity) -> Sequence[str]:
        moved, peak = activity.bandwidth(level), peak_of(activity, level)
        if level in activity.layout.gpu.links:
            moved = max(activity.bandwidth(level, "read"), activity.bandwidth(level, "write"))
        return (
            f"{moved / 1e9:,.0f} of {peak / 1e9:,.0f} GB/s",
            f"{moved / 1e9:,.0f} GB/s",
            percent(moved / peak),
        )
