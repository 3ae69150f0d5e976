"""Gives the arithmetic that runs most often machine code of its own, which `native/fused.py` builds.

A stretch is compiled once interpreting it has cost about as much as compiling it will. So a small kernel is
never kept waiting, and no run takes much longer than it would have.
"""

import threading
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from explorer.engine.native.stretch import MODE_OPERAND, Op, Stretch
from explorer.engine.setup.batch import Batch
from explorer.engine.setup.linking import Loaded
from explorer.engine.setup.storage import Table
from explorer.isa.microcode import Special

HOT_EXECUTIONS = 150_000
_LOOK_INSTRUCTIONS = 100_000  # between two looks at what has run
_LONGEST = 64  # micro-ops, after which a stretch ends with its instruction
_MOST_AT_ONCE = 128  # micro-ops, so that a run can still be stopped at once
_MOST_KNOWN = 20_000  # stretches. Their code is kept, because a checkpoint may point to it


@dataclass(eq=False)
class _Heat:
    """Of one stretch, in all the programs and runs of this process."""

    stretch: Stretch
    executions: int = 0
    address: int = 0

    @property
    def is_due(self) -> bool:
        return self.executions >= HOT_EXECUTIONS and not self.address


_known: dict[Stretch, _Heat] = {}
_lock = threading.Lock()


class Stretches:
    """One program's."""

    def __init__(self, loaded: Loaded) -> None:
        code, program = loaded.micro_code, loaded.program
        is_first = np.diff(code["step_index"], prepend=-1, append=-1) != 0  # of its instruction
        operands = map(tuple, code["operands"].tolist())
        ops = tuple(map(Op, code["operation"].tolist(), operands, is_first.tolist()))
        size, mode = program.resources.wave_size, program.entry.mode
        self._spans = [each for each in _spans(loaded, is_first) if len(each) > 1]
        goes_on = (~is_first[1:] | (loaded.steps["is_jump"][code["step_index"]] != 0)).tolist()
        self._stretches = [
            Stretch(ops[each.start : each.stop], size, mode, goes_on[each[-1]]) for each in self._spans
        ]
        self._heats: dict[int, _Heat] = {}  # of those that have run
        self.pcs = code["step_index"][[each.start for each in self._spans]]

    def warm(self, executions: Table) -> None:
        for number in np.flatnonzero(executions > 0).tolist():
            stretch = self._stretches[number]
            if number not in self._heats and len(_known) < _MOST_KNOWN:
                self._heats[number] = _known.setdefault(stretch, _Heat(stretch))
            if heat := self._heats.get(number):
                heat.executions += int(executions[number])

    def compile_some(self) -> bool:
        """False if none that is hot was left."""
        hot = [each for each in dict.fromkeys(self._heats.values()) if each.is_due]
        if hot:
            from explorer.engine.native.fused import compile_stretches  # most processes never need it

            sizes = np.cumsum([len(each.stretch.ops) for each in hot])
            taken = hot[: np.searchsorted(sizes, _MOST_AT_ONCE) + 1]
            for heat, address in zip(taken, compile_stretches([each.stretch for each in taken]), strict=True):
                heat.address = address
        return bool(hot)

    def install(self, micro_code: Table) -> None:
        for number, heat in self._heats.items():
            if heat.address:
                span = self._spans[number]
                micro_code["fused_ops"][span.start], micro_code["fused"][span.start] = len(span), heat.address


def _spans(loaded: Loaded, is_first: Table) -> list[range]:
    """Of micro-ops that are only arithmetic, and that a wave always executes together."""
    code, steps, program = loaded.micro_code, loaded.steps, loaded.program
    is_special = (code["operation"] < 0) & (code["operation"] != -Special.SPLAT)
    sets_mode = code["operands"][:, 1] == MODE_OPERAND  # a stretch is compiled for one
    starts_run = np.roll(steps["run_end"], 1) <= steps["index"]
    starts_run[[program.entry.instruction, *(each.target for each in program.instructions)]] = True
    is_cut = np.append(is_special, True) | np.append(True, is_special | sets_mode)
    is_cut[:-1] |= np.diff(starts_run.cumsum()[code["step_index"]], prepend=0) > 0
    spans = []
    for start, end in pairwise(np.flatnonzero(is_cut).tolist()):
        for position in range(start + 1, end + 1) if not is_special[start] else ():
            if position == end or (position - start >= _LONGEST and is_first[position]):
                spans.append(range(start, position))
                start = position
    return spans


class Fuser:
    """Watches one batch."""

    def __init__(self, batch: Batch) -> None:
        self._batch, self._looked_at = batch, 0
        self._counted: dict[int, Table] = {}  # by dispatch: its stretches' executions at the last look
        self._is_over = np.zeros(len(batch.table), bool)

    def look(self, instructions: int) -> None:
        """While the core is at rest, when the batch has run so many."""
        if abs(instructions - self._looked_at) < _LOOK_INSTRUCTIONS:
            return
        self._looked_at, batch = instructions, self._batch
        with _lock:
            for number in np.flatnonzero((batch.table["started_groups"] > 0) & ~self._is_over).tolist():
                self._look_at(number)
        self._is_over = batch.commands["end_order"][: len(batch.table)] > 0

    def _look_at(self, dispatch: int) -> None:
        loaded = self._batch.module.load(self._batch.workload.dispatches[dispatch].program)
        prepared = loaded.program.prepared
        own = prepared[Stretches] = prepared.get(Stretches) or Stretches(loaded)
        executions = self._batch.steps[dispatch]["executions"][own.pcs]
        own.warm(executions - self._counted.get(dispatch, 0))
        self._counted[dispatch] = executions
        own.compile_some()
        own.install(loaded.micro_code)
