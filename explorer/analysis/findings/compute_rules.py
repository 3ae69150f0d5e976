"""Suspects in how the code uses the ALUs."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from explorer.analysis.findings.evidence import Evidence, Suspect
from explorer.analysis.findings.remedies import Remedy, relieving, thinned, with_fewer_groups
from explorer.analysis.roofline import lane_operations
from explorer.engine.causes import Cause
from explorer.engine.relief import Relief
from explorer.hardware import format_size
from explorer.isa.kinds import Kind
from explorer.isa.program import Program

_AS_FLOAT = {"fp64_add": "simple", "fp64_fma": "fma", "fp64_transcendental": "transcendental"}
_MATRIX_TYPES = {"float16": ("fp16", 2), "bfloat16": ("bf16", 2), "float32": ("fp32", 4)}  # and bytes
_MATRIX_SIDE = 16  # a matrix instruction uses each operand this often
_GEMM_OPERATIONS_PER_BYTE = 8
_REACHABLE_SLOTS = 4  # what a float4 fills


def divergence(run: Evidence) -> Iterator[Suspect]:
    """Mended, waves spend no time on idle lanes, so fewer do; and the ALUs are spared all of that work."""
    demand, executions = run.dispatch.demand, run.profile["executions"]
    is_vector = run.code.is_kind(Kind.VECTOR) & ~run.code.retries
    offered = executions * is_vector * demand.group_size / demand.waves
    idle = np.maximum(offered - run.profile["active_lanes"] * is_vector, 0)
    share = float(idle.sum() / max(offered.sum(), 1))
    if share < 0.3:
        return
    # Any other instruction is taken to have as many idle lanes as the vector ones round it.
    counted = np.flatnonzero(offered)
    idle_shares = np.interp(np.arange(len(idle)), counted, idle[counted] / offered[counted])
    times = run.profile["stalls"].sum(axis=1)
    wasted = min(float((times * idle_shares)[~run.code.retries].sum() / max(times.sum(), 1)), share)
    # Fewer groups spare the ALUs only `wasted`. The rest comes off the instructions of those that stay.
    spare = idle / np.maximum(offered, 1) * (share - wasted) / (1 - wasted) / share
    reliefs = thinned(np.minimum(spare, 1), executions) * int(Relief.OVERLAPPED)
    yield Suspect(
        "divergence",
        f"only {1 - share:.0%} of the lanes are active in the average vector instruction. A "
        "wave runs both sides of a branch, and loops until its last lane is done: give neighbouring "
        "work-items the same path.",
        run.worst_line(idle),
        replace(with_fewer_groups(1 - wasted, run.group_log), reliefs=reliefs if reliefs.any() else None),
        share * float(run.activity.utilisation("vector").max()),
    )


def empty_vliw_slots(run: Evidence) -> Iterator[Suspect]:
    width = run.gpu.cu.vliw_slots
    if not run.gpu.is_vliw or run.busy["vector"] < max(0.5, *run.busy.values()):
        return
    slots = np.array([len(each.slots) for each in run.code.instructions])
    bundles = run.profile["executions"] * (slots > 0)
    used = float((bundles * slots).sum() / max(bundles.sum(), 1))
    if used < width / 2:
        spare = np.maximum(1 - slots / min(width, _REACHABLE_SLOTS), 0)
        yield Suspect(
            "empty VLIW slots",
            f"the average bundle fills {used:.1f} of {width}, because each operation "
            "needs the one before. Give a work-item independent work, such as a float4 or several elements.",
            run.worst_line(bundles * (width - slots)),
            relieving(thinned(spare, bundles), Relief.SKIPPED),
            (1 - used / width) * run.busy["vector"],
        )


def accidental_doubles(run: Evidence) -> Iterator[Suspect]:
    instructions, profile = run.code.instructions, run.profile
    arguments = run.dispatch.program.signature.arguments
    elements = [each.element for each in arguments] + [
        part.element for each in arguments for part in each.fields
    ]
    if "float64" in elements:
        return
    converts = np.array(
        [each.mnemonic.startswith(("v_cvt_f64_f32", "v_cvt_f32_f64")) for each in instructions]
    )
    doubles = converts | np.array([each.timing in _AS_FLOAT for each in instructions])
    alu_cycles = profile["executions"] * profile["vector_busy"]
    share = alu_cycles[doubles].sum() / max(alu_cycles.sum(), 1)
    if profile["executions"][converts].any() and share >= 0.1:
        rates = run.gpu.peak_rates
        yield Suspect(
            "double precision",
            f"no argument is a double, but the arithmetic {run.on_lines(doubles)} is, and takes {share:.0%} "
            "of the ALUs' work: this chip does doubles at "
            f"1/{rates['fp32'] / rates.get('fp64', rates['fp32']):.0f} of its peak for floats. If that is an "
            "accident, write 0.5f for 0.5, and use the float functions.",
            run.worst_line(alu_cycles * doubles),
            replace(relieving(converts, Relief.SKIPPED), edit=_timed_as_floats),
            share * run.busy["vector"] / 2,
        )


def _timed_as_floats(program: Program) -> Program:
    timed = (replace(each, timing=_AS_FLOAT.get(each.timing, each.timing)) for each in program.instructions)
    return replace(program, instructions=tuple(timed))


def instruction_cache_misses(run: Evidence) -> Iterator[Suspect]:
    cache, waiting = run.gpu.instruction_cache, run.share_of_wave_time(Cause.INSTRUCTION_FETCH)
    if not cache or waiting < 0.05:
        return
    lines = np.array([each.address // cache.line for each in run.code.instructions])
    ran = run.profile["executions"] > 0
    size = len(np.unique(lines[ran])) * cache.line
    if size > cache.size:
        yield Suspect(
            "instruction cache misses",
            f"the kernel runs through {size / 1024:,.0f} KiB of code, the instruction cache holds "
            f"{format_size(cache.size)}, and waves wait for instructions for {waiting:.0%} of their time. "
            "Unroll and inline less.",
            run.worst_line(ran),
            relieving(ran, Relief.CACHED),
            waiting * (1 - max(run.busy.values())),
        )


def idle_matrix_cores(run: Evidence) -> Iterator[Suspect]:
    """Mended, products of two LDS values go at the matrix rate, and read each operand once for 16 uses."""
    code, profile, gpu = run.code, run.profile, run.gpu
    executions, from_lds = profile["executions"], code.is_kind(Kind.LDS)
    elements = {each.element for each in run.dispatch.program.signature.arguments if each.kind == "buffer"}
    kind, size = next((_MATRIX_TYPES[name] for name in _MATRIX_TYPES if name in elements), ("", 0))
    rate = getattr(gpu.matrix, kind, 0)
    if not rate or not executions[from_lds].any() or executions[code.is_kind(Kind.MATRIX)].any():
        return
    # Unpacking and widening an operand counts as reading it.
    operands = from_lds.copy()
    operations = np.array([lane_operations(each).total() for each in code.instructions])
    for pc in np.flatnonzero(code.is_kind(Kind.VECTOR) & (operations == 0)):
        operands[pc] = bool(code.producers[pc]) and operands[code.producers[pc]].all()
    products = (operations >= 2) & np.array([operands[sources].sum() >= 2 for sources in code.producers])
    flops = profile["active_lanes"] * operations
    done = int(flops[products].sum())
    if done < max(0.7 * flops.sum(), _GEMM_OPERATIONS_PER_BYTE * run.buffer_bytes, 1):
        return
    feeders = code.mask(source for pc in np.flatnonzero(products) for source in code.producers[pc]) & operands
    unpacks = feeders & ~from_lds
    reads = (
        feeders | code.mask(source for pc in np.flatnonzero(unpacks) for source in code.producers[pc])
    ) & from_lds
    spare_products = 1 - done * gpu.cu.simds / rate / (executions * profile["vector_busy"])[products].sum()
    spare_reads = 1 - done * size / _MATRIX_SIDE / max(
        (profile["active_lanes"] * code.lane_bytes)[reads].sum(), 1
    )
    skipped = thinned(products * spare_products, executions) | unpacks
    unread = thinned(np.where(reads, spare_reads, 0.0), executions)
    instruction = "MFMA" if gpu.chip.family == "cdna" else "WMMA"
    yield Suspect(
        "idle matrix cores",
        "this looks like a matrix product, and it runs on the vector ALUs. The matrix cores have a peak of "
        f"{gpu.peak_rates[f'matrix_{kind}'] / 1e12:,.0f} TFLOP/s in {kind.upper()}, and read each operand "
        f"once for {_MATRIX_SIDE} products. Multiply the tiles with the {instruction} built-ins.",
        run.worst_line(flops * products),
        Remedy(np.where(skipped, Relief.SKIPPED, unread * Relief.FREE)),
    )
