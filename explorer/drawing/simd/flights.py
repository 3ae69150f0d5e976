"""The instructions on their way through one SIMD, and why its other waves wait."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from explorer.drawing.moment import Moment
from explorer.drawing.simd.wording import destinations, in_brief
from explorer.engine.causes import Cause
from explorer.engine.inspection import WaveSnapshot
from explorer.engine.setup.costs import Cost, costs_of
from explorer.engine.state.code import Unit
from explorer.engine.state.waves import NEVER
from explorer.hardware import Gpu
from explorer.isa.program import Instruction, Program, Tally

UNKNOWN = NEVER  # the cycle of an answer that memory has not given yet
_RECENT = 32  # issues: more than can be in the ALUs' pipelines, or fit into a picture
_MOST_ACCESSES = 48  # of those under way: the ones whose answers come next
_REASONS = {
    Cause.VECTOR_MEMORY: ("waits for memory", "memory"),
    Cause.SCALAR_MEMORY: ("waits for a scalar load", "scalar load"),
    Cause.LDS: ("waits for the LDS's answer", "waits for the LDS", "LDS"),
    Cause.DEPENDENCY: ("needs an earlier result", "needs a result"),
    Cause.UNIT_BUSY: ("ready, awaits its turn", "awaits its turn"),
    Cause.MEMORY_QUEUE: ("ready, but load/store is full", "load/store is full"),
    Cause.LDS_QUEUE: ("ready, but the LDS is busy", "the LDS is busy"),
    Cause.BARRIER: ("waits at the barrier", "barrier"),
    Cause.INSTRUCTION_FETCH: ("waits for its code", "fetching"),
    Cause.CLAUSE_SWITCH: ("changes clause", "next clause"),
    Cause.BRANCH: ("refills after a jump", "jumped"),
}


class Flight(NamedTuple):
    """One execution of an instruction. Its wave waited from `since`, and it issued in `cycle`."""

    instruction: Instruction
    text: str
    result: str  # the registers that it writes
    wave: int
    exec_mask: int
    lanes: int
    unit: Unit
    since: int
    ready: int
    cause: Cause  # of the wait until `ready`
    queue_cause: Cause  # and from then on
    cycle: int
    ends: int  # the first cycle in which its unit is free again
    done: int | None  # the first in which its result can be read. None: it has none, or it is long past


class _Code:
    """What is looked up for each instruction of a program."""

    def __init__(self, gpu: Gpu, program: Program) -> None:
        self.gpu, self.program, self.costs = gpu, program, costs_of(gpu, program)
        self.tallies = np.array([-1 if each.tally is None else each.tally for each in program.instructions])
        self._words: dict[int, tuple[str, str]] = {}

    def words(self, pc: int) -> tuple[str, str]:
        if pc not in self._words:
            instruction = self.program.instructions[pc]
            self._words[pc] = in_brief(instruction), destinations(instruction)
        return self._words[pc]


_codes: list[_Code] = []  # a Program cannot be hashed, so the latest few are found by identity


def _code(gpu: Gpu, program: Program) -> _Code:
    code = next((each for each in _codes if each.program is program and each.gpu == gpu), None)
    if code is None:
        _codes[:] = [code := _Code(gpu, program), *_codes[:7]]
    return code


def _unit(cost: Cost) -> Unit:
    """Waits and barriers need no unit, and are shown with the branches."""
    return Unit.BRANCH if cost.unit == Unit.NONE else cost.unit


class Pipeline:
    """One SIMD, numbered over the chip, in the last cycle that ran."""

    def __init__(self, gpu: Gpu, simd: int, moment: Moment) -> None:
        self.gpu, self.selected, self._programs = gpu, moment.wave, moment.programs
        cu, self.number = divmod(simd, gpu.cu.simds)
        self._snapshot = snapshot = moment.snapshots.get(cu)
        self.now = (snapshot.cycle if snapshot else moment.cycle) - 1
        self.until_its_turn = (simd - self.now) % gpu.issue.interval
        resident = snapshot.waves if snapshot else ()
        self.waves = {wave.slot: wave for wave in resident if wave.simd == self.number}

    @cached_property
    def flights(self) -> list[Flight]:
        """The latest, the selected wave's, and older accesses that are still under way. Oldest first."""
        if not self._snapshot:
            return []
        issues = self._snapshot.issues
        issues = issues[np.flatnonzero(issues["simd"] == self.number)]
        answers = dict(self._answers(issues))
        awaited = sorted(
            (done, at) for at, done in answers.items() if done > self.now - self.gpu.issue.interval
        )
        kept = {*range(len(issues))[-_RECENT:], *(at for _, at in awaited[:_MOST_ACCESSES])}
        if self.selected is not None:
            kept.update(np.flatnonzero(issues["wave"] == self.selected)[-_RECENT // 2 :].tolist())
        order = sorted(kept)
        rows = (dict(zip(issues.dtype.names or (), row, strict=True)) for row in issues[order].tolist())
        return [self._flight(row, answers.get(at)) for at, row in zip(order, rows, strict=True)]

    def _answers(self, issues: NDArray[np.void]) -> Iterator[tuple[int, int]]:
        """A wave's accesses of one sort end in order, so its latest answers belong to its latest issues."""
        numbers, pcs = issues["wave"].copy(), issues["pc"]
        for wave in self.waves.values():
            if any(wave.answers):
                own = np.flatnonzero(numbers == wave.wave)[::-1]
                tallies = _code(self.gpu, self._programs[wave.dispatch]).tallies[pcs[own]]
                for tally in Tally:
                    if answers := wave.answers[tally]:
                        yield from zip(own[tallies == tally].tolist(), answers, strict=False)

    def _flight(self, issue: dict[str, int], answer: int | None) -> Flight:
        code, pc, cycle = _code(self.gpu, self._programs[issue["dispatch"]]), issue["pc"], issue["cycle"]
        instruction, cost = code.program.instructions[pc], code.costs[pc]
        lanes = code.program.resources.wave_size
        text, result = code.words(pc)
        ends = cycle + (cost.unit_cycles or cost.hold)
        if instruction.tally is not None:
            done = answer if answer is not None and answer > cycle else None
        else:
            done = max(cycle + cost.latency, ends + cost.pause) if result else None
        return Flight(
            *(
                instruction,
                text,
                result,
                issue["wave"],
                issue["exec_mask"] % (1 << lanes),
                lanes,
                _unit(cost),
            ),
            *(issue["since"], issue["ready"], Cause(issue["cause"]), Cause(issue["queue_cause"])),
            *(cycle, ends, done),
        )

    @cached_property
    def executing(self) -> dict[Unit, Flight]:
        return {each.unit: each for each in self.flights if each.cycle <= self.now < each.ends}

    def results(self, unit: Unit) -> list[Flight]:
        """Those written since the SIMD's last turn, then those to come, soonest first."""
        lately = self.now - self.gpu.issue.interval
        due = [
            each for each in self.flights if each.unit == unit and each.result and (each.done or 0) > lately
        ]
        return sorted((each for each in due if each.done), key=lambda each: each.done or 0)

    def next_of(self, wave: WaveSnapshot) -> tuple[Instruction, str, Unit]:
        """The instruction that the wave issues or waits to issue, its text and its unit."""
        code = _code(self.gpu, self._programs[wave.dispatch])
        return code.program.instructions[wave.pc], code.words(wave.pc)[0], _unit(code.costs[wave.pc])

    def reason(self, wave: WaveSnapshot) -> Sequence[str]:
        """Why a wave does not issue, longest wording first."""
        instruction, _, unit = self.next_of(wave)
        holder = self.executing.get(unit)
        if wave.cause == Cause.UNIT_BUSY and holder and holder.wave != wave.wave:
            return f"ready, behind wave {holder.wave}", f"behind wave {holder.wave}", "ready"
        if wave.cause == Cause.DEPENDENCY:
            own = (each for each in reversed(self.flights) if each.wave == wave.wave and each.result)
            for flight in own:
                if (flight.done or 0) > self.now and flight.instruction.writes & instruction.reads:
                    return f"needs {flight.result} first", f"needs {flight.result}", *_REASONS[wave.cause]
            if self.gpu.is_vliw:
                return "its last bundle is under way", "bundle under way"
        return _REASONS[wave.cause]
