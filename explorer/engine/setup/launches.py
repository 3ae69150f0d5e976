"""Dispatches as the core's records."""

from dataclasses import replace
from itertools import zip_longest
from math import prod

import numpy as np

from explorer.engine.setup.chip import Chip
from explorer.engine.setup.encoding import copy_steps, encode_constants, encode_steps
from explorer.engine.setup.linking import Image
from explorer.engine.setup.pool import Pool, scratch_bytes, shadow_shift
from explorer.engine.setup.storage import Storage, Table, address, assign
from explorer.engine.state.waves import Host, Launch, Queue
from explorer.engine.workload import Dispatch
from explorer.errors import KernelFaultError
from explorer.hardware.occupancy import footprint
from explorer.isa.microcode import MODE, NULL, S0, SCALAR_DWORDS

# Swizzled, 64 lanes apart, with the lane's number added.
_SCRATCH_DESCRIPTOR = (0, 1 << 31, 0xFFFF_FFFF, 0xEA4FAC)


class Launches:
    def __init__(self, chip: Chip, image: Image, storage: Storage, checks: bool) -> None:
        self._chip, self._image, self._storage, self._checks = chip, image, storage, checks
        dispatches = image.workload.dispatches
        self.table = storage.allocate(Launch, len(dispatches))
        self.pool = Pool(image.workload, image.space, storage, checks)
        self.steps: list[Table] = []
        self._constants: list[Table] = []
        self._hosts = {
            mode: self._build_hosts(mode) for mode in {each.demand.wgp_mode for each in dispatches}
        }
        first_steps: dict[int, Table] = {}
        for number, dispatch in enumerate(dispatches):
            earlier = first_steps.get(id(dispatch.program))
            steps = (
                encode_steps(storage, chip.gpu, dispatch.program)
                if earlier is None
                else copy_steps(storage, earlier)
            )
            first_steps.setdefault(id(dispatch.program), steps)
            self.steps.append(steps)
            self._describe(number, dispatch)
        self._build_queues(dispatches)
        chip.links["start"], chip.links["end"] = image.link_bounds[:2], image.link_bounds[1:]
        assign(
            chip.machine,
            launch_count=len(dispatches),
            waves=address(self.pool.waves),
            free_group=address(self.pool.groups),
            memory=address(image.space.memory),
            regions=address(image.space.regions),
            region_shift=image.space.region_shift,
        )

    def resolve_grids(self) -> None:
        """Give each indirect dispatch that has just started the grid that its buffer holds."""
        for number in np.flatnonzero(self.table["is_open"] & self.table["lacks_grid"]).tolist():
            dispatch = self._image.workload.dispatches[number]
            assert dispatch.indirect
            grid = self._image.read_grid(dispatch.indirect)
            if any(count > most for count, most in zip(grid, dispatch.grid, strict=True)):
                message = (
                    f"buffer '{dispatch.indirect.buffer}' asks for {grid} groups of this kernel, "
                    f"but its global size allows at most {dispatch.grid}"
                )
                raise KernelFaultError(dispatch.program.locate(0, message))
            x, y, z = (count * size for count, size in zip(grid, dispatch.local_size, strict=True))
            self._image.write_launch(number, replace(dispatch, global_size=(x, y, z)))
            constants = encode_constants(dispatch.program, self._image.links(number))
            self._constants[number][: len(constants)] = constants
            assign(self.table[number], groups=prod(grid), groups_x=grid[0], groups_y=grid[1], lacks_grid=0)

    def _build_queues(self, dispatches: tuple[Dispatch, ...]) -> None:
        members: dict[int, list[int]] = {}
        for number, dispatch in enumerate(dispatches):
            members.setdefault(dispatch.queue, []).append(number)
        queues = self._storage.allocate(Queue, len(members))
        for position, numbers in enumerate(members.values()):
            queues["current"][position] = address(self.table, numbers[0])
            self.table["queue"][numbers] = address(queues, position)
            self.table["following"][numbers[:-1]] = address(self.table, np.array(numbers[1:], int))
        assign(self._chip.machine, queues=address(queues), queue_count=len(queues))

    def _describe(self, number: int, dispatch: Dispatch) -> None:
        program, demand, storage = dispatch.program, dispatch.demand, self._storage
        entry, code, steps = program.entry, self._image.placed[number].code, self.steps[number]
        taken, hosts = footprint(self._chip.gpu, demand), self._hosts[demand.wgp_mode]
        scalars = self._initial_scalars(number, dispatch)
        self._constants.append(storage.keep(encode_constants(program, self._image.links(number))))
        assign(
            self.table[number],
            steps=address(steps),
            step_count=len(steps),
            entry=address(steps, entry.instruction),
            constants=address(self._constants[number]),
            code_address=code.address,
            physical_code=code.physical,
            number=number,
            wave_size=demand.wave_size,
            all_lanes=-1 if demand.wave_size == 64 else (1 << 32) - 1,
            checks_barriers=self._checks * (1 if program.listing.from_assembly else 2),
            has_barrier=dispatch.barrier,
            lacks_grid=dispatch.indirect is not None,
            sample=address(storage.keep(np.array(dispatch.sample, np.int64))) if dispatch.sample else 0,
            groups=len(dispatch.sample) or dispatch.groups,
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
            scratch_bytes=scratch_bytes(dispatch),
            shadow_shift=shadow_shift(dispatch),
        )

    def _build_hosts(self, wgp_mode: bool) -> Table:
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
            "dispatch_ptr": placed.packet_address,
            "queue_ptr": placed.queue_address,
            "kernarg_segment_ptr": placed.arguments.address,
            "dispatch_id": number,
        }
        values = {name: (value & 0xFFFF_FFFF, value >> 32) for name, value in pointers.items()}
        scalars = np.zeros(SCALAR_DWORDS, np.uint32)
        scalars[MODE.index] = entry.mode
        others = {
            "private_segment_buffer": _SCRATCH_DESCRIPTOR,
            "private_segment_size": (scratch_bytes(dispatch),),
        }
        for name, dwords in (values | others).items():
            if place := entry.scalars.get(name):
                scalars[place.index : place.index + len(dwords)] = dwords
        return scalars[: max(place.index for place in (S0, *entry.scalars.values())) + 2]


def _local_ids(dispatch: Dispatch) -> Table:
    """By wave, row and lane."""
    entry, demand = dispatch.program.entry, dispatch.demand
    rest, x = np.divmod(np.arange(demand.waves * demand.wave_size, dtype=np.uint32), dispatch.local_size[0])
    z, y = np.divmod(rest, dispatch.local_size[1])
    rows = [x | y << 10 | z << 20] if entry.packed_local_ids else [x, y, z][: entry.local_id_rows]
    return np.stack([row.reshape(demand.waves, -1) for row in rows], axis=1)
