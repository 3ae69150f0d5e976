"""The counters in the layout of rocprofv3's counter_collection.csv: a row for each dispatch and counter."""

import csv
import io
from math import ceil

from explorer.analysis.figures import Figures
from explorer.engine.simulation import Simulation
from explorer.engine.totals import Finished, Totals, groups_of
from explorer.escaping import csv_cell
from explorer.hardware import Gpu
from explorer.hardware.occupancy import footprint
from explorer.isa.program import Resources

COLUMNS = (
    *("Correlation_Id", "Dispatch_Id", "Agent_Id", "Queue_Id", "Process_Id", "Thread_Id", "Grid_Size"),
    *("Kernel_Id", "Kernel_Name", "Workgroup_Size", "LDS_Block_Size", "Scratch_Size", "VGPR_Count"),
    *("Accum_VGPR_Count", "SGPR_Count", "Counter_Name", "Counter_Value", "Start_Timestamp", "End_Timestamp"),
)


def _register_counts(gpu: Gpu, needs: Resources) -> tuple[int, int, int]:
    """As rocprofv3 decodes them from the kernel's descriptor, which counts in blocks."""
    if gpu.is_vliw:
        return needs.vgprs, 0, 0
    block = 8 if needs.wave_size == 32 else 4
    vgprs = ceil(max(needs.vgprs, needs.accumulation_vgprs, 1) / block) * block
    sgprs = ceil(max(needs.sgprs, 1) / 16) * 16 if gpu.registers.sgprs else 128
    return vgprs, vgprs if gpu.registers.accumulation_vgprs else 0, sgprs


def _hertz(run: Totals, cycle: int) -> float:
    """The mean clock up to a cycle."""
    if run.workload.gpu.throttles and isinstance(run, Finished | Simulation) and cycle:
        return cycle / run.recording.clock.seconds_at(cycle)
    return float(run.activity().clock_hz) if run.workload.gpu.throttles else run.workload.gpu.clock_hz


def counter_csv(simulation: Totals) -> str:
    """Timestamps are simulated nanoseconds. Each GPU is an agent. There is one process and thread."""
    gpu, text = simulation.workload.gpu, io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(COLUMNS)
    kernel_ids: dict[str, int] = {}
    for number, dispatch in enumerate(simulation.workload.dispatches):
        name, needs = dispatch.program.signature.name, dispatch.program.resources
        described = (
            *(number + 1, number + 1, dispatch.gpu + 1, dispatch.queue + 1, 1, 1),
            groups_of(simulation, number) * dispatch.group_size,
            *(kernel_ids.setdefault(name, len(kernel_ids) + 1), csv_cell(name), dispatch.group_size),
            *(footprint(gpu, dispatch.demand).lds_bytes, needs.scratch_bytes),
            *_register_counts(gpu, needs),
        )
        timestamps = [
            round(cycle * 1e9 / _hertz(simulation, cycle)) for cycle in simulation.dispatch_spans[number]
        ]
        for counter, value in sorted(Figures(simulation, number).counters.items()):
            writer.writerow((*described, counter, value, *timestamps))
    return text.getvalue()
