"""Writes a dispatch's reliefs into its own copy of the steps."""

from collections.abc import Sequence

import numpy as np

from explorer.engine.relief import Relief
from explorer.engine.setup.encoding import encode_issue
from explorer.engine.setup.storage import Table
from explorer.engine.state.code import Extra, Unit
from explorer.engine.state.waves import TALLY_RING
from explorer.isa.kinds import Kind
from explorer.isa.program import Program, Tally

_ITERATIONS_AHEAD = 3
_ALU_CLAUSE = Extra.ENTERS_ALU | Extra.LEAVES_ALU


def relieve(steps: Table, program: Program, by_instruction: Sequence[Relief]) -> None:
    reliefs = np.array(by_instruction)
    steps["relief"] = np.where(reliefs < Relief.SKIPPED, reliefs, Relief.NONE)
    steps["extras"][reliefs == Relief.FREE] &= ~Extra.USES_LDS
    _close_up(steps, np.isin(reliefs, (Relief.FREE, Relief.SKIPPED)))
    steps["code_line"][reliefs == Relief.CACHED] = 0
    steps["hold"][(reliefs == Relief.SKIPPED) & _is_done_ahead(steps, program)] = 0
    if (overlapped := reliefs == Relief.OVERLAPPED).any():
        # Only so many waves may be in ALU clauses, which would leave nobody to take the free turns.
        steps["port"][overlapped | (steps["port"] == Unit.ALU_CLAUSE)] = Unit.NONE
        steps["extras"] &= ~_ALU_CLAUSE
        for name in ("unit", "unit_cycles", "port_cycles"):
            steps[name][overlapped] = 0
    prefetched = np.isin(reliefs, (Relief.PREFETCHED, Relief.REUSED))
    is_load, waits = steps["kind"] == Kind.LOAD, steps["waits"][:, Tally.VECTOR_MEMORY]
    counted = prefetched & (steps["tally"] == Tally.VECTOR_MEMORY) & (is_load | (steps["kind"] == Kind.STORE))
    # Each loop is a stretch of its own.
    loops = np.cumsum(prefetched != np.roll(prefetched, 1))
    ahead = _ITERATIONS_AHEAD * np.bincount(loops, counted)[loops]
    eased = prefetched & ~counted & (waits >= 0)
    waits[eased] = np.minimum(waits + ahead, TALLY_RING - 2)[eased]
    encode_issue(steps)


def _close_up(steps: Table, is_gone: Table) -> None:
    """The mended code would lack these instructions, and so have fewer lines to fetch."""
    sizes = np.diff(steps["address"], append=steps["address"][-1])
    lines_per_byte = np.ptp(steps["code_line"]) / max(sizes.sum(), 1)
    if is_gone.any():
        steps["code_line"] = steps["code_line"][0] + np.cumsum(sizes * ~is_gone) * lines_per_byte


def _is_done_ahead(steps: Table, program: Program) -> Table:
    """Whether it always has its effect along with the instruction before it, and has nothing to wait for."""
    is_done = np.roll(steps["run_end"], 1) > steps["index"]
    is_done[[0, program.entry.instruction, *(each.target for each in program.instructions)]] = False
    for pc in np.flatnonzero(steps["hold"][:-1] == 0):  # one that takes no turn starts no run
        is_done[pc + 1] &= is_done[pc]
    plain: Table = is_done & (steps["has_waits"] == 0) & (steps["extras"] & _ALU_CLAUSE == 0)
    return plain
