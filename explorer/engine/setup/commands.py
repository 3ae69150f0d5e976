"""A workload's dispatches and copies, as commands in each GPU's queues."""

from collections.abc import Mapping, Sequence

import numpy as np

from explorer.engine.setup.address_space import Allocation
from explorer.engine.setup.chip import ChipTables
from explorer.engine.setup.storage import Storage, Table, address, assign
from explorer.engine.state.commands import Command, Engine, Queue
from explorer.engine.state.counters import EngineCounters
from explorer.engine.workload import Workload


def build_commands(workload: Workload, buffers: Mapping[str, Allocation], storage: Storage) -> Table:
    """In the order of `Workload.commands`."""
    table = storage.allocate(Command, len(workload.commands))
    for number, (record, command, awaited) in enumerate(
        zip(table, workload.commands, workload.awaited, strict=True)
    ):
        assign(record, number=number, has_barrier=command.barrier, awaited_count=len(awaited))
        if awaited:
            record["awaited"] = address(storage.keep(np.array(awaited, np.int64)))
    table["priority"][: len(workload.dispatches)] = [each.priority for each in workload.dispatches]
    for record, copy in zip(table[len(workload.dispatches) :], workload.copies, strict=True):
        source, to = (buffers[each.buffer or ""].physical + each.offset for each in (copy.source, copy.to))
        assign(record, size=copy.nbytes, source=source, to=to)
    return table


def build_queues(
    workload: Workload, commands: Table, chips: Sequence[ChipTables], storage: Storage
) -> list[Table]:
    """By GPU. Queues go round a chip's ACEs, but the command processor itself runs one that draws."""
    tables = []
    for gpu, chip in enumerate(chips):
        members = {queue: numbers for (on, queue), numbers in workload.queues.items() if on == gpu}
        queues = storage.allocate(Queue, len(members))[: len(members)]
        for position, (queue, numbers) in enumerate(members.items()):
            engine = address(chip.queue_engines, queue % len(chip.queue_engines))
            if commands["draw"][numbers].any() and workload.gpu.product.compute_engines:
                engine = address(processor := storage.allocate(Engine, 1))
                processor["counters"] = address(storage.allocate(EngineCounters, 1))
            assign(queues[position], current=address(commands, numbers[0]), engine=engine)
            commands["queue"][numbers] = address(queues, position)
            commands["following"][numbers[:-1]] = address(commands, np.array(numbers[1:], int))
        tables.append(queues)
    return tables
