"""Hands a dispatch to the workers of `workers.py`, and gathers what they have done."""

from explorer.engine.core.dispatcher import end_launch, resident_groups
from explorer.engine.core.totals import keep_counting
from explorer.engine.native.bindings import apart, routine
from explorer.engine.native.primitives import move_records, null_like, quotient
from explorer.engine.state.system import Chip, Crew, Worker
from explorer.engine.state.waves import DispatchRecord
from explorer.isa.microcode import Space


@routine
@apart
def hand_over(chip: Chip, crew: Crew, launch: DispatchRecord) -> None:
    places = min(resident_groups(chip, launch), min(launch.groups, chip.system.pool.groups_per_gpu))
    crew.launch, crew.end, crew.places = launch, launch.groups, places
    crew.claimed = crew.is_pausing = 0
    crew.resident_waves = places * launch.waves_per_group
    crew.enlisted = min(crew.size, places)
    for number in range(crew.enlisted):
        worker = crew.workers[number]
        move_records(worker.chip, chip, 1)
        move_records(worker.system, chip.system, 1)
        worker.chip.system, worker.system.is_worker = worker.system, 1
        worker.chip.patterns = worker.patterns
        worker.chip.scratch.frame[Space.TEMPORARY] = worker.temporaries
        worker.simd = chip.simds[number * chip.simds_per_cu]  # for the counters of its CU
        worker.next_place = quotient(places * number, crew.enlisted)
        worker.last_place = quotient(places * (number + 1), crew.enlisted)
        worker.next_rank = worker.last_rank = 0
        worker.appetite = 1
        worker.free = worker.aside = null_like(worker.free)


@routine
@apart
def gather_shares(chip: Chip, crew: Crew) -> None:
    """For the sake of the budget, a cycle is an instruction of every wave that the chip would hold."""
    launch, is_busy = crew.launch, crew.claimed < crew.end
    keep_counting(chip, launch)
    for number in range(crew.enlisted):
        worker = crew.workers[number]
        crew.uncounted += worker.instructions
        _take_totals(chip, launch, worker)
        if worker.aside or worker.next_rank < min(worker.last_rank, crew.end):
            is_busy = True
    cycles = quotient(crew.uncounted, crew.resident_waves)
    crew.uncounted -= cycles * crew.resident_waves
    chip.system.cycle += cycles
    for number in range(crew.enlisted):
        crew.workers[number].system.cycle = chip.system.cycle
    crew.resident_waves = (
        max(min(crew.places, launch.groups - launch.ended_groups), 1) * launch.waves_per_group
    )
    crew.is_pausing, launch.started_groups = 0, crew.claimed
    if not is_busy:
        crew.launch, chip.system.fault = null_like(launch), crew.fault
        if not crew.fault:
            end_launch(chip, launch)


@routine
def _take_totals(chip: Chip, launch: DispatchRecord, worker: Worker) -> None:
    executions = 0
    for index in range(launch.step_count if worker.instructions else 0):
        step = launch.steps[index]
        executions += worker.entries[index]
        step.executions += executions
        worker.entries[index] = 0
        executions *= not step.action
    chip.instructions += worker.instructions
    worker.simd.counters.instructions += worker.instructions
    if worker.ended_waves:
        chip.instructions_at_last_end = chip.instructions
    chip.ended_waves += worker.ended_waves
    chip.epochs = max(chip.epochs, worker.chip.epochs)
    launch.ended_groups += worker.ended_groups
    worker.instructions = worker.ended_waves = worker.ended_groups = 0
