"""Reads a scene's gauges at one moment after another."""

from collections import defaultdict
from collections.abc import Iterator

from explorer.drawing.blocks import Block, Scene, Style
from explorer.drawing.crowds import CROWDS
from explorer.drawing.gauges import GAUGES
from explorer.drawing.meters import Meters, Waves
from explorer.drawing.moment import Moment
from explorer.drawing.reading import DARK, FULL, Reading
from explorer.drawing.wave_gauges import WAVE_GAUGES

ARROW_PITCH = 7  # in the layouts' units


class Animator:
    """Its only state is the position of each link's arrows, which advance only when the cycle changes."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self._crowds: dict[str, list[tuple[Block, int]]] = defaultdict(list)
        self._others: list[Block] = []
        for block in scene.blocks:
            if (
                block.gauge in CROWDS
                and block.style is Style.UNIT
                and not block.lettering.note
                and len(block.span) == 1
            ):
                self._crowds[block.gauge].append((block, block.span.start))
            elif block.gauge:
                self._others.append(block)
        self._cycle = 0
        self.steps = 0  # how often the cycle has moved on, less how often back
        self._travelled = dict.fromkeys(scene.links, 0.0)

    def read(self, moment: Moment | None) -> Iterator[tuple[Block, Reading]]:
        gpu = self.scene.gpu
        if moment is None or not self.scene.can_show(moment):
            moment = Moment()
        step = (moment.cycle > self._cycle) - (moment.cycle < self._cycle)
        self._cycle, self.steps = moment.cycle, self.steps + step
        for gauge, blocks in self._crowds.items():
            readings = CROWDS[gauge](moment.activity) if moment.activity else None
            yield from [(block, readings[instance] if readings else DARK) for block, instance in blocks]
        meters = Meters(moment.activity) if moment.activity else None
        waves = Waves(moment, gpu.cu.simds)
        for block in self._others:
            if block.gauge in WAVE_GAUGES:
                yield block, WAVE_GAUGES[block.gauge](waves, block, gpu)
            else:
                reading = GAUGES[block.gauge](meters, block) if meters else DARK
                yield block, self._flow(block, reading, step) if block.style is Style.LINK else reading

    def _flow(self, link: Block, reading: Reading, step: int) -> Reading:
        busiest = max(reading.level, reading.written)
        if not busiest:
            return DARK
        pitch = self.scene.metrics.gap(ARROW_PITCH)
        # Stay under half a pitch per frame, or the arrows would seem to stand still or run backwards.
        self._travelled[link] += step * pitch * (0.04 + 0.26 * busiest / FULL)
        return reading._replace(phase=round(self._travelled[link]) % pitch)
