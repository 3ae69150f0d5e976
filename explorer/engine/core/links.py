"""PCIe and Infinity Fabric: the way to buffers in the host's or a peer's memory."""

from explorer.engine.core.requests import answer
from explorer.engine.core.schedule import post
from explorer.engine.native.bindings import routine
from explorer.engine.state.counters import TICK_BITS
from explorer.engine.state.machine import Machine
from explorer.engine.state.memory import Link, Request, RequestKind, Waiting


@routine
def is_remote(m: Machine, request: Request) -> bool:
    return m.links[0].start <= request.address < m.links[1].end


@routine
def _link_of(m: Machine, request: Request) -> Link:
    return m.links[0] if request.address < m.links[0].end else m.links[1]


@routine
def _ticks(link: Link, request: Request) -> int:
    return (request.size + 31 >> 5) * link.sector_ticks


@routine
def send_over_link(m: Machine, request: Request) -> None:
    """The two directions are independent."""
    link, direction = _link_of(m, request), int(request.kind != RequestKind.READ)
    start = max(link.free_at[direction], m.cycle << TICK_BITS)
    link.free_at[direction] = start + _ticks(link, request)
    request.waits_for, request.due = Waiting.LINK, start >> TICK_BITS
    post(m, request)


@routine
def cross_link(m: Machine, request: Request) -> None:
    """A write is posted: it is acknowledged once it has left."""
    link = _link_of(m, request)
    request.waits_for = Waiting.ANSWER
    link.counters.busy_ticks += _ticks(link, request)
    if request.kind == RequestKind.READ:
        link.counters.read_bytes += request.size
        answer(m, request, link.latency)
    else:
        link.counters.write_bytes += request.size
        answer(m, request, 0)
