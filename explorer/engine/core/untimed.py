"""Functional mode. The resident waves take turns, so that one that spins lets the others go on."""

from explorer.engine.core.arbiter import next_rank, oldest_ready, wave_of
from explorer.engine.core.crew import gather_shares
from explorer.engine.core.execute import execute
from explorer.engine.core.flow import act
from explorer.engine.core.queues import dispatch
from explorer.engine.core.waiting import count_issue, waits_for_turn
from explorer.engine.native.bindings import routine
from explorer.engine.state.system import Chip
from explorer.engine.state.waves import BLOCKED, ENDED, RUNNABLE, Simd, Wave
from explorer.isa.program import Action

_SLICE = 512  # instructions


@routine
def run_untimed(chip: Chip, until: int) -> None:
    """A round counts as many cycles as its longest turn had instructions, for the sake of the budget."""
    crew = chip.system.crew
    if crew and crew.launch:
        gather_shares(chip, crew)
        return
    while (
        chip.system.cycle < until
        and chip.system.work > 0
        and not chip.system.is_finished
        and not chip.system.fault
    ):
        if chip.next_simd == 0:
            dispatch(chip)
            if crew and crew.launch:
                return
        simd = chip.simds[chip.next_simd]
        rank = _oldest(chip, simd, 0)
        while rank != BLOCKED and not chip.system.fault:
            wave = wave_of(chip, simd, chip.bench_count, rank)
            if wave.blocked_on == RUNNABLE:
                _run_slice(chip, wave)
            rank = _oldest(chip, simd, next_rank(rank, wave.blocked_on == ENDED))
        chip.next_simd += 1
        if chip.next_simd == chip.simd_count:
            chip.system.cycle += chip.longest_slice
            chip.system.work *= chip.longest_slice > 0  # it waits for another GPU, or has nothing to do
            chip.next_simd = chip.longest_slice = 0


@routine
def _oldest(chip: Chip, simd: Simd, first_rank: int) -> int:
    return oldest_ready(simd, chip.bench_count, BLOCKED, 0, first_rank)


@routine
def _run_slice(chip: Chip, wave: Wave) -> None:
    executed = 0
    while executed < _SLICE:
        step = wave.step
        executed += 1
        if step.action >= Action.HOLD_TURN and waits_for_turn(chip, wave):
            break
        count_issue(chip, wave, step, 1)
        if step.index >= wave.executed_to:
            execute(chip, wave, step)
        if chip.system.fault:
            break
        if not step.action:
            wave.step = step + 1
        elif not act(chip, wave, step):
            break
    chip.system.work -= executed
    chip.longest_slice = max(chip.longest_slice, executed)
