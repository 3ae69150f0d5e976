"""One run's report, for a terminal."""

from collections.abc import Iterator

import numpy as np
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from explorer.analysis import energy
from explorer.analysis.draws import draw_lines
from explorer.analysis.energy import clock_words, format_joules, limiter_words
from explorer.analysis.figures import FIGURES, format_figure
from explorer.analysis.findings import format_seconds
from explorer.analysis.findings.bound import busy_shares, working_activity
from explorer.analysis.findings.launch_rules import reserve_advice, reserve_costs_waves
from explorer.analysis.hive import seat_of, wire_loads
from explorer.cli.terminal import console, plain
from explorer.compiler.host_code import has_main
from explorer.engine.causes import Cause
from explorer.engine.totals import groups_of
from explorer.engine.workload import Dispatch, Local, Pointer
from explorer.experiment import Launch
from explorer.experiment.lazy import slabs
from explorer.hardware import LEVEL_TITLES, format_size, occupancy
from explorer.runs.pages import UNIT_TITLES, hardware_words
from explorer.runs.result import Result
from explorer.runtime.elements import ElementType
from explorer.runtime.sizes import format_dimensions

BAR_WIDTH = 20
SHOWN_ELEMENTS = 4
SHOWN_DISPATCHES = 16  # and the last two
_SIZES = {"global_size": "the global_size", "local_size": "the local_size"}


def report(result: Result) -> RenderableType:
    experiment = result.prepared.experiment
    workload = result.prepared.workload
    title = plain(f"{experiment.title or experiment.source.name} on {hardware_words(workload)}", "bold")
    if experiment.overrides:
        title.append(
            plain(f" with {', '.join(f'{key} = {value}' for key, value in experiment.overrides.items())}")
        )
    one, every = seat_of(workload).words(" on {}"), f" of all {workload.hive} GPUs" * (workload.hive > 1)
    parts: list[RenderableType] = [title, _summary(result)]
    parts += _section("Launch", *_launches(result))
    parts += _section(f"Draws{one}", *draw_lines(result.figures))
    if result.timed:
        parts += _section("Each dispatch", *_dispatches(result))
        parts += _section("Links", *_links(result))
        parts += _section(f"Units{one}", _units(result))
        parts += _section(f"Where the waves' time went{one}", _stalls(result))
        parts += _section(f"Energy{every} (an estimate)", *_energy(result))
    parts += _section(f"Instructions{every}", _mix(result), *_flop_rates(result))
    parts += _section("Findings", *_findings(result))
    parts += _section("Warnings", *(plain(each, "yellow") for each in result.prepared.warnings))
    parts += _section("Printed", *([plain(result.printed.removesuffix("\n"))] if result.printed else []))
    parts += _section("Outputs", *(["An estimate has none."] if result.estimate else _outputs(result)))
    verdicts = {True: ("right  ", "bold green"), False: ("WRONG  ", "bold red")}
    parts += _section(
        "Checks", *(Text.assemble(verdicts[each.passed], plain(each.text)) for each in result.checks)
    )
    return Group(*parts)


def _section(title: str, *rows: RenderableType) -> list[RenderableType]:
    return ["", Text(title, "bold"), Padding(Group(*rows), (0, 0, 0, 2), expand=False)] if rows else []


def _grid(*justifications: str) -> Table:
    grid = Table.grid(padding=(0, 2))
    for mark in justifications:
        grid.add_column(justify="right" if mark == ">" else "left", overflow="fold")
    return grid


def _bar(share: float, colour: str) -> Text:
    filled = round(share * BAR_WIDTH)
    full, empty = "━·" if console().encoding.startswith("utf") else "#."
    return Text.assemble((full * filled, colour), (empty * (BAR_WIDTH - filled), "dim"))


def _summary(result: Result) -> RenderableType:
    work = f"{result.instructions:,} wave-instructions"
    if not result.timed:
        return Text(f"A functional run, not timed: {work}")
    headline = result.headline
    time = f"{'An estimated ' * bool(result.estimate)}{result.time_text}"
    time += " on a guessed launch" * headline.is_guessed
    return Text.assemble(
        (f"{time}, {headline.bound}", "bold cyan"),
        plain(f": {headline.detail}\n"),
        (
            f"{result.cycles:,} cycles at {clock_words(result.gpu, result.cycles, result.seconds)}, {work}",
            "dim",
        ),
        plain(f"\n{result.estimate.basis}" if result.estimate else "", "yellow"),
    )


def _launches(result: Result) -> Iterator[RenderableType]:
    prepared = result.prepared
    for index, launch in enumerate(prepared.experiment.dispatches):
        dispatch = prepared.first_dispatch(index)
        if dispatch is None:
            continue
        repeats = [number for number, made_by in enumerate(prepared.launches) if made_by == index]
        sizes = [
            format_dimensions(size[: dispatch.dimensions])
            for size in (dispatch.global_size, dispatch.local_size)
        ]
        grid = f"{'up to ' * bool(launch.indirect)}{sizes[0]} work-items in groups of {sizes[1]}"
        names = dict.fromkeys(prepared.workload.dispatches[each].program.signature.name for each in repeats)
        if launch.stage:
            waves = sum(groups_of(result.simulation, number) for number in repeats)
            grid = f"{launch.stage} shader, {waves:,} wave{'s' * (waves != 1)}"
        line = Text.assemble(plain(", ".join(names), "cyan"), f": {grid}")
        times = f" in {len(repeats)} draws" if launch.stage else f", {len(repeats)} times"
        line.append(times * (len(repeats) > 1))
        queues = sorted({prepared.workload.dispatches[number].queue for number in repeats})
        if any(each.queue for each in prepared.workload.dispatches):
            line.append(f", on queue {' and '.join(map(str, queues))}")
        if prepared.workload.hive > 1:
            gpus = sorted({prepared.workload.dispatches[number].gpu for number in repeats})
            line.append(f", on GPU{'s' * (len(gpus) > 1)} {', '.join(map(str, gpus))}")
        if result.timed and len(prepared.workload.dispatches) > 1 and not launch.stage:
            seconds = sum(result.dispatches[number].seconds for number in repeats)
            line.append(f", {format_seconds(seconds)}{' added up' * (len(repeats) > 1)}")
        yield line
        fit, demand = occupancy(result.gpu, dispatch.demand), dispatch.demand
        needs = [f"{demand.vgprs} VGPRs", *[f"{demand.sgprs} SGPRs"] * bool(demand.sgprs)]
        needs += [f"{format_size(demand.lds_bytes)} of LDS"] * bool(demand.lds_bytes)
        room = f"room for {fit.waves_per_cu:g} of {fit.max_waves_per_cu} waves per CU"
        limiter = fit.limiter
        if not launch.stage and reserve_costs_waves(result.gpu, dispatch):
            used = demand.vgprs - dispatch.program.resources.unused_vgprs
            advice = reserve_advice(dispatch, prepared.experiment.source.language, launch.guessed)
            limiter = f"VGPRs that are only reserved: the code uses {used}. {advice}"
        yield plain(f"  {', '.join(needs)}; {room}, limited by {limiter}")
        if launch.guessed:
            yield from _guesses(result, launch, dispatch)


def _dispatches(result: Result) -> Iterator[RenderableType]:
    """The first finds the caches cold, so the later ones give the warm time."""
    workload, levels = result.prepared.workload, result.gpu.data_levels
    commands = [number for number, each in enumerate(workload.dispatches) if each.stage != "pixel"]
    count = len(commands)
    names = ("seconds", "cycles", *(f"{level}_hit_rate" for level in levels), "memory_bandwidth")
    grid = _grid(">", "<", *">" * len(names))
    grid.add_row("", "", *(Text(FIGURES[name].label, "dim") for name in names))
    for row, number in enumerate(commands):
        if row < SHOWN_DISPATCHES or row >= count - 2:
            dispatch, pixel = workload.dispatches[number], workload.pixel_shader(number)
            figures = result.dispatches[number + bool(pixel)]  # a draw's counters are its pixel shader's
            kernel = " + ".join(each.program.signature.name for each in (dispatch, pixel) if each)
            kernel += f", GPU {dispatch.gpu}" * (workload.hive > 1)
            cells = (format_figure(figures[name], FIGURES[name].unit.replace("cycles", "")) for name in names)
            grid.add_row(str(number + 1), plain(kernel, "cyan"), *cells)
        elif row == SHOWN_DISPATCHES:
            grid.add_row("", Text(f"{count - 2 - row:,} more, in --json", "dim"))
    yield from [grid] * (count > 1)


def _guesses(result: Result, launch: Launch, dispatch: Dispatch) -> Iterator[RenderableType]:
    guesses = [words for key, words in _SIZES.items() if key in launch.guessed]
    guesses += [f"dynamic_lds = {dispatch.dynamic_lds}"] * bool(
        dispatch.dynamic_lds and "dynamic_lds" in launch.guessed
    )
    for (name, value), packed in zip(dict(launch.args).items(), dispatch.arguments, strict=True):
        if isinstance(packed, Pointer) and f"buffers.{value}" in launch.guessed:
            array, fill = (
                result.prepared.workload.buffers[value],
                result.prepared.experiment.buffers[value].fill,
            )
            guesses.append(f"{name} = {array.size:,} {ElementType(array.dtype).name} ({fill})")
        elif not isinstance(packed, Pointer) and f"args.{name}" in launch.guessed:
            guesses.append(f"{name} = {value}{' bytes' * isinstance(packed, Local)}")
    if guesses:
        yield plain(f"Guessed: {'; '.join(guesses)}", "yellow")
        yield Text(
            "Change one with --set NAME=VALUE, or write them all to a file with --save FILE.toml.", "dim"
        )
        if has_main(source := result.prepared.experiment.source):
            yield plain(f"For the launches that its main() makes: gpu-explorer exec {source.name}", "dim")


def _links(result: Result) -> Iterator[RenderableType]:
    """Each direction of a hive's links that carried anything."""
    grid = _grid("<", "<", "<", ">", ">", ">")
    grid.add_row(
        *(Text(title, "dim") for title in ("", "", "busy, of the whole run", "", "GB/s of peak", ""))
    )
    for load in wire_loads(result.simulation.activity()):
        if load.bytes:
            rate, busy = f"{load.rate / 1e9:,.1f} of {load.peak / 1e9:,.0f}", f"{load.busy:.0%}"
            kind = "PCIe" if load.link == "host_link" else "fabric"
            grid.add_row(load.name, kind, _bar(load.busy, "cyan"), busy, rate, format_size(load.bytes))
    yield from [grid] * (grid.row_count > 1)


def _units(result: Result) -> Table:
    gpu, activity = result.gpu, result.simulation.activity()
    shares = busy_shares(working_activity(result.simulation))
    grid = _grid("<", "<", ">", ">", ">")
    grid.add_row(*(Text(title, "dim") for title in ("", "busy, once launched", "", "GB/s of peak", "hits")))
    for unit in (*UNIT_TITLES, "lds", *gpu.data_levels, "memory"):
        share = shares.get(unit, 0)
        if share == 0 and unit not in ("vector", "address", *gpu.data_levels, "memory"):
            continue
        rate = (
            ""
            if unit in UNIT_TITLES
            else f"{activity.bandwidth(unit) / 1e9:,.0f} of {gpu.peak_bandwidth(unit) / 1e9:,.0f}"
        )
        hits = f"{result.hit_rates[unit]:.0%}" if unit in result.hit_rates else ""
        grid.add_row(
            UNIT_TITLES.get(unit) or LEVEL_TITLES[unit], _bar(share, "cyan"), f"{share:.0%}", rate, hits
        )
    return grid


def _energy(result: Result) -> Iterator[RenderableType]:
    used, gpu = result.energy, result.gpu
    rate = f", {format_figure(used.gflops_per_watt, 'GFLOPS per watt')}" * (used.gflops_per_watt > 0)
    yield Text(f"{format_joules(used.joules)} at {used.watts:,.0f} W{rate}")
    if gpu.power.powertune or used.watts > gpu.limit_watts * result.prepared.workload.hive:
        yield plain(limiter_words(gpu), "dim")
    grid = _grid("<", "<", ">", ">")
    for unit, joules in used.by_unit.items():
        if (share := joules / used.joules) >= 0.01:
            title = energy.UNIT_TITLES[unit].ljust(len(UNIT_TITLES["address"]))
            grid.add_row(title, _bar(share, "yellow"), f"{share:.0%}", format_joules(joules))
    yield grid


def _stalls(result: Result) -> Table:
    cycles = result.simulation.activity().count("cause", "wave_cycles")
    shares = cycles / max(cycles.sum(), 1)
    grid = _grid("<", "<", ">")
    for cause in sorted(Cause, key=lambda cause: -shares[cause]):
        if shares[cause] >= 0.01:
            colour = "green" if cause is Cause.ISSUED else "magenta"
            label = "issuing" if cause is Cause.ISSUED else cause.label
            grid.add_row(
                label.ljust(len(UNIT_TITLES["address"])), _bar(shares[cause], colour), f"{shares[cause]:.0%}"
            )
    return grid


def _mix(result: Result) -> Table:
    grid = _grid("<", "<", ">")
    for kind, count in result.instruction_mix.items():
        if (share := count / result.instructions) >= 0.01:
            grid.add_row(kind.ljust(len(UNIT_TITLES["address"])), _bar(share, "blue"), f"{share:.0%}")
    return grid


def _flop_rates(result: Result) -> Iterator[str]:
    for kind, rate in result.flop_rates.items() if result.timed else ():
        peak = result.gpu.peak_rates.get(kind)
        against = f" of {peak * result.prepared.workload.hive / 1e9:,.0f}" if peak else ""
        name = kind.upper().replace("MATRIX_", "Matrix ")
        yield f"{name}: {format_figure(rate / 1e9, '')}{against} GFLOP/s"


def _findings(result: Result) -> Iterator[RenderableType]:
    source = result.prepared.experiment.source
    lines = source.text.split("\n")
    grid = _grid(">", "<")
    for rank, finding in enumerate(result.findings, 1):
        text = plain(finding.text, "red" if finding.kind == "hazard" else "")
        text.highlight_regex("^[^:]{1,30}:", "bold")
        if finding.saving_text:
            text.append(f" {finding.saving_text}.", "bold green")
        if finding.line and finding.line <= len(lines):
            text.append(
                plain(f"\n{source.name}:{finding.line}  {lines[finding.line - 1].strip()[:200]}", "cyan")
            )
        grid.add_row(f"{rank}.", text)
    yield from [grid] * bool(result.findings)
    found = result.review()
    if result.timed and not found.costs:
        yield plain(f"Nothing {'else ' * bool(result.findings)}stands out. {result.closeness}")
    for each in found.harmless:
        place = f", line {each.line}" if each.line else ""
        yield plain(f"Harmless here: {each.title}{place}. {each.saving_text}.", "dim")


def _outputs(result: Result) -> Iterator[RenderableType]:
    """The buffers that the run changed."""
    grid = _grid("<", "<", "<")
    for name, before in result.prepared.workload.buffers.items():
        after = result.outputs.glance(name)
        new, old = (each.reshape(-1).view(np.uint8) for each in (after, before))
        if not all(np.array_equal(new[part], old[part]) for part in slabs(new.size)):
            first = [
                f"{each:.6g}" if isinstance(each, float) else str(each)
                for each in after.flat[:SHOWN_ELEMENTS].tolist()
            ]
            kind = f"{ElementType(after.dtype).name}[{format_dimensions(after.shape)}]"
            grid.add_row(
                plain(name),
                plain(kind, "dim"),
                plain(", ".join(first) + ", ..." * (after.size > SHOWN_ELEMENTS)),
            )
        del after, new  # before the next buffer is copied
    yield grid if grid.row_count else "No buffer changed."
