"""A cache's sets and ways, coloured by buffer, and what one request did to its set."""

from dataclasses import replace

import numpy as np

from explorer.drawing.access import words
from explorer.drawing.access.dram import dram_legend, dram_verdict, draw_dram
from explorer.drawing.access.elements import element_name
from explorer.drawing.access.legs import followed_line
from explorer.drawing.access.one_set import QUIET, OneSet, describe, line_name
from explorer.drawing.access.parts import (
    Opened,
    can_open,
    caption,
    disc,
    headed,
    idle_colour,
    numbered,
    runs,
    whole,
)
from explorer.drawing.geometry import Rect
from explorer.drawing.palette import Palette, Unit, mix
from explorer.drawing.reading import percent
from explorer.drawing.shapes import Box, Line, Picture, Polygon, Size, Spot
from explorer.drawing.sheet import Sheet, Swatch
from explorer.drawing.typeface import text_width
from explorer.engine.access import CacheLines, Hop, LineRequest, MemoryAccess, Outcome
from explorer.hardware import format_size

_BUFFER_SERIES = (1, 3, 9, 5, 10, 6, 8, 7)  # of `Palette.series`: not the colours of lanes, hits and misses
_LEAST_CELL = 5  # pixels


def draw_sets(
    access: MemoryAccess,
    size: Size,
    palette: Palette,
    scale: float = 1,
    picked: int | None = None,
    level: str = "",
) -> Picture:
    """`level` is a cache's key or `memory`. If the request did not look there, the most telling one shows."""
    index = followed_line(access, picked)
    hops = [] if index is None else list(filter(can_open, access.requests[index].hops))
    if index is None or not hops:
        note = ["LDS is no cache: Access shows its banks." * bool(access.passes)]
        verdict = ["This access looks in no cache"]
        return headed(words.title(access), verdict, note, size, palette, scale).picture()
    request = access.requests[index]
    hop = next((hop for hop in hops if hop.level == level), None) or max(hops, key=_interest)
    verdict = _verdict(access, request, hop, hop.ways) if hop.ways else dram_verdict(access, hop)
    sheet = headed(words.title(access), verdict, words.whose(access), size, palette, scale)
    _draw_hops(sheet, access, index, hop)
    if not hop.ways or not hop.sets:
        sheet.legend(dram_legend(access, palette))
        draw_dram(sheet, sheet.body, access, index)
        return sheet.picture()
    colours, shown = _colours(access, hop.sets, palette), _fitting(hop.sets, hop.set or 0, sheet.body)
    sheet.legend(_legend(shown, hop.ways, colours, palette))
    area, gap = sheet.body, sheet.px(26)
    height = min(max(sheet.px(176), area.h // 3), area.h)
    if (room := area.h - height - gap) >= sheet.px(80):
        room = min(room, sheet.px(38 + 50 * min(shown.tags.shape)))
        mark = _draw_cache(sheet, area._replace(h=room), access, hop, shown, colours)
        foot, (_, area) = area.y + room + 1, area.cut_top(room + gap)
        beam = [(mark.x, foot), (area.x, area.y), (area.right, area.y), (mark.right, foot)]
        sheet.add(Polygon(beam, palette.accent, 0.16))
    OneSet(sheet, access, request, hop, colours).draw(area._replace(h=min(area.h, round(height * 1.35))))
    return sheet.picture()


def _interest(hop: Hop) -> tuple[bool, bool, bool, bool]:
    is_dirty = hop.ways is not None and hop.evicted is not None and bool(hop.ways.is_dirty[hop.evicted])
    return hop.hit, is_dirty, hop.evicted is not None, hop.is_placed


def _verdict(access: MemoryAccess, request: LineRequest, hop: Hop, ways: CacheLines) -> list[str]:
    line, where = element_name(access, request.buffer, request.offset), words.place(hop, access.workload.gpu)
    if hop.evicted is not None:
        said = f"The set is full, so {line} evicts {line_name(access, ways, (hop.evicted,))}"
        cost = ", which has to be written back" * bool(ways.is_dirty[hop.evicted])
        return [said + cost, said, f"An eviction from {where}"]
    if hop.outcome == Outcome.MERGE:
        return [f"{line} is already on its way to {where}, so the request waits", f"A merge in {where}"]
    if hop.way is not None and hop.outcome == Outcome.MISS:
        return [f"{where} holds only the written bytes of {line}, and fetches the rest", f"A miss in {where}"]
    if hop.way is not None:
        return [f"{line} is in {where}, and becomes the newest of its set", f"{line} is in {where}"]
    if hop.is_placed:
        return [f"{line} is not in {where}, and takes an empty way", f"An empty way in {where}"]
    return [f"{where} passes the write on, and keeps no part of a line", f"{where} passes it on"]


def _draw_hops(sheet: Sheet, access: MemoryAccess, index: int, opened: Hop) -> None:
    """As a row of tabs."""
    palette, gpu, hops = sheet.palette, access.workload.gpu, access.requests[index].hops
    strip, sheet.body = sheet.body.cut_top(sheet.px(32))
    strip, gap = strip._replace(h=sheet.px(23)), sheet.px(20)
    names = [f"{words.place(hop, gpu, is_short=True)}: {hop.outcome}" for hop in hops]
    if sum(text_width(name, sheet.text, True) + sheet.px(34) + gap for name in names) > strip.w:
        names, gap = [words.level_name(hop.level, is_short=True) for hop in hops], sheet.px(10)
    x, middle = strip.x, strip.centre[1]
    for number, (hop, name) in enumerate(zip(hops, names, strict=True), 1):
        rect = strip._replace(x=x, w=round(text_width(name, sheet.text, True)) + sheet.px(33))
        if rect.right > strip.right:
            break
        if number > 1:
            arrow = [(x - gap + 2, middle), (x - 2, middle)]
            sheet.add(Line(arrow, palette.muted, sheet.scale, arrow=sheet.px(6)))
        fill, edge = (palette.selection, palette.text) if hop is opened else (palette.raised, palette.border)
        sheet.add(Box(rect, fill, edge, rect.h // 2))
        numbered(sheet, (x + rect.h / 2, middle), number, words.outcome_colour(hop.outcome, palette))
        ink = palette.text if can_open(hop) else palette.muted
        sheet.write(name, rect._replace(x=x + sheet.px(24)), ink, bold=hop is opened)
        sheet.spot(rect, words.MEANINGS[hop.outcome], Opened(hop.level, index) if can_open(hop) else None)
        x = rect.right + gap


def _colours(access: MemoryAccess, cache: CacheLines, palette: Palette) -> list[str]:
    """By owner, and last for an empty way."""
    own = {
        name: palette.series[_BUFFER_SERIES[number % len(_BUFFER_SERIES)]]
        for number, name in enumerate(access.workload.buffers)
    }
    return [*(own.get(name, palette.units[Unit.FIXED]) for name in cache.memory.names), idle_colour(palette)]


def _fitting(sets: CacheLines, chosen: int, area: Rect) -> CacheLines:
    """As many of the sets round the chosen one as can be told apart."""
    count = len(sets.tags)
    while count > max(area.w // _LEAST_CELL, 1):
        count = -(-count // 2)
    start = min((chosen - sets.first_set) // count * count, len(sets.tags) - count)
    return replace(sets, tags=sets.tags[start : start + count], first_set=sets.first_set + start)


def _legend(shown: CacheLines, before: CacheLines, colours: list[str], palette: Palette) -> list[Swatch]:
    owners = shown.owners
    by_colour: dict[str, list[int]] = {}
    for owner in sorted({*np.unique(owners).tolist(), *before.owners.tolist()}, key=lambda n: (n < 0, n)):
        by_colour.setdefault(colours[owner], []).append(owner)
    swatches = []
    for colour, same in by_colour.items():
        names = ", ".join(shown.memory.names[owner] if owner >= 0 else "empty" for owner in same)
        label = f"{names if len(same) < 3 else 'others'} {percent(float(np.isin(owners, same).mean()))}"
        swatches.append(Swatch(label, colour, tip=f"The share of the places that are shown: {names}."))
    if shown.is_dirty.any() or before.is_dirty.any():
        swatches.append(Swatch("• dirty", tip="It was written, so it goes to the next level when evicted."))
    return [*swatches, Swatch("this access", stroke=palette.text, tip="Click one of its lines to follow it.")]


def _draw_cache(
    sheet: Sheet, area: Rect, access: MemoryAccess, hop: Hop, shown: CacheLines, colours: list[str]
) -> Rect:
    """The longer of sets and ways runs across. Returns the place of the hop's set."""
    palette, model, first = sheet.palette, access.workload.gpu.caches[hop.level], shown.first_set
    count, ways = shown.tags.shape
    shape = f"{words.counted(model.sets, 'set')} of {words.counted(ways, 'way')}"
    part = f"; sets {first:,}–{first + count - 1:,} are shown" * (count < model.sets)
    held = f", {format_size(model.sets * ways * model.line)} in lines of {model.line} bytes"
    said = f"{words.place(hop, access.workload.gpu)}, just after: {shape}"
    area = caption(sheet, area, said + held + part, said + part, shape + part)
    grid = _Grid(sheet, area, shown)
    owners, addresses = shown.owners, shown.addresses
    for number, row in enumerate(owners):
        for way, length, owner in runs(row):
            sheet.add(Box(grid.place(number, way, length), mix(palette.surface, colours[owner], QUIET)))
    grid.rule(sheet)
    if (side := min(grid.wide, grid.tall)) >= _LEAST_CELL:
        for number, way in np.argwhere(shown.is_dirty).tolist():
            (x, y), ink = grid.place(number, way).centre, palette.ink_on(colours[owners[number, way]])
            dot = disc((x - 0.5, y - 0.5), 2 if side < 11 else sheet.px(4), ink)
            sheet.add(dot._replace(radius=dot.radius * (side >= 11)))

    def line_at(across: float, down: float) -> Spot:
        number, way = grid.cell_at(across, down)
        return Spot(grid.area, f"{describe(access, shown, (number, way))}, in set {first + number:,}")

    sheet.spots.append(Spot(grid.area, find=line_at))
    mark = grid.place((hop.set or 0) - first, 0, ways).grown(2)
    mark = mark._replace(w=mark.w - 1, h=mark.h - 1)
    sheet.add(Box(mark.grown(2), "", palette.surface, 4, 5), Box(mark.grown(1), "", palette.accent, 3, 3))
    for index, request in enumerate(access.requests):
        for number, way in np.argwhere(addresses == request.address // model.line * model.line).tolist():
            rect = grid.place(number, way)
            sheet.add(Box(Rect(rect.x - 1, rect.y - 1, rect.w + 1, rect.h + 1), "", palette.text, 1, 2))
            tip = f"{describe(access, shown, (number, way))}. Click to follow it."
            sheet.spot(rect, tip, Opened(hop.level, index))
    return mark


class _Grid:
    """The places of sets and ways. It writes their names along its top and its left."""

    def __init__(self, sheet: Sheet, area: Rect, lines: CacheLines) -> None:
        sets, ways = lines.tags.shape
        self._is_upright = sets >= ways  # a set is a column
        self._columns, self._rows = (sets, ways) if self._is_upright else (ways, sets)
        top, area = area.cut_top(sheet.px(17))
        left, self.area = area.columns([sheet.px(48), max(area.w - sheet.px(48), 1)])
        self.wide, self.tall = self.area.w / self._columns, self.area.h / self._rows
        line, muted = sheet.px(14), sheet.palette.muted
        pitch, least = (self.wide, sheet.px(90)) if self._is_upright else (self.tall, line)
        step = next(1 << power for power in range(20) if pitch * (1 << power) >= least)
        for number in range(0, sets, step):
            own = self.place(number, 0)
            room = top._replace(x=own.x, w=self.area.right - own.x, h=line)
            room = room if self._is_upright else own._replace(x=left.x, w=left.w)
            sheet.write(f"set {lines.first_set + number:,}", room, muted, 0, sheet.px(11))
        for name, end in (("newest", 0), ("oldest", 1)) if ways > 1 else ():
            if not self._is_upright:
                sheet.write(
                    name, top._replace(x=self.area.x, w=self.area.w, h=line), muted, end, sheet.px(11)
                )
            elif left.h >= 2 * line:
                sheet.write(
                    name, left._replace(y=left.y + end * (left.h - line), h=line), muted, 0, sheet.px(11)
                )

    def place(self, number: int, way: int, ways: int = 1) -> Rect:
        x, y, wide, tall = self.area.x, self.area.y, self.wide, self.tall
        if self._is_upright:
            return whole(x + number * wide, y + way * tall, wide, tall * ways)
        return whole(x + way * wide, y + number * tall, wide * ways, tall)

    def cell_at(self, across: float, down: float) -> tuple[int, int]:
        """The set and the way at these shares of the width and the height."""
        column, row = int(across * self._columns), int(down * self._rows)
        return (column, row) if self._is_upright else (row, column)

    def rule(self, sheet: Sheet) -> None:
        area, page = self.area, sheet.palette.surface
        for column in range(1, self._columns * (self.wide >= 3)):
            sheet.add(Box(area._replace(x=round(area.x + column * self.wide) - 1, w=1), page))
        for row in range(1, self._rows * (self.tall >= 3)):
            sheet.add(Box(area._replace(y=round(area.y + row * self.tall) - 1, h=1), page))
