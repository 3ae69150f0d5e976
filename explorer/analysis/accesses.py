"""Which execution of a memory instruction is meant by a source line."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from explorer.analysis.findings import Finding
from explorer.analysis.hive import seat_of, shown_dispatches
from explorer.engine.access import Watch
from explorer.engine.replay import Frame
from explorer.engine.totals import Finished, groups_of
from explorer.errors import InputError, describe
from explorer.isa.microcode import Place, Special
from explorer.isa.program import Instruction, Program

_BY_LANE = (Special.MEMORY, Special.LDS, Special.IMAGE)


@dataclass(frozen=True)
class OnLine:
    """A wave's nth access on a source line. With no wave, the line's worst."""

    line: int
    wave: int | None = None  # within its dispatch
    nth: int = 0
    dispatch: int | None = None
    sort: str = ""  # as in `Finding.access`: the worst is of this sort, if the line has one


@dataclass(frozen=True)
class OfInstruction:
    """One instruction's worst execution, or the one that a wave issued in a cycle."""

    dispatch: int
    pc: int
    serial: int | None = None  # the wave's number in launch order
    cycle: int = 0


Choice = OnLine | OfInstruction


def is_access(instruction: Instruction) -> bool:
    return _has(instruction, *_BY_LANE, Special.SCALAR_LOAD)


def accesses_on(program: Program, line: int) -> tuple[int, ...]:
    """Instructions' indices. Scalar loads, which mostly fetch arguments, count only if there is no other."""
    own = [(pc, each) for pc, each in enumerate(program.instructions) if each.source_line == line]
    by_lane = tuple(pc for pc, each in own if _has(each, *_BY_LANE))
    return by_lane or tuple(pc for pc, each in own if is_access(each))


def pending_places(frame: Frame, programs: Sequence[Program]) -> set[Place]:
    """The registers of the frame's wave that wait for data. The core fills them at issue, ahead of time."""
    if not (wave := frame.wave) or not frame.registers:
        return set()
    instructions, left, places = programs[wave.dispatch].instructions, list(frame.registers.under_way), set()
    issues = np.concatenate([snapshot.issues for snapshot in frame.snapshots.values()])
    for pc in issues["pc"][issues["wave"] == wave.wave][::-1].tolist():
        if not any(left):
            break
        if (tally := instructions[pc].tally) is not None and left[tally]:
            left[tally] -= 1
            places |= instructions[pc].writes
    return places


def _has(instruction: Instruction, *operations: Special) -> bool:
    return any(
        isinstance(each.operation, Special) and each.operation in operations for each in instruction.micro_ops
    )


def watch_nth(run: Finished, line: int, wave: int, nth: int, dispatch: int | None) -> Watch:
    for name, value in (("wave", wave), ("nth", nth), ("dispatch", dispatch or 0)):
        if not hasattr(value, "__index__") or value < 0:
            raise InputError(f"{name} is a whole number from 0, not {describe(value)}.")
    _check_dispatch(run, dispatch)
    number, pcs = _candidates(run, line, dispatch)[0]
    chosen = run.workload.dispatches[number]
    if wave >= (waves := groups_of(run, number) * chosen.demand.waves):
        if not waves:
            raise InputError(f"No wave of {chosen.program.signature.name} ran in dispatch {number}.")
        raise InputError(f"The dispatch's waves are numbered 0 to {waves - 1:,}, so it has no wave {wave:,}.")
    return Watch(number, pcs, wave, is_ordinal=True, skip=nth)


def watch_worst(run: Finished, line: int, dispatch: int | None = None, sort: str = "") -> Watch:
    def rank(place: tuple[int, int]) -> tuple[bool, int]:
        return _is_of_sort(run, *place, sort), run.worst_accesses[place[0]][place[1], 0]

    _check_dispatch(run, dispatch)
    places = [(number, pc) for number, pcs in _candidates(run, line, dispatch) for pc in pcs]
    return _worst_of(run, *max(places, key=rank), f"No wave made an access on line {line}.")


def _is_of_sort(run: Finished, dispatch: int, pc: int, sort: str) -> bool:
    totals = run.profile(dispatch)[pc]
    if sort == "LDS":
        return bool(totals["conflict_cycles"])
    kind = run.workload.dispatches[dispatch].program.instructions[pc].kind
    return bool(totals["lines"]) and sort in ("memory", kind.label)


def _worst_of(run: Finished, dispatch: int, pc: int, if_none: str) -> Watch:
    cost, cycle, wave = run.worst_accesses[dispatch][pc].tolist()
    if not cost:
        raise InputError(if_none)
    return Watch(dispatch, (pc,), wave, cycle=cycle)


def watch_for(run: Finished, choice: Choice) -> Watch:
    if isinstance(choice, OnLine):
        if choice.wave is None and not choice.nth:
            return watch_worst(run, choice.line, choice.dispatch, choice.sort)
        return watch_nth(run, choice.line, choice.wave or 0, choice.nth, choice.dispatch)
    if choice.serial is None:
        return _worst_of(run, choice.dispatch, choice.pc, "No wave made an access with that instruction.")
    return Watch(choice.dispatch, (choice.pc,), choice.serial, cycle=choice.cycle)


def never_came(watch: Watch) -> InputError:
    if watch.skip:
        return InputError(f"Wave {watch.wave} does not make {watch.skip + 1:,} accesses on that line.")
    return InputError(f"Wave {watch.wave} makes no access on that line.")


def shown_by(finding: Finding) -> OnLine | None:
    return OnLine(finding.line, sort=finding.access) if finding.line and finding.access else None


def most_telling(run: Finished, findings: Iterable[Finding]) -> Choice:
    """The access of the first finding about memory; else the instruction that wastes or moves most."""
    if found := next(filter(None, map(shown_by, findings)), None):
        return found

    def rank(place: tuple[int, int]) -> tuple[bool, int, int]:
        totals = run.profile(place[0])[place[1]]
        instruction = run.workload.dispatches[place[0]].program.instructions[place[1]]
        waste = totals["lines"] - totals["ideal_lines"] + totals["conflict_cycles"]
        return _has(instruction, *_BY_LANE), waste, totals["lines"]

    places = [
        (number, pc)
        for number in shown_dispatches(run.workload)
        if not run.workload.is_generator(number)
        for pc in run.worst_accesses[number][:, 0].nonzero()[0].tolist()
    ]
    if not places:
        who = seat_of(run.workload).words() or "This run"
        raise InputError(f"{who} made no access to memory or LDS.")
    return OfInstruction(*max(places, key=rank))


def _check_dispatch(run: Finished, dispatch: int | None) -> None:
    if dispatch is not None and not 0 <= dispatch < len(run.workload.dispatches):
        raise InputError(f"The run's dispatches are numbered 0 to {len(run.workload.dispatches) - 1}.")


def _candidates(run: Finished, line: int, dispatch: int | None) -> list[tuple[int, tuple[int, ...]]]:
    programs = {
        number: each.program
        for number, each in enumerate(run.workload.dispatches)
        if dispatch in (None, number)
    }
    found = [(number, pcs) for number, program in programs.items() if (pcs := accesses_on(program, line))]
    if not found:
        lines = {
            each.source_line
            for program in programs.values()
            for each in program.instructions
            if is_access(each)
        }
        others = ", ".join(map(str, sorted(lines - {0}))) or "none"
        raise InputError(
            f"Line {describe(line)} has no memory or LDS instruction. The lines with one: {others}."
        )
    if run.workload.hive == 1:
        return found
    # The panes show one GPU's waves, so another's access is chosen only if that one makes none here.
    shown = set(shown_dispatches(run.workload))
    made = [(number, pcs) for number, pcs in found if run.profile(number)["executions"][list(pcs)].any()]
    return [each for each in made if each[0] in shown] or made or found
