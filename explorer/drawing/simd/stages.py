"""A SIMD in one cycle: the waves' fetched instructions, the scheduler's picks, the units and results."""

from explorer.drawing.blocks import Block, Scene, Style
from explorer.drawing.geometry import Rect
from explorer.drawing.moment import Moment
from explorer.drawing.palette import Palette, mix
from explorer.drawing.shapes import Box, Line, Shape
from explorer.drawing.simd.alus import draw_alus
from explorer.drawing.simd.flights import UNKNOWN, Flight, Pipeline
from explorer.drawing.simd.history import draw_history
from explorer.drawing.simd.pen import Pen
from explorer.engine.causes import Cause
from explorer.engine.inspection import WaveSnapshot
from explorer.engine.state.code import Unit

_UNITS = {  # by the topic of the unit's panel
    "lane": (Unit.VECTOR, ()),
    "transcendental": (Unit.TRANSCENDENTAL, ("Transcendental", "Transc.")),
    "matrix": (Unit.MATRIX, ("Matrix core", "Matrix")),
    "scalar": (Unit.SCALAR, ("Scalar unit", "Scalar")),
    "lds": (Unit.LDS, ("LDS",)),
    "address": (Unit.VECTOR_MEMORY, ("Load/store", "Memory")),
    "branch": (Unit.BRANCH, ("Control flow", "Control")),
}
_FETCH_AND_ISSUE = (57, 43)
_EXECUTE_AND_WRITE = (70, 30)


def draw_stages(scene: Scene, moment: Moment | None, palette: Palette) -> list[Shape]:
    """What lies in the panels of a SIMD's scene. Other scenes have none."""
    gpu, place = scene.gpu, scene.place
    if place.cu is None or place.simd is None:
        return []
    if moment is None or (moment.activity and moment.activity.layout.gpu != gpu):
        moment = Moment()
    pipeline = Pipeline(gpu, place.cu * gpu.cu.simds + place.simd, moment)
    highest = max((wave.wave for wave in pipeline.waves.values()), default=0)
    pen = Pen(palette, scene.metrics, moment.wave, highest)
    frames = {block.topic: block for block in scene.root.children}
    picks = _waves(pen, pipeline, frames["sequencer"], is_known=place.cu in moment.snapshots)
    inlets = _units(pen, pipeline, frames["simd"])
    _arrows(pen, picks, inlets, frames["sequencer"].rect.right, frames["simd"].rect.x)
    if "instruction" in frames:
        draw_history(pen, pipeline, frames["instruction"].children[0].rect)
    return pen.shapes


def _panels(frame: Block) -> list[Block]:
    return [block for block in frame.children if block.style is Style.PANEL]


def _heading_line(frame: Block) -> Rect:
    first = _panels(frame)[0].rect
    return Rect(first.x, frame.rect.y, first.w, first.y - frame.rect.y)


def _head(pen: Pen, rect: Rect, number: int, name: str, *notes: str) -> None:
    if rect.h >= pen.text:
        used = pen.write((f"{number}  {name}", name), rect, bold=True) + 2 * pen.pad
        pen.say(notes, rect.cut_left(used)[1], pen.palette.muted, 1)


def _waves(pen: Pen, pipeline: Pipeline, frame: Block, is_known: bool) -> list[tuple[int, int, Unit, str]]:
    """Returns where each picked wave's row ends, with its unit and its colour."""
    rows, picks, wait = [panel.rect for panel in _panels(frame)], [], pipeline.until_its_turn
    fetch, issue = _heading_line(frame).columns(_FETCH_AND_ISSUE, pen.pad)
    taken = f"{len(pipeline.waves)} of {len(rows)}"
    _head(
        pen, fetch._replace(w=fetch.w - 2 * pen.pad), 1, "Fetch", *(f"{taken} slots taken", taken) * is_known
    )
    if wait and is_known:
        _head(pen, issue, 2, "Issue", f"next turn in {wait} cycle{'s' * (wait > 1)}", f"next turn in {wait}")
    else:
        _head(pen, issue, 2, "Issue", "oldest ready wave first", "oldest first")
    for slot, row in enumerate(rows):
        if wave := pipeline.waves.get(slot):
            colour = _wave(pen, pipeline, wave, row)
            if wave.cause == Cause.ISSUED:
                picks.append((row.right, row.y + row.h // 2, pipeline.next_of(wave)[2], colour))
        else:
            chip, rest = row.cut_left(pen.chip_width)
            pen.box(chip, "", pen.palette.border)
            pen.say("free slot", rest.inset(pen.px(3) + pen.pad, 0), pen.palette.faint)
    return picks


def _wave(pen: Pen, pipeline: Pipeline, wave: WaveSnapshot, row: Rect) -> str:
    palette, (instruction, text, _) = pen.palette, pipeline.next_of(wave)
    fetched, verdict = row.columns(_FETCH_AND_ISSUE, pen.pad)
    fetched = pen.wave(wave.wave, fetched)
    if wave.cause == Cause.ISSUED:
        colour = palette.kinds[instruction.kind]
        pen.box(fetched._replace(w=row.right - fetched.x), colour)
        pen.say(text + "…", fetched.inset(pen.pad, 0), palette.ink_on(colour))
        words = "picked" if wave.since == pipeline.now else "issuing"
        pen.say(words, verdict.inset(pen.pad, 0), palette.ink_on(colour), bold=True)
    else:
        colour = palette.causes[wave.cause]
        is_fetched = wave.cause not in (Cause.INSTRUCTION_FETCH, Cause.BRANCH)
        pen.box(fetched, pen.well if is_fetched else "", "" if is_fetched else palette.border)
        ink = mix(palette.muted, palette.text, 0.5) if is_fetched else palette.faint
        pen.say(text + "…", fetched.inset(pen.pad, 0), ink)
        pen.pill(pipeline.reason(wave), verdict, pen.tint(colour, 0.7))
    if wave.wave == pen.selected:
        line = pen.metrics.hairline
        pen.add(Box(row.inset(-line), "", palette.text, pen.px(3), 2 * line))
    return colour


def _units(pen: Pen, pipeline: Pipeline, frame: Block) -> dict[Unit, tuple[int, int]]:
    """Returns the point at which an instruction enters each unit."""
    execute, write = _heading_line(frame).columns(_EXECUTE_AND_WRITE, pen.px(14))
    _head(pen, execute, 3, "Execute")
    _head(pen, write, 4, "Write back")
    inlets, row_height = {}, _panels(frame)[-1].rect.h
    for panel in _panels(frame):
        unit, names = _UNITS[panel.topic]
        rect, results = panel.rect.columns(_EXECUTE_AND_WRITE, pen.px(14))
        flight = pipeline.executing.get(unit)
        pen.box(rect, pen.well, pen.palette.kinds[flight.instruction.kind] if flight else pen.palette.border)
        if unit == Unit.VECTOR:
            draw_alus(pen, pipeline, rect)
        else:
            _unit(pen, names, flight, rect)
        inlets[unit] = (rect.x, rect.y + min(rect.h, row_height) // 2)
        due, pitch = pipeline.results(unit), row_height + pen.px(3)
        for place, result in enumerate(due[: max((results.h + pen.px(3)) // pitch, 1)]):
            row = Rect(results.x, results.y + place * pitch, results.w, row_height)
            _result(pen, result, pipeline.now, row, rect.right)
    return inlets


def _unit(pen: Pen, names: tuple[str, ...], flight: Flight | None, rect: Rect) -> None:
    name, work = rect.columns([29, 71])
    pen.say(names, name.inset(pen.pad, 0), pen.palette.text if flight else pen.palette.muted, bold=True)
    if flight:
        rest = pen.wave(flight.wave, work.inset(pen.px(2), min(pen.px(2), max(work.h - pen.px(17), 0) // 2)))
        pen.pill(flight.text + "…", rest, pen.palette.kinds[flight.instruction.kind])
    else:
        pen.say("nothing issued", work, pen.palette.faint)


def _result(pen: Pen, flight: Flight, now: int, row: Rect, unit_edge: int) -> None:
    hue, name, left = pen.palette.kinds[flight.instruction.kind], flight.result, (flight.done or 0) - now
    is_written, y = left <= 0, row.y + row.h / 2
    colour = hue if is_written else pen.tint(hue, 0.45)
    pen.add(Line([(unit_edge, y), (row.x - 1, y)], colour, pen.px(2), arrow=pen.px(6)))
    if is_written:
        states = ["written", "now"]
    elif flight.done == UNKNOWN:
        states = ["on its way", "to come"]
    else:
        states = [f"in {left} cycle{'s' * (left > 1)}", f"in {left}"]
    forms = [*(f"{name} {state}" for state in states), name + "…"]
    pen.pill(forms, pen.wave(flight.wave, row), hue if is_written else pen.tint(hue, 0.22))


def _arrows(
    pen: Pen,
    picks: list[tuple[int, int, Unit, str]],
    inlets: dict[Unit, tuple[int, int]],
    left: int,
    right: int,
) -> None:
    """From each picked wave to its unit, each in a track of its own between the two frames."""
    for track, (x, y, unit, colour) in enumerate(picks, 1):
        turn, (end_x, end_y) = left + (right - left - pen.px(4)) * track // (len(picks) + 1), inlets[unit]
        points = [(x, y), (turn, y), (turn, end_y), (end_x, end_y)]
        pen.add(Line(points, colour, pen.px(2), arrow=pen.px(8)))
