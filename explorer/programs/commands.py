"""A program's launches and copies, and what each must wait for."""

from dataclasses import dataclass

from explorer.engine.setup.linking import Loaded
from explorer.engine.wires import HOST, has_fabric
from explorer.engine.workload import Dispatch
from explorer.hardware import Gpu
from explorer.runtime.kernels import Kernels

Moment = frozenset["Command"]  # when all of these have ended


@dataclass(eq=False)
class Stream:
    """Its commands run one after another. A host thread is one too: its tail is what it has waited for."""

    gpu: int = 0
    priority: int = 0  # as the engine counts: the higher goes first
    tail: Moment = frozenset()

    def wait_for(self, *moments: Moment) -> None:
        self.tail = latest(self.tail, *moments)


@dataclass(frozen=True)
class Launch:
    dispatch: Dispatch  # its pointers are whole addresses
    loaded: Loaded
    kernels: Kernels  # their code stays on the device while this lasts


@dataclass(frozen=True)
class Transfer:
    """Each end is a GPU's number, or `HOST`."""

    source: int
    to: int
    nbytes: int

    def seconds(self, gpu: Gpu, hive: int) -> float:
        """With nothing beside it. Within a card, runtimes copy with a kernel, at about the memory's rate."""
        if self.source == self.to:
            return gpu.dma.start_ns * 1e-9 + 2 * self.nbytes / gpu.memory.bytes_per_second
        is_direct = HOST not in (self.source, self.to) and has_fabric(gpu, hive)
        link = gpu.peer_link if is_direct and gpu.peer_link else gpu.host_link
        latency = 0 if self.to == HOST else link.latency_ns * 1e-9  # the host does not answer a write
        rate = min(link.bytes_per_second * link.payload_share, _engine_rate(gpu))
        streaming = max(self.nbytes / rate, (self.nbytes // gpu.dma.bytes_in_flight - 1) * latency)
        return gpu.dma.start_ns * 1e-9 + latency + streaming

    def engine_bytes(self, gpu: Gpu) -> int:
        """What a DMA engine moves for it. Within a card, that is as much as takes the same time."""
        share = 2 * _engine_rate(gpu) / gpu.memory.bytes_per_second if self.source == self.to else 1
        return max(round(self.nbytes * share), 1)


def _engine_rate(gpu: Gpu) -> float:
    return gpu.dma.bytes_per_cycle * gpu.clock_hz


@dataclass(eq=False)
class Command:
    number: int  # in the order of the program's calls
    stream: Stream
    needs: Moment
    work: Launch | Transfer | None  # None if it cannot run beside others, and once it is timed
    seconds: float  # with nothing beside it
    gpus: frozenset[int]  # whose units, memory or wires it uses
    is_timed: bool = False
    start: float = 0.0
    end: float = 0.0

    def set_time(self, start: float, end: float) -> None:
        self.is_timed, self.start, self.end, self.needs, self.work = True, start, end, frozenset(), None


def latest(*moments: Moment) -> Moment:
    """When all of them have passed. It keeps the last timed command, and each stream's last untimed one."""
    if len(commands := frozenset().union(*moments)) < 2:
        return commands
    last: dict[Stream | None, Command] = {}
    for command in sorted(commands, key=lambda each: (each.end, each.number)):
        last[None if command.is_timed else command.stream] = command
    return frozenset(last.values())
