"""Reads waves out of the core's records, into copies that are safe to hand to another thread."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.engine.causes import Cause
from explorer.engine.setup.batch import Batch
from explorer.engine.setup.chip import ChipTables
from explorer.engine.setup.storage import Table, index_of
from explorer.engine.state.waves import BLOCKED, NEVER, RUNNABLE, TALLY_LINE_BITS, TALLY_RING, TRACE_LENGTH
from explorer.errors import InputError
from explorer.isa.microcode import EXEC, NUMBERED_SGPRS, S0, VCC, Place
from explorer.isa.program import Tally

# One issued instruction. The wave waited for `cause` from `since` to `ready`, for `queue_cause` from
# `ready` to `cycle`, and then issued for `cycles`. `pc` indexes the dispatch's `Program.instructions`.
ISSUE = np.dtype(
    [
        *[(name, np.int64) for name in ("since", "ready", "cycle", "exec_mask", "wave")],
        *[(name, np.int32) for name in ("pc", "dispatch", "cycles")],
        *[(name, np.int8) for name in ("simd", "slot", "cause", "queue_cause")],
    ]
)
_ANSWERS_KEPT_CYCLES = 64


@dataclass(frozen=True)
class WaveSnapshot:
    simd: int  # within the CU
    slot: int
    wave: int  # numbered in launch order
    dispatch: int
    group: tuple[int, int, int]
    wave_in_group: int
    cause: Cause
    since: int  # the cycle in which this cause began
    pc: int  # the instruction being issued, or else the one that waits
    exec_mask: int  # bit n is lane n
    lanes: int
    vgprs: int  # allocated, in the units of `Registers.vgprs`
    # By `Tally`: the cycles in which its latest accesses end, newest first. NEVER where it is not known yet.
    answers: tuple[tuple[int, ...], ...] = ()


@dataclass(frozen=True)
class CuSnapshot:
    cu: int
    cycle: int
    waves: tuple[WaveSnapshot, ...]
    lds_bytes: int  # allocated
    issues: NDArray[np.void]  # the latest, as `ISSUE` records, oldest first; empty without `trace`


@dataclass(frozen=True)
class Registers:
    scalar: NDArray[np.uint32]  # s0 and up; none on TeraScale
    vector: NDArray[np.uint32]  # by register and lane; TeraScale has rows x, y, z and w for each register
    exec_mask: int
    vcc: int
    lds: NDArray[np.uint8]  # its group's
    under_way: tuple[int, ...]  # by `Tally`: how many of its latest accesses have not ended


class Inspection:
    def __init__(self, chip: ChipTables, batch: Batch) -> None:
        self._workload, self._chip, self._batch = batch.workload, chip, batch

    def resident_waves(self, cu: int) -> list[Any]:
        chip, waves = self._chip, self._batch.pool.waves
        if not 0 <= cu < len(chip.cus):
            raise InputError(f"There is no CU {cu}; the {chip.gpu.short_name} has {len(chip.cus)}.")
        simds = chip.gpu.cu.simds
        return [
            waves[number]
            for simd in chip.simds[cu * simds : (cu + 1) * simds]
            for number in simd["benches"]["waves"][simd["benches"]["ranks"] != BLOCKED]
        ]

    def issues(self, cu: int, trace: Table | None, skip: int = 0) -> Table:
        if trace is None:
            return np.zeros(0, ISSUE)
        end = int(self._chip.cus["traced"][cu])
        ring = trace[cu].take(np.arange(max(end - TRACE_LENGTH, skip), end) % TRACE_LENGTH)
        return np.array(ring[list(ISSUE.names or ())], ISSUE)

    def snapshot(self, cu: int, cycle: int, trace: Table | None) -> CuSnapshot:
        waves = self.resident_waves(cu)
        lds = {int(wave["group"]): self._lds_share(wave) for wave in waves}
        issues = self.issues(cu, trace)
        described = sorted(
            (self._describe(wave, cycle) for wave in waves), key=lambda wave: (wave.simd, wave.slot)
        )
        return CuSnapshot(cu, cycle, tuple(described), sum(lds.values()), issues)

    def registers(self, cu: int, simd: int, slot: int, cycle: int) -> Registers:
        batch = self._batch
        for wave in self.resident_waves(cu):
            if (self._simd_number(wave), wave["slot"]) == (simd, slot):
                dispatch = self._workload.dispatches[index_of(batch.table, wave["launch"])]
                needs, is_vliw = dispatch.program.resources, self._chip.gpu.is_vliw
                rows = 4 * needs.vgprs if is_vliw else dispatch.program.vector_rows
                vectors = batch.pool.vectors[index_of(batch.pool.vectors, wave["vectors"]) :]
                group = batch.pool.groups[index_of(batch.pool.groups, wave["group"])]
                return Registers(
                    scalar=wave["scalars"]
                    .view(np.uint32)[S0.index :][: min(needs.sgprs, NUMBERED_SGPRS)]
                    .copy(),
                    vector=vectors[: rows * needs.wave_size].reshape(rows, -1).copy(),
                    exec_mask=_mask(wave, EXEC, needs.wave_size),
                    vcc=_mask(wave, VCC, needs.wave_size),
                    lds=batch.pool.lds[index_of(batch.pool.lds, group["lds"]) :][
                        : dispatch.demand.lds_bytes
                    ].copy(),
                    under_way=tuple(
                        _under_way(wave, batch.pool.rings(wave), tally, cycle) for tally in Tally
                    ),
                )
        raise InputError(f"Slot {slot} of SIMD {simd} in CU {cu} holds no wave.")

    def _simd_number(self, wave: Any) -> int:
        return index_of(self._chip.simds, wave["simd"]) % self._chip.gpu.cu.simds

    def _lds_share(self, wave: Any) -> int:
        """A group in WGP mode takes half of its LDS from each CU."""
        number = index_of(self._batch.table, wave["launch"])
        cus = (
            self._chip.gpu.cu.cus_per_wgp
            if self._workload.dispatches[number].program.resources.wgp_mode
            else 1
        )
        return int(self._batch.table["allocated_lds"][number]) // cus

    def _describe(self, wave: Any, cycle: int) -> WaveSnapshot:
        """As it was in the last cycle that ran."""
        batch = self._batch
        number = index_of(batch.table, wave["launch"])
        steps, lanes = batch.steps[number], int(batch.table["wave_size"][number])
        pc = index_of(steps, wave["step"])
        if cycle <= wave["issue_end"]:
            pc = int(wave["last_pc"])
            cause, since = Cause.ISSUED, wave["issue_end"] - steps["hold"][pc]
        elif wave["blocked_on"] != RUNNABLE or cycle <= wave["accounted"]:
            cause, since = Cause(wave["cause"]), wave["issue_end"]
        else:
            cause, since = Cause(steps["queue_cause"][pc]), wave["accounted"]
        x, y, z = map(int, batch.pool.groups["position"][index_of(batch.pool.groups, wave["group"])])
        return WaveSnapshot(
            simd=self._simd_number(wave),
            slot=int(wave["slot"]),
            wave=int(wave["serial"]),
            dispatch=number,
            group=(x, y, z),
            wave_in_group=int(wave["number_in_group"]),
            cause=cause,
            since=int(since),
            pc=pc,
            exec_mask=_mask(wave, EXEC, lanes),
            lanes=lanes,
            vgprs=int(batch.table["vgprs"][number]),
            answers=_answers(wave, batch.pool.rings(wave), cycle - _ANSWERS_KEPT_CYCLES),
        )


def _under_way(wave: Any, rings: Table, tally: Tally, cycle: int) -> int:
    """The core retires an access once it knows when it will end, which may be after this cycle."""
    issued, retired = (int(wave["counters"][name][tally]) for name in ("issued", "retired"))
    ends = np.roll(rings[tally], -retired) >> TALLY_LINE_BITS
    return issued - retired + int((ends[issued - retired :] > cycle).sum())


def _answers(wave: Any, rings: Table, earliest: int) -> tuple[tuple[int, ...], ...]:
    """A ring starts again whenever it empties, so only their times put its entries in order."""
    found = []
    for ring, (issued, retired) in zip(
        (rings >> TALLY_LINE_BITS).tolist(), wave["counters"].tolist(), strict=True
    ):
        for entry in range(retired, issued):
            ring[entry % TALLY_RING] = NEVER
        found.append(tuple(sorted((end for end in ring if end > max(earliest, 0)), reverse=True)))
    return tuple(found)


def _mask(wave: Any, register: Place, lanes: int) -> int:
    return int.from_bytes(wave["scalars"][4 * register.index :][: lanes // 8].tobytes(), "little")
