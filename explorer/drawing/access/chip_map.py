"""The chip's diagram, faded, under the blocks that an access visits and its requests on their way."""

from collections import Counter, defaultdict
from math import ceil, sqrt
from typing import NamedTuple

from explorer.drawing.access import words
from explorer.drawing.access.banks import services
from explorer.drawing.access.callouts import extent, leader, overlaps, place_callouts, stretches
from explorer.drawing.access.legs import Stage, Trip, legs
from explorer.drawing.access.parts import Opened, can_open, disc, label_cell, lane_colour, numbered
from explorer.drawing.access.ways import Ways, dram_of, stop_of
from explorer.drawing.geometry import Rect
from explorer.drawing.layout import lay_out
from explorer.drawing.look import Look
from explorer.drawing.palette import Palette, mix
from explorer.drawing.place import Zoom, cu_word
from explorer.drawing.shapes import Box, Line, Polygon, Shape, Text
from explorer.drawing.sheet import Sheet
from explorer.drawing.typeface import text_width
from explorer.engine.access import Hop, MemoryAccess, Outcome

_FADE = {True: 0.42, False: 0.15}  # how far the chip's colours go towards a dark page's, or a light one's


class Visit(NamedTuple):
    trip: int
    hop: Hop
    settled: int  # the cycle from which its outcome shows


class Callout(NamedTuple):
    target: Rect
    title: str
    note: str
    waiting: str = ""  # the note until its hop has settled


class ChipMap:
    """Adds what never changes to the sheet. `draw_at` adds the rest."""

    def __init__(
        self, sheet: Sheet, area: Rect, access: MemoryAccess, trips: list[Trip], chosen: int
    ) -> None:
        self._access, self._trips, self._chosen, self._trip = access, trips, chosen, trips[chosen]
        is_local = self._trip[0].level == "lds"
        self._scene = lay_out(access.workload.gpu, Zoom(access.cu) if is_local else Zoom(), area)
        self._ways = ways = Ways(self._scene, access)
        self._legs = [legs(trip) for trip in trips]
        self._own: list[Visit] = []
        self._blocks: dict[Rect, list[Visit]] = defaultdict(list)
        self._drams: dict[Rect, list[Visit]] = defaultdict(list)
        for index, trip in enumerate(trips):
            for leg in self._legs[index]:
                if leg.stage is Stage.QUEUED:
                    hop = trip[leg.hop]
                    visit = Visit(index, hop, leg.start if hop.outcome == Outcome.MERGE else leg.end)
                    self._own += [visit] * (index == chosen)
                    self._blocks[ways.rect(stop_of(hop))].append(visit)
                    if dram := dram_of(hop):
                        self._drams[ways.rect(dram)].append(visit)
        lds = ways.rect(stop_of(self._trip[0]))
        self._banks = [
            b.rect for b in self._scene.blocks if b.topic == "lds_bank" and lds.holds(*b.rect.centre)
        ]
        self._is_late = {
            bank: each.is_late
            for each in sorted(services(access), key=lambda each: each.is_late)
            for bank in range(each.bank, each.bank + each.banks)
        }
        paths = list(dict.fromkeys(tuple(ways.whole(trip)) for trip in trips))
        costs = {each: 0.5 for path in paths for each in stretches(path, 2)}
        costs |= dict.fromkeys(stretches(ways.whole(self._trip), 4), 6.0)
        costs |= dict.fromkeys([ways.home, *self._blocks, *self._drams], 8.0)
        self._callouts = self._name_the_stops(is_roomy=area.w >= sheet.px(560))
        wanted = [
            (each.target, (_width(sheet, each, n > 0), sheet.px(23))) for n, each in enumerate(self._callouts)
        ]
        self._places = place_callouts(wanted, costs, area, sheet.px(9))
        self._draw_chip(sheet, [*costs, *self._places])
        thin = mix(sheet.palette.surface, lane_colour(sheet.palette), 0.62)
        sheet.add(*(Line(path, thin, 1.6 * sheet.scale) for path in paths))
        self._add_spots(sheet)

    def draw_at(self, sheet: Sheet, cycle: int, is_moving: bool) -> None:
        palette, ways = sheet.palette, self._ways
        outwards = [leg for leg in self._legs[self._chosen] if leg.stage is Stage.OUT]
        trail = [ways.covered(self._trip, leg, cycle) for leg in outwards if leg.start <= cycle]
        trail += [ways.beyond(visit.hop) for visit in self._own if visit.settled <= cycle]
        sheet.add(*(Line(path, lane_colour(palette), 3.4 * sheet.scale) for path in trail))
        sheet.add(Box(ways.home, lane_colour(palette), radius=2))
        if min(ways.home.w, ways.home.h) >= 2 * sheet.small:
            ink = palette.ink_on(lane_colour(palette))
            sheet.write(f"{self._access.lanes} lanes", ways.home, ink, 0.5, bold=True)
        for rect, visits in self._blocks.items():
            if visits[0].hop.level == "lds" and self._banks:
                self._draw_banks(sheet, rect)
            else:
                self._draw_block(sheet, rect, visits, cycle, is_moving)
        for rect, visits in self._drams.items():
            self._draw_dram(sheet, rect, any(visit.settled <= cycle for visit in visits))
        reached = range(1 + sum(leg.end <= cycle for leg in outwards))
        for number in reached:
            ends = leader(self._places[number], self._callouts[number].target)
            sheet.add(Line(ends, palette.text, 1.2 * sheet.scale))
        for number in reached:
            self._draw_callout(sheet, number, cycle)
        if is_moving:
            self._draw_requests(sheet, cycle)

    def _name_the_stops(self, is_roomy: bool) -> list[Callout]:
        """A label for the wave, and then one for each hop of the chosen trip."""
        access, gpu = self._access, self._access.workload.gpu
        callouts = [Callout(self._ways.home, f"Wave {access.wave:,}", f"on {cu_word(gpu)} {access.cu}")]
        for hop in self._trip:
            note = words.fate(hop)[0 if is_roomy and hop.bank is not None else -1]
            note = words.counted(access.passes, "pass", "passes") if hop.level == "lds" else note
            waiting = "".join(note.rpartition(": ")[:2]) + "queued" * bool(hop.queued)
            title = words.place(hop, gpu, is_short=True)
            callouts.append(Callout(self._ways.rect(stop_of(hop)), title, note, waiting))
        return callouts

    def _draw_chip(self, sheet: Sheet, covers: list[Rect]) -> None:
        """Without the labels that something will be drawn across."""
        shapes = list(Look(sheet.palette, self._scene.metrics).scene(self._scene, {}))
        texts = [shape for shape in shapes if isinstance(shape, Text)]
        is_covered = overlaps(list(map(extent, texts)), covers).sum(axis=1)
        shown = [shape for shape in shapes if not isinstance(shape, Text)]
        clear = [text for text, hidden in zip(texts, is_covered, strict=True) if not hidden]
        sheet.add(*(_faded(shape, sheet.palette) for shape in (*shown, *clear)))

    def _add_spots(self, sheet: Sheet) -> None:
        for rect, visits in (self._drams | self._blocks).items():
            index, hop, _ = next((visit for visit in visits if visit.trip == self._chosen), visits[0])
            counts = Counter(str(visit.hop.outcome) for visit in visits)
            tip = f"{words.place(hop, self._access.workload.gpu)}: " if rect in self._blocks else "DRAM: "
            tip += ", ".join(f"{count} × {name}" for name, count in counts.items())
            tip += f"\nClick to see its {'sets and ways' if hop.ways else 'banks'}." * can_open(hop)
            sheet.spot(rect, tip, Opened(hop.level, index) if can_open(hop) else None)
        for rect, hop in zip(self._places[1:], self._trip, strict=True):
            opened = Opened(hop.level, self._chosen) if can_open(hop) else None
            sheet.spot(rect, words.MEANINGS[hop.outcome], opened)

    def _draw_block(self, sheet: Sheet, rect: Rect, visits: list[Visit], cycle: int, is_moving: bool) -> None:
        """In stripes, as its requests have fared so far."""
        palette, level = sheet.palette, visits[0].hop.level
        waiting = mix(palette.surface, palette.levels[level], 0.4)
        counts = Counter(
            words.outcome_colour(hop.outcome, palette) if settled <= cycle else waiting
            for _, hop, settled in visits
        )
        fills = sorted(counts, key=lambda fill: (fill == waiting, fill))
        stripes = rect.split([counts[fill] for fill in fills], 0, rect.w >= rect.h)
        radius = 2 * (len(fills) == 1)
        sheet.add(*(Box(part, fill, radius=radius) for fill, part in zip(fills, stripes, strict=True)))
        sheet.add(Box(rect.grown(1), "", palette.surface, 2))  # or neighbours would run together
        ink, size = palette.ink_on(fills[len(fills) // 2]), min(sheet.small, rect.h)
        if not is_moving and size >= 10:
            count = [words.counted(len(visits), "line"), str(len(visits))]
            forms = [words.level_name(level)] if level in ("lds", "gds") else count
            sheet.write(forms, rect.inset(1, 0), ink, 0.5, size, bold=True)

    def _draw_banks(self, sheet: Sheet, frame: Rect) -> None:
        """The banks that the access uses, in red where lanes queue."""
        palette, hue = sheet.palette, sheet.palette.levels["lds"]
        sheet.add(Box(frame, mix(palette.surface, hue, 0.1), hue, sheet.px(3)))
        heading = frame._replace(h=self._banks[0].y - frame.y).inset(sheet.px(5), 0)
        if heading.h >= sheet.small:
            sheet.write(f"{len(self._banks)} banks of LDS", heading, size=sheet.small, bold=True)
        for number, rect in enumerate(self._banks):
            is_late = self._is_late.get(number)
            fill = mix(palette.surface, hue, 0.2) if is_late is None else palette.error if is_late else hue
            sheet.add(Box(rect, fill, radius=2))
            if is_late is not None:
                label_cell(sheet, str(number), rect, fill)

    def _draw_dram(self, sheet: Sheet, rect: Rect, is_reached: bool) -> None:
        palette, name = sheet.palette, self._access.workload.gpu.memory.kind
        sheet.add(Box(rect, fill := mix(palette.surface, palette.levels["memory"], 1 if is_reached else 0.4)))
        size = min(sheet.small, rect.w - 2, rect.h - 2)
        if size >= 10 and text_width(name, size, True) < max(rect.w, rect.h):
            sheet.add(Text(name, *rect.centre, size, palette.ink_on(fill), bold=True, turned=rect.h > rect.w))

    def _draw_callout(self, sheet: Sheet, number: int, cycle: int) -> None:
        palette, rect, (_, title, note, waiting) = sheet.palette, self._places[number], self._callouts[number]
        colour = lane_colour(palette)
        if number and self._own[number - 1].settled > cycle:
            colour, note = palette.error, waiting
        elif number:
            colour = words.outcome_colour(self._trip[number - 1].outcome, palette)
        sheet.add(Box(rect, palette.raised, colour, rect.h // 2, max(sheet.px(1.4), 1)))
        if number:
            numbered(sheet, (rect.x + rect.h / 2, rect.y + rect.h / 2), number, colour)
        left = rect.x + sheet.px(24 if number else 10)
        left += sheet.write(title, rect._replace(x=left), bold=True) + sheet.px(5)
        sheet.write(note, rect._replace(x=left))

    def _draw_requests(self, sheet: Sheet, cycle: int) -> None:
        """Those at one place crowd round it, so that a queue's length shows."""
        palette, side = sheet.palette, sheet.px(10)
        fills = {Stage.OUT: lane_colour(palette), Stage.QUEUED: palette.error, Stage.BACK: palette.text}
        crowds: dict[tuple[int, int], list[tuple[bool, Stage]]] = defaultdict(list)
        for index, own in enumerate(self._legs):
            if leg := next((leg for leg in own if leg.start <= cycle < leg.end), None):
                x, y = self._ways.covered(self._trips[index], leg, cycle)[-1]
                crowds[round(x), round(y)].append((index == self._chosen, leg.stage))
        dots = []
        for (x, y), members in crowds.items():
            columns = ceil(sqrt(len(members)))
            rows, pitch = ceil(len(members) / columns), side * 0.8
            for place, (is_chosen, stage) in enumerate(members):
                down, across = divmod(place, columns)
                centre = (x + (across - (columns - 1) / 2) * pitch, y + (down - (rows - 1) / 2) * pitch)
                rim = palette.surface if stage is Stage.BACK else palette.text
                dots.append(disc(centre, side + sheet.px(5) * is_chosen, fills[stage], rim, 1 + is_chosen))
        sheet.add(*sorted(dots, key=lambda dot: dot.rect.w))


def _width(sheet: Sheet, callout: Callout, is_numbered: bool) -> int:
    note = max(text_width(each, sheet.text) for each in (callout.note, callout.waiting))
    return round(text_width(callout.title, sheet.text, True) + note) + sheet.px(39 if is_numbered else 25)


def _faded(shape: Shape, palette: Palette) -> Shape:
    def fade(colour: str, share: float = _FADE[palette.is_dark]) -> str:
        return colour and mix(colour, palette.surface, share)

    if isinstance(shape, Box):
        return shape._replace(fill=fade(shape.fill), stroke=fade(shape.stroke))
    if isinstance(shape, Text):
        return shape._replace(colour=fade(shape.colour, 0.28))
    return shape._replace(fill=fade(shape.fill)) if isinstance(shape, Polygon) else shape
