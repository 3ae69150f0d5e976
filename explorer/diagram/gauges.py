"""The gauges: each turns a moment into the brightness and words of one block."""

from collections.abc import Callable, Iterator

from explorer.diagram.blocks import Block, Scene, Style
from explorer.diagram.meters import Meters, Waves
from explorer.diagram.moment import Moment
from explorer.diagram.reading import DARK, FULL, Reading, level_of, percent
from explorer.diagram.wave_gauges import WAVE_GAUGES
from explorer.hardware import LEVEL_TITLES
from explorer.hardware.gpu import CACHE_LEVELS

BEAD_PITCH = 9  # in the layouts' units
_CONFLICTED = 0.03  # of all cycles, spent on a bank's conflicts
_LEVELS = [Reading(level) for level in range(FULL + 1)]


def _lit(block: Block, share: float) -> Reading:
    if not block.lettering.note:
        return _LEVELS[level_of(share)]
    return Reading(level_of(share), (f"{percent(share)} busy", percent(share)))


def _busy(meters: Meters, block: Block) -> Reading:
    return _lit(block, meters.busy(block.gauge, block.span))


def _cache(meters: Meters, block: Block) -> Reading:
    level, span = block.gauge, block.span
    brightness, hits = level_of(meters.busy(level, span)), meters.hit_rate(level, span)
    if hits is None:
        return _LEVELS[brightness]
    alarm = len(span) == 1 and level in ("l2", "infinity_cache") and meters.is_overloaded(level, span)
    if block.lettering.note:
        return Reading(brightness, (f"{hits:.0%} hits", f"{hits:.0%}"), alarm=alarm)
    return Reading(brightness, alarm=alarm, hits=round(hits * FULL))


def _first_cache(meters: Meters, block: Block) -> Reading:
    level = meters.gpu.data_levels[0]
    hits, name = meters.hit_rate(level, block.span), LEVEL_TITLES[level]
    return DARK if hits is None else Reading(notes=(f"{name}: {hits:.0%} hits", f"{name} {hits:.0%}"))


def _lds(meters: Meters, block: Block) -> Reading:
    reading = _lit(block, meters.busy("lds", block.span))
    conflicts = meters.rate("lds", "conflict_cycles", block.span)
    if conflicts <= _CONFLICTED:
        return reading
    if block.style is Style.CAPTION:
        lost = percent(min(conflicts, 1))
        return Reading(notes=(f"conflicts take {lost} of the time", f"{lost} conflicts"), alarm=True)
    return reading._replace(alarm=True)


def _lds_bank(meters: Meters, block: Block) -> Reading:
    cu = block.span.start // meters.gpu.lds.banks
    conflicts = meters.rate("lds_bank", "conflict_cycles", block.span)
    if conflicts > _CONFLICTED:
        return Reading(level_of(conflicts), alarm=True)
    # The time lost to conflicts is spent in the banks that have them.
    span = range(cu, cu + 1)
    return _LEVELS[level_of(meters.busy("lds", span) - meters.rate("lds", "conflict_cycles", span))]


def _channel(meters: Meters, block: Block) -> Reading:
    busy = _lit(block, meters.busy("memory", block.span))
    return busy._replace(alarm=True) if meters.is_overloaded("memory", block.span) else busy


def _bandwidth(meters: Meters, block: Block) -> Reading:
    read, written, peak = meters.traffic(block.level or "memory", block.span)
    rate = (read + written) * meters.gpu.clock_hz / 1e9
    return Reading(level_of((read + written) / peak), (f"{rate:,.0f} GB/s",) if block.lettering.note else ())


def _link(meters: Meters, block: Block) -> Reading:
    measure = meters.traffic if block.gauge == "traffic" else meters.traffic_below
    read, written, peak = measure(block.level, block.span)
    return Reading(level_of((read + written) / peak), reversed=written > read)


def _waves(meters: Meters, block: Block) -> Reading:
    waves, slots = meters.waves(block.span), meters.gpu.cu.simds * meters.gpu.cu.wave_slots
    if block.style is Style.CAPTION:
        return Reading(notes=(f"{waves:.0f} of {slots} waves",))
    return _LEVELS[level_of(waves / slots)]


def _command_processor(meters: Meters, block: Block) -> Reading:
    return _launches(
        meters.rate("cu", "groups", block.span), meters.gpu.dispatch.cycles_per_group, "groups", meters
    )


def _dispatcher(meters: Meters, block: Block) -> Reading:
    cycles = meters.gpu.dispatch.cycles_per_wave / len(meters.gpu.topology.engines)
    return _launches(meters.rate("cu", "waves", block.span), cycles, "waves", meters)


def _launches(rate: float, cycles_each: float, things: str, meters: Meters) -> Reading:
    if not rate:
        return DARK
    count = rate * meters.gpu.chip.clock_mhz
    return Reading(level_of(rate * cycles_each), (f"{count:,.{0 if count >= 10 else 1}f} {things}/µs",))


def _scheduler(meters: Meters, block: Block) -> Reading:
    issued = meters.rate("simd", "instructions", meters.simds(block.span))
    turns = meters.gpu.cu.simds / meters.gpu.issue.interval
    return Reading(level_of(issued / turns), (f"{issued:.2f} instructions a cycle", f"{issued:.2f}/cycle"))


GAUGES: dict[str, Callable[[Meters, Block], Reading]] = {
    **dict.fromkeys(("vector", "matrix", "scalar", "address"), _busy),
    **dict.fromkeys(CACHE_LEVELS, _cache),
    "first_cache": _first_cache,
    "lds": _lds,
    "lds_bank": _lds_bank,
    "memory": _channel,
    "dram": _bandwidth,
    "bus": _bandwidth,
    "traffic": _link,
    "traffic_below": _link,
    "waves": _waves,
    "command_processor": _command_processor,
    "dispatcher": _dispatcher,
    "scheduler": _scheduler,
    "branch": lambda meters, block: _lit(block, min(meters.rate("cu", "branches", block.span), 1)),
    "simd_scalar": lambda meters, block: _lit(block, min(meters.rate("simd", "scalar_busy", block.span), 1)),
    "scalar_registers": lambda meters, block: _LEVELS[level_of(meters.busy("scalar", block.span))],
}


class Animator:
    """Reads a scene's gauges at one moment after another. Beads move only when the cycle does."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.live = [block for block in scene.blocks if block.gauge and not block.rect.is_empty]
        self._cycle = 0
        self._travelled = dict.fromkeys(scene.links, 0.0)

    def read(self, moment: Moment | None) -> Iterator[tuple[Block, Reading]]:
        """A moment of another GPU's run, which can arrive just after a switch, counts as none."""
        gpu = self.scene.gpu
        if moment is None or (moment.activity and moment.activity.layout.gpu != gpu):
            moment = Moment()
        step = (moment.cycle > self._cycle) - (moment.cycle < self._cycle)
        self._cycle = moment.cycle
        meters = Meters(moment.activity) if moment.activity else None
        waves = Waves(moment, gpu.cu.simds)
        pitch = self.scene.metrics.gap(BEAD_PITCH)
        for block in self.live:
            if block.gauge in WAVE_GAUGES:
                yield block, WAVE_GAUGES[block.gauge](waves, block, gpu)
                continue
            reading = GAUGES[block.gauge](meters, block) if meters else DARK
            if block.style is Style.LINK and reading.level:
                # Never half a pitch a frame, at which beads would seem to stand or run backwards.
                pace = pitch * (0.04 + 0.26 * reading.level / FULL)
                self._travelled[block] += step * (pace if reading.reversed == block.backwards else -pace)
                reading = reading._replace(phase=round(self._travelled[block]) % pitch)
            yield block, reading
