"""What a simulation is asked to run."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from numpy.typing import NDArray

from explorer.engine.draws import Draw
from explorer.engine.images import ImageLayout, Sampling
from explorer.engine.relief import Relief
from explorer.hardware import Demand, Gpu
from explorer.isa.program import Program

MAX_DISPATCHES = 2000  # each takes a region of the address space for its arguments

Size3 = tuple[int, int, int]
Placement = Literal["host", "peer", "spread"]  # the last: in equal parts, one on each GPU of a hive


@dataclass(frozen=True)
class Pointer:
    """The address of one of the workload's buffers. With no `buffer`, `offset` is the whole address."""

    buffer: str | None
    offset: int = 0


@dataclass(frozen=True)
class Texture(Pointer):
    """An image, a sampler or both. The kernel gets their descriptors, which point to the buffer."""

    layout: ImageLayout | None = None
    sampling: Sampling = field(default_factory=Sampling)


@dataclass(frozen=True)
class Local:
    """The value of a `__local` pointer argument: this many bytes of LDS for each work-group."""

    nbytes: int


@dataclass(frozen=True)
class Value:
    """An argument's bytes. `pointers` are written over them, by byte offset, for a struct's fields."""

    data: bytes
    pointers: Mapping[int, Pointer] = field(default_factory=dict)


@dataclass(frozen=True)
class Queued:
    """Where a command goes, and what it waits for."""

    _: KW_ONLY
    name: str = ""
    gpu: int = 0  # of a hive
    queue: int = 0  # queues run side by side, and share the CUs
    barrier: bool = True  # it waits until those before it in its queue have ended, not only started
    order: int = 0  # of submission; among equals, that of `Workload.commands`
    after: tuple[int, ...] = ()  # the orders of earlier commands that must have ended, in any queue


@dataclass(frozen=True)
class Copy(Queued):
    to: Pointer
    source: Pointer
    nbytes: int


@dataclass(frozen=True)
class Dispatch(Queued):
    program: Program
    global_size: Size3  # work-items; each a multiple of the local size
    local_size: Size3
    arguments: tuple[Pointer | Local | Value, ...]  # one for each of `program.signature.arguments`
    dynamic_lds: int = 0
    dimensions: int = 1
    priority: int = 0  # while it has groups to start, dispatches of a lower one start none
    indirect: Pointer | None = None  # three uint32 group counts, read at its start; `grid` is their limit
    sample: tuple[int, ...] = ()  # if given, only the groups with these numbers run
    global_offset: tuple[int, ...] = ()  # by dimension; the program's listing must be one that adds it
    reliefs: tuple[Relief, ...] = ()  # if given, one for each instruction
    followed_item: int | None = None  # whose ray tests are noted one by one; counted by wave and lane
    draw: Draw | None = None  # it is this draw's vertex shader. A shader's `global_size` is only a guess

    @property
    def stage(self) -> str:
        return self.program.signature.stage

    @property
    def group_size(self) -> int:
        return self.local_size[0] * self.local_size[1] * self.local_size[2]

    @property
    def grid(self) -> Size3:
        """Work-groups in each dimension."""
        x, y, z = (total // size for total, size in zip(self.global_size, self.local_size, strict=True))
        return x, y, z

    @property
    def groups(self) -> int:
        return self.grid[0] * self.grid[1] * self.grid[2]

    @property
    def lds_offsets(self) -> list[int]:
        """Where each `Local` argument starts, and last, where the group's LDS ends."""
        offsets = []
        end = self.program.resources.lds_bytes + self.dynamic_lds
        for argument in self.arguments:
            if isinstance(argument, Local):
                offsets.append(-(-end // 16) * 16)
                end = offsets[-1] + argument.nbytes
        return [*offsets, end]

    @cached_property
    def demand(self) -> Demand:
        needs = self.program.resources
        return Demand(
            group_size=self.group_size,
            wave_size=needs.wave_size,
            vgprs=needs.vgprs,
            sgprs=needs.sgprs,
            accumulation_vgprs=needs.accumulation_vgprs,
            lds_bytes=self.lds_offsets[-1],
            wgp_mode=needs.wgp_mode,
        )


@dataclass(frozen=True)
class Workload:
    """Each queue's commands run in order. All share buffers and warm caches. The arrays are only read."""

    gpu: Gpu
    buffers: Mapping[str, NDArray[Any]]
    dispatches: tuple[Dispatch, ...]
    symbols: Mapping[str, bytes] = field(default_factory=dict)  # initial values, by `Variable.symbol`
    placements: Mapping[str, Placement] = field(default_factory=dict)  # of buffers outside the GPU's memory
    surfaces: Mapping[str, int] = field(default_factory=dict)  # buffers of 4-byte pixels, and their widths
    addresses: Mapping[str, int] = field(default_factory=dict)  # of buffers that stored pointers lead to
    images: Mapping[str, ImageLayout] = field(default_factory=dict)  # buffers that lie in memory as images
    copies: tuple[Copy, ...] = ()
    hive: int = 1  # so many of `gpu`
    homes: Mapping[str, int] = field(default_factory=dict)  # the GPUs of buffers that are not on the first
    shown: int = 0
    compressed: tuple[str, ...] = ()  # among the surfaces

    @property
    def shown_gpu(self) -> int:
        """The one whose counters, waves and trace a run gives. It is one that runs a dispatch."""
        is_busy = any(each.gpu == self.shown for each in self.dispatches)
        return self.shown if is_busy else self.dispatches[0].gpu

    @cached_property
    def commands(self) -> tuple[Dispatch | Copy, ...]:
        return *self.dispatches, *self.copies

    @cached_property
    def queues(self) -> dict[tuple[int, int], list[int]]:
        """The numbers of the commands in each GPU's each queue, in order."""
        members: dict[tuple[int, int], list[int]] = {}
        for number, command in sorted(enumerate(self.commands), key=lambda pair: pair[1].order):
            if not (isinstance(command, Dispatch) and command.stage == "pixel"):
                members.setdefault((command.gpu, command.queue), []).append(number)
        return members

    @cached_property
    def awaited(self) -> list[list[int]]:
        """For each command, the numbers of those that its `after` names."""
        numbers = {each.order: number for number, each in enumerate(self.commands)}
        return [
            [numbers[order] for order in each.after if order in numbers and order < each.order]
            for each in self.commands
        ]

    @property
    def has_draws(self) -> bool:
        return any(each.draw for each in self.dispatches)

    def pixel_shader(self, draw: int) -> Dispatch | None:
        return next((each for each in self.dispatches[draw + 1 : draw + 2] if each.stage == "pixel"), None)

    def is_generator(self, dispatch: int) -> bool:
        """Whether it is our own kernel, which writes the packets of the indirect draw after it."""
        return any(each.draw and each.draw.is_generated for each in self.dispatches[dispatch + 1 :][:1])

    @cached_property
    def contexts(self) -> dict[int, int]:
        """For each draw, how often its GPU's state has changed. New arguments are no new state."""
        found: dict[int, int] = {}
        latest: dict[int, tuple[object, int]] = {}
        for number, each in enumerate(self.dispatches):
            if each.draw:
                shaders = (each, self.pixel_shader(number))
                state = each.draw.state, [shader and shader.program.signature.symbol for shader in shaders]
                before, count = latest.get(each.gpu, (state, 0))
                found[number] = count + (state != before)
                latest[each.gpu] = state, found[number]
        return found

    def before(self, dispatch: int) -> "Workload":
        """What was submitted earlier than this dispatch."""
        copies = tuple(each for each in self.copies if each.order < self.dispatches[dispatch].order)
        return replace(self, dispatches=self.dispatches[:dispatch], copies=copies)
