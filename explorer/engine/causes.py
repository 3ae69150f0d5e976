"""What a wave is doing in a cycle. Every cycle of every wave has exactly one cause."""

from enum import IntEnum


class Cause(IntEnum):
    ISSUED = 0
    VECTOR_MEMORY = 1
    SCALAR_MEMORY = 2
    LDS = 3
    DEPENDENCY = 4
    UNIT_BUSY = 5
    MEMORY_QUEUE = 6
    LDS_QUEUE = 7
    BARRIER = 8
    INSTRUCTION_FETCH = 9
    CLAUSE_SWITCH = 10
    BRANCH = 11

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ").replace("lds", "LDS")

    @property
    def meaning(self) -> str:
        return _MEANINGS[self]


_MEANINGS = {
    Cause.ISSUED: "The wave is issuing an instruction.",
    Cause.VECTOR_MEMORY: "The wave waits for its loads to return or its stores to be acknowledged.",
    Cause.SCALAR_MEMORY: "The wave waits for a scalar load, such as a kernel argument.",
    Cause.LDS: "The wave waits for the local data share to answer.",
    Cause.DEPENDENCY: "The next instruction needs a result that is still in the ALU's pipeline.",
    Cause.UNIT_BUSY: "The wave is ready, but another wave has the unit or the turn to issue.",
    Cause.MEMORY_QUEUE: "The wave cannot issue a load or store because the CU's memory queue is full.",
    Cause.LDS_QUEUE: "The wave cannot issue to the local data share because earlier accesses fill it.",
    Cause.BARRIER: "The wave waits for the rest of its work-group.",
    Cause.INSTRUCTION_FETCH: "The wave is starting, or its next instruction missed the instruction cache.",
    Cause.CLAUSE_SWITCH: "The sequencer is moving the wave from one clause to the next.",
    Cause.BRANCH: "The wave refills its instruction buffer after a taken branch.",
}
