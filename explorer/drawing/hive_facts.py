"""What lights the cards of a hive, and what the inspector says of them and of their links."""

from collections.abc import Callable, Iterator

from explorer.analysis.hive import wire_loads
from explorer.drawing.blocks import Block
from explorer.drawing.facts import Fact
from explorer.drawing.hive_wires import format_rate
from explorer.drawing.meters import Meters
from explorer.drawing.reading import Reading, level_of, percent
from explorer.engine.wires import HOST

HIVE_TOPICS = ("card", "card_alus", "card_waves", "card_memory", "cpu", "fabric", "pcie")


def _simds(meters: Meters) -> int:
    return meters.gpu.chip.compute_units * meters.gpu.cu.simds


def _alus(meters: Meters, block: Block) -> Reading:
    share = min(meters.rate("card", "vector_busy", block.span) / _simds(meters), 1)
    return Reading(level_of(share), (f"{percent(share)} busy", percent(share)))


def _waves(meters: Meters, block: Block) -> Reading:
    waves, slots = meters.rate("card", "wave_cycles", block.span), meters.gpu.wave_capacity(_simds(meters))
    return Reading(level_of(waves / slots), (f"{waves:,.0f} of {slots:,}", f"{waves:,.0f}"))


def _memory(meters: Meters, block: Block) -> Reading:
    rate = meters.rate("card", "memory_bytes", block.span) * meters.clock_hz
    return Reading(level_of(rate / meters.gpu.peak_bandwidth("memory")), (format_rate(rate),))


CARD_GAUGES: dict[str, Callable[[Meters, Block], Reading]] = {
    "card_alus": _alus,
    "card_waves": _waves,
    "card_memory": _memory,
}


def hive_facts(meters: Meters, block: Block) -> Iterator[Fact]:
    loads = wire_loads(meters.activity)
    if block.joins:
        for load in loads:
            if set(load.ends) == set(block.joins):
                text = f"{load.rate / 1e9:.1f} of {load.peak / 1e9:.0f} GB/s, {percent(load.busy)} busy"
                tip = "Data, against the signalling rate. Packets' headers, and the requests and "
                tip += "acknowledgements of the other direction, keep it busy too."
                yield Fact(load.name[0].upper() + load.name[1:], text, tip)
        return
    if block.topic != "cpu":
        yield Fact("Vector ALUs", _alus(meters, block).notes[0], "The mean over this card's SIMDs.")
        yield Fact("Resident waves", _waves(meters, block).notes[0], "The mean, and the most that fit.")
        yield Fact("Memory", _memory(meters, block).notes[0], "Read and written, for any card of the hive.")
    own = HOST if block.topic == "cpu" else block.span.start
    for side, label in enumerate(("Sends", "Receives")):
        rate = sum(load.rate for load in loads if load.ends[side] == own)
        yield Fact(label, f"{rate / 1e9:.1f} GB/s", "Over all its links.")
