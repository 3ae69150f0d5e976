"""A group's place in the batch's pool, and its waves' first registers."""

from explorer.engine.native.bindings import routine
from explorer.engine.native.primitives import as_dwords, as_longs, null_like, quotient
from explorer.engine.native.vectors import LANES, put_vector, vector_at
from explorer.engine.state.system import Chip
from explorer.engine.state.waves import FAR_WORDS, RUNNABLE, DispatchRecord, Group, PoolRecord, Wave
from explorer.isa.microcode import EXEC

_EXEC_OFFSET = 4 * EXEC.index


@routine
def lay_out(pool: PoolRecord, number: int) -> Group:
    """Only when it is first needed, so that the host never touches the rest of the pool."""
    group, first = pool.groups[number], number * pool.waves_each
    group.waves = pool.waves + first
    group.lds, group.shadow = pool.lds + number * pool.lds_bytes, pool.shadow + number * pool.shadow_words
    for index in range(first, first + pool.waves_each):
        wave = pool.waves[index]
        wave.number, wave.vectors = index, pool.vectors + index * pool.vector_bytes
        wave.far_entries = pool.far_entries + index * FAR_WORDS
        wave.scratch = pool.scratch + index * pool.scratch_bytes
        wave.physical_scratch = pool.physical_scratch + index * pool.scratch_bytes
    return group


@routine
def free_group(chip: Chip) -> Group:
    """The one that the chip will take next. Null if it has none left."""
    pool = chip.system.pool
    if not chip.free_group and chip.fresh_groups < pool.groups_per_gpu:
        chip.free_group = lay_out(pool, chip.number * pool.groups_per_gpu + chip.fresh_groups)
        chip.free_group.next_free = null_like(chip.free_group)
        chip.fresh_groups += 1
    return chip.free_group


@routine
def begin_group(chip: Chip, group: Group, launch: DispatchRecord, order: int) -> None:
    """As the one that starts after `order` others."""
    serial = launch.sample[order] if launch.sample else order
    row = quotient(serial, launch.groups_x)
    group.position[0] = serial - row * launch.groups_x
    group.position[2] = quotient(row, launch.groups_y)
    group.position[1] = row - group.position[2] * launch.groups_y
    group.launch, group.rank = launch, 0
    group.live_waves, group.waiting_waves, group.written_to = launch.waves_per_group, 0, 0
    chip.epochs += 1
    group.first_epoch = group.epoch = chip.epochs
    for number in range(launch.waves_per_group):
        wave = group.waves[number]
        wave.launch, wave.group, wave.number_in_group = launch, group, number
        wave.ordinal = serial * launch.waves_per_group + number
        wave.step, wave.blocked_on = launch.entry, RUNNABLE
        _set_registers(wave, launch, group)
    number = quotient(order, launch.stay_stride)
    stay = launch.stays[number]
    is_logged = number * launch.stay_stride == order and number < launch.stay_count
    group.stay = stay if is_logged else null_like(stay)
    if is_logged:
        stay.start = chip.system.cycle
        stay.x, stay.y, stay.z = group.position[0], group.position[1], group.position[2]


@routine
def _set_registers(wave: Wave, launch: DispatchRecord, group: Group) -> None:
    scalars, vectors, size = as_dwords(wave.scalars), as_dwords(wave.vectors), launch.wave_size
    for dword in range(launch.initial_scalar_count):
        scalars[dword] = launch.initial_scalars[dword]
    items = min(launch.group_size - wave.number_in_group * size, size)
    wave.lanes = as_longs(wave.scalars + _EXEC_OFFSET)[0] = (2 << items - 1) - 1
    ids = launch.local_ids + wave.number_in_group * launch.local_id_rows * size
    for position in range(0, launch.local_id_rows * size, LANES):
        put_vector(vectors + position, vector_at(ids + position))
    for axis in range(3):
        scalars[launch.group_id_scalars[axis]] = group.position[axis]
        if launch.group_id_row >= 0:
            for lane in range(0, size, LANES):
                put_vector(vectors + ((launch.group_id_row + axis) * size + lane), group.position[axis])
