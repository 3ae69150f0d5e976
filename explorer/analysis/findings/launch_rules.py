"""Suspects in how the launch fills the chip."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from explorer.analysis.findings.bound import launch_cycles
from explorer.analysis.findings.evidence import Evidence, Suspect, group_size_promise
from explorer.analysis.findings.remedies import Remedy, Trial, with_fewer_groups, with_resources
from explorer.engine.causes import Cause
from explorer.engine.workload import Dispatch, Local
from explorer.hardware import Gpu, format_size, occupancy

WELL_USED = 0.7  # more waves would not help a kernel that keeps some unit this busy
FEW_WAVES = 0.4  # of the wave slots
_MOST_COPIES = 8
_WAITS = (
    *(Cause.VECTOR_MEMORY, Cause.SCALAR_MEMORY, Cause.LDS, Cause.BARRIER),
    *(Cause.DEPENDENCY, Cause.CLAUSE_SWITCH),
)


def _resident_groups(run: Evidence) -> int:
    return int(run.fit.waves_per_cu * run.gpu.chip.compute_units) // run.dispatch.demand.waves


def partial_waves(run: Evidence) -> Iterator[Suspect]:
    """Mended, fewer waves run the same instructions, and move the same data."""
    demand = run.dispatch.demand
    filled = demand.group_size / (demand.waves * demand.wave_size)
    if filled < 0.8 and run.dispatch.groups > 1 and "local_size" not in run.guessed:
        yield Suspect(
            "partial waves",
            f"a group of {demand.group_size} work-items leaves {1 - filled:.0%} of its lanes "
            f"empty. Make the group's size a multiple of {demand.wave_size}.",
            run.kernel_line,
            with_fewer_groups(filled, run.group_log),
            1 - filled,
        )


def _is_contended(run: Evidence) -> bool:
    """More work-items would only lengthen the queue for an atomic's target."""
    if not run.profile["executions"][run.code.is_atomic].any():
        return False
    hottest = max(run.activity.utilisation(unit).max() for unit in (*run.gpu.data_levels, "memory"))
    return bool(hottest >= WELL_USED) or run.share_of_wave_time(*Cause, where=run.code.retries) >= 0.25


def too_few_groups(run: Evidence) -> Iterator[Suspect]:
    """Several copies of the launch at once show what a fuller chip would do, contention included."""
    demand, groups, gpu = run.dispatch.demand, run.dispatch.groups, run.gpu
    cus, busiest = gpu.chip.compute_units, max(run.busy.values())
    if busiest >= WELL_USED or "global_size" in run.guessed or _is_contended(run):
        return
    reach = groups * (gpu.cu.cus_per_wgp if demand.wgp_mode and demand.waves > 1 else 1)
    waves_per_simd = run.waves / (cus * gpu.cu.simds)
    room = _resident_groups(run) // (groups * run.side_by_side)
    if room < 2:
        return
    if reach * run.side_by_side < cus:
        text = f"{groups:,} work-group{'s' * (groups > 1)} can use only {reach} of the {cus} compute units"
    elif waves_per_simd * run.side_by_side <= FEW_WAVES * gpu.cu.wave_slots and busiest < 0.5:
        text = (
            f"{groups:,} work-groups give each SIMD only {waves_per_simd:.2g} waves, too few to hide latency"
        )
    else:
        return
    passes = run.profile["executions"] * ~run.code.retries / run.waves
    in_loops = passes >= 4
    splits = run.share_of_wave_time(*Cause, where=in_loops) >= 0.1
    copies = 1 << int(min(room, _MOST_COPIES, passes.max() if splits else room)).bit_length() - 1
    overhead = launch_cycles(gpu)

    def split(before: Trial, after: Trial) -> float:
        """Only the loops are shared out. Every new wave does the rest again."""
        times = after.profile["stalls"].sum(axis=1)
        looping = times[in_loops].sum() / times.sum()
        return max(
            after.cycles * float(1 - looping + looping * before.work / after.work), before.memory_cycles
        )

    def batched(before: Trial, after: Trial) -> float:
        """The launch's overhead is shared too."""
        return (max(after.cycles, copies * before.memory_cycles) + overhead) / copies - overhead

    def batched_detail(before: Trial, after: Trial) -> str:
        longer = copies * (batched(before, after) + overhead) / (before.cycles + overhead)
        return (
            f"{text}. Give a launch more work: {copies} times as much would take about "
            f"{longer:.1f} times as long."
        )

    advice = (
        f"If the loop's passes can be shared out, launch {copies} times as many work-items, "
        "each with fewer passes."
    )
    yield Suspect(
        "too few groups",
        f"{text}. {advice if splits else 'Give a launch more work.'}",
        run.kernel_line,
        Remedy(regroup=lambda groups: np.tile(groups, copies), cycles=split if splits else batched),
        0.0 if run.profile["executions"][run.code.is_atomic].any() else max(1 - reach / cus, 0.2),
        measured_detail=None if splits else batched_detail,
        shortens_run=splits,
    )


def _more_waves_would_help(run: Evidence) -> bool:
    return run.dispatch.groups > _resident_groups(run) and max(run.busy.values()) < WELL_USED + 0.1


def low_occupancy(run: Evidence) -> Iterator[Suspect]:
    demand, fit, gpu = run.dispatch.demand, run.fit, run.gpu
    vgprs = max(demand.vgprs, demand.accumulation_vgprs)
    causes = {
        "VGPRs": (
            f"each work-item uses {vgprs} vector registers",
            f"Keep fewer values alive: with {vgprs // 2} registers",
            with_resources(vgprs=vgprs // 2, accumulation_vgprs=0),
        ),
        "SGPRs": (
            f"each wave uses {demand.sgprs} scalar registers",
            "With half as many",
            with_resources(sgprs=demand.sgprs // 2),
        ),
        "LDS": (
            f"each group uses {format_size(demand.lds_bytes)} of LDS",
            "Use smaller tiles: with half as much",
            Remedy(overrides={"lds.size": 2 * gpu.lds.size}),
        ),
        "work-groups": (
            f"a CU holds at most {gpu.cu.max_groups} groups, and these are small",
            "With groups twice as large",
            Remedy(overrides={"cu.max_groups": 2 * gpu.cu.max_groups}),
        ),
    }
    if "local_size" in run.guessed:
        del causes["work-groups"]
    if _is_lds_guessed(run):
        del causes["LDS"]
    is_low = fit.waves_per_cu <= fit.max_waves_per_cu / 2 and not reserve_costs_waves(gpu, run.dispatch)
    if fit.limiter in causes and is_low and _more_waves_would_help(run):
        cause, advice, remedy = causes[fit.limiter]
        waiting = run.share_of_wave_time(*_WAITS)
        yield Suspect(
            "low occupancy",
            f"a CU holds {fit.waves_per_cu:g} of {fit.max_waves_per_cu} waves, because {cause}. They wait "
            f"for {waiting:.0%} of their time, with too few others to fill the gaps. {advice}, more would "
            "fit.",
            run.kernel_line,
            remedy,
            waiting * (1 - max(run.busy.values())) / 2,
        )


def _is_lds_guessed(run: Evidence) -> bool:
    dispatch = run.dispatch
    pairs = zip(dispatch.program.signature.arguments, dispatch.arguments, strict=True)
    keys = {f"args.{argument.name}" for argument, value in pairs if isinstance(value, Local)}
    return bool(run.guessed & (keys | ({"dynamic_lds"} if dispatch.dynamic_lds else set())))


def _waves_without_reserve(gpu: Gpu, dispatch: Dispatch) -> float:
    used = dispatch.demand.vgprs - dispatch.program.resources.unused_vgprs
    return occupancy(gpu, replace(dispatch.demand, vgprs=used)).waves_per_cu


def reserve_costs_waves(gpu: Gpu, dispatch: Dispatch) -> bool:
    """LLVM reserves registers that it does not use, when it expects large groups to allow few waves."""
    return _waves_without_reserve(gpu, dispatch) > occupancy(gpu, dispatch.demand).waves_per_cu


def reserve_advice(dispatch: Dispatch, language: str, guessed: frozenset[str]) -> str:
    largest = dispatch.program.signature.max_group_size
    if dispatch.program.listing.from_assembly:
        return "Lower .amdhsa_next_free_vgpr."
    if largest > dispatch.group_size:
        promise = group_size_promise(dispatch, language, guessed)
        return f"The compiler allows for groups of {largest:,}: declare the kernel with {promise}."
    return "If an attribute such as amdgpu_waves_per_eu asks for that, raise its maximum."


def reserved_registers(run: Evidence) -> Iterator[Suspect]:
    dispatch = run.dispatch
    if reserve_costs_waves(run.gpu, dispatch) and _more_waves_would_help(run):
        used = dispatch.demand.vgprs - dispatch.program.resources.unused_vgprs
        yield Suspect(
            "reserved registers",
            f"the code uses {used} vector registers but reserves {dispatch.demand.vgprs}, so a CU holds "
            f"{run.fit.waves_per_cu:g} waves where {_waves_without_reserve(run.gpu, dispatch):g} would fit. "
            + reserve_advice(dispatch, run.language, run.guessed),
            run.kernel_line,
            with_resources(vgprs=used),
        )


def late_groups(run: Evidence) -> Iterator[Suspect]:
    log, groups = run.group_log, run.dispatch.groups
    if log is None or run.side_by_side > 1 or "global_size" in run.guessed:
        return
    ends, first = np.sort(log["end"]), log["start"].min()
    at_once = min(groups, _resident_groups(run))
    tail = float((ends[-1] - ends[-(at_once // 4) - 1 :][0]) / (ends[-1] - first))
    if tail < 0.1:
        return
    text = f"for the last {tail:.0%} of the run, under a quarter as many groups are at work as before."
    wgp_mode = run.dispatch.demand.wgp_mode
    hosts = max(run.gpu.chip.compute_units // (run.gpu.cu.cus_per_wgp if wgp_mode else 1), 1)
    batch = at_once if groups > at_once else hosts
    kept, left = groups - groups % batch, groups % batch
    lengths = log["end"] - log["start"]
    if groups > at_once and lengths[log["end"].argmax()] > 2 * np.median(lengths):
        order = np.argsort(-lengths, kind="stable")
        yield Suspect(
            "late groups",
            f"{text} Some that start late take {lengths[at_once:].max() / np.median(lengths):.0f} times as "
            "long as most. Order the work so that the longest groups start first.",
            run.kernel_line,
            Remedy(regroup=lambda groups: order, needs_every_group=True),
        )
    elif kept and 0 < left <= batch / 2 and kept <= 4 * batch:
        why = (
            f"The chip holds {batch:,} at once"
            if groups > at_once
            else f"They go round {batch} {'WGPs' if wgp_mode else 'CUs'}"
        )
        yield Suspect(
            "late groups",
            f"{text} {why}, and {groups:,} leave {left:,} over. Share the work evenly among {kept:,} groups.",
            run.kernel_line,
            Remedy(
                regroup=lambda groups: groups[:kept],
                needs_every_group=True,
                cycles=lambda before, after: after.cycles * before.work / after.work,
            ),
        )
