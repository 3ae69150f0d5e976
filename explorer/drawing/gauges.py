"""The gauges: each turns a moment into the brightness and words of one block."""

from collections.abc import Callable

from explorer.analysis.energy import watts_of
from explorer.drawing.blocks import Block, Style
from explorer.drawing.crowds import is_conflicted
from explorer.drawing.graphics_gauges import GRAPHICS_GAUGES
from explorer.drawing.hive_facts import CARD_GAUGES
from explorer.drawing.meters import Meters
from explorer.drawing.reading import DARK, FULL, LIT, Reading, level_of, percent
from explorer.hardware import LEVEL_TITLES
from explorer.hardware.gpu import CACHE_LEVELS


def _lit(block: Block, share: float) -> Reading:
    if not block.lettering.note:
        return LIT[level_of(share)]
    return Reading(level_of(share), (f"{percent(share)} busy", percent(share)))


def _rounded(rate: float) -> str:
    return f"{rate:.1f}" if 0 < rate < 10 else f"{rate:,.0f}"


def _busy(meters: Meters, block: Block) -> Reading:
    return _lit(block, meters.busy(block.gauge, block.span))


def _cache(meters: Meters, block: Block) -> Reading:
    level, span = block.gauge, block.span
    brightness, hits = level_of(meters.busy(level, span)), meters.hit_rate(level, span)
    if hits is None:
        return LIT[brightness]
    is_slice = len(span) == 1 and meters.gpu.caches[level].shared_by == "chip"
    alarm = is_slice and brightness >= FULL - 1 and meters.is_overloaded(level, span)
    notes = ("hot spot", "hot", "!") if alarm else (f"{hits:.0%} hits", f"{hits:.0%}")
    # Red is about load, so a hit rate on it would read as the cause.
    return Reading(
        brightness,
        notes if block.lettering.note else (),
        alarm=alarm,
        hits=None if alarm else round(hits * FULL),
    )


def _first_cache(meters: Meters, block: Block) -> Reading:
    level = meters.gpu.data_levels[0]
    hits, name = meters.hit_rate(level, block.span), LEVEL_TITLES[level]
    return DARK if hits is None else Reading(notes=(f"{name}: {hits:.0%} hits", f"{name} {hits:.0%}"))


def _lds(meters: Meters, block: Block) -> Reading:
    reading = _lit(block, meters.busy("lds", block.span))
    conflicts = meters.rate("lds", "conflict_cycles", block.span)
    if not is_conflicted(conflicts, meters.busy("lds", block.span)):
        return reading
    if block.style is Style.CAPTION:
        lost = percent(min(conflicts, 1))
        return Reading(notes=(f"conflicts take {lost} of the time", f"{lost} conflicts"), alarm=True)
    return reading._replace(alarm=True)


def _lds_bank(meters: Meters, block: Block) -> Reading:
    count = meters.gpu.lds.banks
    cu = block.span.start // count
    lds, banks = range(cu, cu + 1), range(cu * count, (cu + 1) * count)
    busy, conflicts = meters.busy("lds", lds), meters.rate("lds", "conflict_cycles", lds)
    own, mean = (meters.rate("lds_bank", "conflict_cycles", span) / len(span) for span in (block.span, banks))
    # The time lost to conflicts is spent in the banks that have them.
    return Reading(level_of(busy - conflicts), alarm=is_conflicted(conflicts, busy) and own > mean / 2)


def _channel(meters: Meters, block: Block) -> Reading:
    busy = _lit(block, meters.busy("memory", block.span))
    return busy._replace(alarm=True) if meters.is_overloaded("memory", block.span) else busy


def _bandwidth(meters: Meters, block: Block) -> Reading:
    read, written, peak = meters.traffic(block.level or "memory", block.span)
    rate = (read + written) * meters.clock_hz / 1e9
    return Reading(
        level_of((read + written) / peak), (f"{_rounded(rate)} GB/s",) if block.lettering.note else ()
    )


def _outside_link(meters: Meters, block: Block) -> Reading:
    """A link's two directions are independent, so the busier one sets its brightness and its figure."""
    if not meters.has(block.gauge, block.span):
        return DARK
    read, written, peak = meters.traffic(block.gauge, block.span)
    rate = f"{_rounded(max(read, written) * meters.clock_hz / 1e9)} GB/s"
    return Reading(level_of(max(read, written) / peak), (rate,) if block.lettering.note else ())


def _dma(meters: Meters, block: Block) -> Reading:
    """One engine can fill a link, so a block that stands for several is as bright as the busiest."""
    busy = [meters.busy("dma", range(number, number + 1)) for number in block.span]
    if len(busy) == 1 or not block.lettering.note:
        return _lit(block, max(busy))
    return Reading(level_of(max(busy)), (f"{sum(busy):.2g} busy",))


def _link(meters: Meters, block: Block) -> Reading:
    measure = meters.traffic if block.gauge == "traffic" else meters.traffic_below
    read, written, peak = measure(block.level, block.span)
    return Reading(_coarse(read / peak), written=_coarse(written / peak))


def _coarse(share: float) -> int:
    """Arrows this small show no finer steps, and fewer distinct sprites draw faster."""
    return -(-level_of(share) // 4) * 4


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
    count = rate * meters.clock_hz / 1e6
    return Reading(level_of(rate * cycles_each), (f"{_rounded(count)} {things}/µs",))


def _scheduler(meters: Meters, block: Block) -> Reading:
    issued = meters.rate("simd", "instructions", meters.simds(block.span))
    turns = meters.gpu.cu.simds / meters.gpu.issue.interval
    return Reading(level_of(issued / turns), (f"{issued:.2f} instructions per cycle", f"{issued:.2f}/cycle"))


def _power(meters: Meters, block: Block) -> Reading:
    watts = float(watts_of(meters.activity))
    notes: tuple[str, ...] = (f"{watts:,.0f} W (estimate)", f"{watts:,.0f} W est.", f"~{watts:,.0f} W")
    if meters.gpu.throttles:
        notes = (*(f"{note} · {meters.clock_hz / 1e6:.0f} MHz" for note in notes[:2]), *notes)
    return Reading(level_of(watts / meters.gpu.limit_watts), notes if block.lettering.note else ())


GAUGES: dict[str, Callable[[Meters, Block], Reading]] = {
    **dict.fromkeys(("vector", "matrix", "scalar", "address", "gds", "texture", "ray", "ace"), _busy),
    **CARD_GAUGES,
    **GRAPHICS_GAUGES,
    "dma": _dma,
    **dict.fromkeys(CACHE_LEVELS, _cache),
    "first_cache": _first_cache,
    "lds": _lds,
    "lds_bank": _lds_bank,
    "memory": _channel,
    "dram": _bandwidth,
    "bus": _bandwidth,
    "host_link": _outside_link,
    "peer_link": _outside_link,
    "traffic": _link,
    "traffic_below": _link,
    "command_processor": _command_processor,
    "dispatcher": _dispatcher,
    "scheduler": _scheduler,
    "power": _power,
    "branch": lambda meters, block: _lit(block, min(meters.rate("cu", "branches", block.span), 1)),
    "simd_scalar": lambda meters, block: _lit(block, min(meters.rate("simd", "scalar_busy", block.span), 1)),
    "scalar_registers": lambda meters, block: LIT[level_of(meters.busy("scalar", block.span))],
}
