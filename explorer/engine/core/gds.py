"""The global data share: one scratchpad for the whole chip, behind one pipe."""

from explorer.engine.core.operands import enabled_lanes, raise_fault
from explorer.engine.core.transfer import transfer
from explorer.engine.native.bindings import routine
from explorer.engine.native.primitives import count_bits, lowest_bit
from explorer.engine.state.code import MicroCode
from explorer.engine.state.counters import TICK_BITS
from explorer.engine.state.machine import GDS_BYTES, Fault, Machine
from explorer.engine.state.waves import Wave
from explorer.isa.microcode import Access


@routine
def access_gds(m: Machine, wave: Wave, code: MicroCode) -> None:
    """At the offsets in `m.addresses`. It takes a cycle for each lane at its busiest bank."""
    lanes, depths = enabled_lanes(m, wave, code), m.bank_depths
    for bank in range(m.lds_banks):
        depths[bank] = 0
    cycles, left = 1, lanes
    while left:
        lane = lowest_bit(left)
        left &= left - 1
        if m.addresses[lane] + code.size > GDS_BYTES:
            raise_fault(m, wave, Fault.OUTSIDE_GDS, lane, m.addresses[lane], code.access)
            return
        bank = m.addresses[lane] >> 2 & m.lds_banks - 1
        depths[bank] += 1
        cycles = max(cycles, depths[bank])
    transfer(m, wave, code, m.gds, lanes)
    if m.is_timed:
        m.gds_cycles += cycles
        m.gds_counters.busy_ticks += cycles << TICK_BITS
        if code.access < Access.STORE:
            m.gds_counters.read_bytes += count_bits(lanes) * code.size
        else:
            m.gds_counters.write_bytes += count_bits(lanes) * code.size
