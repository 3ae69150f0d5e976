"""A run's place on the roofline: floating-point operations against bytes to and from memory."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from explorer.analysis.hive import shown_dispatches
from explorer.engine.totals import Totals
from explorer.hardware import Gpu
from explorer.isa.operations import Operation
from explorer.isa.program import Instruction

_OPERATIONS = {
    **dict.fromkeys(("add", "sub", "subrev", "mul", "rcp", "rsq", "sqrt", "exp", "log", "sin", "cos"), 1),
    **dict.fromkeys(("fma", "fmac", "mad", "mac", "div_fmas"), 2),
    **dict.fromkeys(("dot2", "dot2c"), 4),
}
_NAME = re.compile(r"v_(\w+?)(?:_legacy|_clamp)?(?:_f\d+)?_b?f(16|32|64)")


@dataclass(frozen=True)
class RooflinePoint:
    gpu: Gpu
    operations: int  # a multiply-add counts as two
    memory_bytes: int
    seconds: float
    kind: str  # the key of `Gpu.peak_rates` that most of the operations fall under

    @property
    def intensity(self) -> float:
        return self.operations / max(self.memory_bytes, 1)

    @property
    def rate(self) -> float:
        return self.operations / self.seconds

    @property
    def roof(self) -> float:
        """The highest rate that the chip allows at this intensity."""
        return min(self.gpu.peak_rates[self.kind], self.intensity * self.gpu.peak_bandwidth("memory"))


def lane_operations(instruction: Instruction) -> Counter[str]:
    counts: Counter[str] = Counter()
    for micro_op in instruction.micro_ops:
        if isinstance(micro_op.operation, Operation) and (match := _NAME.fullmatch(micro_op.operation.name)):
            counts[f"fp{match[2]}"] += _OPERATIONS.get(match[1], 0)
    return counts


def operations_by_type(simulation: Totals, dispatches: Sequence[int] = ()) -> Counter[str]:
    counts = Counter[str]()
    for index in dispatches or range(len(simulation.workload.dispatches)):
        dispatch = simulation.workload.dispatches[index]
        for instruction, row in zip(dispatch.program.instructions, simulation.profile(index), strict=True):
            if instruction.matrix_operations and not instruction.timing.startswith("int"):
                counts[f"matrix_{instruction.timing}"] += instruction.matrix_operations * int(
                    row["executions"]
                )
            for kind, operations in lane_operations(instruction).items():
                counts[kind] += operations * int(row["active_lanes"])
    return counts


def roofline_point(simulation: Totals) -> RooflinePoint:
    """In a hive, the shown GPU's."""
    gpu, activity = simulation.workload.gpu, simulation.activity()
    counts = operations_by_type(simulation, shown_dispatches(simulation.workload))
    moved = sum(int(activity.count("memory", counter).sum()) for counter in ("read_bytes", "write_bytes"))
    kind = max(gpu.peak_rates, key=counts.__getitem__)
    return RooflinePoint(gpu, counts.total(), moved, float(activity.seconds), kind)
