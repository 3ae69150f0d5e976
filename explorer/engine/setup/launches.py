"""Dispatches as the core's records, and the pool of groups and waves that they run in."""

from itertools import zip_longest

import numpy as np

from explorer.engine.setup.chip import Chip, assign
from explorer.engine.setup.encoding import encode_constants, encode_steps
from explorer.engine.setup.linking import Image, queue_address
from explorer.engine.setup.storage import Storage, Table, address, addresses
from explorer.engine.state.waves import Group, Host, Launch, Wave
from explorer.engine.workload import Dispatch
from explorer.errors import InputError
from explorer.hardware import Gpu, format_size, occupancy
from explorer.hardware.occupancy import footprint
from explorer.isa.microcode import MODE, NULL, S0, SCALAR_DWORDS, Addressing, Special

MAX_STATE_BYTES = 16 << 30
_SCRATCH_DESCRIPTOR = (
    0,
    1 << 31,
    0xFFFF_FFFF,
    0xEA4FAC,
)  # swizzled, 64 lanes apart, with the lane's number added


def check_fit(gpu: Gpu, dispatch: Dispatch) -> None:
    name, demand = dispatch.program.signature.name, dispatch.demand
    if demand.lds_bytes > gpu.lds.max_per_group:
        raise InputError(
            f"{name} needs {format_size(demand.lds_bytes)} of LDS for each work-group; "
            f"the {gpu.short_name} allows {format_size(gpu.lds.max_per_group)}."
        )
    if demand.group_size > gpu.cu.max_group_size:
        raise InputError(
            f"A work-group on the {gpu.short_name} has at most {gpu.cu.max_group_size} work-items."
        )
    if not (fit := occupancy(gpu, demand)).waves_per_cu:
        raise InputError(
            f"One work-group of {name}, with {demand.group_size} work-items of {demand.vgprs} registers "
            f"each, needs more {fit.limiter} than a compute unit of the {gpu.short_name} has. "
            "Use a smaller work-group."
        )


class Launches:
    def __init__(self, chip: Chip, image: Image, storage: Storage, checks: bool) -> None:
        self._chip, self._image, self._storage, self._checks = chip, image, storage, checks
        dispatches = image.workload.dispatches
        self.table = storage.allocate(Launch, len(dispatches))
        self.steps = [encode_steps(storage, chip.gpu, dispatch.program) for dispatch in dispatches]
        for number, dispatch in enumerate(dispatches):
            self._describe(number, dispatch)
        self._build_pool(dispatches)
        assign(
            chip.machine,
            launches=address(self.table),
            launch_count=len(dispatches),
            waves=address(self.waves),
            free_group=address(self.groups),
            memory=address(image.space.memory),
            regions=address(image.space.regions),
            region_shift=image.space.region_shift,
        )

    def _describe(self, number: int, dispatch: Dispatch) -> None:
        program, demand, storage = dispatch.program, dispatch.demand, self._storage
        entry, code, steps = program.entry, self._image.placed[number].code, self.steps[number]
        taken, hosts = footprint(self._chip.gpu, demand), self._hosts(demand.wgp_mode)
        scalars = self._initial_scalars(number, dispatch)
        assign(
            self.table[number],
            steps=address(steps),
            step_count=len(steps),
            entry=address(steps, entry.instruction),
            constants=address(encode_constants(storage, program, self._image.links(number))),
            code_address=code.address,
            physical_code=code.physical,
            number=number,
            wave_size=demand.wave_size,
            all_lanes=-1 if demand.wave_size == 64 else (1 << 32) - 1,
            checks_barriers=self._checks * (1 if program.listing.from_assembly else 2),
            groups=dispatch.groups,
            groups_x=dispatch.grid[0],
            groups_y=dispatch.grid[1],
            group_size=demand.group_size,
            waves_per_group=demand.waves,
            initial_scalars=address(storage.keep(scalars)),
            initial_scalar_count=len(scalars),
            group_id_scalars=[entry.scalars.get(f"workgroup_id_{axis}", NULL).index for axis in "xyz"],
            group_id_row=-1 if entry.group_id_row is None else entry.group_id_row,
            local_ids=address(storage.keep(_local_ids(dispatch))),
            local_id_rows=entry.local_id_rows,
            hosts=address(hosts),
            host_count=len(hosts),
            vgprs=taken.vgprs,
            sgprs=taken.sgprs,
            allocated_lds=taken.lds_bytes,
            takes_group_slot=taken.takes_group_slot,
            lds_bytes=demand.lds_bytes,
            scratch_bytes=_scratch_bytes(dispatch),
            shadow_shift=_shadow_shift(dispatch),
        )

    def _hosts(self, wgp_mode: bool) -> Table:
        """In the order that the dispatcher tries them: round the engines, and in each round its arrays."""
        gpu = self._chip.gpu
        topology = gpu.topology
        units = topology.wgps if wgp_mode else topology.sharers(1)
        arrays = sorted(
            topology.arrays,
            key=lambda array: array.start - topology.engines[topology.engine_of(array.start)].start,
        )
        by_array = [[unit for unit in units if unit.start in array] for array in arrays]
        order = [unit for units_in_round in zip_longest(*by_array) for unit in units_in_round if unit]
        sizes = np.array([len(unit) for unit in order])
        hosts = self._storage.allocate(Host, len(order))
        assign(
            hosts,
            simds=address(self._chip.simds, np.array([unit.start for unit in order]) * gpu.cu.simds),
            simd_count=sizes * gpu.cu.simds,
            free_lds=sizes * gpu.lds.size,
            free_groups=sizes * gpu.cu.max_groups,
            engine=[topology.engine_of(unit.start) for unit in order],
        )
        return hosts

    def _initial_scalars(self, number: int, dispatch: Dispatch) -> Table:
        entry, placed = dispatch.program.entry, self._image.placed[number]
        pointers = {
            "dispatch_ptr": placed.packet.address,
            "queue_ptr": queue_address(placed),
            "kernarg_segment_ptr": placed.arguments.address,
            "dispatch_id": number,
        }
        values = {name: (value & 0xFFFF_FFFF, value >> 32) for name, value in pointers.items()}
        scalars = np.zeros(SCALAR_DWORDS, np.uint32)
        scalars[MODE.index] = entry.mode
        others = {
            "private_segment_buffer": _SCRATCH_DESCRIPTOR,
            "private_segment_size": (_scratch_bytes(dispatch),),
        }
        for name, dwords in (values | others).items():
            if place := entry.scalars.get(name):
                scalars[place.index : place.index + len(dwords)] = dwords
        return scalars[: max(place.index for place in (S0, *entry.scalars.values())) + 2]

    def _build_pool(self, dispatches: tuple[Dispatch, ...]) -> None:
        gpu, storage = self._chip.gpu, self._storage
        # A group keeps its place until its last wave ends, so more can be alive than occupancy suggests.
        count = max(
            min(
                each.groups,
                2
                * int(occupancy(gpu, each.demand).waves_per_cu * gpu.chip.compute_units)
                // each.demand.waves,
            )
            for each in dispatches
        )
        waves_each = max(each.demand.waves for each in dispatches)
        waves = count * waves_each
        self.vector_dwords = max(each.program.vector_rows * each.demand.wave_size for each in dispatches)
        scratch_bytes = max(_scratch_bytes(each) * each.demand.wave_size for each in dispatches)
        lds_bytes = -(-max(each.demand.lds_bytes for each in dispatches) // 64) * 64
        shadow_words = self._checks * 2 * (lds_bytes >> min(map(_shadow_shift, dispatches)))
        if waves * (4 * self.vector_dwords + scratch_bytes) > MAX_STATE_BYTES:
            raise InputError(
                f"The waves that are resident together would need more than {format_size(MAX_STATE_BYTES)} "
                "for their private arrays. Use smaller arrays or fewer work-items."
            )
        self.groups, self.waves = storage.allocate(Group, count), storage.allocate(Wave, waves)
        self.vectors = storage.allocate(np.uint32, waves * self.vector_dwords)
        self.lds = storage.allocate(np.uint8, count * lds_bytes)
        self.groups["next_free"][:-1] = addresses(self.groups)[1:]
        assign(
            self.groups,
            waves=addresses(self.waves)[::waves_each],
            lds=address(self.lds, np.arange(count) * lds_bytes),
            shadow=address(storage.allocate(np.int64, count * shadow_words), np.arange(count) * shadow_words),
        )
        numbers = np.arange(waves)
        assign(
            self.waves,
            number=numbers,
            vectors=address(self.vectors, numbers * self.vector_dwords),
            scratch=address(storage.allocate(np.uint8, waves * scratch_bytes), numbers * scratch_bytes),
            physical_scratch=self._image.space.reserve(waves * scratch_bytes) + numbers * scratch_bytes,
        )


def _scratch_bytes(dispatch: Dispatch) -> int:
    return -(-dispatch.program.resources.scratch_bytes // 4) * 4


def _shadow_shift(dispatch: Dispatch) -> int:
    """The LDS check works on dwords, unless the kernel may touch LDS in smaller pieces."""
    micro_ops = (micro_op for each in dispatch.program.instructions for micro_op in each.micro_ops)
    sizes = [
        each.size for each in micro_ops if each.operation == Special.LDS or each.addressing == Addressing.FLAT
    ]
    return min([*sizes, 4]).bit_length() - 1


def _local_ids(dispatch: Dispatch) -> Table:
    """By wave, row and lane."""
    entry, demand = dispatch.program.entry, dispatch.demand
    rest, x = np.divmod(np.arange(demand.waves * demand.wave_size, dtype=np.uint32), dispatch.local_size[0])
    z, y = np.divmod(rest, dispatch.local_size[1])
    rows = [x | y << 10 | z << 20] if entry.packed_local_ids else [x, y, z][: entry.local_id_rows]
    return np.stack([row.reshape(demand.waves, -1) for row in rows], axis=1)
