"""Hands work-groups to CUs in order, as wave slots, registers and LDS allow, and takes them back."""

from explorer.engine.causes import Cause
from explorer.engine.core.commands import end_command
from explorer.engine.core.schedule import wake
from explorer.engine.core.turns import join_line
from explorer.engine.core.waiting import resume
from explorer.engine.native.bindings import routine
from explorer.engine.native.primitives import (
    as_dwords,
    as_longs,
    lowest_bit,
    move_records,
    null_like,
    quotient,
)
from explorer.engine.state.counters import TICK_BITS
from explorer.engine.state.system import Chip
from explorer.engine.state.waves import ENDED, NEVER, RUNNABLE, Cu, DispatchRecord, Group, Host, Simd, Wave
from explorer.isa.microcode import EXEC
from explorer.isa.program import Tally

_TALLIES = len(Tally)
_EXEC_OFFSET = 4 * EXEC.index


@routine
def count_residency(chip: Chip, simd: Simd) -> None:
    simd.counters.wave_cycles += simd.wave_count * (chip.system.cycle - simd.counted_to)
    simd.counted_to = chip.system.cycle
    cu = simd.cu
    cu.counters.occupied += chip.system.cycle - cu.counted_to if cu.wave_count else 0
    cu.counted_to = chip.system.cycle


@routine
def start_next_group(chip: Chip, launch: DispatchRecord) -> bool:
    """False if no CU can take it now. The dispatcher is woken when one may."""
    soon = chip.system.cycle + 1 << TICK_BITS if chip.system.is_timed else NEVER
    retry_at, number = NEVER, launch.next_host
    for _ in range(launch.host_count if chip.free_group else 0):
        host = launch.hosts[number]
        number = number + 1 if number + 1 < launch.host_count else 0
        if host.full_for == launch.number + 1:
            continue
        if chip.engines_free_at[host.engine] >= soon:
            retry_at = min(retry_at, chip.engines_free_at[host.engine])
        elif _has_room(chip, launch, host):
            _start_group(chip, launch, host)
            launch.next_host = chip.next_host = number
            return True
        else:
            host.full_for = launch.number + 1
    if retry_at < NEVER:
        wake(chip, chip.dispatcher_actor, retry_at >> TICK_BITS)
    return False


@routine
def _has_room(chip: Chip, launch: DispatchRecord, host: Host) -> bool:
    """Leaves the waves that each SIMD could take in `chip.scratch.rooms`."""
    if host.free_lds < launch.allocated_lds or host.free_groups < launch.takes_group_slot:
        return False
    total = 0
    for number in range(host.simd_count):
        simd = host.simds[number]
        room = min(chip.wave_slots - simd.wave_count, quotient(simd.free_vgprs, launch.vgprs))
        chip.scratch.rooms[number] = (
            min(room, quotient(simd.free_sgprs, launch.sgprs)) if launch.sgprs else room
        )
        total += chip.scratch.rooms[number]
    return total >= launch.waves_per_group


@routine
def _roomiest_simd(chip: Chip, host: Host) -> Simd:
    best = number = host.next_simd
    for _ in range(host.simd_count):
        if chip.scratch.rooms[number] > chip.scratch.rooms[best]:
            best = number
        number = number + 1 if number + 1 < host.simd_count else 0
    chip.scratch.rooms[best] -= 1
    host.next_simd = best + 1 if best + 1 < host.simd_count else 0
    return host.simds[best]


@routine
def _start_group(chip: Chip, launch: DispatchRecord, host: Host) -> None:
    group, now = chip.free_group, chip.system.cycle << TICK_BITS
    chip.free_group = group.next_free
    serial = launch.sample[launch.started_groups] if launch.sample else launch.started_groups
    row = quotient(serial, launch.groups_x)
    group.position[0] = serial - row * launch.groups_x
    group.position[2] = quotient(row, launch.groups_y)
    group.position[1] = row - group.position[2] * launch.groups_y
    group.launch, group.host = launch, host
    group.live_waves, group.waiting_waves = launch.waves_per_group, 0
    chip.epochs += 1
    group.first_epoch = group.epoch = chip.epochs
    host.free_lds -= launch.allocated_lds
    host.free_groups -= launch.takes_group_slot
    chip.dispatcher_free_at = max(chip.dispatcher_free_at, now) + chip.group_ticks
    for number in range(launch.waves_per_group):
        wave, simd = group.waves[number], _roomiest_simd(chip, host)
        if number == 0:
            simd.cu.counters.groups += 1
            _log_start(chip, launch, group, simd.cu)
        wave.launch, wave.group, wave.number_in_group = launch, group, number
        wave.ordinal = serial * launch.waves_per_group + number
        _set_registers(wave, launch, group)
        _seat(chip, wave, simd)
        if launch.takes_turns:
            join_line(wave)
        if chip.system.is_timed:
            chip.engines_free_at[host.engine] = max(chip.engines_free_at[host.engine], now) + chip.wave_ticks
            start = max(chip.engines_free_at[host.engine] >> TICK_BITS, chip.system.cycle + 1)
            resume(chip, wave, start + chip.wave_start_cycles)
    launch.started_groups += 1


@routine
def _log_start(chip: Chip, launch: DispatchRecord, group: Group, cu: Cu) -> None:
    number = quotient(launch.started_groups, launch.stay_stride)
    stay = launch.stays[number]
    group.stay = stay if number * launch.stay_stride == launch.started_groups else null_like(stay)
    if group.stay:
        stay.start, stay.cu = chip.system.cycle, cu.actor - chip.first_cu_actor
        stay.x, stay.y, stay.z = group.position[0], group.position[1], group.position[2]


@routine
def _set_registers(wave: Wave, launch: DispatchRecord, group: Group) -> None:
    scalars, vectors, size = as_dwords(wave.scalars), as_dwords(wave.vectors), launch.wave_size
    for dword in range(launch.initial_scalar_count):
        scalars[dword] = launch.initial_scalars[dword]
    items = min(launch.group_size - wave.number_in_group * size, size)
    wave.lanes = as_longs(wave.scalars + _EXEC_OFFSET)[0] = (2 << items - 1) - 1
    ids = launch.local_ids + wave.number_in_group * launch.local_id_rows * size
    for position in range(launch.local_id_rows * size):
        vectors[position] = ids[position]
    for axis in range(3):
        scalars[launch.group_id_scalars[axis]] = group.position[axis]
        if launch.group_id_row >= 0:
            for lane in range(size):
                vectors[(launch.group_id_row + axis) * size + lane] = group.position[axis]


@routine
def _seat(chip: Chip, wave: Wave, simd: Simd) -> None:
    launch = wave.launch
    count_residency(chip, simd)
    wave.simd, wave.slot, wave.contender = (
        simd,
        lowest_bit(~simd.used_slots),
        simd.contenders[simd.wave_count],
    )
    wave.contender.wave = wave
    simd.wave_count += 1
    simd.cu.wave_count += 1
    simd.used_slots |= 1 << wave.slot
    simd.free_vgprs -= launch.vgprs
    simd.free_sgprs -= launch.sgprs
    simd.cu.counters.waves += 1
    wave.serial = chip.started_waves
    chip.started_waves += 1
    wave.step, wave.straight_since = launch.entry, launch.entry.index
    wave.executed_to = 0
    wave.code_line = -1 if simd.cu.instruction_cache else 0
    wave.accounted = wave.issue_end = chip.system.cycle
    wave.blocked_on, wave.cause = RUNNABLE, Cause.INSTRUCTION_FETCH
    for tally in range(_TALLIES):
        wave.counters[tally].issued = wave.counters[tally].retired = 0


@routine
def end_wave(chip: Chip, wave: Wave) -> None:
    """Its life includes this cycle."""
    simd, group, launch = wave.simd, wave.group, wave.launch
    count_residency(chip, simd)
    simd.counters.wave_cycles += 1
    simd.wave_count -= 1
    simd.cu.wave_count -= 1
    simd.used_slots &= ~(1 << wave.slot)
    simd.free_vgprs += launch.vgprs
    simd.free_sgprs += launch.sgprs
    contender, end = wave.contender, simd.contenders[simd.wave_count]
    while contender is not end:
        move_records(contender, contender + 1, 1)
        contender.wave.contender = contender
        contender += 1
    wave.blocked_on = ENDED
    chip.ended_waves += 1
    chip.instructions_at_last_end = chip.instructions
    group.host.full_for = 0
    group.live_waves -= 1
    if not group.live_waves:
        _end_group(chip, group)
    wake(chip, chip.dispatcher_actor, chip.system.cycle + 1)


@routine
def _end_group(chip: Chip, group: Group) -> None:
    launch = group.launch
    group.host.free_lds += launch.allocated_lds
    group.host.free_groups += launch.takes_group_slot
    group.next_free, chip.free_group = chip.free_group, group
    if group.stay:
        group.stay.end = chip.system.cycle + 1
    launch.ended_groups += 1
    if launch.ended_groups == launch.groups:
        end_launch(chip, launch)


@routine
def end_launch(chip: Chip, launch: DispatchRecord) -> None:
    chip.running_launches -= 1
    end_command(chip, chip.system.commands[launch.number])
