"""Counters under rocprof's names and formulas (ROCm's counter_defs.yaml for gfx908 and gfx11)."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from explorer.analysis.hive import shown_dispatches
from explorer.engine.causes import Cause
from explorer.engine.state.counters import TICKS_PER_CYCLE
from explorer.engine.totals import Totals
from explorer.isa import Instruction, Kind
from explorer.isa.microcode import Addressing

_ALL = ("terascale", "gcn", "cdna", "rdna")
_WITH_SCALAR_UNIT, _WITH_TCC, _WITH_FLAT = _ALL[1:], _ALL[:3], _ALL[2:]
_WITH_GRAPHICS = ("terascale", "gcn", "rdna")
_QUEUES = (Cause.UNIT_BUSY, Cause.MEMORY_QUEUE, Cause.LDS_QUEUE)
_WAITS = tuple(cause for cause in Cause if cause not in (Cause.ISSUED, *_QUEUES))
_READS, _WRITES = (Kind.LOAD,), (Kind.STORE, Kind.ATOMIC)


class Tallies:
    """The sums that counters are made from: over one GPU's whole run, or over one dispatch."""

    def __init__(self, run: Totals, dispatch: int | None = None) -> None:
        self.run, self.dispatch, self.gpu = run, dispatch, run.workload.gpu
        if dispatch is None:
            self.dispatches, self.activity = shown_dispatches(run.workload), run.activity()
        else:
            self.dispatches, self.activity = [dispatch], run.dispatch_activity(dispatch)
        self.cycles = int(self.activity.cycles)
        programs = [run.workload.dispatches[number].program for number in self.dispatches]
        self._instructions = [instruction for program in programs for instruction in program.instructions]
        self._profile = np.concatenate([run.profile(number) for number in self.dispatches])
        self._wave_sizes = np.repeat(
            [each.resources.wave_size for each in programs], [len(each.instructions) for each in programs]
        )

    def total(self, block: str, counter: str) -> int:
        return int(self.activity.count(block, counter).sum())

    def issued(self, *kinds: Kind, where: Callable[[Instruction], bool] = lambda _: True) -> int:
        chosen = [instruction.kind in kinds and where(instruction) for instruction in self._instructions]
        return int(self._profile["executions"][chosen].sum())

    def stalled(self, *causes: Cause) -> int:
        return int(self.activity.count("cause", "wave_cycles")[list(causes)].sum())

    @property
    def active_lane_cycles(self) -> int:
        return int(self._profile["active_lanes"] @ self._profile["vector_busy"])

    @property
    def lane_cycles(self) -> int:
        """What `active_lane_cycles` would be with every lane active."""
        return int(self._profile["executions"] * self._wave_sizes @ self._profile["vector_busy"])

    @property
    def filled_slots(self) -> int:
        return int(self._profile["executions"] @ np.array([len(each.slots) for each in self._instructions]))


@dataclass(frozen=True)
class Counter:
    meaning: str
    unit: str
    value: Callable[[Tallies], float]
    families: tuple[str, ...] = _ALL


def _percent(part: float, whole: float) -> float:
    return 100 * part / whole if whole else 0.0


def _waves(t: Tallies) -> int:
    return t.total("cu", "waves")


def _vector_instructions(t: Tallies) -> int:
    """A VLIW bundle that reaches LDS is still an ALU bundle."""
    return t.issued(Kind.VECTOR, Kind.MATRIX) + t.issued(Kind.LDS, where=lambda each: bool(each.slots))


def _gds_instructions(t: Tallies) -> int:
    return t.issued(
        Kind.LDS, where=lambda each: any(op.addressing == Addressing.GDS for op in each.micro_ops)
    )


def _lds_instructions(t: Tallies) -> int:
    return t.issued(Kind.LDS) - _gds_instructions(t)


def _simd_busy(t: Tallies, counter: str) -> float:
    return _percent(t.total("simd", counter), t.cycles * t.gpu.chip.compute_units * t.gpu.cu.simds)


def _address_units_busy(t: Tallies) -> NDArray[np.int64]:
    """By CU. The hardware counts a stalled unit as busy."""
    cycles = t.activity.count("cu", "address_busy") + t.activity.count("cu", "address_stalled")
    return np.array(np.minimum(cycles, t.cycles), np.int64)


def _issued(what: str, *kinds: Kind, families: tuple[str, ...] = _ALL) -> Counter:
    return Counter(f"{what}, counted once per wave.", "instructions", lambda t: t.issued(*kinds), families)


def _flat(what: str, *kinds: Kind) -> Counter:
    meaning = f"{what} in the flat, global or scratch encoding."
    return Counter(
        meaning, "instructions", lambda t: t.issued(*kinds, where=lambda each: each.is_flat), _WITH_FLAT
    )


def _per_wave(what: str, count: Callable[[Tallies], int], families: tuple[str, ...] = _ALL) -> Counter:
    return Counter(
        f"The {what} that the average wave issued.",
        "per wave",
        lambda t: count(t) / max(_waves(t), 1),
        families,
    )


def _l2(meaning: str, counter: str, families: tuple[str, ...] = _WITH_TCC) -> Counter:
    return Counter(meaning, "requests", lambda t: t.total("l2", counter), families)


def _busy(units: str, unit: str) -> Counter:
    meaning = f"The share of the time in which {units} worked."
    return Counter(meaning, "%", lambda t: 100 * float(t.activity.utilisation(unit).mean()))


def _cu(meaning: str, unit: str, counter: str) -> Counter:
    return Counter(meaning, unit, lambda t: t.total("cu", counter))


def _first_cache(meaning: str, counter: str) -> Counter:
    return Counter(meaning, "requests", lambda t: t.total(t.gpu.data_levels[0], counter))


def _turns(meaning: str, cycles: Callable[[Tallies], int], families: tuple[str, ...] = _ALL) -> Counter:
    """The sequencer counts time in turns: four cycles each, but one on RDNA."""
    return Counter(meaning, "turns", lambda t: cycles(t) // t.gpu.issue.interval, families)


def _drawn(meaning: str, unit: str, block: str, counter: str) -> Counter:
    return Counter(meaning, unit, lambda t: t.total(block, counter) if t.gpu.draws else 0, _WITH_GRAPHICS)


def _stage_busy(what: str, block: str) -> Counter:
    def share(t: Tallies) -> float:
        return 100 * float(t.activity.utilisation(block).mean()) if t.gpu.draws else 0

    return Counter(f"The share of the time in which {what} worked.", "%", share, _WITH_GRAPHICS)


def _quad_use(t: Tallies) -> float:
    return _percent(t.total("raster", "shaded"), 4 * t.total("raster", "quads")) if t.gpu.draws else 0


def _compressed(meaning: str, unit: str, counter: str) -> Counter:
    return Counter(meaning, unit, lambda t: t.total("compression", counter), ("rdna",))


_OF_DRAWS = {
    "Draws": _drawn("Draws, with each part of an indirect one.", "draws", "geometry", "draws"),
    "DrawContextRolls": _drawn("Draws that took a new context.", "draws", "geometry", "context_rolls"),
    "DrawContextStalls": _drawn(
        "Cycles in which a draw waited for a context.", "cycles", "geometry", "context_stalls"
    ),
    "DrawVertices": _drawn("Vertices shaded.", "vertices", "geometry", "vertices"),
    "DrawTriangles": _drawn("Triangles submitted.", "triangles", "geometry", "triangles"),
    "DrawClipped": _drawn("Triangles that had to be cut.", "triangles", "geometry", "clipped"),
    "DrawCulled": _drawn(
        "Triangles dropped: facing away, off the screen or between pixels.", "triangles", "geometry", "culled"
    ),
    "DrawGeometryBusy": _stage_busy("triangle set-up", "geometry"),
    "DrawRasterBusy": _stage_busy("the rasterisers", "raster"),
    "DrawBackEndBusy": _stage_busy("the back ends' colour units", "back_end"),
    "PixelsCovered": _drawn("Pixels inside triangles.", "pixels", "raster", "covered"),
    "PixelsHidden": _drawn(
        "Those dropped with their whole tile, by hierarchical depth.", "pixels", "raster", "hidden"
    ),
    "PixelsFailedEarly": _drawn(
        "Those that failed the depth test before shading.", "pixels", "raster", "failed_early"
    ),
    "PixelsShaded": _drawn("Those that were shaded, without helper lanes.", "pixels", "raster", "shaded"),
    "PixelsDiscarded": _drawn("Those that their shader discarded.", "pixels", "back_end", "discarded"),
    "PixelsFailedLate": _drawn(
        "Those that failed the depth test after shading.", "pixels", "back_end", "failed_late"
    ),
    "PixelsWritten": _drawn("Those whose colour was written or blended.", "pixels", "back_end", "written"),
    "PixelQuads": _drawn("Quads of 2 x 2 pixels that were shaded.", "quads", "raster", "quads"),
    "PixelQuadUse": Counter(
        "The share of the quads' lanes that were no helpers.", "%", _quad_use, _WITH_GRAPHICS
    ),
    "PixelWaves": _drawn("Waves of pixel shaders.", "waves", "raster", "waves"),
    "DccWholeBytes": _compressed(
        "What compressed surfaces would have moved below L2, whole.", "bytes", "whole_bytes"
    ),
    "DccStoredBytes": _compressed("What they did move.", "bytes", "stored_bytes"),
    "DccPartialReads": _compressed(
        "Blocks read because a shader's store wrote only a part.", "blocks", "partial_reads"
    ),
}

COUNTERS: dict[str, Counter] = {
    "GRBM_COUNT": Counter("Clock cycles from the launch to the end.", "cycles", lambda t: t.cycles),
    "GRBM_GUI_ACTIVE": Counter(
        "Cycles in which the GPU had work, launch overhead included.", "cycles", lambda t: t.cycles
    ),
    "SQ_WAVES": Counter("Waves launched.", "waves", _waves),
    "SQ_BUSY_CU_CYCLES": _cu(
        "Cycles in which a CU held a wave, added up over the CUs.", "cycles", "occupied"
    ),
    "SQ_INSTS": _issued("Instructions of every kind", *Kind),
    "SQ_INSTS_VALU": Counter(
        "Vector ALU instructions or VLIW bundles, counted once per wave.",
        "instructions",
        _vector_instructions,
    ),
    "SQ_INSTS_MFMA": _issued("Matrix instructions", Kind.MATRIX, families=("cdna",)),
    "SQ_INSTS_SALU": _issued("Scalar ALU instructions", Kind.SCALAR, families=_WITH_SCALAR_UNIT),
    "SQ_INSTS_SMEM": _issued("Scalar loads", Kind.SCALAR_MEMORY, families=_WITH_SCALAR_UNIT),
    "SQ_INSTS_VMEM": _issued("Vector loads, stores and atomics", *_READS, *_WRITES),
    "SQ_INSTS_VMEM_RD": _issued("Vector loads", *_READS),
    "SQ_INSTS_VMEM_WR": _issued("Vector stores and atomics", *_WRITES),
    "SQ_INSTS_FLAT": _flat("Vector memory instructions", *_READS, *_WRITES),
    "SQ_INSTS_LDS": Counter("LDS instructions, counted once per wave.", "instructions", _lds_instructions),
    "SQ_INSTS_GDS": Counter("GDS instructions, counted once per wave.", "instructions", _gds_instructions),
    "SQ_INSTS_BRANCH": _issued("Branches, taken or not", Kind.BRANCH),
    "SQ_INST_CYCLES_SALU": _turns(
        "Time that scalar ALU instructions took.", lambda t: t.total("simd", "scalar_busy"), _WITH_SCALAR_UNIT
    ),
    "SQ_ACTIVE_INST_VALU": _turns(
        "Time that vector ALU instructions took.", lambda t: t.total("simd", "vector_busy")
    ),
    "SQ_THREAD_CYCLES_VALU": _turns(
        "Vector ALU time, multiplied by the lanes that were active.", lambda t: t.active_lane_cycles
    ),
    "SQ_WAVE_CYCLES": _turns(
        "The lifetimes of all waves, added up.", lambda t: t.total("simd", "wave_cycles")
    ),
    "SQ_WAIT_ANY": _turns(
        "Wave time spent waiting for a result, a barrier or an instruction.", lambda t: t.stalled(*_WAITS)
    ),
    "SQ_WAIT_INST_ANY": _turns("Wave time spent ready, but waiting to issue.", lambda t: t.stalled(*_QUEUES)),
    "SQ_WAIT_INST_LDS": _turns(
        "Wave time spent waiting to issue to LDS.",
        lambda t: t.stalled(Cause.LDS if t.gpu.is_vliw else Cause.LDS_QUEUE),
    ),
    "SQ_LDS_BANK_CONFLICT": Counter(
        "LDS cycles lost to bank conflicts.", "cycles", lambda t: t.total("lds", "conflict_cycles")
    ),
    "SQ_LDS_IDX_ACTIVE": Counter(
        "Cycles in which an LDS was busy, conflicts included.",
        "cycles",
        lambda t: t.total("lds", "busy_ticks") // TICKS_PER_CYCLE,
    ),
    "TA_TA_BUSY": Counter(
        "Cycles in which an address unit was at work or stalled, added up.",
        "cycles",
        lambda t: int(_address_units_busy(t).sum()),
    ),
    "TA_FLAT_READ_WAVEFRONTS": _flat("Loads", *_READS),
    "TA_FLAT_WRITE_WAVEFRONTS": _flat("Stores and atomics", *_WRITES),
    "TCP_TOTAL_CACHE_ACCESSES": _cu(
        "Accesses to the CUs' vector caches: one for each cycle of an address unit.",
        "accesses",
        "address_busy",
    ),
    "TCP_TCC_READ_REQ_LATENCY": _cu(
        "The round trips of the lines that the CUs read, added up.", "cycles", "read_latency"
    ),
    "TCP_TCC_WRITE_REQ_LATENCY": _cu(
        "The round trips of the lines that the CUs wrote, added up.", "cycles", "write_latency"
    ),
    "TCP_TCC_READ_REQ": _first_cache(
        "Lines that the CUs' vector caches read from the next level.", "fetches"
    ),
    "TCP_TCC_WRITE_REQ": _first_cache(
        "Lines that the CUs wrote, or updated atomically, at the next level.", "writes_below"
    ),
    "TCP_TCP_TA_DATA_STALL_CYCLES": _cu(
        "Cycles in which a vector cache's limit on lines in flight stalled it.", "cycles", "address_stalled"
    ),
    "TCC_REQ": Counter(
        "Lookups in L2.", "requests", lambda t: t.total("l2", "hits") + t.total("l2", "misses"), _WITH_TCC
    ),
    "TCC_HIT": _l2("L2 hits.", "hits"),
    "TCC_MISS": _l2("L2 misses.", "misses"),
    "TCC_EA_RDREQ": _l2("Lines that L2 read from memory.", "fetches"),
    "TCC_EA_WRREQ": _l2("Writes from L2 to memory.", "writes_below", ("gcn", "cdna")),
    "TCC_EA_WRREQ_64B": _l2(
        "Those writes from L2 that were 64 bytes long.", "whole_writes_below", ("gcn", "cdna")
    ),
    "GL2C_HIT": _l2("L2 hits.", "hits", ("rdna",)),
    "GL2C_MISS": _l2("L2 misses.", "misses", ("rdna",)),
    "GL2C_MC_RDREQ": _l2("Lines that L2 read from the level below.", "fetches", ("rdna",)),
    "GL2C_MC_WRREQ": _l2("Writes from L2 to the level below.", "writes_below", ("rdna",)),
    "SurfaceWholeBlocks": _cu(
        "Compression blocks of 8 x 8 pixels that one wave's store wrote whole.", "blocks", "whole_blocks"
    ),
    "SurfacePartialBlocks": _cu(
        "Compression blocks of which one wave's store wrote only a part.", "blocks", "partial_blocks"
    ),
    "Texels": _cu("Texels that image instructions fetched or stored.", "texels", "texels"),
    "TextureSamples": _cu(
        "Point or bilinear samples. A trilinear one counts twice.", "samples", "filterings"
    ),
    "TextureFilterBusy": _busy("the texture filters", "texture"),
    "RayBoxTests": _cu("Tests of a ray against a box, four to a node.", "tests", "box_tests"),
    "RayTriangleTests": _cu("Tests of a ray against a triangle.", "tests", "triangle_tests"),
    "RayUnitBusy": _busy("the ray accelerators", "ray"),
    "StaleReads": _cu(
        "Dwords that lanes read from a cache after memory had changed.", "dwords", "stale_reads"
    ),
    **_OF_DRAWS,
    "Wavefronts": Counter("Waves launched.", "waves", _waves),
    "VALUInsts": _per_wave("vector ALU instructions", _vector_instructions),
    "SALUInsts": _per_wave("scalar ALU instructions", lambda t: t.issued(Kind.SCALAR), _WITH_SCALAR_UNIT),
    "LDSInsts": _per_wave("LDS instructions", _lds_instructions),
    "VALUUtilization": Counter(
        "The share of lanes that were active in vector ALU work; divergence lowers it.",
        "%",
        lambda t: _percent(t.active_lane_cycles, t.lane_cycles),
    ),
    "VALUBusy": Counter(
        "The share of the time that the vector ALUs were at work.",
        "%",
        lambda t: _simd_busy(t, "vector_busy"),
    ),
    "SALUBusy": Counter(
        "The share of the time that the scalar ALUs were at work.",
        "%",
        lambda t: _simd_busy(t, "scalar_busy"),
        _WITH_SCALAR_UNIT,
    ),
    "ALUPacking": Counter(
        "The share of the VLIW slots that the issued bundles filled.",
        "%",
        lambda t: _percent(t.filled_slots, _vector_instructions(t) * t.gpu.cu.vliw_slots),
        ("terascale",),
    ),
    "L2CacheHit": Counter(
        "The share of L2 lookups that hit.",
        "%",
        lambda t: _percent(t.total("l2", "hits"), t.total("l2", "hits") + t.total("l2", "misses")),
    ),
    "FetchSize": Counter(
        "What L2 read from the level below, which is not what the kernel asked for.",
        "KiB",
        lambda t: t.total("l2", "fetches") * t.gpu.l2.line / 1024,
    ),
    "WriteSize": Counter(
        "What was written below L2; dirty lines that stay in it do not count.",
        "KiB",
        lambda t: t.total("l2", "bytes_written_below") / 1024,
    ),
    "MemUnitBusy": Counter(
        "The share of the time that the busiest address unit was at work or stalled.",
        "%",
        lambda t: _percent(int(_address_units_busy(t).max()), t.cycles),
    ),
    "MemUnitStalled": Counter(
        "The share of the time that the most stalled address unit was stalled, over the number of engines.",
        "%",
        lambda t: _percent(
            int(t.activity.count("cu", "address_stalled").max()), t.cycles * t.gpu.chip.engines
        ),
    ),
    "LDSBankConflict": Counter(
        "The share of the time lost to LDS bank conflicts; on RDNA, of the time that LDS was busy.",
        "%",
        lambda t: _percent(
            t.total("lds", "conflict_cycles"),
            t.total("lds", "busy_ticks") / TICKS_PER_CYCLE
            if t.gpu.chip.family == "rdna"
            else t.cycles * t.gpu.chip.compute_units,
        ),
    ),
}

# Other names that rocprof has for the same counts.
for _name, _same, _families in (
    ("FETCH_SIZE", "FetchSize", _ALL),
    ("WRITE_SIZE", "WriteSize", _ALL),
    ("SQC_LDS_BANK_CONFLICT", "SQ_LDS_BANK_CONFLICT", ("rdna",)),
    ("SQC_LDS_IDX_ACTIVE", "SQ_LDS_IDX_ACTIVE", ("rdna",)),
    ("SQ_INSTS_TEX_LOAD", "SQ_INSTS_VMEM_RD", ("rdna",)),
    ("SQ_INSTS_TEX_STORE", "SQ_INSTS_VMEM_WR", ("rdna",)),
):
    COUNTERS[_name] = replace(COUNTERS[_same], meaning=f"Another name for {_same}.", families=_families)
