"""Functional mode for a dispatch whose groups do not depend on their order: each host core takes some.

A worker runs one group at a time, which then stays in the host's caches. One that takes long is set aside for
the next, up to as many as the chip would hold, so that groups which wait for one another still end.
"""

from explorer.engine.core.execute import execute_block
from explorer.engine.core.flow import act
from explorer.engine.core.locking import lock, unlock
from explorer.engine.core.pool import begin_group, lay_out
from explorer.engine.native.bindings import apart, routine
from explorer.engine.native.primitives import clear_bytes, null_like, quotient
from explorer.engine.state.system import Crew, Fault, Worker
from explorer.engine.state.waves import RUNNABLE, Group, Wave
from explorer.isa.microcode import SCALAR_DWORDS

_WAVE_TURN, _GROUP_TURN = 2048, 1 << 15  # instructions
_MOST_CLAIMED = 64


@routine
def run_share(worker: Worker, until: int, work: int) -> None:
    """About `work` instructions. It stops sooner if another worker has, so that none waits for long."""
    crew = worker.system.crew
    work = min(work, min(until - worker.system.cycle, work) * crew.resident_waves)
    group = _next_group(worker, crew)
    while group:
        executed = _run_turn(worker, group, min(work, _GROUP_TURN)) if group.rank < crew.end else 0
        work -= executed
        if worker.system.fault:
            _keep_fault(worker, crew, group)
        elif group.live_waves and group.rank < crew.end:
            _set_aside(worker, group)
        else:
            _end(worker, group, executed)
        if work <= 0 or crew.is_pausing:
            crew.is_pausing = 1
            return
        group = _next_group(worker, crew)


@routine
def _next_group(worker: Worker, crew: Crew) -> Group:
    has_room = True if worker.free else worker.next_place < worker.last_place
    if has_room and worker.next_rank == worker.last_rank and crew.claimed < crew.end:
        lock(crew)
        worker.next_rank = crew.claimed
        worker.last_rank = crew.claimed = max(min(crew.claimed + worker.appetite, crew.end), crew.claimed)
        unlock(crew)
    if has_room and worker.next_rank < min(worker.last_rank, crew.end):
        return _start(worker, crew)
    group = worker.aside
    if group:
        worker.aside = group.next_turn
    return group


@routine
def _start(worker: Worker, crew: Crew) -> Group:
    """What a place held before would depend on the number of cores, so it is cleared."""
    launch, group = crew.launch, worker.free
    if group:
        worker.free = group.next_turn
    else:
        group = lay_out(worker.system.pool, worker.next_place)
        worker.next_place += 1
    clear_bytes(group.lds, launch.lds_bytes)
    for number in range(launch.waves_per_group):
        wave = group.waves[number]
        clear_bytes(wave.scalars, 4 * SCALAR_DWORDS)
        clear_bytes(wave.vectors, launch.vector_bytes)
        if launch.scratch_bytes:
            clear_bytes(wave.scratch, launch.scratch_bytes * launch.wave_size)
        wave.cu, wave.serial = worker.simd.cu, worker.next_rank * launch.waves_per_group + number
    begin_group(worker.chip, group, launch, worker.next_rank)
    group.rank, group.next_wave = worker.next_rank, 0
    worker.next_rank += 1
    return group


@routine
def _run_turn(worker: Worker, group: Group, work: int) -> int:
    """The waves' order does not depend on where a turn ends."""
    executed = 0
    while group.live_waves and executed < work and not worker.system.fault:
        wave = group.waves[group.next_wave]
        group.next_wave = group.next_wave + 1 if group.next_wave + 1 < group.launch.waves_per_group else 0
        if wave.blocked_on == RUNNABLE:
            alive = group.live_waves
            executed += _run_wave(worker, wave)
            if group.live_waves < alive:
                worker.ended_waves += 1
    worker.instructions += executed
    return executed


@routine
def _run_wave(worker: Worker, wave: Wave) -> int:
    chip, executed = worker.chip, 0
    while executed < _WAVE_TURN:
        first = wave.step
        worker.entries[first.index] += 1
        executed += first.block_steps
        execute_block(chip, wave, first)
        if worker.system.fault or not act(chip, wave, wave.step):
            break
    return executed


@routine
def _set_aside(worker: Worker, group: Group) -> None:
    group.next_turn, worker.appetite = null_like(group), 1
    if worker.aside:
        worker.last_aside.next_turn = group
    else:
        worker.aside = group
    worker.last_aside = group


@routine
def _end(worker: Worker, group: Group, executed: int) -> None:
    """Short groups are claimed several at a time, so that the cores seldom meet."""
    group.next_turn, worker.free = worker.free, group
    worker.ended_groups += 1
    worker.appetite = min(2 * worker.appetite, min(quotient(_GROUP_TURN, executed + 1) + 1, _MOST_CLAIMED))
    if group.stay:
        group.stay.end = worker.system.cycle + 1


@routine
@apart
def _keep_fault(worker: Worker, crew: Crew, group: Group) -> None:
    """The groups before it go on, so that the first group's fault is reported, on any number of cores."""
    own, kept = worker.system, crew.system
    lock(crew)
    if group.rank < crew.end:
        crew.end, crew.fault = group.rank, own.fault
        kept.fault_wave, kept.fault_pc, kept.fault_lane = own.fault_wave, own.fault_pc, own.fault_lane
        kept.fault_address, kept.fault_access = own.fault_address, own.fault_access
    unlock(crew)
    own.fault = Fault.NONE
