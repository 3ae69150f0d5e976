"""PCIe and Infinity Fabric: the way to buffers in the host's or another GPU's memory."""

from explorer.engine.core.probe import arrive, latest_hop
from explorer.engine.core.requests import answer, new_request, release
from explorer.engine.core.schedule import post
from explorer.engine.native.bindings import apart, routine
from explorer.engine.state.counters import TICK_BITS
from explorer.engine.state.memory import PAGE_SHIFT, Link, Request, RequestKind, Role, Waiting, Wire
from explorer.engine.state.system import Chip


@routine
def is_remote(chip: Chip, request: Request) -> bool:
    page = request.address >> PAGE_SHIFT
    return page < chip.system.mapped_pages and link_of(chip, request).kind != 0


@routine
def link_of(chip: Chip, request: Request) -> Link:
    return chip.links[chip.system.page_homes[request.address >> PAGE_SHIFT]]


@routine
def _sectors(request: Request) -> int:
    return request.size + 31 >> 5


@routine
def _book(chip: Chip, wire: Wire, request: Request, waits_for: int) -> None:
    """Its request or its acknowledgement takes a little of the opposite wire."""
    now, back = chip.system.cycle << TICK_BITS, wire.opposite
    start = max(wire.free_at, now)
    wire.free_at = start + _sectors(request) * wire.sector_ticks
    if wire.return_ticks:
        back.free_at = max(back.free_at, now) + _sectors(request) * wire.return_ticks
    request.waits_for, request.due = waits_for, start >> TICK_BITS
    post(chip, request)


@routine
@apart
def send_over_link(chip: Chip, request: Request) -> None:
    """It waits for the wire that its data takes: inwards for a read, and otherwise outwards."""
    link = link_of(chip, request)
    if request.journey:
        arrive(chip, request).link = link.kind
    _book(chip, link.inwards if request.kind == RequestKind.READ else link.outwards, request, Waiting.LINK)


@routine
def cross_link(chip: Chip, request: Request) -> None:
    """Its turn has come. Through the host, it then needs the other card's wire too."""
    link, is_read = link_of(chip, request), request.kind == RequestKind.READ
    is_first = request.waits_for == Waiting.LINK
    near, far = (link.inwards, link.far_inwards) if is_read else (link.outwards, link.far_outwards)
    _carry(near if is_first else far, request)
    if far and is_first:
        _book(chip, far, request, Waiting.FAR_LINK)
        return
    request.waits_for = Waiting.ANSWER
    if request.journey:
        latest_hop(request).started = chip.system.cycle
    if link.owner < 0:  # nothing is simulated on that side, and a write is acknowledged once it has left
        answer(chip, request, link.latency if is_read else 0)
        return
    owner = chip.system.chips[link.owner]
    proxy = new_request(owner, request.address, request.size, request.kind, Role.PROXY)
    proxy.related, proxy.pc, proxy.atomic_ticks = request, chip.number, request.atomic_ticks
    proxy.waits_for, proxy.due = Waiting.ARRIVAL, chip.system.cycle + (link.latency >> 1)
    post(owner, proxy)


@routine
def _carry(wire: Wire, request: Request) -> None:
    ticks = _sectors(request) * wire.sector_ticks
    wire.carried += request.size
    wire.busy_ticks += ticks
    wire.opposite.busy_ticks += _sectors(request) * wire.return_ticks
    if wire.sender:
        wire.sender.write_bytes += request.size
        wire.sender.busy_ticks += ticks
    if wire.receiver:
        wire.receiver.read_bytes += request.size
        wire.receiver.busy_ticks += ticks


@routine
def send_back(owner: Chip, proxy: Request) -> None:
    """The owner has served it."""
    chip, request = owner.system.chips[proxy.pc], proxy.related
    latency = link_of(chip, request).latency + 1 >> 1
    if request.journey:
        hop = latest_hop(request)
        hop.transfer_cycles = chip.system.cycle + latency - hop.started
    release(owner, proxy)
    answer(chip, request, latency)
