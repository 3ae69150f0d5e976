"""Memory channels: banks with one open row each, and a queue that prefers what can start soonest."""

from explorer.engine.core.prefetch import prefetch_request
from explorer.engine.core.probe import arrive, latest_hop
from explorer.engine.core.requests import answer, divide, route, scramble
from explorer.engine.core.schedule import wake
from explorer.engine.native.bindings import routine
from explorer.engine.native.primitives import move_records, null_like
from explorer.engine.state.counters import TICK_BITS
from explorer.engine.state.memory import Channel, ChannelMap, Dram, Queued, Request, RequestKind
from explorer.engine.state.system import Chip
from explorer.engine.state.waves import NEVER


@routine
def send_to_memory(chip: Chip, request: Request) -> None:
    channel = chip.dram.channels[route(chip, request, chip.dram.channel_count, False)]
    if request.journey:
        arrive(chip, request).channel = channel.actor + 1
    if channel.queued < chip.dram.window:
        _admit(chip, channel, request)
        wake(chip, channel.actor, channel.free_at >> TICK_BITS)
        return
    request.next = null_like(request)
    if channel.backlog:
        channel.backlog_end.next = request
    else:
        channel.backlog = request
    channel.backlog_end = request


@routine
def _admit(chip: Chip, channel: Channel, request: Request) -> None:
    dram, entry = chip.dram, channel.window[channel.queued]
    channel.queued += 1
    row = divide(request.local_address, dram.row_bytes)
    bank = request.local_address >> dram.bank_shift
    if dram.channel_map != ChannelMap.LINEAR:
        bank += scramble(row)
    entry.request, entry.size, entry.is_write = request, request.size, request.kind != RequestKind.READ
    bank -= divide(bank, dram.banks) * dram.banks
    entry.bank, entry.row = channel.banks[bank], row + 1
    if request.journey:
        hop = latest_hop(request)
        hop.bank, hop.row, hop.started = bank, row, chip.system.cycle
    entry.arrived_at = chip.system.cycle << TICK_BITS
    if entry.is_write:
        answer(chip, request, 0)


@routine
def _opening_time(dram: Dram, channel: Channel, entry: Queued) -> int:
    """The controller opens a row as early as it may, while other banks keep the bus busy."""
    bank = entry.bank
    return max(
        max(entry.arrived_at, bank.free_at),
        max(bank.opened_at + dram.row_cycle, channel.opened_at + dram.activate),
    )


@routine
def serve_channel(chip: Chip, channel: Channel) -> None:
    dram, now = chip.dram, chip.system.cycle << TICK_BITS
    while channel.queued:
        soonest = max(channel.free_at, now)
        if soonest >> TICK_BITS > chip.system.cycle:
            wake(chip, channel.actor, soonest >> TICK_BITS)
            return
        # Until the next transfer, those that were looked at before can start no sooner than was found then.
        chosen, start = (channel.chosen, channel.chosen_start) if channel.scanned else (0, NEVER)
        for position in range(channel.scanned, 1 if channel.oldest_passed > dram.window else channel.queued):
            entry = channel.window[position]
            at = max(soonest, channel.free_at + dram.turnaround * (entry.is_write ^ channel.is_writing))
            if entry.bank.open_row != entry.row:
                at = max(at, _opening_time(dram, channel, entry) + dram.row_miss)
            if at < start:
                chosen, start = position, at
                if at == soonest:
                    break
        if start >> TICK_BITS > chip.system.cycle:
            channel.scanned, channel.chosen, channel.chosen_start = channel.queued, chosen, start
            wake(chip, channel.actor, start >> TICK_BITS)
            return
        _transfer(chip, channel, channel.window[chosen], start)
        _remove(chip, channel, chosen)


@routine
def _transfer(chip: Chip, channel: Channel, entry: Queued, start: int) -> None:
    dram, bank, counters = chip.dram, entry.bank, channel.counters
    is_open = bank.open_row == entry.row
    if is_open:
        counters.row_hits += 1
    else:
        counters.row_misses += 1
        bank.opened_at = channel.opened_at = _opening_time(dram, channel, entry)
        bank.open_row = entry.row
    sectors = entry.size + 31 >> 5
    channel.free_at = bank.free_at = start + sectors * (
        dram.write_ticks if entry.is_write else dram.read_ticks
    )
    channel.is_writing = entry.is_write
    counters.busy_ticks += sectors * dram.sector_ticks
    if entry.is_write:
        counters.write_bytes += 32 * sectors
    else:
        counters.read_bytes += 32 * sectors
        if entry.request.journey:
            hop = latest_hop(entry.request)
            hop.started, hop.found_row_open = chip.system.cycle, is_open
            hop.transfer_cycles = (channel.free_at >> TICK_BITS) - chip.system.cycle
        answer(chip, entry.request, (channel.free_at >> TICK_BITS) - chip.system.cycle + dram.latency)


@routine
def _remove(chip: Chip, channel: Channel, position: int) -> None:
    channel.oldest_passed = channel.oldest_passed + 1 if position else 0
    channel.queued, channel.scanned = channel.queued - 1, 0
    move_records(channel.window[position], channel.window[position + 1], channel.queued - position)
    for soon in (position, 0):
        prefetch_request(channel.window[soon].request)
    request = channel.backlog
    if request:
        channel.backlog = request.next
        prefetch_request(channel.backlog)
        _admit(chip, channel, request)
