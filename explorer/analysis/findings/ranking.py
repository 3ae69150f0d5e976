"""Applies every rule to every dispatch, measures what they suspect, and keeps what matters."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from explorer.analysis.findings import compute_rules, launch_rules, memory_rules
from explorer.analysis.findings.bench import Bench
from explorer.analysis.findings.bound import copy_spans, covered_cycles, limiting_shares, working_spans
from explorer.analysis.findings.code import Code
from explorer.analysis.findings.draw_rules import DrawBench, DrawCase, draw_cases
from explorer.analysis.findings.evidence import Evidence, Finding, Suspect
from explorer.engine import OnProgress, run_to_end
from explorer.engine.totals import Finished, Totals
from explorer.engine.workload import Workload
from explorer.errors import ExplorerError

RULES: tuple[Callable[[Evidence], Iterator[Suspect]], ...] = (
    memory_rules.uncoalesced_access,
    memory_rules.bank_conflicts,
    memory_rules.channel_camping,
    memory_rules.spills,
    memory_rules.contended_atomics,
    memory_rules.repeated_loads,
    memory_rules.few_loads_in_flight,
    memory_rules.narrow_accesses,
    compute_rules.divergence,
    compute_rules.empty_vliw_slots,
    compute_rules.accidental_doubles,
    compute_rules.instruction_cache_misses,
    compute_rules.idle_matrix_cores,
    launch_rules.partial_waves,
    launch_rules.too_few_groups,
    launch_rules.low_occupancy,
    launch_rules.reserved_registers,
    launch_rules.late_groups,
)
LEAST_SAVING = 0.05
MAX_FINDINGS = 8
_MOST_TRIALS = 16
_MOST_REPLAYED = 50_000_000  # wave-instructions, run untimed to learn what a later dispatch finds in memory


@dataclass(frozen=True)
class Circumstances:
    """What the totals do not say of a run."""

    start: Workload | None  # with buffers to time it again on; None if there are none
    guessed: Sequence[frozenset[str]]  # by dispatch
    language: str
    may_be_warm: bool = False  # earlier launches may have filled the caches


@dataclass(frozen=True)
class Review:
    costs: tuple[Finding, ...] = ()  # the largest saving first, and those with none last
    harmless: tuple[Finding, ...] = ()  # there, but measured to save less than `LEAST_SAVING`


@dataclass(frozen=True)
class _Case:
    """One suspect of one kernel, as its typical dispatch shows it."""

    number: int
    suspect: Suspect
    share: float  # of the run: the working time of all the dispatches that have it
    most: float  # that mending could save: none of the time that copies take anyway


def hazards_of(run: Totals) -> list[Finding]:
    return [Finding("hazard", each.message, each.line or None, 1.0) for each in run.warnings]


def suspects(run: Totals, given: Circumstances) -> list[Finding]:
    """What the counters alone make likely, the likeliest first. Nothing is simulated."""
    cases = _cases(_evidence(run, given), run) if run.timed else []
    found = [_measured(case, None) for case in cases if case.suspect.weight]
    found += [each for case in _of_draws(run) if (each := case.unmeasured()).weight >= LEAST_SAVING]
    return sorted(found, key=lambda each: -each.weight)


def review(run: Totals, given: Circumstances, on_progress: OnProgress | None = None) -> Review:
    """It simulates, so it takes time. An exception from `on_progress` stops it."""
    if not run.timed:
        return Review()
    evidence = _evidence(run, given)
    cases, of_draws = _cases(evidence, run), _of_draws(run)
    benches: dict[int, Bench | None] = {}
    kept: dict[tuple[str, str], list[Finding]] = {}
    harmless = []
    done = 0

    def step() -> None:
        if on_progress:
            on_progress(done / (len(cases) + len(of_draws)), "Measuring the findings")

    def judge(finding: Finding, suspect: Suspect, alike: list[Finding]) -> None:
        if finding.weight >= max(LEAST_SAVING, suspect.least_saving):
            alike.append(finding)
        elif finding.saving is not None and suspect.weight and not suspect.is_fallback:
            harmless.append(finding)

    for done, case in enumerate(cases):
        its, suspect = evidence[case.number], case.suspect
        alike = kept.setdefault((its.dispatch.program.signature.name, suspect.heading), [])
        if suspect.is_fallback and alike:
            continue
        if case.number not in benches:
            start = None if its.side_by_side > 1 else _state_before(case.number, run, given.start, step)
            may_be_warm = given.may_be_warm or case.number > 0
            benches[case.number] = Bench(its, start, may_be_warm, step) if start else None
        judge(_measured(case, benches[case.number] if done < _MOST_TRIALS else None), suspect, alike)
    if of_draws and isinstance(run, Finished):
        bench = DrawBench(run, step)
        for done, drawn in enumerate(of_draws, len(cases)):
            alike = kept.setdefault((drawn.shader, drawn.suspect.heading), [])
            if not (drawn.suspect.is_fallback and alike):
                finding = bench.measured(drawn) if done < len(cases) + _MOST_TRIALS else drawn.unmeasured()
                judge(finding, drawn.suspect, alike)
    costs = sorted(
        (each for alike in kept.values() for each in alike),
        key=lambda each: (each.saving is None, -each.weight),
    )
    reported = {(each.title, each.line) for each in costs}
    return Review(
        tuple(costs[:MAX_FINDINGS]),
        tuple(each for each in harmless if (each.title, each.line) not in reported),
    )


def _of_draws(run: Totals) -> list[DrawCase]:
    return draw_cases(run) if isinstance(run, Finished) and run.timed and run.workload.has_draws else []


def _measured(case: _Case, bench: Bench | None) -> Finding:
    suspect = case.suspect
    trials = bench.compare(suspect.remedy) if bench else None
    if not trials:
        return suspect.finding(float(min(suspect.weight * case.share, case.most)))
    saving = min(float(max(1 - suspect.remedy.cycles(*trials) / trials[0].cycles, 0) * case.share), case.most)
    detail = suspect.measured_detail(*trials) if suspect.measured_detail and saving else ""
    return suspect.finding(saving, saving if suspect.shortens_run else None, detail)


def _evidence(run: Totals, given: Circumstances) -> list[Evidence]:
    dispatches, spans = run.workload.dispatches, working_spans(run)
    cycles = [max(1, end - start) for start, end in spans]
    wholes, crowds = {}, {}  # by GPU: dispatches on different ones do not share a chip
    for gpu in {each.gpu for each in dispatches}:
        own = [number for number, each in enumerate(dispatches) if each.gpu == gpu]
        kernels = [spans[number] for number in own]
        wholes[gpu] = replace(run.activity(gpu), cycles=max(covered_cycles(kernels + copy_spans(run)), 1))
        # To a kernel, the draws together are one neighbour.
        beside = covered_cycles(spans[number] for number in own if dispatches[number].stage)
        beside += sum(cycles[number] for number in own if not dispatches[number].stage)
        crowds[gpu] = max(round(beside / max(covered_cycles(kernels), 1)), 1)
    programs = {id(each.program): each.program for each in dispatches}
    codes = {key: Code(program) for key, program in programs.items()}
    found = []
    for number, dispatch in enumerate(dispatches):
        whole, side_by_side = wholes[dispatch.gpu], crowds[dispatch.gpu]
        activity = (
            whole if side_by_side > 1 else replace(run.dispatch_activity(number), cycles=cycles[number])
        )
        log = run.group_logs[number] if isinstance(run, Finished) else None
        found.append(
            Evidence(
                run.workload,
                dispatch,
                codes[id(dispatch.program)],
                run.profile(number),
                cycles[number],
                activity,
                limiting_shares(activity),
                side_by_side,
                log if log is not None and len(log) == dispatch.groups else None,
                given.guessed[number],
                given.language,
            )
        )
    return found


def _cases(evidence: Sequence[Evidence], run: Totals) -> list[_Case]:
    seen: dict[tuple[object, ...], list[tuple[int, Suspect]]] = {}
    for number, its in enumerate(evidence):
        is_users_kernel = not (its.dispatch.stage or run.workload.is_generator(number))
        for rule in RULES if is_users_kernel and its.profile["executions"].any() else ():
            for suspect in rule(its):
                key = (
                    its.dispatch.program.signature.name,
                    suspect.heading,
                    suspect.line,
                    suspect.is_fallback,
                )
                seen.setdefault(key, []).append((number, suspect))
    cases, kernels, copies = [], working_spans(run), copy_spans(run)
    for found in seen.values():
        found.sort(key=lambda pair: evidence[pair[0]].cycles)
        cycles = np.cumsum([evidence[number].cycles for number, _ in found])
        number, suspect = found[int(np.searchsorted(cycles, cycles[-1] / 2))]
        # The GPUs of a hive work at the same time, so the one that spends longest on it counts.
        gpus = [evidence[each].dispatch.gpu for each, _ in found]
        longest = np.bincount(gpus, np.diff(cycles, prepend=0)).max()
        share = min(float(longest) / evidence[number].side_by_side / run.cycle, 1.0)
        unhidden = covered_cycles([*copies, *(kernels[each] for each, _ in found)]) - covered_cycles(copies)
        most = unhidden / run.cycle if copies else 1.0
        if share >= LEAST_SAVING or not suspect.shortens_run:
            cases.append(_Case(number, suspect, share, most))
    return sorted(cases, key=lambda case: (case.suspect.is_fallback, -case.share))


def _state_before(
    number: int, run: Totals, start: Workload | None, step: Callable[[], None]
) -> Workload | None:
    """After too long a history, the first state stands in. A bench checks that the dispatch acts the same."""
    earlier = sum(int(run.profile(each)["executions"].sum()) for each in range(number))
    if start is None or not 0 < earlier <= _MOST_REPLAYED:
        return start
    try:
        state = run_to_end(start.before(number), lambda *_: step(), timed=False, check_lds=False)
    except ExplorerError:
        return None
    return replace(start, buffers=state.buffers, symbols={**start.symbols, **state.symbols})
