"""A block's counters at the time cursor, in words."""

from collections.abc import Iterator

from explorer.analysis.energy import limiter_words, watts_by_instance, watts_of
from explorer.drawing.blocks import Block, Style
from explorer.drawing.facts import OF_PER_CU, Fact, simds_of
from explorer.drawing.graphics_gauges import GRAPHICS_GAUGES, graphics_facts
from explorer.drawing.hive_facts import HIVE_TOPICS, hive_facts
from explorer.drawing.meters import Meters, Waves
from explorer.drawing.moment import Moment
from explorer.drawing.power_overlay import block_watts, format_watts
from explorer.drawing.reading import percent
from explorer.drawing.wave_gauges import one_line, wave_in
from explorer.engine.activity import Activity
from explorer.engine.wires import has_fabric
from explorer.hardware import LEVEL_TITLES, Gpu
from explorer.hardware.specs import ABSENT

_TESTS = {
    "texture": {
        "Samples": ("filterings", "Point or bilinear. A trilinear sample counts twice."),
        "Texels": ("texels", "Fetched or stored. A bilinear sample fetches four."),
    },
    "ray": {
        "Boxes": ("box_tests", "Tests of a ray against a box. A node has four."),
        "Triangles": ("triangle_tests", "Tests of a ray against a triangle."),
    },
}


def is_simulated(block: Block) -> bool:
    return block.style not in (Style.QUIET, Style.ABSENT)


def live_facts(gpu: Gpu, block: Block, moment: Moment) -> list[Fact]:
    if not is_simulated(block) or not moment.activity or moment.activity.layout.gpu != gpu:
        return []
    if block.topic in HIVE_TOPICS:
        is_there = max(block.joins or block.span) < moment.activity.layout.hive > 1
        return [*hive_facts(Meters(moment.activity), block)] if is_there else []
    if block.topic == "fabric_link":
        return [*_fabric_link(moment.activity, block, moment.seat.gpu)]
    waves = _wave(gpu, block, Waves(moment, gpu.cu.simds)) if block.topic == "wave_slot" else ()
    if block.topic == "power":
        return [*_power(moment.activity)]
    return [*waves] or [*_counters(Meters(moment.activity), block), *_own_watts(moment.activity, block)]


def _fabric_link(activity: Activity, block: Block, own: int) -> Iterator[Fact]:
    meters, hive, number = Meters(activity), activity.layout.hive, block.span.start
    tip = "Each other GPU of a hive takes one link. With too few links, all their traffic takes PCIe."
    if not (meters.has("peer_link", block.span) and has_fabric(meters.gpu, hive)):
        yield Fact("Leads to", "nothing in this run", tip)
        return
    yield Fact("Leads to", f"GPU {number + (number >= own)}" if hive > 1 else "a peer", tip)
    yield from _counters(meters, block)
    yield from _own_watts(activity, block)


def _power(activity: Activity) -> Iterator[Fact]:
    gpu = activity.layout.gpu
    yield Fact("Power", f"{watts_of(activity):,.0f} W (estimate)", "The whole card, during the span shown.")
    yield Fact("Core clock", f"{activity.clock_hz / 1e6:.0f} MHz", "Its mean during the span shown.")
    limit = f"{gpu.limit_watts:g} W" if gpu.throttles else "off" if gpu.power.has_limiter else "none"
    yield Fact("Limiter", limit, limiter_words(gpu))


def _own_watts(activity: Activity, block: Block) -> Iterator[Fact]:
    if (watts := block_watts(activity.layout.gpu, block, watts_by_instance(activity))) is not None:
        yield Fact("Power", f"{format_watts(watts)} W (estimate)", "From its counts during the span shown.")


def _counters(meters: Meters, block: Block) -> Iterator[Fact]:
    gpu, topic, span = meters.gpu, block.topic, block.span
    chip = range(gpu.chip.compute_units)
    if simds := simds_of(gpu, block):
        yield from _simds(meters, simds)
    elif block.gauge == "traffic_below":
        yield from _traffic(meters, *meters.traffic_below(block.level, span)[:2])
    elif block.level:
        yield from _traffic(meters, *meters.traffic(block.level, span))
    elif block.gauge in gpu.links:
        yield from _link(meters, *meters.traffic(block.gauge, span))
    elif topic == "hub":
        yield from _link(meters, *meters.traffic("host_link", range(1))) if "host_link" in gpu.links else ()
    elif topic in GRAPHICS_GAUGES:
        yield from graphics_facts(meters, block)
    elif topic in ("ace", "dma"):
        yield from _engines(meters, topic, span)
    elif topic == "gds":
        yield _share("Busy", meters.busy(topic, span), "it served a wave")
    elif topic in gpu.caches:
        yield from _cache(meters, topic, span)
    elif topic in ("memory", "controller", "dram"):
        yield from _channels(meters, span)
    elif topic == "memory_die":
        each = -(-gpu.memory.channels // gpu.memory.memory_dies)
        if channels := range(gpu.memory.channels)[span.start * each :][:each]:
            yield from _channels(meters, channels)
    elif topic == "lds":
        yield from _lds(meters, span)
    elif topic == "lds_bank":
        yield _share("Conflicts", meters.rate(topic, "conflict_cycles", span), "lanes queued for this bank")
    elif topic == "address":
        yield _share("Busy", meters.busy(topic, span), "it took addresses")
        yield _share("Stalled", meters.rate("cu", "address_stalled", span), "the cache could take no more")
    elif topic in _TESTS:
        yield _share("Busy", meters.busy(topic, span), "it was at work")
        for label, (counter, tip) in _TESTS[topic].items():
            yield Fact(label, f"{meters.rate('cu', counter, span):.2f} per cycle", tip)
    elif topic == "branch":
        yield Fact("Branches", f"{meters.rate('cu', 'branches', span):.3f} per cycle", "Taken or not.")
    elif topic in ("command_processor", "dispatcher"):
        for things in ("groups", "waves"):
            rate = meters.rate("cu", things, chip) * meters.clock_hz / 1e6
            yield Fact(f"New {things}", f"{rate:,.1f} per µs", f"How fast {things} start on the whole chip.")
    else:
        step = gpu.cu.cus_per_wgp
        cus = (
            span
            if topic in (*OF_PER_CU, "engine")
            else chip[span.start * step :][:step]
            if topic == "wgp"
            else chip
        )
        yield from _simds(meters, meters.simds(cus))
        yield _share("LDS busy", meters.busy("lds", cus), "the local data share worked")
        yield _hit_rate(meters, gpu.data_levels[0], cus)
        if topic in ("die", "package"):
            yield from (
                _hit_rate(meters, level, range(gpu.instances(level))) for level in gpu.data_levels[1:]
            )
            yield _share(
                "Memory busy", meters.busy("memory", range(gpu.memory.channels)), "a channel moved data"
            )


def _share(label: str, share: float, when: str) -> Fact:
    return Fact(label, percent(min(share, 1)), f"The share of cycles in which {when}.")


def _simds(meters: Meters, simds: range) -> Iterator[Fact]:
    gpu = meters.gpu
    waves, issued = (meters.rate("simd", counter, simds) for counter in ("wave_cycles", "instructions"))
    slots, tip = gpu.wave_capacity(len(simds)), "The mean number of waves, and the most that fit."
    if gpu.usable_wave_slots < gpu.cu.wave_slots:
        tip += (
            f"\nA SIMD has {gpu.cu.wave_slots} slots, but a shader engine tracks only "
            f"{gpu.cu.waves_per_engine} waves."
            f"\nThe simulator shares those out evenly, {gpu.usable_wave_slots} to each SIMD."
        )
    yield Fact("Resident waves", f"{waves:,.1f} of {slots:,}", tip)
    yield Fact("Instructions", f"{issued:,.2f} per cycle", "Wave-instructions issued, of every kind.")
    yield _share("Vector busy", meters.busy("vector", simds), "a vector ALU worked")
    if gpu.matrix:
        yield _share("Matrix busy", meters.busy("matrix", simds), "a matrix unit worked")
    if not gpu.is_vliw:
        scalar = meters.rate("simd", "scalar_busy", simds) / len(simds)
        yield _share("Scalar busy", scalar, "a SIMD's waves used a scalar unit")


def _traffic(meters: Meters, read: float, written: float, peak: float = 0) -> Iterator[Fact]:
    for label, rate in (("Read", read), ("Written", written), ("Peak", peak))[: 3 if peak else 2]:
        tip = "The most that it can carry" if label == "Peak" else f"{label} during the span shown"
        yield Fact(label, f"{rate * meters.clock_hz / 1e9:,.1f} GB/s", f"{tip}: {rate:,.1f} bytes per cycle.")


def _link(meters: Meters, inwards: float, outwards: float, peak: float) -> Iterator[Fact]:
    for label, rate, tip in (
        ("Received", inwards, "What this GPU read from the far side, and what that side wrote here."),
        ("Sent", outwards, "What this GPU wrote to the far side, and what that side read here."),
        ("Peak", peak, "The signalling rate in each direction. Part of it is not data."),
    ):
        yield Fact(label, f"{rate * meters.clock_hz / 1e9:,.1f} GB/s", tip)


def _engines(meters: Meters, topic: str, span: range) -> Iterator[Fact]:
    busy = meters.busy(topic, span)
    if len(span) > 1:
        yield Fact("Busy", f"{busy * len(span):.2g} of {len(span)}", "The mean number that had a copy.")
    else:
        yield _share(
            "Busy", busy, "it had a copy" if topic == "dma" else "one of its queues had a command open"
        )
    if topic == "dma":
        rate = meters.rate(topic, "copied_bytes", span) * meters.clock_hz
        yield Fact("Copied", f"{rate / 1e9:,.1f} GB/s", "Each byte is read once and written once.")


def _hit_rate(meters: Meters, level: str, span: range) -> Fact:
    rate = meters.hit_rate(level, span)
    text = ABSENT if rate is None else f"{rate:.1%}"
    return Fact(f"{LEVEL_TITLES[level]} hits", text, "The share of look-ups that found their line.")


def _cache(meters: Meters, level: str, span: range) -> Iterator[Fact]:
    yield _share("Busy", meters.busy(level, span), "its port moved data")
    yield _hit_rate(meters, level, span)
    yield from _traffic(meters, *meters.traffic(level, span))


def _channels(meters: Meters, span: range) -> Iterator[Fact]:
    hits, misses = (meters.rate("memory", counter, span) for counter in ("row_hits", "row_misses"))
    yield _share("Busy", meters.busy("memory", span), "a channel moved data")
    yield from _traffic(meters, *meters.traffic("memory", span))
    found = f"{hits / (hits + misses):.1%}" if hits + misses else ABSENT
    yield Fact("Row hits", found, "The share of requests that found their DRAM row already open.")


def _lds(meters: Meters, span: range) -> Iterator[Fact]:
    yield _share("Busy", meters.busy("lds", span), "it served a wave")
    yield _share("Conflicts", meters.rate("lds", "conflict_cycles", span), "lanes queued for a bank")
    yield from _traffic(meters, *meters.traffic("lds", span))


def _wave(gpu: Gpu, block: Block, waves: Waves) -> Iterator[Fact]:
    if wave := wave_in(waves, block, gpu):
        yield Fact("Wave", str(wave.wave), "Waves are numbered in the order of their launch.")
        yield Fact("Work-group", str(wave.group), f"It is wave {wave.wave_in_group} of this group.")
        yield Fact("State", wave.cause.label, wave.cause.meaning)
        yield Fact(
            "Lanes on", f"{wave.exec_mask.bit_count()} of {wave.lanes}", f"EXEC is {wave.exec_mask:#x}."
        )
        yield Fact("Allocated", f"{wave.vgprs} registers", "Its share of the vector register file.")
        if instruction := waves.instruction(wave.dispatch, wave.pc):
            yield Fact("Instruction", instruction.mnemonic, one_line(instruction.text))
