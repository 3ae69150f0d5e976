"""Hands work-groups to CUs in order, as wave slots, registers and LDS allow, and takes them back."""

from explorer.engine.causes import Cause
from explorer.engine.core.arbiter import seat, unseat
from explorer.engine.core.commands import end_command
from explorer.engine.core.pool import begin_group, free_group
from explorer.engine.core.schedule import wake
from explorer.engine.core.totals import count_residency, keep_counting
from explorer.engine.core.turns import join_line
from explorer.engine.core.waiting import resume
from explorer.engine.native.bindings import routine
from explorer.engine.native.primitives import lowest_bit, null_like, quotient
from explorer.engine.state.counters import TICK_BITS
from explorer.engine.state.system import Chip
from explorer.engine.state.waves import NEVER, DispatchRecord, Group, Host, Simd, Wave
from explorer.isa.program import Tally

_TALLIES = len(Tally)


@routine
def start_next_group(chip: Chip, launch: DispatchRecord) -> bool:
    """False if no CU can take it now. The dispatcher is woken when one may."""
    soon = chip.system.cycle + 1 << TICK_BITS if chip.system.is_timed else NEVER
    retry_at, number = NEVER, launch.next_host
    for _ in range(launch.host_count if free_group(chip) else 0):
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
def start_shader(chip: Chip, launch: DispatchRecord, engine: int) -> Group:
    """One wave, in that shader engine or in any. Null if there is no room."""
    group, number = free_group(chip), chip.next_host if chip.next_host < launch.host_count else 0
    for _ in range(launch.host_count if group else 0):
        host = launch.hosts[number]
        number = number + 1 if number + 1 < launch.host_count else 0
        if host.full_for == launch.number + 1 or (engine >= 0 and host.engine != engine):
            continue
        if _has_room(chip, launch, host):
            _start_group(chip, launch, host)
            chip.next_host = number
            return group
        host.full_for = launch.number + 1
    return null_like(group)


@routine
def _has_room(chip: Chip, launch: DispatchRecord, host: Host) -> bool:
    if host.free_lds < launch.allocated_lds or host.free_groups < launch.takes_group_slot:
        return False
    return _room_for_waves(chip, launch, host) >= launch.waves_per_group


@routine
def _room_for_waves(chip: Chip, launch: DispatchRecord, host: Host) -> int:
    """Leaves each SIMD's in `chip.scratch.rooms`."""
    total = 0
    for number in range(host.simd_count):
        simd = host.simds[number]
        room = min(chip.wave_slots - simd.wave_count, quotient(simd.free_vgprs, launch.vgprs))
        chip.scratch.rooms[number] = (
            min(room, quotient(simd.free_sgprs, launch.sgprs)) if launch.sgprs else room
        )
        total += chip.scratch.rooms[number]
    return total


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
def resident_groups(chip: Chip, launch: DispatchRecord) -> int:
    """How many an idle chip would take."""
    total = 0
    for number in range(launch.host_count):
        host = launch.hosts[number]
        room = quotient(_room_for_waves(chip, launch, host), launch.waves_per_group)
        room = min(room, quotient(host.free_lds, launch.allocated_lds)) if launch.allocated_lds else room
        total += min(room, host.free_groups) if launch.takes_group_slot else room
    return total


@routine
def _start_group(chip: Chip, launch: DispatchRecord, host: Host) -> None:
    group, now = chip.free_group, chip.system.cycle << TICK_BITS
    chip.free_group, group.host = group.next_free, host
    keep_counting(chip, launch)
    begin_group(chip, group, launch, launch.started_groups)
    host.free_lds -= launch.allocated_lds
    host.free_groups -= launch.takes_group_slot
    if not launch.stage:  # shaders come at the pipeline's own rates
        chip.dispatcher_free_at = max(chip.dispatcher_free_at, now) + chip.group_ticks
    for number in range(launch.waves_per_group):
        wave, simd = group.waves[number], _roomiest_simd(chip, host)
        if number == 0:
            simd.cu.counters.groups += 1
            if group.stay:
                group.stay.cu = simd.cu.actor - chip.first_cu_actor
        _seat(chip, wave, simd)
        if launch.takes_turns:
            join_line(wave)
        if chip.system.is_timed and launch.stage:
            resume(chip, wave, chip.system.cycle + 1 + chip.wave_start_cycles)
        elif chip.system.is_timed:
            chip.engines_free_at[host.engine] = max(chip.engines_free_at[host.engine], now) + chip.wave_ticks
            start = max(chip.engines_free_at[host.engine] >> TICK_BITS, chip.system.cycle + 1)
            resume(chip, wave, start + chip.wave_start_cycles)
    launch.started_groups += 1


@routine
def _seat(chip: Chip, wave: Wave, simd: Simd) -> None:
    launch = wave.launch
    count_residency(chip, simd)
    wave.simd, wave.cu, wave.slot = simd, simd.cu, lowest_bit(~simd.used_slots)
    wave.actor, wave.phase, wave.simd_counters = simd.actor, simd.phase, simd.counters
    seat(simd, wave)
    simd.wave_count += 1
    simd.cu.wave_count += 1
    simd.used_slots |= 1 << wave.slot
    simd.free_vgprs -= launch.vgprs
    simd.free_sgprs -= launch.sgprs
    simd.cu.counters.waves += 1
    wave.serial = chip.started_waves
    chip.started_waves += 1
    wave.straight_since, wave.executed_to = launch.entry.index, 0
    wave.code_line = -1 if simd.cu.instruction_cache else 0
    wave.accounted = wave.issue_end = chip.system.cycle
    wave.cause = Cause.INSTRUCTION_FETCH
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
    unseat(chip, simd, wave)
    chip.ended_waves += 1
    chip.instructions_at_last_end = chip.instructions
    group.host.full_for = 0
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
    if launch.stage:
        group.is_shaded[0] = 1
    launch.ended_groups += 1
    if launch.ended_groups == launch.groups:
        end_launch(chip, launch)


@routine
def end_launch(chip: Chip, launch: DispatchRecord) -> None:
    chip.running_launches -= 1
    end_command(chip, chip.system.commands[launch.number])
