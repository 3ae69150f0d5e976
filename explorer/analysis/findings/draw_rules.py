"""Suspects in shaders and in the order of draws. A shader cannot run alone, so a trial repeats the run."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from explorer.analysis.findings import compute_rules, memory_rules
from explorer.analysis.findings.bench import MOST_EFFORT
from explorer.analysis.findings.bound import context_share, limiting_shares, working_activity
from explorer.analysis.findings.code import Code
from explorer.analysis.findings.evidence import Evidence, Finding, Suspect
from explorer.analysis.findings.remedies import Remedy, relieving, thinned
from explorer.engine import Simulation
from explorer.engine.relief import Relief
from explorer.engine.state.graphics import Blend, DepthTest
from explorer.engine.totals import Finished
from explorer.engine.workload import Dispatch, Pointer, Workload
from explorer.errors import ExplorerError
from explorer.hardware import load_gpu
from explorer.isa.kinds import Kind

_BUDGET = 3 * MOST_EFFORT  # for all the trials of one run
_MOST_CONTEXTS = 64  # that a model may have
_OVERDRAW = 1.5  # pixels shaded for each one that shows
_OR_EQUAL = {
    **dict.fromkeys((DepthTest.LESS, DepthTest.LESS_EQUAL), DepthTest.LESS_EQUAL),
    **dict.fromkeys((DepthTest.GREATER, DepthTest.GREATER_EQUAL), DepthTest.GREATER_EQUAL),
}


@dataclass(frozen=True)
class DrawCase:
    shader: str  # empty if it is about the draws themselves
    suspect: Suspect
    share: float  # a guess at the part of the run that the suspect is about
    mended: Callable[[], Workload]

    def unmeasured(self) -> Finding:
        return self.suspect.finding(float(self.suspect.weight * self.share))


class DrawBench:
    """Repeats the whole run with a remedy, and compares that with the run itself."""

    def __init__(self, run: Finished, step: Callable[[], None]) -> None:
        self._run, self._step = run, step
        effort = run.instructions + sum(int(each["lines"].sum()) for each in run.profiles)
        self._trials_left = _BUDGET // max(effort, 1)

    def measured(self, case: DrawCase) -> Finding:
        if not self._trials_left:
            return case.unmeasured()
        self._trials_left -= 1
        try:
            simulation = Simulation(case.mended(), check_lds=False)
            while not simulation.finished and simulation.cycle < self._run.cycle:
                simulation.advance()
                self._step()
        except ExplorerError:
            return case.unmeasured()
        left = simulation.activity().seconds / self._run.activity().seconds if simulation.finished else 1
        saving = max(1 - float(left), 0.0)
        return case.suspect.finding(saving, saving)


def shader_divergence(run: Evidence) -> Iterator[Suspect]:
    """Lanes that a wave never had, for want of vertices or covered pixels, are not the code's fault."""
    executions, lanes = run.profile["executions"], run.profile["active_lanes"]
    is_vector = run.code.is_kind(Kind.VECTOR) & ~run.code.retries
    is_export = np.array([each.mnemonic.lower().startswith("exp") for each in run.code.instructions])
    exports = np.flatnonzero(is_export & ~is_vector & (executions > 0))
    if not len(exports):
        return
    # At the last export the lanes are together again, and the helpers have gone.
    offered = executions * is_vector * lanes[exports[-1]] / executions[exports[-1]]
    idle = np.maximum(offered - lanes * is_vector, 0)
    if (share := float(idle.sum() / max(offered.sum(), 1))) >= 0.3:
        items = "pixels" if run.dispatch.stage == "pixel" else "vertices"
        yield Suspect(
            "divergence",
            f"only {1 - share:.0%} of a wave's {items} are active in the average vector instruction. A wave "
            f"runs both sides of a branch, and loops until its last lane is done: give neighbouring {items} "
            "the same path, or give each path a draw of its own.",
            run.worst_line(idle),
            relieving(thinned(idle / np.maximum(offered, 1), executions), Relief.SKIPPED),
            share * run.busy["vector"],
        )


# The other rules advise on groups, LDS or the grid, which a shader does not have.
SHADER_RULES = (
    memory_rules.uncoalesced_access,
    memory_rules.few_loads_in_flight,
    shader_divergence,
    compute_rules.empty_vliw_slots,
    compute_rules.accidental_doubles,
    compute_rules.instruction_cache_misses,
)


def draw_cases(run: Finished) -> list[DrawCase]:
    """The likeliest first."""
    cases = [*_context_rolls(run), *_overdraw(run), *_in_shaders(run)]
    return sorted(cases, key=lambda case: (case.suspect.is_fallback, -case.share * case.suspect.weight))


def _in_shaders(run: Finished) -> Iterator[DrawCase]:
    """A shader's totals are those of all the draws that use it."""
    workload, working = run.workload, working_activity(run)
    users: dict[int, list[int]] = {}
    for number, each in enumerate(workload.dispatches):
        if each.stage and run.started_groups[number]:
            users.setdefault(id(each.program), []).append(number)
    wave_time = max(sum(int(each["stalls"].sum()) for each in run.profiles), 1)
    for numbers in users.values():
        shader, profile = workload.dispatches[numbers[0]], run.profile(numbers[0]).copy()
        for key in set(profile.dtype.names or ()) - {"vector_busy"}:
            profile[key] = sum(run.profile(number)[key] for number in numbers)
        lanes = sum(run.started_groups[number] for number in numbers) * shader.group_size
        activity = replace(run.activity(shader.gpu), cycles=working.cycles)
        evidence = Evidence(
            workload,
            replace(shader, global_size=(lanes, 1, 1)),
            Code(shader.program),
            profile,
            working.cycles,
            activity,
            limiting_shares(activity),
            side_by_side=1,
            group_log=None,
            guessed=frozenset(),
            language="opencl",
        )
        share = float(profile["stalls"].sum() / wave_time * working.cycles / run.cycle)
        for suspect in (each for rule in SHADER_RULES for each in rule(evidence)):
            mended = partial(_with_remedy, workload, numbers, suspect.remedy)
            yield DrawCase(shader.program.signature.name, suspect, share, mended)


def _with_remedy(workload: Workload, numbers: list[int], remedy: Remedy) -> Workload:
    dispatches = list(workload.dispatches)
    reliefs = () if remedy.reliefs is None else tuple(map(Relief, remedy.reliefs.tolist()))
    program = dispatches[numbers[0]].program
    program = remedy.edit(program) if remedy.edit else program
    for number in numbers:
        dispatches[number] = replace(dispatches[number], program=program, reliefs=reliefs)
    return replace(workload, dispatches=tuple(dispatches))


def _context_rolls(run: Finished) -> Iterator[DrawCase]:
    activity, workload = run.activity(), run.workload
    if (waiting := context_share(activity)) < 0.1:
        return
    rolls = int(activity.count("geometry", "context_rolls").sum())
    suspect = Suspect(
        "context rolls",
        f"the draws change their shaders or state {rolls:,} times, and only {workload.gpu.graphics.contexts} "
        f"states can be in use at once, so the queue waits for {waiting:.0%} of the run. Sort the draws by "
        "shader and state: new arguments need no new context.",
        None,
        Remedy(),
        waiting * (1 - max(limiting_shares(activity).values())),
    )
    gpu = load_gpu(workload.gpu, {"graphics.contexts": _MOST_CONTEXTS})
    yield DrawCase("", suspect, 1.0, partial(replace, workload, gpu=gpu))


def _overdraw(run: Finished) -> Iterator[DrawCase]:
    """Mended, the depths start as they ended, so only the pixels that show are shaded."""
    workload = run.workload
    target = _one_opaque_pass(workload)
    log = run.pixel_logs.get(target[0]) if target else None
    if not target or log is None or not log["shaded"].any():
        return
    times = float(log["shaded"].sum() / np.count_nonzero(log["shaded"]))
    if times < _OVERDRAW:
        return

    def tested_against_the_end(each: Dispatch) -> Dispatch:
        if not each.draw:
            return each
        state = replace(each.draw.state, depth_test=_OR_EQUAL[each.draw.state.depth_test])
        return replace(each, draw=replace(each.draw, state=state, clear_depth=None))

    suspect = Suspect(
        "overdraw",
        f"the average pixel is shaded {times:.1f} times, since nearer triangles come after those that they "
        "hide. Draw the nearest first, so that the depth test drops the others before they are shaded.",
        None,
        Remedy(),
        (1 - 1 / times) * max(limiting_shares(run.activity()).values()),
    )
    buffers = {**workload.buffers, target[1]: run.buffers[target[1]]}
    dispatches = tuple(map(tested_against_the_end, workload.dispatches))
    yield DrawCase("", suspect, 1.0, partial(replace, workload, buffers=buffers, dispatches=dispatches))


def _one_opaque_pass(workload: Workload) -> tuple[str, str] | None:
    """The colour and depth targets, if the draws share them and their order does not matter."""
    draws = [each.draw for each in workload.dispatches if each.draw]
    states = [each.state for each in draws]
    first = states[0]
    is_opaque = all(
        (each.colour, each.depth, each.blend, each.writes_depth, _OR_EQUAL.get(each.depth_test))
        == (first.colour, first.depth, Blend.NONE, True, _OR_EQUAL.get(first.depth_test, False))
        for each in states
    )
    is_cleared_again = any(each.clear_depth is not None or each.clear_colour for each in draws[1:])
    is_tested_late = any(each.program.signature.discards for each in workload.dispatches)
    is_read = any(
        isinstance(value, Pointer) and value.buffer in (first.colour, first.depth)
        for each in workload.dispatches
        for value in each.arguments
    )
    if is_opaque and first.colour and first.depth and not (is_cleared_again or is_tested_late or is_read):
        return first.colour, first.depth
    return None
