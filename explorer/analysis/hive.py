"""Which GPU of a hive a figure belongs to, and what its wires carried."""

from typing import NamedTuple

from explorer.engine.activity import Activity
from explorer.engine.wires import HOST, Ends, wires_of
from explorer.engine.workload import Workload


class Seat(NamedTuple):
    """One GPU's place in its hive."""

    gpu: int = 0
    hive: int = 1

    def words(self, form: str = "{}") -> str:
        """`GPU 0 of 4`, put into `form`. A lone GPU needs no name, so then it is all empty."""
        return form.format(f"GPU {self.gpu} of {self.hive}") if self.hive > 1 else ""


ALONE = Seat()


def seat_of(workload: Workload, dispatch: int | None = None) -> Seat:
    """Of the GPU that runs this dispatch, or else of the shown one."""
    return Seat(workload.shown_gpu if dispatch is None else workload.dispatches[dispatch].gpu, workload.hive)


def shown_dispatches(workload: Workload) -> list[int]:
    shown = workload.shown_gpu
    return [number for number, each in enumerate(workload.dispatches) if each.gpu == shown]


def end_name(end: int) -> str:
    return "host" if end == HOST else f"GPU {end}"


class WireLoad(NamedTuple):
    """One direction of a link, over a span."""

    ends: Ends
    link: str  # a key of `Gpu.links`
    bytes: int
    rate: float  # bytes per second
    peak: float
    busy: float  # with the packets' own bytes, and the requests and acknowledgements of the other direction

    @property
    def name(self) -> str:
        return " to ".join(map(end_name, self.ends))


def wire_loads(activity: Activity) -> list[WireLoad]:
    """In the order of `wires_of`. Only a hive has them."""
    gpu, hive = activity.layout.gpu, activity.layout.hive
    if hive == 1:
        return []
    seconds = max(activity.cycles, 1) / float(activity.clock_hz)
    counts, shares = activity.count("wire", "bytes").tolist(), activity.utilisation("wire").tolist()
    loads = []
    for ends, count, busy in zip(wires_of(gpu, hive), counts, shares, strict=True):
        link = "host_link" if HOST in ends else "peer_link"
        loads.append(WireLoad(ends, link, count, count / seconds, gpu.links[link].bytes_per_second, busy))
    return loads
