"""The command processor: each queue opens its dispatches in order, and queues take turns to start groups."""

from explorer.engine.core.dispatcher import end_launch, start_next_group
from explorer.engine.core.schedule import wake
from explorer.engine.native.bindings import routine
from explorer.engine.state.counters import TICK_BITS
from explorer.engine.state.machine import Machine
from explorer.engine.state.waves import Launch, Queue


@routine
def dispatch(m: Machine) -> None:
    idle_queues, number = 0, m.next_queue
    while idle_queues < m.queue_count:
        if m.is_timed and m.dispatcher_free_at >> TICK_BITS > m.cycle:
            wake(m, m.dispatcher_actor, m.dispatcher_free_at >> TICK_BITS)
            return
        queue = m.queues[number]
        number = number + 1 if number + 1 < m.queue_count else 0
        if _serve(m, queue):
            idle_queues, m.next_queue = 0, number
        else:
            idle_queues += 1


@routine
def _serve(m: Machine, queue: Queue) -> bool:
    """False if the queue can do nothing now."""
    launch = queue.current
    if not launch:
        return False
    if not launch.is_open:
        if launch.has_barrier and queue.running:
            return False
        _open(m, queue, launch)
    if launch.lacks_grid or (m.is_timed and queue.ready_at > m.cycle):
        wake(m, m.dispatcher_actor, queue.ready_at)
        return False
    if launch.groups and not start_next_group(m, launch):
        return False
    if launch.started_groups == launch.groups:
        queue.current = launch.following
        if not launch.groups:
            end_launch(m, launch)
    return True


@routine
def _open(m: Machine, queue: Queue, launch: Launch) -> None:
    """Behind a running dispatch the launch overhead is hidden, but for reading the packet."""
    launch.is_open, launch.start = 1, m.cycle
    queue.ready_at = (
        max(queue.ready_at + m.packet_cycles, m.cycle) if queue.running else m.cycle + m.launch_cycles
    )
    if m.running_launches:  # it carries on round the CUs from where the others are
        launch.next_host = m.next_host if m.next_host < launch.host_count else 0
    queue.running += 1
    m.running_launches += 1
    if launch.lacks_grid:
        m.work = 0  # the caller reads an indirect dispatch's grid, and rewrites its arguments
