"""A run's wave-instructions by type, and its floating-point rates."""

from collections import Counter

from explorer.analysis.roofline import lane_operations, operations_by_type
from explorer.engine.totals import Totals
from explorer.isa.kinds import Kind
from explorer.isa.program import Instruction


def _type_of(instruction: Instruction) -> str:
    """A bundle or a dual-issue pair counts as floating point if any of its parts is."""
    if instruction.kind != Kind.VECTOR:
        return instruction.kind.label
    if instruction.timing.endswith("transcendental"):
        return "transcendental"
    if operations := +lane_operations(instruction):
        return operations.most_common(1)[0][0].upper()
    return "conversion" if instruction.mnemonic.startswith("v_cvt") else "other vector"


def instruction_mix(run: Totals) -> dict[str, int]:
    """The commonest type first. "other vector" has integer arithmetic, comparisons and moves."""
    counts = Counter[str]()
    for number, dispatch in enumerate(run.workload.dispatches):
        executions = run.profile(number)["executions"].tolist()
        for instruction, count in zip(dispatch.program.instructions, executions, strict=True):
            if count:
                counts[_type_of(instruction)] += count
    return dict(counts.most_common())


def flop_rates(run: Totals) -> dict[str, float]:
    """Operations per second of the whole run and hive, keyed as `Gpu.peak_rates`. A multiply-add is two."""
    seconds = float(run.activity().seconds)
    return {kind: count / seconds for kind, count in (+operations_by_type(run)).most_common()}
