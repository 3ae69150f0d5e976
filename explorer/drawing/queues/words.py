"""The timeline's headline and tooltips."""

import re

from explorer.analysis.findings import format_seconds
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
    kernels = f"Kernels run for {timeline.kernel_share:.0%} of the {format_seconds(timeline.seconds)}"
    kernels += " on the average GPU" * (timeline.workload.hive > 1)
    if not timeline.workload.copies:
        return [kernels]
    hidden = f"{timeline.hidden_share:.0%}" if timeline.hidden_share >= 0.005 else "none"
    return [f"{kernels}, and hide {hidden} of the copying", kernels]


def contents(workload: Workload) -> str:
    copies = f" and {counted(len(workload.copies), 'copy', 'copies')}" * bool(workload.copies)
    dispatches = counted(len(workload.dispatches), "dispatch", "dispatches")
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
            lines.append(f"Idle for {format_seconds(seconds)}: {reason.value}")
    return "\n".join(lines)


def span_tip(timeline: Timeline, span: Span) -> str:
    command = timeline.commands[span.command]
    lines = [_title(timeline, span.command), _when(timeline, span)]
    if isinstance(command, Copy):
        source, to = (_place(timeline.workload, each) for each in (command.source, command.to))
        rate = command.nbytes / (timeline.duration(span) or 1) / 1e9
        lines.append(f"{format_size(command.nbytes)} from {source} to {to}")
        lines.append(f"{rate:.3g} GB/s, on DMA engine {timeline.dma_engine(span.command)}")
    else:
        lines.append(_launch(command))
    awaited = [timeline.spans[number].name for number in timeline.workload.awaited[span.command]]
    if awaited:
        lines.append(f"After {', '.join(awaited[:4])}" + f" and {len(awaited) - 4} more" * (len(awaited) > 4))
    return "\n".join(lines)


def gap_tip(timeline: Timeline, gap: Gap) -> str:
    lines = [f"Idle: {timeline.why(gap)}", _when(timeline, gap), MEANINGS[gap.reason]]
    if gap.command is not None:
        lines.append(f"Held up: {_title(timeline, gap.command)}")
    if gap.blocker is not None:
        on = f", on GPU {timeline.commands[gap.blocker].gpu}" * (timeline.workload.hive > 1)
        lines.append(f"Behind: {_title(timeline, gap.blocker)}{on}")
    return "\n".join(lines)


def _title(timeline: Timeline, number: int) -> str:
    span, dispatches = timeline.spans[number], len(timeline.workload.dispatches)
    if span.kernel:
        return f"{span.name} (dispatch {number + 1:,} of {dispatches:,})"
    return f"{span.name} (copy {number - dispatches + 1:,} of {len(timeline.workload.copies):,})"


def _when(timeline: Timeline, part: Span | Gap) -> str:
    length, start = format_seconds(timeline.duration(part)), timeline.clock.seconds_at(part.start)
    return f"{length}, from {format_seconds(start)} (cycles {part.start:,} to {part.end:,})"


def _launch(dispatch: Dispatch) -> str:
    groups = f"{'up to ' * bool(dispatch.indirect)}{counted(dispatch.groups, 'group')}"
    priority = f", priority {dispatch.priority}" * bool(dispatch.priority)
    size = f"{groups} of {counted(dispatch.demand.waves, 'wave')}"
    return f"{dispatch.program.signature.name}: {size}{priority}" + ", no barrier" * (not dispatch.barrier)


def _place(workload: Workload, pointer: Pointer) -> str:
    name = pointer.buffer or ""
    own = f"GPU {workload.homes.get(name, 0)}" if workload.hive > 1 else "the GPU"
    places = {"host": "the host", "peer": "a peer", "spread": "all the GPUs"}
    return f"{name} (on {places.get(workload.placements.get(name, ''), own)})"
