"""A whole workload's estimate, a dispatch at a time."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from explorer.engine import Simulation
from explorer.engine.workload import Dispatch, Pointer, Value, Workload
from explorer.errors import InputError
from explorer.estimating.dependence import loops_may_vary, steered_by_data
from explorer.estimating.extrapolation import Extrapolator, Part, whole
from explorer.estimating.outcome import Estimate
from explorer.estimating.survey import Start, Step, survey, with_census
from explorer.estimating.window import instructions_in

# Wave-instructions to time for each dispatch: the next is tried if the pace has not settled.
BUDGETS = (3_000_000, 9_000_000, 27_000_000)
_SETTLED, _WAVERING = 0.03, 0.10
_CENSUS = 64  # times the first budget: the most wave-instructions to run untimed, in search of long groups
_UNSEEN = 0.25


def estimate(
    workload: Workload,
    *,
    max_cycles: int | None = None,
    check_lds: bool = True,
    on_progress: Callable[[float, str], None] | None = None,
) -> Estimate:
    """`max_cycles` limits each simulation that it makes, not the estimated time."""
    is_serial = not any(each.queue or each.indirect or not each.barrier for each in workload.dispatches)
    if workload.has_draws:
        raise InputError(
            "A run that draws cannot be estimated, since its waves are not known beforehand. Run it timed."
        )
    if not is_serial or workload.copies or workload.hive > 1:
        raise InputError(
            "An estimate times one dispatch after another, each of a known size. "
            "Run a hive, copies, and dispatches that overlap or whose size an earlier one sets, timed."
        )
    start = partial(Simulation, max_cycles=max_cycles, check_lds=check_lds)
    return _Estimator(workload, lambda part, timed: start(part, timed=timed), on_progress).estimate()


class _Estimator:
    def __init__(
        self, workload: Workload, start: Start, on_progress: Callable[[float, str], None] | None
    ) -> None:
        self._workload = self._state = workload  # the state has the buffers as dispatches have left them
        self._start, self._on_progress = start, on_progress
        self._parts: list[Part] = []
        self._skipped: set[str] = set()  # the buffers and variables that do not hold what they would
        self._earlier: dict[str, Part] = {}  # by `_identity`
        self._spent = 0  # wave-instructions, on the current dispatch

    def estimate(self) -> Estimate:
        for number, dispatch in enumerate(self._workload.dispatches):
            unfinished, self._spent = self._skipped & _touched(dispatch), 0
            _refuse_if_steered(dispatch, unfinished)
            part = self._repeated(number) or self._alone(dispatch)
            if unfinished or not part.is_exact:
                self._skipped |= _touched(dispatch, written=True)
            self._parts.append(part)
        parts = self._parts
        if len(parts) > 1 and all(part.is_exact for part in parts):
            together = self._run(self._workload)
            return Estimate(self._workload, tuple(whole(together, number) for number in range(len(parts))))
        return Estimate(self._workload, tuple(parts))

    def _alone(self, dispatch: Dispatch) -> Part:
        alone = replace(self._state, dispatches=(dispatch,))
        part = _extrapolate(alone, self._start, self._step)
        if part is None:
            simulation = self._run(alone)
            part, self._state = whole(simulation), _after(self._state, simulation)
        if self._parts:
            part = _with_cold_caches(part)
        self._earlier[_identity(dispatch)] = part
        return part

    def _repeated(self, number: int) -> Part | None:
        """Once a budget is spent, a dispatch that came before takes as long again, unless data steers it."""
        dispatches = self._workload.dispatches
        key = _identity(dispatch := dispatches[number])
        part = self._earlier.get(key)
        if part is None or sum(each.simulated for each in self._parts) < BUDGETS[0]:
            return None
        if part.simulated and steered_by_data(dispatch.program) is not None:
            return None
        before = self._parts[-1]
        is_short = before.is_exact or instructions_in(before.activity) < BUDGETS[0]
        if part.is_exact and is_short and steered_by_data(dispatches[number - 1].program) is None:
            # Timed after the one before it, it finds the caches warm.
            pair = self._run(replace(self._state, dispatches=dispatches[number - 1 : number + 1]))
            part = whole(pair, 1)
        else:
            part = replace(part, simulated=0)
        self._earlier[key] = replace(part, is_exact=False, simulated=0)
        return replace(part, is_exact=False)

    def _run(self, workload: Workload) -> Simulation:
        simulation = self._start(workload, True)
        while not simulation.finished:
            self._step(simulation)
        return simulation

    def _step(self, simulation: Simulation) -> None:
        before = simulation.instructions
        simulation.advance()
        self._spent += simulation.instructions - before
        if self._on_progress:
            # How much a dispatch takes is not known ahead, so its share only nears the whole.
            done = len(self._parts) + self._spent / (self._spent + 3 * BUDGETS[0])
            share = min(done / len(self._workload.dispatches), 1.0)
            self._on_progress(share, f"Estimating on the {self._workload.gpu.short_name}")


def _identity(dispatch: Dispatch) -> str:
    sizes = (dispatch.global_size, dispatch.local_size, dispatch.global_offset, dispatch.dynamic_lds)
    return repr(
        (dispatch.program.signature.name, hash(dispatch.program.listing.text), sizes, dispatch.arguments)
    )


def _extrapolate(workload: Workload, start: Start, step: Step) -> Part | None:
    """None if running it whole costs little more."""
    (dispatch,) = workload.dispatches
    found = survey(workload, BUDGETS[0], start, step)
    may_hide_long_groups = loops_may_vary(dispatch.program)
    if may_hide_long_groups and 2 * BUDGETS[0] < found.length * dispatch.groups <= _CENSUS * BUDGETS[0]:
        found, may_hide_long_groups = with_census(found, workload, start, step), False
    extrapolator, part = Extrapolator(workload, found, start, step), None
    budgets = [each for each in BUDGETS if each >= extrapolator.least_budget] or [BUDGETS[-1]]
    for budget in budgets if found.is_regular else budgets[:2][-1:]:
        if found.length * dispatch.groups <= (2 if found.is_regular else 3) * budget:
            # A pace that only wavers, as a transpose's does, is not worth the longest of whole runs.
            return part if part and budget == BUDGETS[-1] and part.unsettled <= _WAVERING else None
        if not found.is_regular and (pc := steered_by_data(dispatch.program, atomics_only=True)) is not None:
            raise _refusal(dispatch, pc, "its groups share out their work through atomics")
        part = extrapolator.within(budget)
        if part.unsettled <= _SETTLED:
            break
    if part and may_hide_long_groups and steered_by_data(dispatch.program) is not None:
        return replace(part, doubts=part.doubts | {"data steers a loop, and most groups never ran": _UNSEEN})
    return part


def _touched(dispatch: Dispatch, written: bool = False) -> set[str]:
    """The names of the buffers and variables that it can reach, or that it can write."""
    names = {variable.name for variable in dispatch.program.listing.variables}
    for argument, value in zip(dispatch.program.signature.arguments, dispatch.arguments, strict=True):
        if isinstance(value, Value):
            names |= {each.buffer for each in value.pointers.values() if each.buffer}
        elif isinstance(value, Pointer) and value.buffer and not (written and argument.read_only):
            names.add(value.buffer)
    return names


def _refuse_if_steered(dispatch: Dispatch, skipped: set[str]) -> None:
    if skipped and (pc := steered_by_data(dispatch.program)) is not None:
        names = ", ".join(f"'{name}'" for name in sorted(skipped))
        reason = (
            f"its control flow or its addresses may depend on {names}, which an estimate leaves unfinished"
        )
        raise _refusal(dispatch, pc, reason)


def _refusal(dispatch: Dispatch, pc: int, reason: str) -> InputError:
    line, name = dispatch.program.locate(pc, "").line, dispatch.program.signature.name
    place = f" (line {line})" if line else ""
    return InputError(
        f"{name} cannot be estimated: {reason}{place}. Run it timed, at a smaller size if need be."
    )


def _after(workload: Workload, simulation: Simulation) -> Workload:
    """With the buffers and variables as the simulation left them."""
    (dispatch,) = simulation.workload.dispatches
    written = _touched(dispatch, written=True) & workload.buffers.keys()
    buffers = {**workload.buffers, **{name: simulation.buffer(name) for name in written}}
    return replace(workload, buffers=buffers, symbols={**workload.symbols, **simulation.symbols})


def _with_cold_caches(part: Part) -> Part:
    """At worst, all that it missed in the last cache would have been there."""
    gpu = part.activity.layout.gpu
    fetched = int(part.activity.count("memory", "read_bytes").sum())
    cycles = min(fetched, gpu.caches[gpu.data_levels[-1]].size) / gpu.peak_bytes_per_cycle("memory")
    doubt = {"each dispatch was timed with cold caches": cycles / part.activity.cycles}
    return replace(part, doubts=part.doubts | doubt)
