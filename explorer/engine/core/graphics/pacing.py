"""What every stage shares: its rate, its requests to memory, and the record of a pixel."""

from explorer.engine.core.caches import send_into
from explorer.engine.core.requests import new_request
from explorer.engine.native.bindings import routine
from explorer.engine.native.records import Span
from explorer.engine.state.counters import TICK_BITS
from explorer.engine.state.graphics import MAX_FATES, DrawRecord, Fate, Port
from explorer.engine.state.memory import Cache, RequestKind, Role
from explorer.engine.state.system import Chip


@routine
def is_free(chip: Chip, free_at: int) -> bool:
    return not chip.system.is_timed or free_at >> TICK_BITS <= chip.system.cycle


@routine
def after(chip: Chip, free_at: int, ticks: int) -> int:
    return max(free_at, chip.system.cycle << TICK_BITS) + ticks


@routine
def send(chip: Chip, cache: Span[Cache], address: int, size: int, kind: int, pending: Span[int]) -> None:
    """`pending` counts it until it is answered."""
    if chip.system.is_timed:
        request = new_request(chip, address, size, kind, Role.PIPELINE)
        request.home_tags = pending
        pending[0] += 1
        send_into(chip, cache, cache[0].slices, request)


@routine
def has_room(port: Port) -> bool:
    return port.pending[0] < port.most_pending


@routine
def use(chip: Chip, port: Port, address: int, read: int, written: int, reads_partial: int) -> None:
    """So many bytes at that address. -1 sends what has been gathered."""
    shift = port.cache[0].line_shift
    if address >> shift != port.address >> shift:
        start = port.address >> shift << shift
        if port.read_bytes or (reads_partial and 0 < port.written_bytes < 1 << shift):
            send(chip, port.cache, start, max(port.read_bytes, 16), RequestKind.READ, port.pending)
        if port.written_bytes:
            send(
                chip, port.cache, start, min(port.written_bytes, 1 << shift), RequestKind.WRITE, port.pending
            )
        port.address, port.read_bytes, port.written_bytes = address, 0, 0
    port.read_bytes = min(port.read_bytes + read, 1 << shift)
    port.written_bytes += written


@routine
def tiled(draw: DrawRecord, x: int, y: int) -> int:
    """A quad's place, in pixels, as the caches see it: in blocks of 8 x 8, and within them in Z order."""
    return ((y >> 3) * (draw.width + 7 >> 3) + (x >> 3) << 6) + (
        (y & 4) << 3 | (x & 4) << 2 | (y & 2) << 2 | (x & 2) << 1
    )


@routine
def note_fate(chip: Chip, draw: DrawRecord, triangle: int, outcome: int, depth: int) -> Fate:
    pipeline = chip.pipeline
    fate = pipeline.fates[min(pipeline.fate_count, MAX_FATES - 1)]
    pipeline.fate_count += 1
    fate.dispatch, fate.triangle, fate.outcome = draw.vertex.number, triangle, outcome
    fate.cycle, fate.depth, fate.wave, fate.cu = chip.system.cycle, depth, -1, -1
    return fate
