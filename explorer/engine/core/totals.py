"""Brings a chip's counters up to date, whenever the clock stops. They would cost more if kept as it runs."""

from explorer.engine.causes import Cause
from explorer.engine.core.commands import count_work
from explorer.engine.native.bindings import routine
from explorer.engine.native.primitives import null_like
from explorer.engine.state.system import Chip
from explorer.engine.state.waves import DispatchRecord, Simd
from explorer.isa.kinds import Kind

_CAUSES, _KINDS = len(Cause), len(Kind)


@routine
def count_residency(chip: Chip, simd: Simd) -> None:
    simd.counters.wave_cycles += simd.wave_count * (chip.system.cycle - simd.counted_to)
    simd.counted_to = chip.system.cycle
    cu = simd.cu
    cu.counters.occupied += chip.system.cycle - cu.counted_to if cu.wave_count else 0
    cu.counted_to = chip.system.cycle


@routine
def keep_counting(chip: Chip, launch: DispatchRecord) -> None:
    """Its instructions are about to run."""
    if not launch.is_counted:
        launch.is_counted, launch.next_counted, chip.counted = 1, chip.counted, launch


@routine
def count_time(chip: Chip) -> None:
    for simd in range(chip.simd_count):
        count_residency(chip, chip.simds[simd])
    for number in range(chip.queue_engine_count):
        count_work(chip, chip.queue_engines[number], 0)
    for number in range(chip.dma_count):
        count_work(chip, chip.dma_engines[number], 0)


@routine
def count_instructions(chip: Chip) -> None:
    """By kind, and their waves' cycles by cause."""
    launch, chip.counted = chip.counted, null_like(chip.counted)
    while launch:
        following, launch.is_counted = launch.next_counted, 0
        _add_steps(chip, launch)
        if launch.ended_groups < launch.started_groups:
            keep_counting(chip, launch)
        launch = following


@routine
def _add_steps(chip: Chip, launch: DispatchRecord) -> None:
    """In place of what they added the last time."""
    for cause in range(_CAUSES):
        chip.cause_cycles[cause] -= launch.cause_cycles[cause]
        launch.cause_cycles[cause] = 0
    for kind in range(_KINDS):
        chip.kind_counts[kind] -= launch.kind_counts[kind]
        launch.kind_counts[kind] = 0
    for index in range(launch.step_count):
        step = launch.steps[index]
        launch.kind_counts[step.kind] += step.executions
        for cause in range(_CAUSES):
            launch.cause_cycles[cause] += step.stalls[cause]
    for cause in range(_CAUSES):
        chip.cause_cycles[cause] += launch.cause_cycles[cause]
    for kind in range(_KINDS):
        chip.kind_counts[kind] += launch.kind_counts[kind]
