"""GDS clauses. A source register's x is the address, and its y and z are the data."""

import re

from explorer.isa.gds import update_in_turn
from explorer.isa.kinds import Kind
from explorer.isa.lowering import Lowering, UnreadableError
from explorer.isa.microcode import Access, Addressing, Place, Special
from explorer.isa.program import Action, Tally
from explorer.isa.r600.registers import CHANNELS, gpr, gpr_channel
from explorer.isa.r600.table import LDS

_OPERANDS = re.compile(r"(?:(\S+),\s*)?(T\d+)\.([XYZW0]{1,3}),\s*(\d+)")
_ORDERED = "ATOMIC_ORDERED_ALLOC"


def lower_gds(lowering: Lowering, text: str) -> None:
    mnemonic, _, rest = " ".join(text.split()).partition(" ")
    name = mnemonic.removeprefix("GDS_").removesuffix("_RET")
    if not mnemonic.startswith("GDS_") or (name not in LDS and name != _ORDERED):
        raise UnreadableError(f"{mnemonic} is not supported in a GDS clause")
    access, size = LDS.get(name, (Access.ADD, 4))
    returns = mnemonic.endswith("_RET") or name == _ORDERED or access.is_load
    if returns and access == Access.STORE:
        raise UnreadableError("a write returns nothing")
    channels = CHANNELS[: 1 + (not access.is_load) + (access == Access.COMPARE_SWAP)]
    match = _OPERANDS.fullmatch(rest)
    if not match or bool(match[1]) != returns or len(match[3]) != len(channels):
        raise UnreadableError(f"it should be written as in {mnemonic} {'T1.X, ' * returns}T0.{channels}, 0")
    address, *data = (_channel(lowering, match[2], letter) for letter in match[3])
    result, base = gpr_channel(match[1]) if returns else lowering.temporary(), int(match[4])
    instruction = lowering.instruction
    instruction.writes.update([result] * returns)
    if name == _ORDERED:
        lowering.copy(result, update_in_turn(lowering, Action.LAST_TURN, access, data[0], address, base))
        return
    instruction.kind, instruction.tally = Kind.LDS, Tally.LDS
    data = data or [result]
    details = {"access": access, "addressing": Addressing.GDS, "size": size, "offset": base}
    lowering.special(Special.LDS, result, data[-1], data[0], address, **details)


def _channel(lowering: Lowering, register: str, letter: str) -> Place:
    if letter == "0":
        return lowering.vector_constant(0)
    lowering.instruction.reads.add(place := gpr(register)[0] + CHANNELS.index(letter))
    return place
