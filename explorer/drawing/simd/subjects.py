"""What Lanes and Matrix show of a workload outside the window. With no dispatch named, any will do."""

from explorer.drawing.place import cu_word
from explorer.drawing.simd.masks import WaveLife, most_divergent
from explorer.engine import Simulation
from explorer.engine.replay import Tracer
from explorer.engine.workload import Workload
from explorer.errors import InputError
from explorer.isa.program import Instruction


def first_with_tiles(workload: Workload, dispatch: int | None) -> Instruction:
    dispatches = workload.dispatches if dispatch is None else [workload.dispatches[dispatch]]
    found = (each for one in dispatches for each in one.program.instructions if each.tiles)
    if not (instruction := next(found, None)):
        raise InputError(f"The kernel has no MFMA or WMMA instruction on the {workload.gpu.short_name}.")
    return instruction


def wave_on(workload: Workload, cu: int, dispatch: int | None, max_cycles: int | None) -> WaveLife:
    simulation = Simulation(workload, trace=True, max_cycles=max_cycles, check_lds=False)
    tracer = Tracer(simulation, cu)
    while not (simulation.finished or tracer.full):
        tracer.advance()
    issues = tracer.trace.issues
    if dispatch is not None:
        issues = issues[issues["dispatch"] == dispatch]
    if not len(issues):
        raise InputError(f"No wave was traced on {cu_word(workload.gpu)} {cu}. Choose another with --zoom.")
    return WaveLife(issues, [each.program for each in workload.dispatches], most_divergent(issues))
