"""The DMA engines. Each has a window of chunks in flight, which it reads and then writes, past the caches."""

from explorer.engine.core.caches import forget
from explorer.engine.core.commands import count_work, end_command
from explorer.engine.core.dram import send_to_memory
from explorer.engine.core.links import is_remote, send_over_link
from explorer.engine.core.requests import new_request, release
from explorer.engine.core.schedule import post
from explorer.engine.native.bindings import routine
from explorer.engine.state.commands import CHUNK, Command, Engine
from explorer.engine.state.counters import TICK_BITS
from explorer.engine.state.memory import Request, RequestKind, Role, Waiting
from explorer.engine.state.system import Chip


@routine
def start_copy(chip: Chip, copy: Command) -> bool:
    """False if every engine is at work."""
    for number in range(chip.dma_count):
        engine = chip.dma_engines[number]
        if engine.open_commands:
            continue
        copy.engine, copy.began = number, chip.system.cycle
        if not chip.system.is_timed:
            _move(chip, copy, 0, copy.size)
            end_command(chip, copy)
            return True
        engine.copy = copy
        count_work(chip, engine, 1)
        for _ in range(chip.dma_window):
            _read_next(chip, engine)
        return True
    return False


@routine
def _move(chip: Chip, copy: Command, offset: int, size: int) -> None:
    source, to = chip.system.memory + copy.source + offset, chip.system.memory + copy.to + offset
    for byte in range(size):
        to[byte] = source[byte]


@routine
def _read_next(chip: Chip, engine: Engine) -> None:
    copy = engine.copy
    address = copy.source + copy.issued
    size = min(copy.size - copy.issued, CHUNK - (address & CHUNK - 1))
    if size:
        copy.issued += size
        request = new_request(chip, address, size, RequestKind.READ, Role.COPY)
        start = max(engine.free_at, chip.system.cycle << TICK_BITS)
        engine.free_at = start + (size + 31 >> 5) * chip.dma_sector_ticks
        request.pc, request.waits_for, request.due = copy.engine, Waiting.ENGINE, start >> TICK_BITS
        post(chip, request)


@routine
def go_on_copying(chip: Chip, request: Request) -> None:
    """A chunk has had its turn at the engine, or has been read, or has been written."""
    engine = chip.dma_engines[request.pc]
    copy = engine.copy
    if request.waits_for == Waiting.ENGINE:
        request.waits_for = Waiting.ANSWER
        _send(chip, request)
    elif request.kind == RequestKind.READ:
        _move(chip, copy, request.address - copy.source, request.size)
        request.address += copy.to - copy.source
        request.kind, request.awaited = RequestKind.WRITE, 1
        _send(chip, request)
    else:
        copy.done += request.size
        engine.counters.copied_bytes += request.size
        release(chip, request)
        _read_next(chip, engine)
        if copy.done == copy.size:
            for number in range(chip.system.chip_count):
                forget(chip.system.chips[number], copy.to, copy.to + copy.size)
            count_work(chip, engine, -1)
            end_command(chip, copy)


@routine
def _send(chip: Chip, request: Request) -> None:
    if is_remote(chip, request):
        send_over_link(chip, request)
    else:
        send_to_memory(chip, request)
