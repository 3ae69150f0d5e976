"""One kernel on several GPUs, as bars: what each achieved, within what it could have."""

from collections.abc import Callable, Sequence
from math import isnan
from typing import NamedTuple

from explorer.drawing.geometry import Rect
from explorer.drawing.palette import Palette, mix
from explorer.drawing.reading import percent
from explorer.drawing.shapes import Picture, Size
from explorer.drawing.sheet import Sheet, grown
from explorer.drawing.typeface import text_width
from explorer.hardware import LEVEL_TITLES, Gpu
from explorer.runs.summary import RunSummary

TITLE = "One kernel on four GPUs"
Entrant = tuple[Gpu, RunSummary | str]  # its run, or why there is none


class Measure(NamedTuple):
    value: float
    text: str
    tip: str
    within: float = 0  # a paler bar
    most: float = 0  # the track


def _time(run: RunSummary) -> Measure:
    return Measure(run.seconds, run.time_text, run.headline.text)


def _alus(run: RunSummary) -> Measure:
    busy = run.figures["vector_busy"]
    return Measure(run.alu_use, f"{percent(run.alu_use)} ({percent(busy)})", run.alu_words, busy, 1)


def _waves(run: RunSummary) -> Measure:
    fit = run.occupancy
    text = f"{round(run.resident_waves, 1):g} of {fit.waves_per_cu:g}"
    return Measure(run.resident_waves, text, run.wave_words, fit.waves_per_cu, fit.max_waves_per_cu)


def _memory(run: RunSummary) -> Measure:
    used, peak = run.figures["memory_bandwidth"], run.gpu.peak_bandwidth("memory")
    text = f"{used / 1e9:,.0f} of {peak / 1e9:,.0f}"
    return Measure(used, text, f"{text} GB/s: {percent(used / peak)} of the peak.", most=peak)


def _hits(run: RunSummary, level: str) -> Measure:
    rate = run.figures[f"{level}_hits"] / 100
    tip = f"The {LEVEL_TITLES[level]} answered {percent(rate)} of its look-ups itself."
    return Measure(0 if isnan(rate) else rate, percent(rate), "No look-ups." if isnan(rate) else tip, most=1)


CHARTS: list[tuple[str, str, Callable[[RunSummary], Measure]]] = [
    ("Time", "shorter is faster", _time),
    ("Memory", "GB/s, of its peak", _memory),
    ("ALUs", "at work (busy, if only in part)", _alus),
    ("Waves per CU", "held, of those that fit", _waves),
    ("First cache", "hits", lambda run: _hits(run, run.gpu.data_levels[0])),
    ("L2", "hits", lambda run: _hits(run, "l2")),
]


def comparison_charts(entrants: Sequence[Entrant], size: Size, palette: Palette, scale: float) -> Picture:
    sheet = Sheet(TITLE, size, palette, grown(size, scale))
    columns = 3 if sheet.body.w > max(2.6 * sheet.body.h, sheet.px(840)) else 2
    rows = sheet.body.rows(len(CHARTS) // columns, sheet.px(12))
    cells = [cell for row in rows for cell in row.columns(columns, sheet.px(26))]
    whose = next((run.seat.words(", on {}") for _, run in entrants if not isinstance(run, str)), "")
    for cell, (title, note, measure) in zip(cells, CHARTS, strict=True):
        note += whose * (measure is not _time)
        head, body = cell.cut_top(sheet.px(20))
        used = sheet.write(title + "…", head, bold=True, size=sheet.px(14)) + sheet.px(8)
        sheet.write(note, head._replace(x=head.x + used, w=head.w - used), palette.muted, size=sheet.small)
        _bars(sheet, body, [(gpu, run if isinstance(run, str) else measure(run)) for gpu, run in entrants])
    return sheet.picture()


def _bars(sheet: Sheet, rect: Rect, bars: Sequence[tuple[Gpu, Measure | str]]) -> None:
    palette = sheet.palette
    longest = max((max(bar.value, bar.most) for _, bar in bars if not isinstance(bar, str)), default=0) or 1
    names = max(round(text_width(gpu.short_name, sheet.small)) for gpu, _ in bars) + sheet.px(8)
    figures = round(text_width("1,000 of 1,000", sheet.small)) + sheet.px(6)
    rect = rect._replace(h=min(rect.h, len(bars) * sheet.px(32)))
    for line, (gpu, bar) in zip(rect.rows(len(bars)), bars, strict=True):
        name, room, figure = line.columns([names, max(line.w - names - figures, 1), figures])
        if line.h >= sheet.small:
            sheet.write(gpu.short_name, name, palette.muted, size=sheet.small)
            if isinstance(bar, str):
                sheet.write(bar + "…", room, palette.muted, size=sheet.small)
            else:
                sheet.write(bar.text, figure, anchor=1, size=sheet.small)
        if isinstance(bar, str):
            continue
        room, colour = room.inset(0, round(room.h * 0.2)), palette.gpu(gpu.key)
        sheet.bar(room, bar.most / longest, mix(palette.surface, palette.border, 0.6))
        sheet.bar(room, bar.within / longest, mix(palette.surface, colour, 0.4))
        sheet.bar(room, bar.value / longest, colour)
        sheet.spot(line, f"{gpu.short_name}\n{bar.tip}")
