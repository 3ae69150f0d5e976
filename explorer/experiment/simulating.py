"""Driving the engine from a workload to its end."""

from collections.abc import Callable

from explorer import engine
from explorer.engine.workload import Workload

OnProgress = Callable[[float, str], None]  # the share done, 0 to 1, and of what


def ensure_engine(on_progress: OnProgress | None) -> None:
    if not engine.is_built():
        engine.build(on_progress)


def run_to_end(
    workload: Workload,
    *,
    timed: bool,
    max_cycles: int | None = None,
    check_lds: bool = True,
    record: bool = False,
    on_progress: OnProgress | None = None,
) -> "engine.Simulation":
    """Each step is short, so Ctrl-C, or an exception from `on_progress`, stops the run at once."""
    ensure_engine(on_progress)
    simulation = engine.Simulation(
        workload, timed=timed, max_cycles=max_cycles, check_lds=check_lds, record=record
    )
    while not simulation.finished:
        simulation.advance()
        if on_progress:
            on_progress(simulation.progress, f"Running on the {workload.gpu.short_name}")
    return simulation
