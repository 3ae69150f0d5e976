"""What the pictures of an access call things."""

import re

from explorer.analysis.hive import seat_of
from explorer.drawing.palette import Palette, Unit, Wait
from explorer.drawing.place import cu_word
from explorer.engine.access import Hop, MemoryAccess, Outcome
from explorer.hardware import LEVEL_TITLES, Gpu
from explorer.isa.kinds import Kind
from explorer.isa.microcode import Access, Special

_REGISTER = re.compile(r"\b([vsa]\[\d+:\d+\]|[vsa]\d+\b|T\d+\.[XYZW]+|vcc\w*)")


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def verb(access: MemoryAccess) -> str:
    sorts = {
        each.access
        for each in access.instruction.micro_ops
        if each.operation in (Special.MEMORY, Special.LDS, Special.IMAGE)
    }
    return "update" if any(each.is_atomic for each in sorts) else "write" if Access.STORE in sorts else "read"


def title(access: MemoryAccess) -> str:
    where = f"Line {access.line}" if access.line else access.instruction.mnemonic
    return f"{where}: {access.code}" if access.code else where


def whose(access: MemoryAccess) -> list[str]:
    """Which execution it is, longest form first."""
    several = len(access.workload.dispatches) > 1
    wave = f"wave {access.wave:,}" + f" of dispatch {access.dispatch}" * several
    cu, cycle = f"{cu_word(access.workload.gpu)} {access.cu}", f"cycle {access.issued:,}"
    mnemonic, gpu = access.instruction.mnemonic, seat_of(access.workload, access.dispatch).words("{} · ")
    forms = [f"{mnemonic} · {wave} on {cu} · {cycle}", f"{wave} on {cu} · {cycle}", f"{wave} · {cycle}", wave]
    return [gpu + form for form in forms]


def noun(access: MemoryAccess) -> str:
    return {"read": "load", "write": "store", "update": "atomic"}[verb(access)]


def is_scalar(access: MemoryAccess) -> bool:
    return access.instruction.kind == Kind.SCALAR_MEMORY


def unit(access: MemoryAccess) -> Unit:
    return Unit.MEMORY if access.requests else Unit.LDS


def register(access: MemoryAccess) -> str:
    """Where the answer goes, as the listing writes it. Empty if nothing comes back."""
    instruction = access.instruction
    if instruction.slots:
        return "OQAP" * ("OQAP" in instruction.text)
    return match[0] if instruction.writes and (match := _REGISTER.search(instruction.text)) else ""


def level_name(level: str, is_short: bool = False) -> str:
    names = {"memory": "DRAM"} | ({"infinity_cache": "IC", "scalar_cache": "K$"} if is_short else {})
    return names.get(level, LEVEL_TITLES[level])


def place(hop: Hop, gpu: Gpu, is_short: bool = False) -> str:
    name, cache = level_name(hop.level, is_short), gpu.caches.get(hop.level)
    if hop.level == "memory":
        return f"{name} channel {hop.instance}"
    if cache and cache.slices > 1:
        return f"{name} slice {hop.instance}"
    if cache and cache.shared_by == "array" and not is_short:
        return f"{name} of array {hop.instance}"
    return name


def fate(hop: Hop) -> list[str]:
    """Longest form first."""
    outcome = str(hop.outcome)
    if hop.bank is not None:
        state = outcome.removeprefix("row ")
        return [f"bank {hop.bank}, row {hop.row:,}: {state}", f"bank {hop.bank}: {outcome}", outcome]
    if hop.ways and hop.evicted is not None:
        return [f"{outcome}, evicts a {'dirty ' * bool(hop.ways.is_dirty[hop.evicted])}line", outcome]
    return [outcome]


def ending(hops: tuple[Hop, ...]) -> str:
    """Where a request's way ended, in a word or two."""
    last = hops[-1]
    name = level_name(last.level, is_short=True)
    return f"{name} {last.outcome}" if last.hit else name


def outcome_colour(outcome: Outcome, palette: Palette) -> str:
    if outcome in (Outcome.HIT, Outcome.ROW_OPEN, Outcome.SERVED):
        return palette.units[Unit.LDS]
    if outcome in (Outcome.MISS, Outcome.ROW_MISS):
        return palette.units[Unit.SCALAR]
    return palette.waits[Wait.BARRIER] if outcome == Outcome.MERGE else palette.units[Unit.CONTROL]


QUEUED = "Waiting for the port or the channel, for a line that is on its way, or for a dirty line to leave."
SERVED = "The level's own latency. The model has one figure for there and back; half is drawn on each way."
MEANINGS = {
    Outcome.HIT: "The cache had the line.",
    Outcome.MISS: "The cache did not have the line.",
    Outcome.MERGE: "The line was already on its way, so the request waited for it.",
    Outcome.WRITE_THROUGH: "This cache passes every write on.",
    Outcome.BYPASS: "The request goes past this cache.",
    Outcome.ROW_OPEN: "The bank had this row open.",
    Outcome.ROW_MISS: "The bank had to open this row first.",
    Outcome.POSTED: "A write counts as done once it has been taken.",
    Outcome.SERVED: "It was served here.",
}
