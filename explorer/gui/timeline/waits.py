"""Which memory instruction a wait is for. No Qt."""

from collections.abc import Iterable
from itertools import islice

from explorer.engine.causes import Cause
from explorer.isa.program import Instruction, Tally

TALLIES = {
    Cause.VECTOR_MEMORY: (Tally.VECTOR_MEMORY, Tally.STORES),
    Cause.SCALAR_MEMORY: (Tally.SCALAR_MEMORY,),
    Cause.LDS: (Tally.LDS,),
}
LOOK_BACK = 1024  # instructions


def steps_back(waiter: Instruction, cause: Cause, earlier: Iterable[Instruction]) -> int | None:
    """`earlier` runs backwards from the waiter. A wait for n is for the access before the newest n."""
    tallies = TALLIES.get(cause, ())
    allowed = {tally: waiter.waits[tally] for tally in tallies if tally in waiter.waits} or dict.fromkeys(
        tallies, 0
    )
    for steps, instruction in enumerate(islice(earlier, LOOK_BACK), 1):
        if instruction.tally in allowed:
            if not allowed[instruction.tally]:
                return steps
            allowed[instruction.tally] -= 1
    return None
