"""The global data share: one scratchpad for the whole chip, behind one pipe."""

from explorer.engine.core.operands import enabled_lanes, raise_fault
from explorer.engine.core.transfer import transfer
from explorer.engine.native.bindings import routine
from explorer.engine.native.primitives import count_bits, lowest_bit
from explorer.engine.state.code import MicroCode
from explorer.engine.state.counters import TICK_BITS
from explorer.engine.state.system import Chip, Fault
from explorer.engine.state.waves import Wave
from explorer.isa.program import Action


@routine
def access_gds(chip: Chip, wave: Wave, code: MicroCode) -> None:
    """At the offsets in `chip.scratch.addresses`. It takes a cycle for each lane at its busiest bank."""
    lanes, depths = enabled_lanes(chip, wave, code), chip.scratch.bank_depths
    for bank in range(chip.lds_banks):
        depths[bank] = 0
    cycles, left = 1, lanes
    while left:
        lane = lowest_bit(left)
        left &= left - 1
        if chip.scratch.addresses[lane] + code.size > chip.gds_bytes:
            raise_fault(chip, wave, Fault.OUTSIDE_GDS, lane, chip.scratch.addresses[lane], code.access)
            return
        bank = chip.scratch.addresses[lane] >> 2 & chip.lds_banks - 1
        depths[bank] += 1
        cycles = max(cycles, depths[bank])
    transfer(chip, wave, code, chip.gds, lanes)
    if chip.system.is_timed:
        if wave.step.action >= Action.HOLD_TURN:
            cycles = chip.gds_ordered_cycles
        chip.scratch.gds_cycles += cycles
        chip.gds_counters.busy_ticks += cycles << TICK_BITS
        if code.is_load:
            chip.gds_counters.read_bytes += count_bits(lanes) * code.size
        else:
            chip.gds_counters.write_bytes += count_bits(lanes) * code.size
