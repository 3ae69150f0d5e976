"""Where each dispatch of an experiment goes, what it waits for, and the copies around it."""

from dataclasses import replace
from typing import Any

import numpy as np

from explorer.engine.setup.checks import check_copy, check_gpu_number
from explorer.engine.workload import MAX_DISPATCHES, Copy, Dispatch, Pointer
from explorer.errors import InputError, located
from explorer.experiment.draws import declare_targets, read_draw, with_generator
from explorer.experiment.expressions import substitute
from explorer.experiment.memory import Memory
from explorer.experiment.model import Launch, Transfer
from explorer.limits import MAX_QUEUES
from explorer.runtime.elements import FLOAT, UINT, ElementType
from explorer.runtime.kernels import Kernels

_MOST_PRIORITY = 15


class Schedule:
    """It takes the dispatches in order. Their expressions see `memory.parameters` as it is then."""

    def __init__(self, memory: Memory, hive: int) -> None:
        self._memory, self._hive = memory, hive
        self.dispatches: list[Dispatch] = []
        self.copies: list[Copy] = []
        self._orders: list[range] = []  # of each dispatch, with the copies after it
        self._named: dict[str, int] = {}

    def add(self, dispatch: Dispatch, launch: Launch) -> None:
        memory = self._memory
        with located("gpu"):
            gpu = memory.integer(launch.gpu)
            check_gpu_number(gpu, self._hive)
        with located("barrier"):
            barrier = bool(memory.number(launch.barrier))
        with located("priority"):
            if (priority := memory.integer(launch.priority)) > _MOST_PRIORITY:
                raise InputError(f"it goes from 0 to {_MOST_PRIORITY}, not {priority:,}.")
        with located("name"):
            name = substitute(launch.name, memory.parameters)
        with located("wait_for"):
            awaited = [order for each in memory.items(launch.wait_for) for order in self._awaited(each)]
        queue, first = self._queue(launch.queue), self._next_order
        self._add_copies(launch, "copy_before", gpu, queue, tuple(awaited))
        order = self._next_order
        placed = replace(dispatch, name=name, gpu=gpu, queue=queue, barrier=barrier, priority=priority)
        after = (*awaited, *range(first, order))
        self.dispatches.append(replace(placed, order=order, after=after, indirect=self._counts(launch)))
        self._add_copies(launch, "copy_after", gpu, queue, (order,))
        self._named[name] = len(self._orders)
        self._orders.append(range(order, self._next_order))

    def add_pixel_shader(self, shader: Dispatch) -> None:
        vertex = self.dispatches[-1]
        self.dispatches.append(replace(shader, gpu=vertex.gpu, order=self._next_order, barrier=False))

    @property
    def _next_order(self) -> int:
        return len(self.dispatches) + len(self.copies)

    def _queue(self, value: Any) -> int:
        with located("queue"):
            if (queue := self._memory.integer(value)) >= MAX_QUEUES:
                raise InputError(f"queues are numbered 0 to {MAX_QUEUES - 1}, so there is no queue {queue}.")
        return queue

    def _awaited(self, value: Any) -> range:
        """A name, or how many dispatches back. A count that reaches past the first means none."""
        if isinstance(value, str) and (name := substitute(value, self._memory.parameters)) in self._named:
            return self._orders[self._named[name]]
        try:
            back = self._memory.integer(value)
        except InputError as error:
            raise InputError(
                f"give an earlier dispatch's name, or how many dispatches back: {error}"
            ) from None
        return self._orders[-back] if 0 < back <= len(self._orders) else range(0)

    def _add_copies(self, launch: Launch, key: str, gpu: int, queue: int, after: tuple[int, ...]) -> None:
        memory = self._memory
        transfer: Transfer
        for number, transfer in enumerate(getattr(launch, key), 1):
            with located(f"{key} {number}"):
                if len(self.copies) == MAX_DISPATCHES:
                    raise InputError(f"the repeats come to more than the limit of {MAX_DISPATCHES:,} copies.")
                source, to = self._end("from", transfer.from_), self._end("to", transfer.to)
                with located("bytes"):
                    rest = memory.arrays[source.buffer or ""].nbytes - source.offset
                    size = rest if transfer.bytes is None else memory.integer(transfer.bytes)
                own_queue = queue if transfer.queue is None else self._queue(transfer.queue)
                copy = Copy(to, source, size, gpu=gpu, queue=own_queue, order=self._next_order, after=after)
                if transfer.bytes is None or size:
                    check_copy(copy, memory.arrays)
                    self.copies.append(copy)

    def _end(self, key: str, text: str) -> Pointer:
        with located(key):
            pointer = self._memory.pointer(text, text, FLOAT)
            if pointer.buffer is None:
                raise InputError("a copy needs a buffer at each end.")
        return pointer

    def _counts(self, launch: Launch) -> Pointer | None:
        memory, name = self._memory, launch.indirect
        with located("indirect_offset"):
            offset = memory.integer(launch.indirect_offset)
            if offset and name is None:
                raise InputError("it goes with indirect, which names the buffer.")
            if offset % UINT.size:
                raise InputError(f"it counts bytes, and {offset} is not a multiple of {UINT.size}.")
        if name is None:
            return None
        with located("indirect"):
            array = memory.arrays[memory.buffer_for(name, name, UINT)]
            if array.dtype not in (np.uint32, np.int32):
                held = ElementType(array.dtype).name
                raise InputError(f"group counts are uint or int, but {name} holds {held}.")
            if offset + 3 * UINT.size > array.nbytes:
                raise InputError(
                    f"{name} has {array.nbytes} bytes, too few for three group counts at byte {offset}."
                )
        return Pointer(name, offset)


def add_shader(
    schedule: Schedule, kernels: Kernels, name: str | None, launch: Launch, memory: Memory
) -> None:
    if not launch.draw:
        if not (schedule.dispatches and (draw := schedule.dispatches[-1].draw)):
            raise InputError("a pixel shader follows its draw's vertex shader.")
        rows, columns = memory.arrays[draw.state.colour or draw.state.depth or ""].shape[:2]
        with located("pixel"):
            schedule.add_pixel_shader(kernels.shader(memory, "pixel", name, launch.args, rows * columns))
        return
    if memory.integer(launch.queue) or launch.copy_after:
        raise InputError("a draw goes in queue 0, the graphics queue, and takes no copy_after.")
    declare_targets(launch.draw, memory)
    draw = read_draw(launch.draw, memory)
    with located("vertex"):
        vertices = min(draw.vertices * draw.instances, 1 << 30) or 1 << 16
        vertex = replace(kernels.shader(memory, "vertex", name, launch.args, vertices), draw=draw)
    if launch.draw.rebinds:
        generator, vertex = with_generator(vertex, kernels.gpu, memory)
        schedule.add(generator, replace(launch, name="", barrier=True))
        launch = replace(launch, copy_before=(), wait_for=())
    schedule.add(vertex, launch)
