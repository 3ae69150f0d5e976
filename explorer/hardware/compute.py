"""The sections of a model file that describe the chip's layout and its compute units."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from explorer.hardware.units import Count, Cycles, Nanoseconds, OptionalCount, Rate, Section, Size

MAX_COMPUTE_UNITS = 1024
AluCycles = Annotated[int, Field(ge=0, le=4096)]
Family = Literal["terascale", "gcn", "cdna", "rdna"]


class ChipLayout(Section):
    family: Family
    architecture: str
    codename: str
    processor: str  # LLVM's name
    clock_mhz: Annotated[float, Field(ge=1, le=20_000)]
    engines: Annotated[int, Field(gt=0, le=64)]
    arrays_per_engine: Annotated[int, Field(gt=0, le=16)] = 1
    compute_units: Annotated[int, Field(gt=0, le=MAX_COMPUTE_UNITS)]
    disabled_compute_units: OptionalCount = 0

    @model_validator(mode="after")
    def _is_of_its_family(self) -> Self:
        if (self.family == "terascale") == self.processor.startswith("gfx"):
            raise ValueError(f"the processor '{self.processor}' is not of the family '{self.family}'")
        return self


class ComputeUnit(Section):
    simds: Annotated[int, Field(gt=0, le=8)]
    simd_lanes: Count
    vliw_slots: Annotated[int, Field(gt=0, le=5)] = 1
    wave_size: Literal[32, 64]
    wave_slots: Annotated[int, Field(gt=0, le=64)]  # per SIMD
    waves_per_engine: OptionalCount = 0  # 0: no limit beyond the slots
    max_groups: Count  # per CU; one-wave groups count only on TeraScale
    max_group_size: Annotated[int, Field(gt=0, le=1024)]
    cus_per_wgp: Literal[1, 2] = 1


class Registers(Section):
    vgprs: Annotated[int, Field(gt=0, le=4096)]  # per lane per SIMD
    vgpr_bytes: Literal[4, 16] = 4
    vgpr_granule: Count
    reserved_vgprs: OptionalCount = 0
    accumulation_vgprs: OptionalCount = 0
    vgpr_banks: OptionalCount = 0  # 0: reads never conflict
    reads_per_bank: Count = 2  # registers that a bank gives one instruction without a stall
    sgprs: OptionalCount = 0  # per SIMD; 0: they never limit occupancy
    sgpr_granule: Count = 1


class Issue(Section):
    interval: Literal[1, 2, 4, 8, 16]  # cycles between one SIMD's turns
    dual_issue: bool = False
    transcendental_unit: bool = False  # then other vector work goes on beside it
    wave_waits_for_alu: bool = True  # otherwise only a dependent instruction waits
    scalar_latency: Cycles = 0
    vector_to_scalar_latency: Cycles = 0
    vector_to_memory_latency: Cycles = 0  # until a load, a store or an LDS access may use a result
    taken_branch_cycles: Cycles = 0
    barrier_cycles: Cycles = 0  # from the last wave's arrival until they all go on
    clause_switch_cycles: Cycles = 0
    waves_in_alu_clauses: Annotated[int, Field(ge=0, le=64)] = 0


class ByAluClass(Section):
    simple: AluCycles
    fma: AluCycles
    convert: AluCycles
    integer_multiply: AluCycles
    integer64: AluCycles
    transcendental: AluCycles
    fp64_add: AluCycles
    fp64_fma: AluCycles
    fp64_transcendental: AluCycles


class Alu(Section):
    cycles: ByAluClass  # a wave holds the unit this long; 0: the chip lacks the class
    latency: ByAluClass | None = None  # until a dependent instruction may issue; default: `cycles`
    packed_fp16: bool = False

    @model_validator(mode="after")
    def _has_simple_operations(self) -> Self:
        if self.cycles.simple == 0:
            raise ValueError("cycles.simple must be at least 1")
        return self


class Matrix(Section):
    """Operations per CU per cycle, by input type; 0 if the type is not supported."""

    fp32: OptionalCount = 0
    fp16: OptionalCount = 0
    bf16: OptionalCount = 0
    int8: OptionalCount = 0
    int4: OptionalCount = 0
    own_unit: bool  # then vector work goes on beside it


class Lds(Section):
    size: Annotated[Size, Field(le=1 << 20)]  # per CU
    max_per_group: Size
    granule: Size
    banks: Literal[1, 2, 4, 8, 16, 32, 64]
    lanes_per_pass: Literal[16, 32, 64]  # lanes whose dword accesses are checked for conflicts together
    crossed_wide_reads: bool = False  # a 16-byte read serves lanes 0-3 with 20-23, 4-7 with 16-19, and so on
    latency: Cycles
    gds_latency: Cycles = 100
    gds_ordered_cycles: Cycles = 4  # for which one wave's ordered append holds the GDS
    halves_take_turns: bool = False  # in WGP mode, the two CUs' halves serve one access at a time


class DispatchCosts(Section):
    launch_ns: Nanoseconds
    packet_ns: Nanoseconds = 200  # between dispatches of one queue that have no barrier
    cycles_per_group: Rate  # between two groups' starts, on the whole chip
    cycles_per_wave: Rate  # between two waves' starts, in each engine
    wave_start_cycles: Cycles = 0  # from taking a slot to the first instruction
