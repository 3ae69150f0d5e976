"""Commands that are submitted together, as the core's records."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import gcd

import numpy as np

from explorer.engine.native.records import dtype_of
from explorer.engine.relief import KEPT_PER_LANE, Relief
from explorer.engine.setup.address_space import AddressSpace, Allocation
from explorer.engine.setup.chip import ChipTables
from explorer.engine.setup.commands import build_commands, build_queues
from explorer.engine.setup.encoding import copy_steps, encode_constants
from explorer.engine.setup.graphics import Graphics, compressed_surfaces
from explorer.engine.setup.linking import PRINTF_ARGUMENTS, PRINTF_BYTES, ArgumentSegment, Module
from explorer.engine.setup.pool import Pool, scratch_bytes, shadow_shift
from explorer.engine.setup.relief import relieve
from explorer.engine.setup.storage import Storage, Table, address, assign
from explorer.engine.state.commands import Patch
from explorer.engine.state.probe import GroupStay
from explorer.engine.state.rays import MAX_COUNTED_RAYS, MAX_VISITS, RayTests, Visit
from explorer.engine.state.waves import DispatchRecord
from explorer.engine.workload import Dispatch, Pointer, Workload
from explorer.hardware.occupancy import footprint
from explorer.isa.microcode import MODE, NULL, S0, SCALAR_DWORDS

_NO_TESTS, _NO_VISITS = (np.zeros(0, dtype_of(record)) for record in (RayTests, Visit))
_MOST_STAYS = 1 << 16  # in a batch
# Swizzled, 64 lanes apart, with the lane's number added.
_SCRATCH_DESCRIPTOR = (0, 1 << 31, 0xFFFF_FFFF, 0xEA4FAC)


class Batch:
    """`buffers` says where each of the workload's buffers lies."""

    def __init__(
        self,
        workload: Workload,
        buffers: Mapping[str, Allocation],
        module: Module,
        chips: Sequence[ChipTables],
        space: AddressSpace,
    ) -> None:
        self.workload, self.buffers, self.module, self.space = workload, buffers, module, space
        self._chips = chips
        self.storage = storage = Storage()
        self._checks = bool(chips[0].system["checks_lds"][0])
        dispatches = workload.dispatches
        self._segments = [ArgumentSegment(space, module.load(each.program), buffers) for each in dispatches]
        prints = any(
            name in each.program.signature.hidden for each in dispatches for name in PRINTF_ARGUMENTS
        )
        self.printf = space.allocate("printf's buffer", PRINTF_BYTES) if prints else None
        for symbol, data in workload.symbols.items():
            if variable := module.variable(symbol):
                space.write(variable, data[: variable.size])
        drawing = sorted({each.gpu for each in dispatches if each.draw})
        self.graphics = {gpu: Graphics(workload, chips[gpu], space, storage) for gpu in drawing}
        self.table = storage.allocate(DispatchRecord, len(dispatches))
        self.pool = Pool(workload, space.size, storage, self._checks)
        self.steps = [copy_steps(storage, segment.loaded.steps) for segment in self._segments]
        self._constants: list[Table] = []
        self.stays: list[Table] = []
        self.ray_tests: list[Table] = []
        self.visits: list[Table] = []
        for number, dispatch in enumerate(dispatches):
            self._segments[number].write(dispatch, self.printf)
            self._describe(number, dispatch)
            self._count_rays(number, dispatch)
            if dispatch.indirect:
                self._make_indirect(number, dispatch, dispatch.indirect)
        self.commands = build_commands(workload, buffers, storage)
        self.compressed, self.keys = compressed_surfaces(workload, buffers, storage)
        for each in self.graphics.values():
            each.describe(buffers, self.table, self.commands, self.keys)
        self.queues = build_queues(workload, self.commands, chips, storage)

    @property
    def allocations(self) -> list[Allocation]:
        """What it has in memory, apart from its buffers and its module."""
        own = [each for segment in self._segments for each in segment.allocations]
        own += [each.ring for each in self.graphics.values()]
        return [*own, self.printf] if self.printf else own

    def _make_indirect(self, number: int, dispatch: Dispatch, counts: Pointer) -> None:
        """Its arguments are written for no groups. What one group along each axis adds becomes a patch."""
        segment, constants = self._segments[number], self._constants[number]
        tables = (self.space.contents(segment.place).view(np.uint32), constants)

        def written_for(grid: Table) -> list[Table]:
            x, y, z = (grid * dispatch.local_size).tolist()
            segment.write(replace(dispatch, global_size=(x, y, z)), self.printf)
            encoded = encode_constants(dispatch.program, segment.links)
            constants[: len(encoded)] = encoded
            return [table.copy() for table in tables]

        *units, _ = map(written_for, np.eye(4, 3, dtype=int))
        found = [
            (address(table, index), axis, int(unit[index]) - int(table[index]))
            for axis, versions in enumerate(units)
            for table, unit in zip(tables, versions, strict=True)
            for index in np.flatnonzero(unit != table).tolist()
        ]
        patches = self.storage.allocate(Patch, len(found))
        patches[:] = found
        assign(
            self.table[number],
            patches=address(patches),
            patch_count=len(found),
            physical_counts=self.buffers[counts.buffer or ""].physical + counts.offset,
            most_groups=dispatch.grid,
        )

    def _describe(self, number: int, dispatch: Dispatch) -> None:
        program, demand, storage = dispatch.program, dispatch.demand, self.storage
        segment, steps = self._segments[number], self.steps[number]
        entry, code = program.entry, segment.loaded.code
        taken, hosts = footprint(self.workload.gpu, demand), self._chips[dispatch.gpu].hosts[demand.wgp_mode]
        scalars = self._initial_scalars(number, dispatch)
        self._constants.append(storage.keep(encode_constants(program, segment.links)))
        if dispatch.reliefs:
            relieve(steps, program, dispatch.reliefs)
        if Relief.REUSED in dispatch.reliefs:
            marks = len(self.pool.waves) * demand.wave_size * KEPT_PER_LANE
            assign(self.table[number], loaded=address(storage.allocate(np.int16, marks)))
        groups = len(dispatch.sample) or dispatch.groups
        stride = -(-groups * len(self.table) // _MOST_STAYS)
        # Groups go round the CUs, so a stride that shared a factor with their number would miss some.
        while gcd(stride, self.workload.gpu.chip.compute_units) > 1:
            stride += 1
        stays = -(-groups // stride)
        if dispatch.stage:  # how many waves it will have is not known, so the log takes the first
            stride, stays = 1, max(2 * _MOST_STAYS // len(self.table), 1)
        self.stays.append(storage.allocate(GroupStay, stays))
        assign(
            self.table[number],
            stays=address(self.stays[number]),
            stay_count=len(self.stays[number]),
            stay_stride=stride,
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
            takes_turns=program.takes_turns,
            is_independent=program.has_independent_groups and not dispatch.stage,
            sample=address(storage.keep(np.array(dispatch.sample, np.int64))) if dispatch.sample else 0,
            groups=groups,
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
            vector_bytes=4 * program.vector_rows * demand.wave_size,
            scratch_bytes=scratch_bytes(dispatch),
            shadow_reads=self.pool.shadow_reads,
            shadow_shift=shadow_shift(dispatch),
        )

    def _count_rays(self, number: int, dispatch: Dispatch) -> None:
        lanes = dispatch.groups * dispatch.demand.waves * dispatch.demand.wave_size
        room = MAX_COUNTED_RAYS - sum(map(len, self.ray_tests)) if dispatch.program.traces_rays else 0
        tests, visits = _NO_TESTS, _NO_VISITS
        if lanes <= room and not dispatch.stage:
            tests = self.storage.allocate(RayTests, lanes)
            assign(self.table[number], ray_tests=address(tests), counted_rays=lanes)
        if dispatch.followed_item is not None:
            visits = self.storage.allocate(Visit, MAX_VISITS)
            assign(self.table[number], visits=address(visits), followed_item=dispatch.followed_item)
        self.ray_tests.append(tests)
        self.visits.append(visits)

    def _initial_scalars(self, number: int, dispatch: Dispatch) -> Table:
        entry, segment = dispatch.program.entry, self._segments[number]
        pointers = {
            "dispatch_ptr": segment.packet_address,
            "queue_ptr": segment.queue_address,
            "kernarg_segment_ptr": segment.place.address,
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
