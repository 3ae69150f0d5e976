"""The command processor: each queue opens its dispatches in order, and queues take turns to start groups."""

from explorer.engine.core.caches import acquire
from explorer.engine.core.dispatcher import end_launch, start_next_group
from explorer.engine.core.schedule import wake
from explorer.engine.native.bindings import routine
from explorer.engine.state.counters import TICK_BITS
from explorer.engine.state.system import Chip
from explorer.engine.state.waves import DispatchRecord, Queue


@routine
def dispatch(chip: Chip) -> None:
    idle_queues, number = 0, chip.next_queue
    while idle_queues < chip.queue_count:
        if chip.system.is_timed and chip.dispatcher_free_at >> TICK_BITS > chip.system.cycle:
            wake(chip, chip.dispatcher_actor, chip.dispatcher_free_at >> TICK_BITS)
            return
        queue = chip.queues[number]
        number = number + 1 if number + 1 < chip.queue_count else 0
        if _serve(chip, queue):
            idle_queues, chip.next_queue = 0, number
        else:
            idle_queues += 1


@routine
def _serve(chip: Chip, queue: Queue) -> bool:
    """False if the queue can do nothing now."""
    launch = queue.current
    if not launch:
        return False
    if not launch.is_open:
        if launch.has_barrier and queue.running:
            return False
        _open(chip, queue, launch)
    if launch.lacks_grid or (chip.system.is_timed and queue.ready_at > chip.system.cycle):
        wake(chip, chip.dispatcher_actor, queue.ready_at)
        return False
    if launch.groups and not start_next_group(chip, launch):
        return False
    if launch.started_groups == launch.groups:
        queue.current = launch.following
        if not launch.groups:
            end_launch(chip, launch)
    return True


@routine
def _open(chip: Chip, queue: Queue, launch: DispatchRecord) -> None:
    """Behind a running dispatch the launch overhead is hidden, but for reading the packet."""
    launch.is_open, launch.start = 1, chip.system.cycle
    queue.ready_at = (
        max(queue.ready_at + chip.packet_cycles, chip.system.cycle)
        if queue.running
        else chip.system.cycle + chip.launch_cycles
    )
    if launch.has_barrier and chip.system.cycle:
        acquire(chip)
    if chip.running_launches:  # it carries on round the CUs from where the others are
        launch.next_host = chip.next_host if chip.next_host < launch.host_count else 0
    queue.running += 1
    chip.running_launches += 1
    if launch.lacks_grid:
        chip.system.work = 0  # the caller reads an indirect dispatch's grid, and rewrites its arguments
