"""What each counted event costs in energy. All of it is an estimate.

The prices are picojoules at 7 nm, and a model's `power.core_scale` brings them to its own chip. Arithmetic
and SRAM follow Jouppi et al., "Ten Lessons From Three Generations Shaped Google's TPUv4i", table 2.
"""

import re
import weakref
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from explorer.engine.activity import WORK, Activity
from explorer.hardware import Gpu
from explorer.isa.kinds import Kind
from explorer.isa.microcode import Space
from explorer.isa.operations import OPERATIONS, Operation
from explorer.isa.program import Instruction, Program

# An addition and a multiplication. FP64, INT4 and the INT32 multiplication are scaled from their neighbours.
ARITHMETIC = {
    "fp64": (0.8, 5.0),
    "fp32": (0.38, 1.31),
    "fp16": (0.16, 0.34),
    "bf16": (0.11, 0.21),
    "int32": (0.03, 1.1),
    "int8": (0.007, 0.07),
    "int4": (0.004, 0.02),
}
REGISTER = 3.75  # one lane's dword: the table's smallest SRAM
# For a byte. The table's 1 MB SRAM costs 1.75; the rest of L2's and the Infinity Cache's price is wire.
BYTE = {
    **dict.fromkeys(("lds", "l0", "l1", "scalar_cache", "instruction_cache"), 1.06),
    **dict.fromkeys(("gds", "l2"), 5.0),
    "infinity_cache": 10.0,
}
# The table has none of these. Each is what the multiply-adds and bytes in it would cost, roughly.
ISSUE, SCALAR = 30.0, 12.0  # a wave's instruction
TEXEL, FILTERING, BOX_TEST, TRIANGLE_TEST = 1.0, 8.0, 15.0, 50.0
_MULTIPLY_ADDS_IN_A_TRANSCENDENTAL = 4
ROW_BYTES = 32  # opening a DRAM row costs as much as moving so many bytes
OFF_CORE = ("memory", "host_link", "peer_link")  # they keep their own clock and voltage

_DOT = re.compile(r"dot(\d)")
_known: dict[int, "ProgramPrices"] = {}  # by the program's id, for as long as it lives


class ProgramPrices(NamedTuple):
    """By instruction, in whole femtojoules, so that sums are exact. Columns are those of `WORK`."""

    per_lane: NDArray[np.int64]
    per_wave: NDArray[np.int64]
    types: list[str]  # a key of `ARITHMETIC`; empty if it does no vector arithmetic

    def spent(self, profile: NDArray[np.void]) -> NDArray[np.int64]:
        lanes, waves = profile["active_lanes"][:, None], profile["executions"][:, None]
        spent: NDArray[np.int64] = lanes * self.per_lane + waves * self.per_wave
        return spent


def prices_of(program: Program) -> ProgramPrices:
    if id(program) not in _known:
        rows = [_price(each, program.resources.wave_size) for each in program.instructions]
        table = np.rint(1000 * np.array([row[1:] for row in rows])).astype(np.int64)
        is_matrix = table[:, 1:2] > 0  # a matrix instruction ignores the lane mask
        _known[id(program)] = ProgramPrices(table * ~is_matrix, table * is_matrix, [row[0] for row in rows])
        weakref.finalize(program, _known.pop, id(program), None)
    return _known[id(program)]


def _price(instruction: Instruction, wave_size: int) -> tuple[str, float, float, float]:
    """Its type, and what it costs the vector ALUs, the matrix unit and the registers."""
    places = (*instruction.reads, *instruction.writes)
    registers = REGISTER * sum(place.space == Space.VECTOR for place in places)
    if instruction.matrix_operations:
        kind = instruction.timing
        each = ARITHMETIC[kind][1] + ARITHMETIC["int32" if kind.startswith("int") else "fp32"][0]
        return kind, 0, each * instruction.matrix_operations / 2, registers * wave_size
    if instruction.kind != Kind.VECTOR and not instruction.slots:
        return "", 0, 0, registers
    operations = (each.operation for each in instruction.micro_ops)
    parts = [_arithmetic(op.name) for op in operations if isinstance(op, Operation) and not op.is_scalar]
    return max(parts, default=(0, "int32"))[1], sum(price for price, _ in parts), 0, registers


@cache
def _arithmetic(name: str) -> tuple[float, str]:
    operation, words = OPERATIONS[name], set(name.split("_"))
    if "bf16" in words:
        kind = "bf16"
    elif operation.float_type or "f16" in words:
        kind = "fp16" if "f16" in words or not operation.float_type else f"fp{operation.float_type.bits}"
    else:
        kind = next((f"int{n}" for n in (8, 4) if words & {f"i{n}", f"u{n}", f"iu{n}"}), "int32")
    add, multiply = ARITHMETIC[kind]
    if dot := _DOT.search(name):
        return int(dot[1]) * (add + multiply), kind
    if operation.timing.endswith("transcendental"):
        return _MULTIPLY_ADDS_IN_A_TRANSCENDENTAL * (add + multiply), kind
    if words & {"fma", "fmac", "fmas", "mad", "mac", "muladd"}:
        return add + multiply, kind
    return multiply if "mul" in words else add, kind


def events(gpu: Gpu) -> Iterator[tuple[str, str, str, float]]:
    """A unit, a block and its counter, and the picojoules of one count at the chip's own clock."""
    power, scale = gpu.power, gpu.power.core_scale * gpu.clock_levels[-1].energy_share
    for unit in WORK:
        yield unit, "work", unit, scale
    yield "issue", "simd", "instructions", ISSUE * scale
    yield "scalar", "simd", "scalar_busy", SCALAR * scale / gpu.issue.interval
    yield "texture", "cu", "texels", TEXEL * scale
    yield "texture", "cu", "filterings", FILTERING * scale
    if gpu.rays:
        yield "rays", "cu", "box_tests", BOX_TEST * scale
        yield "rays", "cu", "triangle_tests", TRIANGLE_TEST * scale
    bytes_ = {level: BYTE[level] * scale for level in ("lds", "gds", *gpu.caches)}
    bytes_["memory"] = power.memory_picojoules * gpu.memory.stored_per_byte
    for block, price in (bytes_ | dict.fromkeys(gpu.links, power.link_picojoules)).items():
        yield block, block, "read_bytes", price
        yield block, block, "write_bytes", price
    yield "memory", "memory", "row_misses", ROW_BYTES * power.memory_picojoules


def full_price(activity: Activity) -> dict[str, Any]:
    """Picojoules by unit, had the clock never dropped."""
    spent: dict[str, Any] = {}
    for unit, block, counter, price in events(activity.layout.gpu):
        spent[unit] = spent.get(unit, 0) + activity.count(block, counter).sum(axis=-1) * price
    return spent


def leakage_watts(gpu: Gpu) -> list[float]:
    """By clock level."""
    most = gpu.power.leakage_watts * gpu.chip.compute_units
    return [most * level.leakage_share for level in gpu.clock_levels]


def joules_by_unit(activity: Activity) -> dict[str, Any]:
    """Numbers, or arrays for a series. "leakage" and "idle" are drawn whatever the chip does."""
    gpu, spent = activity.layout.gpu, full_price(activity)
    leaking: Any = leakage_watts(gpu)[-1]
    if gpu.throttles:
        for unit in spent.keys() - set(OFF_CORE):
            spent[unit] = np.maximum(spent[unit] - activity.count("saved", unit)[..., 0], 0)
        leaking = activity.level_shares @ leakage_watts(gpu)
    always = {"leakage": leaking * activity.seconds, "idle": gpu.idle_watts * activity.seconds}
    return {unit: picojoules * 1e-12 for unit, picojoules in spent.items()} | always
