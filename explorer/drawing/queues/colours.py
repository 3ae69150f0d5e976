"""A colour for each kernel and context, for copies and for each cause of a gap."""

import numpy as np

from explorer.analysis.timeline import Reason, Span, Timeline
from explorer.drawing.bitmaps import heat
from explorer.drawing.palette import Palette, Unit, Wait, mix


class Colours:
    def __init__(self, timeline: Timeline, palette: Palette) -> None:
        self.copy = palette.units[Unit.MEMORY]
        # Indigo is the copies', and violet and slate are too like a barrier and an overhead.
        orange, sky, green, _, yellow, pink, _, sand, _, pine, olive, _ = palette.series
        own: tuple[str, ...] = (orange, sky, green, yellow, pink, sand, pine, olive)
        # The contexts come round in turn, as one ramp. The kernels keep off its greens.
        count = timeline.workload.gpu.graphics.contexts
        self.contexts: list[str] = [
            "#" + each.tobytes().hex() for each in heat(np.linspace(0.25, 0.95, count))
        ]
        own = (pink, orange, sand, sky, olive) if timeline.workload.has_draws else own
        self.kernels = {name: own[number % len(own)] for number, name in enumerate(timeline.kernels)}
        self.reasons = {
            Reason.OVERHEAD: mix(palette.surface, palette.muted, 0.7),
            Reason.BARRIER: palette.waits[Wait.BARRIER],
            Reason.WAIT: mix(palette.surface, palette.muted, 0.3),
            Reason.ENGINE: palette.waits[Wait.MEMORY],
            Reason.ROOM: palette.waits[Wait.ALU],
            Reason.PRIORITY: mix(palette.surface, palette.warning, 0.75),
            Reason.CONTEXT: palette.error,
        }

    def of(self, span: Span) -> str:
        if span.context is not None:
            return self.contexts[span.context % len(self.contexts)]
        return self.kernels.get(span.kernel, self.copy)
