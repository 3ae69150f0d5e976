"""The timeline's headline and tooltips."""

import re

from explorer.analysis.findings import format_seconds
from explorer.analysis.pixels import draw_number
from explorer.analysis.timeline import Gap, Reason, Row, Span, Timeline
from explorer.drawing.access.words import counted
from explorer.engine.workload import Copy, Dispatch, Pointer, Workload
from explorer.hardware import format_size

MEANINGS = {
    Reason.OVERHEAD: "The command is being read and set up. Its length is an estimate.",
    Reason.BARRIER: "The queue had to drain first, so nothing hides the next launch's overhead.",
    Reason.WAIT: "It may not start before a command of another queue has ended.",
    Reason.ENGINE: "The copy is ready, but every DMA engine is at work.",
    Reason.ROOM: "The dispatch is ready, but no CU has the wave slots, registers or LDS for a group.",
    Reason.PRIORITY: "The dispatch is ready, but one of a higher priority still has groups to start.",
    Reason.CONTEXT: "The draw changes the state, and unfinished draws hold every context.",
    Reason.EMPTY: "The queue's last command has ended.",
}
SHORT_REASONS = {
    Reason.OVERHEAD: "launch",
    Reason.BARRIER: "barrier",
    Reason.WAIT: "waits",
    Reason.ENGINE: "no DMA",
    Reason.ROOM: "no room",
    Reason.PRIORITY: "outranked",
}


def short_names(timeline: Timeline, span: Span) -> list[str]:
    """For a narrow bar: a name's number, or where a copy goes."""
    command, placements = timeline.commands[span.command], timeline.workload.placements
    if not isinstance(command, Copy):
        return re.findall(r"\d+$", span.name)
    leaves, arrives = (placements.get(each.buffer or "") == "host" for each in (command.source, command.to))
    return ["up" if leaves else "down"] if leaves != arrives else [f"→ {command.to.buffer}"]


def headlines(timeline: Timeline) -> list[str]:
    """The longest form comes first."""
    kinds = {bool(each.stage) for each in timeline.workload.dispatches}
    work = "Draws and kernels" if len(kinds) > 1 else "Draws" if True in kinds else "Kernels"
    kernels = f"{work} run for {timeline.kernel_share:.0%} of the {format_seconds(timeline.seconds)}"
    kernels += " on the average GPU" * (timeline.workload.hive > 1)
    if waited := sum(timeline.duration(gap) for row in timeline.rows for gap in row.context_waits):
        share = f"{waited / timeline.seconds / timeline.workload.hive:.0%}"
        whole = f"The queue waits for a context for {share} of the {format_seconds(timeline.seconds)}"
        return [whole, f"{share} is spent waiting for a context"]
    if not timeline.workload.copies:
        return [kernels]
    hidden = f"{timeline.hidden_share:.0%}" if timeline.hidden_share >= 0.005 else "none"
    return [f"{kernels}, and hide {hidden} of the copying", kernels]


def contents(workload: Workload) -> str:
    copies = f" and {counted(len(workload.copies), 'copy', 'copies')}" * bool(workload.copies)
    kernels = sum(not each.stage for each in workload.dispatches)
    dispatches = counted(kernels, "dispatch", "dispatches")
    if contexts := workload.contexts:
        rolls = len({(workload.dispatches[number].gpu, each) for number, each in contexts.items() if each})
        draws = f"{counted(len(contexts), 'draw')} with {counted(rolls, 'context roll')}"
        dispatches = f"{draws}, {dispatches}" if kernels else draws
    return f"{dispatches}{copies} in {counted(len(workload.queues), 'queue')}"


def row_tip(timeline: Timeline, row: Row) -> str:
    lines = [
        f"{row.name}, run by {row.engine if 'ACE' in row.engine else 'the ' + row.engine}"
        if row.engine
        else f"{row.name}: an engine that copies without the CUs",
        f"{counted(len(row.spans), 'command')}, at work for {format_seconds(timeline.covered(row.spans))}",
    ]
    for reason in Reason:
        if seconds := sum(timeline.duration(gap) for gap in row.gaps if gap.reason is reason):
            lines.append(f"{_state(reason)} for {format_seconds(seconds)}: {reason.value}")
    return "\n".join(lines)


def span_tip(timeline: Timeline, span: Span) -> str:
    command = timeline.commands[span.command]
    lines = [_title(timeline, span.command), _when(timeline, span)]
    if isinstance(command, Copy):
        source, to = (_place(timeline.workload, each) for each in (command.source, command.to))
        rate = command.nbytes / (timeline.duration(span) or 1) / 1e9
        lines.append(f"{format_size(command.nbytes)} from {source} to {to}")
        lines.append(f"{rate:.3g} GB/s, on DMA engine {timeline.dma_engine(span.command)}")
    elif command.draw:
        lines += _draw_facts(timeline.workload, span)
    else:
        lines.append(_launch(command))
    awaited = [timeline.spans[number].name for number in timeline.workload.awaited[span.command]]
    if awaited:
        lines.append(f"After {', '.join(awaited[:4])}" + f" and {len(awaited) - 4} more" * (len(awaited) > 4))
    return "\n".join(lines)


def gap_tip(timeline: Timeline, gap: Gap) -> str:
    lines = [f"{_state(gap.reason)}: {timeline.why(gap)}", _when(timeline, gap), MEANINGS[gap.reason]]
    if gap.command is not None:
        lines.append(f"Held up: {_title(timeline, gap.command)}")
    if gap.blocker is not None:
        on = f", on GPU {timeline.commands[gap.blocker].gpu}" * (timeline.workload.hive > 1)
        lines.append(f"Behind: {_title(timeline, gap.blocker)}{on}")
    return "\n".join(lines)


def _state(reason: Reason) -> str:
    return "Stalled" if reason is Reason.CONTEXT else "Idle"


def _draw_facts(workload: Workload, span: Span) -> list[str]:
    draw, pixel = workload.dispatches[span.command].draw, workload.pixel_shader(span.command)
    assert draw and span.context is not None
    size = "Indirect" if draw.records else counted(draw.vertices // 3 * draw.instances, "triangle")
    shaders = span.kernel + (f" and {pixel.program.signature.name}" if pixel else ", with no pixel shader")
    context = (
        f"Context {span.context % workload.gpu.graphics.contexts}, after {counted(span.context, 'roll')}"
    )
    return [f"{size} into {draw.state.colour or draw.state.depth}, by {shaders}", context]


def _title(timeline: Timeline, number: int) -> str:
    span, dispatches = timeline.spans[number], len(timeline.workload.dispatches)
    if span.context is not None:
        draws = len(timeline.workload.contexts)
        return f"{span.name} (draw {draw_number(timeline.workload, number):,} of {draws:,})"
    if span.kernel:
        return f"{span.name} (dispatch {number + 1:,} of {dispatches:,})"
    return f"{span.name} (copy {number - dispatches + 1:,} of {len(timeline.workload.copies):,})"


def _when(timeline: Timeline, part: Span | Gap) -> str:
    length, start = format_seconds(timeline.duration(part)), timeline.clock.seconds_at(part.start)
    return f"{length}, from {format_seconds(start)} (cycles {part.start:,} to {part.end:,})"


def _launch(dispatch: Dispatch) -> str:
    if dispatch.stage:
        return f"{dispatch.program.signature.name}: a {dispatch.stage} shader"
    groups = f"{'up to ' * bool(dispatch.indirect)}{counted(dispatch.groups, 'group')}"
    priority = f", priority {dispatch.priority}" * bool(dispatch.priority)
    size = f"{groups} of {counted(dispatch.demand.waves, 'wave')}"
    return f"{dispatch.program.signature.name}: {size}{priority}" + ", no barrier" * (not dispatch.barrier)


def _place(workload: Workload, pointer: Pointer) -> str:
    name = pointer.buffer or ""
    own = f"GPU {workload.homes.get(name, 0)}" if workload.hive > 1 else "the GPU"
    places = {"host": "the host", "peer": "a peer", "spread": "all the GPUs"}
    return f"{name} (on {places.get(workload.placements.get(name, ''), own)})"
