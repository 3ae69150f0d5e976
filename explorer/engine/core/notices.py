"""Flags an instruction with a warning. The run goes on."""

from explorer.engine.core.locking import lock, unlock
from explorer.engine.native.bindings import routine
from explorer.engine.state.code import MicroCode, Note
from explorer.engine.state.system import Chip
from explorer.engine.state.waves import Wave


@routine
def give_notice(chip: Chip, wave: Wave, code: MicroCode, notice: int, first: int, second: int) -> None:
    note(chip, wave, wave.launch.steps[code.step_index].notice, notice, first, second)


@routine
def note(chip: Chip, wave: Wave, kept: Note, kind: int, first: int, second: int) -> None:
    """The first is kept. Where groups run side by side, that is the first of the first group."""
    rank = wave.group.rank
    if not kept.kind or rank < kept.rank:
        lock(chip.system.crew)
        if not kept.kind or rank < kept.rank:
            kept.kind, kept.rank, kept.first, kept.second = kind, rank, first, second
        unlock(chip.system.crew)
