"""Ordered append: the waves of a dispatch stand in a line, in the order in which they started.

A wave takes its nth turn at the GDS once the wave before it has passed on its own nth, or has left the line.
"""

from explorer.engine.core.waiting import resume, waits_for_turn
from explorer.engine.native.bindings import apart, routine
from explorer.engine.native.primitives import null_like
from explorer.engine.state.system import Chip
from explorer.engine.state.waves import IN_LINE, LEFT_LINE, RUNNABLE, Wave


@routine
def join_line(wave: Wave) -> None:
    launch = wave.launch
    wave.earlier, wave.later, wave.turns = launch.last_in_line, null_like(wave), 0
    if wave.earlier:
        wave.earlier.later = wave
    launch.last_in_line = wave


@routine
def pass_turn(chip: Chip, wave: Wave) -> None:
    wave.turns += 1
    call_next(chip, wave)


@routine
@apart
def leave_line(chip: Chip, wave: Wave) -> None:
    if wave.turns == LEFT_LINE:
        return
    if wave.earlier:
        wave.earlier.later = wave.later
    if wave.later:
        wave.later.earlier = wave.earlier
    else:
        wave.launch.last_in_line = wave.earlier
    call_next(chip, wave)
    wave.earlier = wave.later = null_like(wave)
    wave.turns = LEFT_LINE


@routine
@apart
def call_next(chip: Chip, wave: Wave) -> None:
    """If the wave behind this one is waiting, it looks again."""
    later = wave.later
    if later and later.blocked_on == IN_LINE and not waits_for_turn(chip, later):
        later.blocked_on = RUNNABLE
        if chip.system.is_timed:
            resume(chip, later, chip.system.cycle + 1)
