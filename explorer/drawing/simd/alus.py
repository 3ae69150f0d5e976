"""The vector unit in one cycle: what each ALU does, and which of the wave's lanes are in it."""

from math import ceil

from explorer.drawing.geometry import Rect
from explorer.drawing.layout.simd import slot_letters
from explorer.drawing.palette import mix
from explorer.drawing.shapes import Box
from explorer.drawing.simd.flights import Flight, Pipeline
from explorer.drawing.simd.pen import Pen
from explorer.drawing.simd.wording import operations
from explorer.engine.state.code import Unit
from explorer.isa.kinds import Kind

_LANES_IN_A_ROW = 16


def draw_alus(pen: Pen, pipeline: Pipeline, rect: Rect) -> None:
    gpu, flight = pipeline.gpu, pipeline.executing.get(Unit.VECTOR)
    title, body = rect.inset(pen.pad, pen.px(3)).cut_top(round(pen.small * 1.45))
    body = body._replace(h=max(body.h - pen.px(2), 0))
    mask, lanes, notes = _mask(pipeline, flight)
    width = gpu.cu.simd_lanes
    if gpu.is_vliw:
        names = (f"{width} cores of {gpu.cu.vliw_slots} ALUs", "ALUs")
    elif gpu.issue.dual_issue:
        names = (f"Two vector ALUs of {width} lanes", "Vector ALUs")
    else:
        names = (f"Vector ALU of {width} lanes", "Vector ALU")
    used = pen.say(names, title, pen.palette.text if flight else pen.palette.muted, bold=True)
    pen.say(notes, title.cut_left(used + 2 * pen.pad)[1], pen.palette.muted, 1)
    passes = [range(first, min(first + width, lanes)) for first in range(0, lanes, width)]
    if gpu.issue.dual_issue:
        _two_alus(pen, pipeline, flight, mask, passes, body)
        return
    letters = slot_letters(gpu)
    work, grid = body.rows([len(letters) or 1, 4.2], pen.px(4))
    if letters:
        _slots(pen, flight, letters, work)
    else:
        _operation(pen, flight, flight.text if flight else "", work)
    current = _pass_of(flight, pipeline.now, len(passes)) if flight else -1
    for number, (part, row) in enumerate(zip(passes, grid.rows(len(passes), pen.px(2)), strict=True)):
        name, cells = row.columns([17, 83], pen.px(2))
        state = "" if not flight else "done" if number < current else "now" if number == current else "next"
        pen.say(
            state, name, pen.palette.text if number == current else pen.palette.faint, bold=state == "now"
        )
        _lanes(pen, flight, part, mask, cells, state)


def _mask(pipeline: Pipeline, flight: Flight | None) -> tuple[int, int, tuple[str, ...]]:
    """While the ALU idles, the mask is that of the selected wave, or else of the last one to issue."""
    if flight:
        count = f"{flight.exec_mask.bit_count()} of {flight.lanes}"
        return flight.exec_mask, flight.lanes, (f"{count} lanes on", f"{count} on")
    resident = {wave.wave: wave for wave in pipeline.waves.values()}
    numbers = (pipeline.selected, *(each.wave for each in reversed(pipeline.flights)), *resident)
    if wave := next((resident[number] for number in numbers if number in resident), None):
        count = f"{wave.exec_mask.bit_count()} of {wave.lanes}"
        return wave.exec_mask, wave.lanes, (f"wave {wave.wave} has {count} lanes on", f"{count} on")
    return 0, pipeline.gpu.cu.wave_size, ()


def _pass_of(flight: Flight, now: int, passes: int) -> int:
    return (now - flight.cycle) * passes // (flight.ends - flight.cycle)


def _operation(pen: Pen, flight: Flight | None, text: str, row: Rect, excuse: str = "idle") -> None:
    if flight and text:
        pen.pill(text + "…", pen.wave(flight.wave, row), pen.palette.kinds[flight.instruction.kind])
    else:
        pen.box(row, pen.off)
        pen.say((excuse, "idle"), row.inset(pen.pad, 0), pen.palette.muted)


def _slots(pen: Pen, flight: Flight | None, letters: str, rect: Rect) -> None:
    texts = operations(flight.instruction) if flight else {}
    for letter, row in zip(letters, rect.rows(len(letters), pen.px(2)), strict=True):
        name, work = row.cut_left(pen.px(16))
        pen.say(letter, name, pen.palette.text if letter in texts else pen.palette.faint, bold=True)
        _operation(pen, flight, texts.get(letter, ""), work, "empty slot" if flight else "idle")


def _two_alus(
    pen: Pen, pipeline: Pipeline, flight: Flight | None, mask: int, passes: list[range], rect: Rect
) -> None:
    """The second ALU takes the other half of a pair, or the upper lanes of a wave64."""
    work = [("", passes[0]), ("", passes[-1])]
    if flight:
        texts, instruction = operations(flight.instruction), flight.instruction
        if instruction.kind == Kind.MATRIX or (instruction.dual_rate and len(passes) == 2):
            work = [(texts["1"], passes[0]), (texts["1"], passes[-1])]
        else:
            lanes = passes[_pass_of(flight, pipeline.now, len(passes))]
            work = [(texts["1"], lanes), (texts.get("2", ""), lanes)]
    for number, ((text, lanes), part) in enumerate(zip(work, rect.rows(2, pen.px(6)), strict=True), 1):
        line, cells = part.rows([1, 2], pen.px(2))
        name, line = line.columns([13, 87])
        pen.say(
            (f"ALU {number}", str(number)), name, pen.palette.text if text else pen.palette.muted, bold=True
        )
        _operation(pen, flight, text, line, "idle: the instruction has no partner" if flight else "idle")
        _lanes(pen, flight, lanes, mask if text or not flight else 0, cells, "now" if text else "")


def _lanes(pen: Pen, flight: Flight | None, lanes: range, mask: int, rect: Rect, state: str) -> None:
    """A lane that EXEC has switched off is left dark."""
    palette, gap = pen.palette, pen.metrics.hairline
    hue = palette.kinds[flight.instruction.kind] if flight else palette.muted
    fill = hue if state == "now" else pen.tint(hue, 0.5 if state == "done" else 0.25)
    ink = palette.ink_on(fill) if state == "now" else mix(fill, palette.text, 0.75)
    rows = rect.rows(ceil(len(lanes) / _LANES_IN_A_ROW), gap)
    cells = [cell for row in rows for cell in row.columns(min(len(lanes), _LANES_IN_A_ROW), gap)]
    has_numbers = min(cell.w for cell in cells) >= pen.small * 1.05
    for lane, cell in zip(lanes, cells, strict=False):
        is_on = mask >> lane & 1
        pen.add(Box(cell, fill if is_on else mix(pen.well, pen.off, 0.5)))
        if has_numbers:
            pen.say(str(lane), cell, ink if is_on else mix(pen.well, palette.faint, 0.7), 0.5)
