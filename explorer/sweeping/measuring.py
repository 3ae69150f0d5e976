"""One point of a sweep, run and reduced to a row of figures."""

from concurrent.futures import CancelledError
from typing import Any

from explorer.analysis.counters import COUNTERS
from explorer.analysis.figures import FIGURES, SHARE
from explorer.engine import OnProgress
from explorer.errors import ExplorerError, InputError, KernelError
from explorer.experiment import prepare
from explorer.hardware.gpu import DATA_LEVELS
from explorer.runs.result import Result
from explorer.runs.run import simulate
from explorer.sweeping.homework import verdict_on_error, verdict_on_run
from explorer.sweeping.plan import GPU, Plan, Point

Row = dict[str, Any]
ERROR, VERDICT, WARNINGS = "error", "verdict", "warnings"
_ENERGY = ("joules", "watts", "gflops_per_watt", "clock_mhz")
_HEADINGS = {"gpu": ("GPU", ""), "bound": ("Bound", ""), "uncertainty": ("Uncertainty", SHARE)}
_HEADINGS |= {VERDICT: ("Verdict", "")}
_HEADINGS |= {name: (figure.label, figure.unit) for name, figure in FIGURES.items()}


def heading(column: str) -> tuple[str, str]:
    """A column's title for people, and its unit. The CSV keeps the plain name."""
    return _HEADINGS.get(column, (column, ""))


def measure(plan: Plan, point: Point, on_progress: OnProgress | None = None) -> Row:
    """A point that fails has its `error`; one with a wrong result keeps its figures too.

    A problem with the computer, such as a full disk, is raised, so that a resumed sweep tries again.
    """
    try:
        result = simulate(
            prepare(*plan.at(point)),
            mode=plan.mode,
            max_cycles=plan.max_cycles,
            check_lds=plan.check_lds,
            on_progress=on_progress,
        )
        row = _figures(result) | {ERROR: "; ".join(check.text for check in result.checks if not check.passed)}
        if plan.homework:
            row = {VERDICT: verdict_on_run(result), **row, WARNINGS: "\n".join(map(str, result.warnings))}
        return row
    except (InputError, KernelError) as error:
        return _failure(plan, error, str(error))
    except MemoryError as error:
        return _failure(plan, error, "The computer had too little memory for this point.")
    except Exception as error:
        if not plan.homework or isinstance(error, ExplorerError | OSError | CancelledError):
            raise
        # One file that trips the simulator must not cost the class its marks.
        return _failure(plan, error, f"GPU Explorer itself failed on this file: {error!r}.")


def _failure(plan: Plan, error: Exception, message: str) -> Row:
    return {VERDICT: verdict_on_error(error), ERROR: message} if plan.homework else {ERROR: message}


def _figures(result: Result) -> Row:
    row: Row = {}
    if result.timed:
        row["seconds"] = result.seconds
        row |= {"uncertainty": result.estimate.uncertainty} if result.estimate else {}
        row |= {"cycles": result.cycles, "bound": result.headline.bound}
    row |= {name: result.figures[name] for name in ("instructions", "waves_per_cu")}
    row["limiter"] = result.occupancy.limiter
    if result.timed:
        row |= result.figures.named("memory_bandwidth", "vector_busy")
        row |= {name: result.figures[name] for name in _ENERGY}
    return row


def measures_of(plan: Plan) -> list[str]:
    """The columns of numbers that its points can have, as far as can be told before one has run."""
    names = [axis.key for axis in plan.axes if any(isinstance(each, int | float) for each in axis.labels)]
    names += ["instructions", "waves_per_cu"]
    if plan.mode == "functional":
        return names
    gpus = next((axis.values for axis in plan.axes if axis.key == GPU), (plan.gpu,))
    keys = [*plan.experiment.overrides, *(axis.key for axis in plan.axes)]
    levels = {level for gpu in gpus for level in gpu.data_levels} | {key.partition(".")[0] for key in keys}
    families = {gpu.chip.family for gpu in gpus}
    names += ["seconds", "cycles", "memory_bandwidth", "vector_busy"]
    names += ["uncertainty"] * (plan.mode == "estimate")
    names += [f"{level}_hit_rate" for level in DATA_LEVELS if level in levels]
    names += [name for name, counter in COUNTERS.items() if families & set(counter.families)]
    return [*names, *_ENERGY]
