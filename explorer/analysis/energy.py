"""A run's energy: by unit, by data type and by source line. Every figure here is an estimate."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.analysis.roofline import operations_by_type
from explorer.engine.activity import WORK, Activity
from explorer.engine.prices import events, joules_by_unit, prices_of
from explorer.engine.totals import Totals
from explorer.hardware import LEVEL_TITLES, Gpu
from explorer.isa.kinds import Kind
from explorer.isa.microcode import Addressing, Special
from explorer.isa.program import Instruction, Program

UNIT_TITLES = {
    "vector": "Vector ALUs",
    "matrix": "Matrix units",
    "registers": "Vector registers",
    "issue": "Issue",
    "scalar": "Scalar units",
    "texture": "Texture filters",
    "rays": "Ray accelerators",
    **LEVEL_TITLES,
    "leakage": "Leakage",
    "idle": "Idle board",
}


def format_joules(joules: float) -> str:
    scales = ((1, "J"), (1e3, "mJ"), (1e6, "µJ"), (1e9, "nJ"), (1e12, "pJ"))
    scale, unit = next((pair for pair in scales if joules * pair[0] >= 0.9995), scales[-1 if joules else 0])
    return f"{joules * scale:,.0f} {unit}" if joules >= 100 else f"{joules * scale:.3g} {unit}"


def watts_of(activity: Activity) -> Any:
    """The whole card's mean power: a number, or an array for a series."""
    return sum(joules_by_unit(activity).values()) / np.maximum(activity.seconds, 1e-15)


def watts_by_instance(activity: Activity) -> dict[str, NDArray[np.float64]]:
    """Each unit's power, shared out among its SIMDs, CUs, slices or channels by what each did."""
    gpu, uses = activity.layout.gpu, dict[str, Any]()
    for unit, block, counter, price in events(gpu):
        uses[unit] = uses.get(unit, 0) + activity.count(block, counter) * price
    vector, matrix = (activity.count("simd", f"{unit}_busy") for unit in ("vector", "matrix"))
    uses |= {"vector": vector, "matrix": matrix, "leakage": np.ones(gpu.chip.compute_units)}
    uses["registers"] = vector + matrix + activity.count("simd", "instructions")
    joules, seconds = joules_by_unit(activity), max(activity.seconds, 1e-15)
    return {unit: use / (use.sum() or 1) * joules[unit] / seconds for unit, use in uses.items()}


def clock_words(gpu: Gpu, cycles: int, seconds: float) -> str:
    """What follows "so many cycles at"."""
    if not gpu.throttles or not seconds:
        return f"{gpu.chip.clock_mhz:g} MHz"
    return f"{cycles / seconds / 1e6:.0f} MHz on average, under PowerTune"


def limiter_words(gpu: Gpu) -> str:
    if not gpu.power.has_limiter:
        return f"The {gpu.short_name} has no power limiter, so its clock never drops."
    if gpu.throttles:
        return f"PowerTune holds the card to {gpu.limit_watts:g} W."
    return f"PowerTune is off, so the clock stays at {gpu.chip.clock_mhz:g} MHz whatever the card draws."


@dataclass(frozen=True, repr=False, eq=False)
class Energy:
    """Of whole cards, over a run or one dispatch."""

    _run: Totals
    _cards: Sequence[Activity]
    _dispatches: Sequence[int]
    is_estimate: bool = field(default=True, init=False)

    def __repr__(self) -> str:
        return f"<Energy, an estimate: {format_joules(self.joules)} at {self.watts:.0f} W>"

    @cached_property
    def by_unit(self) -> dict[str, float]:
        """Joules, the largest first. They sum to `joules`."""
        each = [joules_by_unit(card) for card in self._cards]
        return _ranked({unit: sum(card[unit] for card in each) for unit in each[0]})

    @property
    def joules(self) -> float:
        return sum(self.by_unit.values())

    @property
    def work_joules(self) -> float:
        """Without leakage and the idle board, which cost the same whatever the chip does."""
        return sum(joules for unit, joules in self.by_unit.items() if unit not in ("leakage", "idle"))

    @property
    def watts(self) -> float:
        return float(sum(map(watts_of, self._cards)))

    @cached_property
    def gflops_per_watt(self) -> float:
        """Integer operations do not count."""
        operations = operations_by_type(self._run, self._dispatches).total()
        return operations / self.joules / 1e9 if self.joules else 0.0

    @cached_property
    def by_type(self) -> dict[str, float]:
        """Joules of the vector and matrix instructions, with their registers."""
        joules, sums = sum(self._shared_out[unit] for unit in WORK), defaultdict[str, float](float)
        types = (kind for program in self._programs for kind in prices_of(program).types)
        for kind, each in zip(types, np.asarray(joules).tolist(), strict=True):
            sums[kind] += each
        return _ranked({kind: each for kind, each in sums.items() if kind})

    @cached_property
    def by_line(self) -> dict[int, float]:
        """Joules by source line. Line 0 has what belongs to none, such as leakage and the idle board."""
        lines = [each.source_line for program in self._programs for each in program.instructions]
        sums = np.bincount(lines, sum(self._shared_out.values()))
        sums[0] += self.joules - sums.sum()
        return _ranked(dict(enumerate(sums)))

    def as_dict(self) -> dict[str, Any]:
        names = ("is_estimate", "joules", "watts", "gflops_per_watt", "by_unit", "by_type", "by_line")
        return {name: getattr(self, name) for name in names}

    @property
    def _programs(self) -> list[Program]:
        return [self._run.workload.dispatches[number].program for number in self._dispatches]

    @cached_property
    def _shared_out(self) -> dict[str, NDArray[np.float64]]:
        """Each unit's joules by instruction, in proportion to the use that each made of it."""
        run, uses = self._run, defaultdict(list)
        for number, program in zip(self._dispatches, self._programs, strict=True):
            profile = run.profile(number)
            own = dict(zip(WORK, prices_of(program).spent(profile).T, strict=True))
            for unit, use in (own | _uses(run.workload.gpu, program.instructions, profile)).items():
                uses[unit].append(use)
        whole = {unit: np.concatenate(parts).astype(float) for unit, parts in uses.items()}
        return {unit: use * self.by_unit.get(unit, 0) / max(use.sum(), 1) for unit, use in whole.items()}


def _uses(gpu: Gpu, instructions: Sequence[Instruction], profile: NDArray[np.void]) -> dict[str, Any]:
    executions, lanes = profile["executions"], profile["active_lanes"]
    kinds = np.array([each.kind for each in instructions])
    lds, gds, texture, rays = np.array([_reach(each) for each in instructions]).T
    lines = profile["lines"] * (kinds != Kind.SCALAR_MEMORY)
    first, *lower = gpu.data_levels
    return {
        **dict.fromkeys(("issue", "instruction_cache"), executions),
        "scalar": executions * (kinds == Kind.SCALAR),
        "scalar_cache": executions * (kinds == Kind.SCALAR_MEMORY),
        "lds": lanes * lds,
        "gds": lanes * gds,
        "texture": lanes * texture,
        "rays": lanes * rays,
        first: lines,
        # Below the first cache, nothing notes which instruction a request came from.
        **dict.fromkeys((*lower, "memory", *gpu.links), np.maximum(lines - profile["hits"], 0)),
    }


def _reach(instruction: Instruction) -> tuple[int, int, bool, bool]:
    """A lane's bytes in the LDS and in the GDS, and whether it uses the filters and the ray accelerator."""
    ops = instruction.micro_ops
    return (
        sum(op.size for op in ops if op.operation == Special.LDS and op.addressing != Addressing.GDS),
        sum(op.size for op in ops if op.addressing == Addressing.GDS),
        any(op.operation == Special.IMAGE for op in ops),
        any(op.operation == Special.RAY for op in ops),
    )


def _ranked(joules: dict[Any, Any]) -> dict[Any, float]:
    return {
        key: float(joules[key]) for key in sorted(joules, key=lambda key: -joules[key]) if joules[key] > 0
    }
