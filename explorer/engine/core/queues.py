"""The command processor and the ACEs: each queue opens its commands in order, and queues take turns."""

from explorer.engine.core.caches import acquire
from explorer.engine.core.commands import count_work
from explorer.engine.core.crew import hand_over
from explorer.engine.core.dispatcher import end_launch, start_next_group
from explorer.engine.core.dma import start_copy
from explorer.engine.core.graphics.pipeline import run_pipeline
from explorer.engine.core.schedule import wake
from explorer.engine.native.bindings import apart, routine
from explorer.engine.native.primitives import as_dwords
from explorer.engine.state.commands import Command, Queue
from explorer.engine.state.counters import TICK_BITS
from explorer.engine.state.graphics import Pipeline
from explorer.engine.state.system import Chip, Fault
from explorer.engine.state.waves import DispatchRecord


@routine
@apart
def dispatch(chip: Chip) -> None:
    if chip.pipeline and chip.pipeline.retired < chip.pipeline.opened:
        run_pipeline(chip, chip.pipeline)
    idle_queues, number = 0, chip.next_queue
    while idle_queues < chip.queue_count and not chip.system.fault:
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
    command = queue.current
    if not command:
        return False
    if not command.is_open:
        if (command.has_barrier and queue.running) or _waits(chip, command):
            return False
        if command.draw and not _takes_context(chip, chip.pipeline, command):
            return False
        _open(chip, queue, command)
    if not _is_ready(chip, queue):
        wake(chip, chip.dispatcher_actor, queue.ready_at)
        return False
    command.ready = queue.ready_at
    if command.draw:
        return _serve_draw(chip, chip.pipeline, command)
    if command.size:
        has_started = start_copy(chip, command)
        queue.current = command.following if has_started else command
        return has_started
    launch = chip.system.launches[command.number]
    if chip.system.fault or _is_outranked(chip, command):
        return False
    if launch.is_independent and launch.groups and chip.system.crew and not chip.system.sanitizer:
        hand_over(chip, chip.system.crew, launch)
        queue.current = command.following
        command.began = command.issued = chip.system.cycle
        return False
    if launch.groups and not start_next_group(chip, launch):
        return False
    if launch.started_groups <= 1:
        command.began = chip.system.cycle
    if launch.started_groups == launch.groups:
        queue.current, command.issued = command.following, chip.system.cycle
        if not launch.groups:
            end_launch(chip, launch)
    return True


@routine
def _takes_context(chip: Chip, pipeline: Pipeline, command: Command) -> bool:
    """A draw with new state needs a context that no unfinished draw has."""
    draw = pipeline.draws[command.draw - 1]
    if draw.context - pipeline.draws[pipeline.retired].context >= pipeline.contexts:
        pipeline.stalled_since = pipeline.stalled_since or chip.system.cycle
        return False
    pipeline.counters.context_stalls += (
        chip.system.cycle - pipeline.stalled_since if pipeline.stalled_since else 0
    )
    pipeline.counters.context_rolls += (
        command.draw > 1 and pipeline.draws[command.draw - 2].context != draw.context
    )
    pipeline.counters.draws += draw.records < 0
    pipeline.stalled_since = 0
    return True


@routine
def _serve_draw(chip: Chip, pipeline: Pipeline, command: Command) -> bool:
    """The queue goes on once the geometry engine has taken the draw's last triangle."""
    draw = pipeline.draws[command.draw - 1]
    if pipeline.opened < command.draw:
        pipeline.opened, command.began = command.draw, chip.system.cycle
        wake(chip, chip.dispatcher_actor, chip.system.cycle + 1)
        if draw.pixel:
            shader = command + 1
            shader.is_open, shader.start, shader.ready = 1, command.start, command.ready
            shader.began = shader.issued = command.began
    if draw.is_fetched:
        command.queue.current, command.issued = command.following, chip.system.cycle
    return draw.is_fetched != 0


@routine
def _is_ready(chip: Chip, queue: Queue) -> bool:
    return not chip.system.is_timed or queue.ready_at <= chip.system.cycle


@routine
def _waits(chip: Chip, command: Command) -> bool:
    for position in range(command.awaited_count):
        other = chip.system.commands[command.awaited[position]]
        if not other.end_order or (chip.system.is_timed and other.end > chip.system.cycle):
            return True
    return False


@routine
def _is_outranked(chip: Chip, command: Command) -> bool:
    """No wave is taken off the chip, but room that comes free is kept for the higher priority."""
    for number in range(chip.queue_count):
        other = chip.queues[number].current
        if other and other.priority > command.priority and other.is_open and _is_ready(chip, other.queue):
            return True
    return False


@routine
def _open(chip: Chip, queue: Queue, command: Command) -> None:
    """Behind a running command the launch overhead is hidden, but for reading the packet."""
    command.is_open, command.start = 1, chip.system.cycle
    packet_cycles = chip.pipeline.draw_cycles if command.draw else chip.packet_cycles
    queue.ready_at = (
        max(queue.ready_at + packet_cycles, chip.system.cycle)
        if queue.running
        else chip.system.cycle + (chip.copy_cycles if command.size else chip.launch_cycles)
    )
    queue.running += 1
    count_work(chip, queue.engine, 1)
    queue.engine.counters.commands += 1
    if command.size:
        return
    launch = chip.system.launches[command.number]
    if command.has_barrier and chip.system.cycle:
        acquire(chip)
    if chip.running_launches:  # it carries on round the CUs from where the others are
        launch.next_host = chip.next_host if chip.next_host < launch.host_count else 0
    chip.running_launches += 1
    if launch.patches:
        _read_grid(chip, launch)


@routine
def _read_grid(chip: Chip, launch: DispatchRecord) -> None:
    """An indirect dispatch's three counts go into its packet and its arguments."""
    counts = as_dwords(chip.system.memory + launch.physical_counts)
    for axis in range(3):
        if counts[axis] > launch.most_groups[axis]:
            chip.system.fault, chip.system.fault_pc = Fault.GRID_TOO_LARGE, launch.number
    for number in range(launch.patch_count):
        patch = launch.patches[number]
        patch.place[0] += patch.scale * counts[patch.axis]
    launch.groups_x, launch.groups_y = counts[0], counts[1]
    launch.groups = launch.groups_x * launch.groups_y * counts[2]
