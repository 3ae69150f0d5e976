"""Where TeraScale's registers live in the engine's register files."""

import re
from functools import lru_cache

from explorer.isa.lowering import UnreadableError
from explorer.isa.microcode import S0, Place, Space

CHANNELS = "XYZW"
SLOTS = "xyzwt"
MAX_GPRS = 128
GPR = re.compile(r"\bT(\d+)(?:\.([XYZW]+))?")

ARGUMENTS, PREDICATE, NEXT_EXEC, STACK = S0, S0 + 2, S0 + 4, S0 + 6
LDS_QUEUE_DEPTH = 4


class VectorFile:
    """Four rows for each general register, then rows for the state that a wave keeps between instructions."""

    def __init__(self, gprs: int) -> None:
        self.gprs = gprs
        self.address_register = Place(Space.VECTOR, 4 * gprs)
        self.lds_queue = self.address_register + 1
        self.unwritten_results = self.lds_queue + LDS_QUEUE_DEPTH
        self.returned = self.unwritten_results + len(SLOTS)  # by the last atomic that returns
        self.rows = self.returned.index + 1


@lru_cache(maxsize=2048)
def gpr(text: str) -> tuple[Place, int]:
    """The first row of `T3.X`, `T3.XY` or `T3`, and how many channels it names."""
    match = GPR.fullmatch(text)
    if not match or int(match[1]) >= MAX_GPRS:
        raise UnreadableError(f"'{text}' should be a general register")
    channels = match[2] or CHANNELS
    if channels not in CHANNELS:
        raise UnreadableError(f"the channels of '{text}' should follow one another")
    first = CHANNELS.index(channels[0])
    return Place(Space.VECTOR, 4 * int(match[1]) + first), len(channels)


def gpr_channel(text: str) -> Place:
    place, channels = gpr(text)
    if channels > 1:
        raise UnreadableError(f"'{text}' should name one channel")
    return place
