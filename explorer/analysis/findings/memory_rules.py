"""Suspects in global memory, the LDS and scratch."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from explorer.analysis.findings.code import Mask
from explorer.analysis.findings.evidence import Evidence, Suspect, group_size_promise
from explorer.analysis.findings.remedies import Remedy, Trial, relieving
from explorer.engine.causes import Cause
from explorer.engine.relief import WIDENING, Relief
from explorer.hardware import format_size, occupancy
from explorer.isa.kinds import Kind

# Rows of a 16-wide tile that start off a line's edge touch up to three times the least number of lines.
SCATTER = 3.5
SEVERE_CONFLICT_CYCLES = 5  # a tile padded by one column still has a two-way conflict
SATURATED = 0.85  # hiding latency cannot help a kernel that keeps some unit this busy
_LINES_TRIED = 3
_TILE_COST = 0.15  # an estimate of what filling a tile and waiting at its barriers adds
_LEAST_REPEATED = 0.25  # of the requests. With fewer, the trial only shows what loading ahead would save
_BUNDLES_PER_LDS_READ = 2  # one asks for a word, and another takes it from the queue
_SHADER_ADVICE = {
    "image": "Keep the image tiled and give it mipmaps, so that neighbouring pixels read nearby texels.",
    "vertex": "Keep each attribute in an array of its own, and number the vertices in order of use.",
    "pixel": "Let neighbouring pixels use neighbouring addresses, or make the buffer a tiled image.",
}
_MEMORY_WAITS = (Cause.VECTOR_MEMORY, Cause.MEMORY_QUEUE)


def _line_by_line(
    run: Evidence, losses: NDArray[np.int64], suspect: Callable[[Mask], Suspect | None]
) -> Iterator[Suspect]:
    """The worst lines, each alone; then all together, since many small costs can make a large one."""
    totals = run.by_line(losses)
    lines = [line for line in np.argsort(-totals, kind="stable") if totals[line] > 0]
    for line in lines[:_LINES_TRIED]:
        if found := suspect((losses > 0) & (run.code.source_lines == line)):
            yield found
    if len(lines) > 1 and (found := suspect(losses > 0)):
        yield replace(found, is_fallback=True)


def uncoalesced_access(run: Evidence) -> Iterator[Suspect]:
    profile, waiting = run.profile, run.share_of_wave_time(*_MEMORY_WAITS)
    pressure = max(waiting, *(run.busy[unit] for unit in ("address", "memory", *run.gpu.data_levels)))
    line_bytes = run.gpu.caches[run.gpu.data_levels[0]].line
    all_lines = max(profile["lines"][run.code.is_kind(Kind.LOAD, Kind.STORE, Kind.ATOMIC)].sum(), 1)
    excess = (profile["lines"] - profile["ideal_lines"]) * (
        profile["lines"] >= SCATTER * profile["ideal_lines"]
    )

    def suspect(kind: Kind, where: Mask) -> Suspect | None:
        touched, needed, executions = (
            profile[key][where].sum() for key in ("lines", "ideal_lines", "executions")
        )
        if touched - needed < 0.15 * all_lines:
            return None
        advice = (
            "Keep the image tiled, and let a wave cover a square of it, as groups of 8 × 8 do."
            if run.code.is_image[where].all()
            else "Let neighbouring work-items use neighbouring addresses, "
            "or reorder the data through an LDS tile."
        )
        if run.dispatch.stage:
            advice = _SHADER_ADVICE["image" if run.code.is_image[where].all() else run.dispatch.stage]
        return Suspect(
            "uncoalesced access",
            f"{run.on_lines(where)} a wave touches {touched / executions:.3g} cache lines of {line_bytes} "
            f"bytes where {needed / executions:.2g} would do. {advice}",
            run.worst_line(excess * where),
            relieving(where, Relief.COALESCED),
            pressure * (touched - needed) / all_lines,
            title=f"Uncoalesced {kind.label}",
            access=kind.label,
        )

    for kind in (Kind.LOAD, Kind.STORE):
        losses = excess * (run.code.is_kind(kind) & ~run.code.is_scratch)
        yield from _line_by_line(run, losses, partial(suspect, kind))


def bank_conflicts(run: Evidence) -> Iterator[Suspect]:
    conflicts = run.profile["conflict_cycles"] * ~run.code.retries
    cus = min(run.gpu.chip.compute_units, run.dispatch.groups)

    def suspect(where: Mask) -> Suspect | None:
        lost = conflicts[where].sum()
        share, each = min(1.0, lost / cus / run.cycles), lost / run.profile["executions"][where].sum()
        if share < (0.02 if each >= SEVERE_CONFLICT_CYCLES else 0.1):
            return None
        advice = (
            "Atomics on one bank take turns, even on one address: if many lanes share a counter, keep "
            "several copies of it."
            if conflicts[where & run.code.is_atomic].sum() > lost / 2
            else f"Lanes use different words in one of the {run.gpu.lds.banks} banks: "
            "if they walk down a column, pad the rows by one element."
        )
        return Suspect(
            "bank conflicts",
            f"each access {run.on_lines(where)} takes {each:.3g} extra cycles, which keep the LDS "
            f"busy for {share:.0%} of the run. {advice}",
            run.worst_line(conflicts * where),
            relieving(where, Relief.COALESCED),
            share,
            title="LDS bank conflicts",
            access="LDS",
        )

    yield from _line_by_line(run, conflicts, suspect)


def channel_camping(run: Evidence) -> Iterator[Suspect]:
    traffic = run.activity.bytes_per_cycle("memory")
    busiest = float(run.activity.utilisation("memory").max())
    crowded = traffic > 1.8 * traffic.mean()
    share = float(traffic[crowded].sum() / traffic.sum()) if crowded.any() else 0.0
    stride_may_be_guessed = any(key.startswith("args.") for key in run.guessed)
    if share >= 0.6 and busiest >= 0.4 and not stride_may_be_guessed:
        yield Suspect(
            "channel camping",
            f"{crowded.sum()} of the {traffic.size} memory channels carry {share:.0%} of "
            f"the traffic. Channels alternate every {run.gpu.memory.interleave} bytes, so avoid strides "
            "that are a large power of two: pad the rows.",
            run.worst_line(run.profile["lines"] - run.profile["hits"]),
            Remedy(overrides={"memory.channel_map": "hashed"}),
            busiest * share,
            access="memory",
        )


def spills(run: Evidence) -> Iterator[Suspect]:
    program, executions = run.dispatch.program, run.profile["executions"]
    accesses = executions * run.code.is_scratch
    if not accesses.any():
        return
    share = accesses.sum() / executions[run.code.is_kind(Kind.LOAD, Kind.STORE)].sum()
    advice = "Keep fewer values alive, and index private arrays only with constants."
    demand, largest = run.dispatch.demand, program.signature.max_group_size
    one_more = replace(demand, vgprs=demand.vgprs + run.gpu.registers.vgpr_granule, lds_bytes=0)
    if (
        occupancy(run.gpu, one_more).waves_per_cu
        > 0
        == occupancy(run.gpu, replace(one_more, group_size=largest)).waves_per_cu
    ):
        advice = (
            f"The compiler stopped at {demand.vgprs} registers, to leave room for groups of {largest:,}: "
            f"declare the kernel with {group_size_promise(run.dispatch, run.language, run.guessed)}."
        )
    yield Suspect(
        "spills",
        f"each work-item keeps {program.resources.scratch_bytes:,} bytes in scratch memory, "
        f"which makes {share:.0%} of the loads and stores. {advice}",
        run.worst_line(accesses),
        relieving(run.code.is_scratch, Relief.FREE),
        share * max(0.2, run.share_of_wave_time(*_MEMORY_WAITS)),
        access="memory",
    )


def contended_atomics(run: Evidence) -> Iterator[Suspect]:
    code, executions = run.code, run.profile["executions"]
    combine = (
        "Combine a group's values first, in LDS or with shuffles, and let one work-item update the total"
    )
    swaps = code.is_swap & code.retries
    entries = sum(executions[loop.start - 1] for loop in code.inner_loops if swaps[loop].any())
    if (tries := executions[swaps].sum() / max(entries, 1)) >= 2:
        yield Suspect(
            "compare-and-swap loop",
            f"a wave tries the atomic {run.on_lines(swaps)} {tries:,.0f} times on average, since it must "
            "start again whenever another lane gets in first. An atomic that the chip lacks, such as some "
            f"on floats, becomes such a loop. {combine}.",
            run.worst_line(executions * swaps),
            relieving(swaps, Relief.UNCONTENDED),
            run.share_of_wave_time(*Cause, where=code.retries),
        )
    plain = code.is_kind(Kind.ATOMIC) & ~swaps
    updates = run.profile["active_lanes"] * plain
    loads = [run.activity.utilisation(unit) for unit in (*run.gpu.data_levels[1:], "memory")]
    unevenness = max(float(each.max() - each.mean()) for each in loads)
    if updates.sum() > 1 and run.share_of_wave_time(*_MEMORY_WAITS) >= 0.1:
        yield Suspect(
            "contended atomics",
            f"the {updates.sum():,} atomics {run.on_lines(plain)} crowd onto few cache lines, where they "
            f"take turns. {combine}; or keep several copies of it, far apart.",
            run.worst_line(updates),
            relieving(plain, Relief.UNCONTENDED),
            unevenness if unevenness >= 0.5 else 0.0,
            access="memory",
        )


def repeated_loads(run: Evidence) -> Iterator[Suspect]:
    profile, loads = run.profile, run.code.is_load
    loaded = int((profile["active_lanes"] * run.code.lane_bytes)[loads].sum())
    lines = profile["lines"] * loads
    may_repeat = loaded >= 1.4 * run.buffer_bytes or profile["hits"][loads].sum() >= 0.6 * lines.sum()
    # With few waves, a tile's barriers would leave nothing to hide the loads behind.
    is_full = 2 * run.waves * run.side_by_side >= run.fit.waves_per_cu * run.gpu.chip.compute_units
    fetched, written = (int(run.activity.count("memory", f"{way}_bytes").sum()) for way in ("read", "write"))
    is_refetched = run.side_by_side == 1 and fetched + written >= 1.2 * run.buffer_bytes
    if (
        not (loaded and may_repeat and (is_full or is_refetched))
        or run.share_of_wave_time(*_MEMORY_WAITS) < 0.1
    ):
        return
    again = f" The caches lose some of it, so {format_size(fetched)} come from memory." * is_refetched

    def repeated(before: Trial, after: Trial) -> float:
        was, left = (
            each.profile["lines"][loads].sum() / each.profile["executions"].sum() for each in (before, after)
        )
        return float(1 - left / was)

    def detail(before: Trial, after: Trial) -> str:
        return (
            f"the loads {run.on_lines(loads)} read {format_size(loaded)}, and {repeated(before, after):.0%} "
            f"of their requests are for data that the same work-group has loaded already.{again} Load it "
            "once, and keep it in registers or in an LDS tile."
        )

    def cycles(before: Trial, after: Trial) -> float:
        if repeated(before, after) < _LEAST_REPEATED:
            return before.cycles
        if not run.gpu.is_vliw:
            return after.cycles
        # A VLIW chip reads every word of a tile with its ALUs, which may then be the bound.
        executions = profile["executions"]
        words = (executions * -(-run.code.lane_bytes // 4))[loads].sum()
        bundles = max(executions[run.code.is_kind(Kind.VECTOR, Kind.LDS)].sum(), 1)
        growth = float(1 + _BUNDLES_PER_LDS_READ * words / bundles)
        return max(after.cycles, before.busy["vector"] * before.cycles * growth)

    # A tile is filled all at once, where the loop waited for one value after another.
    in_loops = run.code.mask(pc for loop in run.code.streaming_loops for pc in loop)
    yield Suspect(
        "repeated loads",
        "",
        # Of lines that load as much as each other, the last is the one that repeats.
        run.worst_line(lines * (1 + 1e-6 * run.code.source_lines)),
        Remedy(np.where(loads, Relief.REUSED, in_loops * Relief.PREFETCHED), cycles=cycles),
        access="load",
        measured_detail=detail,
        least_saving=_TILE_COST,
    )


def few_loads_in_flight(run: Evidence) -> Iterator[Suspect]:
    code, executions = run.code, run.profile["executions"]
    loops = [
        loop
        for loop in code.streaming_loops
        if code.is_load[loop].sum() <= 4 and executions[loop.start] >= 4 * max(executions[loop.start - 1], 1)
    ]
    where = code.mask(pc for loop in loops for pc in loop)
    waiting = run.share_of_wave_time(Cause.VECTOR_MEMORY, where=where)
    if waiting >= 0.2 and max(run.busy.values()) < SATURATED:
        most = max(int(code.is_load[loop].sum()) for loop in loops)
        waits = [(run.profile["stalls"][loop, Cause.VECTOR_MEMORY].sum(), loop.start, loop) for loop in loops]
        yield Suspect(
            "few loads in flight",
            f"each pass of the loop{'s' * (len(loops) > 1)} {run.on_lines(where & code.is_load)} waits for "
            f"its {'one load' if most == 1 else 'loads'} before the next pass starts, for {waiting:.0%} of "
            "the waves' time. Load four passes' values into variables first, and then use them.",
            run.worst_line(code.is_load & code.mask(max(waits)[2])),
            relieving(where, Relief.PREFETCHED),
            access="load",
        )


def narrow_accesses(run: Evidence) -> Iterator[Suspect]:
    """Mended, a quarter as many accesses each move four times as much. Arithmetic on the data stays."""
    code, profile = run.code, run.profile
    executions, accesses = profile["executions"], code.is_kind(Kind.LOAD, Kind.STORE, Kind.ATOMIC)
    # TeraScale stores a byte or a short with a masked atomic, which costs far more than the wide store.
    masked = np.array(["MSKOR" in each.text for each in code.instructions]) & accesses
    narrow = accesses & ((code.lane_bytes < 4) | masked) & (executions > 0)
    is_stream = (
        profile["lines"][accesses].sum() <= 2 * profile["ideal_lines"][accesses].sum()
        and not executions[code.is_atomic & ~masked | code.is_scratch | code.is_kind(Kind.LDS)].any()
    )
    if not (
        is_stream
        and executions[narrow].sum() > executions[accesses].sum() / 3
        and run.dispatch.groups >= WIDENING
    ):
        return
    alu_cycles = executions * profile["vector_busy"]
    on_data = alu_cycles[code.uses_loaded_values].sum() / max(alu_cycles.sum(), 1)
    size = min(int(code.lane_bytes[narrow].min()), 2)
    vector = "uchar4" if size == 1 else "ushort4 or half4"

    def cycles(before: Trial, after: Trial) -> float:
        return max(after.cycles, on_data * before.busy["vector"] * before.cycles, before.memory_cycles)

    ran = [np.flatnonzero(accesses & (executions > 0) & side) for side in (code.is_load, ~code.is_load)]
    if all(len(each) % WIDENING == 0 and narrow[each].all() for each in ran):
        advice = f"Let a work-item's elements be neighbours, and move four at once as a {vector}."
        kept = code.mask(pc for each in ran for pc in each[::WIDENING]) & ~masked
        remedy = Remedy(np.where(kept, Relief.MERGED, accesses * Relief.FREE), cycles=cycles)
    else:
        advice = f"Give each work-item four neighbouring elements, and move them as one {vector}."
        reliefs = np.where(masked, Relief.FREE, accesses * Relief.WIDENED)
        remedy = Remedy(reliefs, regroup=lambda groups: groups[::WIDENING], cycles=cycles)
    yield Suspect(
        "narrow accesses",
        f"each lane moves {'one byte' if size == 1 else 'two bytes'} at a time {run.on_lines(narrow)}, which "
        f"takes as many instructions as four would. {advice}",
        run.worst_line(executions * narrow),
        remedy,
        access="memory",
    )
