"""Notes what one watched instruction touches, and where its requests go. None of this affects a result."""

from explorer.engine.native.bindings import routine
from explorer.engine.native.primitives import null_like
from explorer.engine.native.records import U8, Span
from explorer.engine.state.code import MicroCode, Step
from explorer.engine.state.memory import Cache, Request, RequestKind
from explorer.engine.state.probe import MAX_HOPS, MAX_PARTS, HopRecord
from explorer.engine.state.system import Chip
from explorer.engine.state.waves import Wave


@routine
def open_probe(chip: Chip, wave: Wave, step: Step) -> None:
    """Before a watched step executes."""
    probe = chip.system.probe
    number = wave.ordinal if probe.is_ordinal else wave.serial
    if probe.has_fired or number != probe.wave or chip.system.cycle < probe.cycle:
        return
    probe.skip -= 1
    if probe.skip < 0:
        chip.scratch.probe, probe.has_fired, chip.system.work = probe, 1, 0
        probe.cycle, probe.serial, probe.ordinal = chip.system.cycle, wave.serial, wave.ordinal
        probe.pc, probe.actor, probe.slot = step.index, wave.simd.actor, wave.slot
        probe.physical_scratch = wave.physical_scratch
        probe.lds, probe.scratch = wave.group.lds, wave.scratch
        probe.lds_ticks = wave.cu.lds_counters.busy_ticks


@routine
def close_probe(chip: Chip, wave: Wave) -> None:
    """Once the instruction has issued."""
    probe, cu = chip.scratch.probe, wave.cu
    probe.lds_ticks = cu.lds_counters.busy_ticks - probe.lds_ticks
    probe.lds_free_at, probe.gds_free_at = cu.lds_free_at, chip.gds_free_at
    chip.scratch.probe = null_like(probe)


@routine
def note_part(chip: Chip, code: MicroCode, memory: Span[U8], lanes: int) -> None:
    """At the offsets in `chip.scratch.addresses`."""
    probe = chip.scratch.probe
    part = probe.parts[min(probe.part_count, MAX_PARTS - 1)]
    probe.part_count += 1
    part.memory, part.lanes, part.size, part.is_atomic = memory, lanes, code.size, code.is_atomic
    for lane in range(64):
        part.addresses[lane] = chip.scratch.addresses[lane]


@routine
def note_pass(chip: Chip, lanes: int, width_shift: int) -> None:
    """Of the latest part, which is in LDS."""
    part = chip.scratch.probe.parts[min(chip.scratch.probe.part_count, MAX_PARTS) - 1]
    part.passes[part.pass_count], part.width_shift = lanes, width_shift
    part.pass_count += 1


@routine
def begin_journey(chip: Chip, request: Request, cache: Cache) -> None:
    probe = chip.scratch.probe
    request.journey = probe.journeys[probe.journey_count]
    request.journey.address = request.address
    probe.journey_count += 1
    arrive_at_cache(chip, request, cache)


@routine
def arrive(chip: Chip, request: Request) -> HopRecord:
    journey = request.journey
    journey.hop_count = min(journey.hop_count + 1, MAX_HOPS)
    hop = latest_hop(request)
    hop.arrived = hop.started = chip.system.cycle
    hop.is_write = request.kind != RequestKind.READ
    return hop


@routine
def arrive_at_cache(chip: Chip, request: Request, cache: Cache) -> None:
    arrive(chip, request).cache = cache.number + 1


@routine
def latest_hop(request: Request) -> HopRecord:
    return request.journey.hops[request.journey.hop_count - 1]


@routine
def note_lookup(chip: Chip, request: Request, cache: Cache, tags: Span[int]) -> None:
    hop = latest_hop(request)
    chip.system.work = 0  # stop after this cycle, so that the sets round this one can be copied
    hop.tags, hop.is_write = tags, request.kind == RequestKind.WRITE
    for way in range(cache.ways):
        hop.tags_before[way] = tags[way]
