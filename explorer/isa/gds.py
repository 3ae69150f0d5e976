"""The ordered append, which the GDS of every chip has."""

from explorer.isa.kinds import Kind
from explorer.isa.lowering import Lowering
from explorer.isa.microcode import EXEC, Access, Addressing, Place, Special
from explorer.isa.program import Action, Tally


def update_in_turn(
    lowering: Lowering, action: Action, access: Access, amount: Place, address: Place, offset: int
) -> Place:
    """The first active lane updates a counter. Returns a row with its old value in every lane."""
    instruction, compute = lowering.instruction, lowering.compute
    instruction.kind, instruction.tally, instruction.action = Kind.LDS, Tally.LDS, action
    first = compute("s_lane_mask_b64", compute(f"s_ff1_i32_b{lowering.wave_size}", EXEC), 63)
    old, shared = lowering.temporary(), lowering.temporary()
    lowering.special(
        Special.LDS,
        *(old, amount, amount, address),
        mask=compute("s_and_b64", first, EXEC),
        access=access,
        addressing=Addressing.GDS,
        size=4,
        offset=offset,
    )
    lowering.special(Special.READ_FIRST_LANE, shared, old)
    return lowering.splat(shared)
