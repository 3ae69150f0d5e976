"""The memory hierarchy from the instructions down, with arrows as wide as the bytes that they carried."""

from math import isnan, nan
from typing import NamedTuple

from explorer.analysis.findings.bound import limiting_shares
from explorer.analysis.traffic import BACK_ENDS, WAVES, Flow, flows, peak_of
from explorer.drawing.geometry import Rect
from explorer.drawing.palette import Palette, mix
from explorer.drawing.reading import percent
from explorer.drawing.shapes import Box, Picture, Polygon, Size
from explorer.drawing.sheet import Sheet, Swatch, grown
from explorer.drawing.typeface import text_width
from explorer.engine.activity import Activity
from explorer.engine.state.counters import TICKS_PER_CYCLE
from explorer.hardware import LEVEL_TITLES, format_size
from explorer.isa.kinds import Kind

TITLE = "Where the bytes went"
_TITLES = LEVEL_TITLES | {BACK_ENDS: "Back ends"}
_SHORT_TITLES = {
    "instruction_cache": ("Instr. cache", "Code"),
    "scalar_cache": ("Scalar",),
    "peer_link": ("Fabric",),
}
_WING = 0.08  # of an arrow's width: how much further than a thin one's its head stands out


class _Meter(NamedTuple):
    share: float
    words: tuple[str, ...]  # after the percentage, longest first
    tip: str


def format_bytes(count: float) -> str:
    number, unit = format_size(count).split()
    return f"{float(number):.3g} {unit}" if float(number) < 999.5 else f"{number} {unit}"


def _speed(rate: float) -> str:
    return "<1 GB/s" if 0 < rate < 1e9 else f"{rate / 1e9:,.0f} GB/s"


def memory_chart(activity: Activity, headline: str, size: Size, palette: Palette, scale: float) -> Picture:
    """A click on a level reports its name."""
    return _Chart(activity, Sheet(TITLE, size, palette, grown(size, scale))).draw(
        headline[:1].upper() + headline[1:]
    )


class _Chart:
    def __init__(self, activity: Activity, sheet: Sheet) -> None:
        self.activity, self.sheet, self.gpu = activity, sheet, activity.layout.gpu
        self.flows = [flow for flow in flows(activity) if flow.lower != "gds" or flow.read or flow.written]
        self.fronts = [flow.lower for flow in self.flows if flow.upper == WAVES]
        self.nodes: dict[str, Rect] = {}
        self.sources: dict[str, Rect] = {}  # the instructions over each first level
        self._has_other_users = activity.layout.hive > 1 or activity.count("dma", "copied_bytes").any()
        busy = limiting_shares(activity)
        if BACK_ENDS in busy:
            busy[BACK_ENDS] = max(busy[BACK_ENDS], busy["depth"])
        levels = [flow.lower for flow in self.flows if flow.lower in busy]
        self.busy, self.busiest = busy, max(levels, key=busy.__getitem__)

    def draw(self, headline: str) -> Picture:
        sheet, palette = self.sheet, self.sheet.palette
        if sheet.body.h > sheet.px(300):
            busy = percent(self.busy[self.busiest])
            sheet.heading(headline, ("An arrow is as wide as the bytes that it carried", "Width is bytes"))
            sheet.legend(
                [
                    Swatch("up: read", palette.traffic("l2", True), tip="Caches are read in whole lines."),
                    Swatch(
                        "down: written", palette.traffic("l2", False), tip="Stores, atomics and dirty lines."
                    ),
                    Swatch(f"the busiest level: {busy} busy, counting the launch", stroke=palette.text),
                ]
            )
        self._lay_out()
        self._arrows()
        for level, rect in self.sources.items():
            self._source(level, rect)
        for level, rect in self.nodes.items():
            self._node(level, rect)
        return sheet.picture()

    def _lay_out(self) -> None:
        sheet, gpu, body = self.sheet, self.gpu, self.sheet.body
        shared = [*gpu.data_levels[1:], "memory"]
        # The first levels are narrow, so they stack what a shared level has in one line.
        heights = [sheet.px(22), sheet.px(58), *(sheet.px(28) for _ in shared[1:]), sheet.px(40)]
        gaps = len(heights) - 1
        stretch = min(max((body.h - gaps * sheet.px(22)) / sum(heights), 0.3), 1)
        stretch = max(stretch, min(body.h * 0.5 / sum(heights), 1.3))
        heights = [round(height * stretch) for height in heights]
        gap = max((body.h - sum(heights)) // gaps, 0)
        rows = [
            Rect(body.x, body.y + sum(heights[:row]) + row * gap, body.w, height)
            for row, height in enumerate(heights)
        ]
        main = gpu.data_levels[0]
        moved = {flow.lower: flow.read + flow.written for flow in self.flows}
        widths = {
            "lds": 2 if moved["lds"] > moved[main] else 1.6 if moved["lds"] else 1.1,
            "gds": 1.6,
            BACK_ENDS: 2.2,
            main: 2.6,
        }
        # The links lie under the last columns, so a chip with no scalar cache keeps one free.
        weights = [widths.get(level, 1) for level in self.fronts] + [0.8] * (self.fronts[-1] == main)
        self.sources = dict(zip(self.fronts, rows[0].columns(weights, sheet.px(8)), strict=False))
        self.nodes = dict(zip(self.fronts, rows[1].columns(weights, sheet.px(8)), strict=False))
        self.nodes |= dict(zip(shared, rows[2:], strict=True))
        for level in {"infinity_cache", "memory"} & set(shared):
            self.nodes[level] = self.nodes[level]._replace(w=self.nodes[main].right - body.x)
        for lower in (flow.lower for flow in self.flows if flow.upper == BACK_ENDS):
            for level in shared[: shared.index(lower)]:  # their arrows pass these by
                node, start = self.nodes[level], self.nodes["lds"].x
                self.nodes[level] = node._replace(x=start, w=node.right - start)
        left = self.nodes[main].right + sheet.px(8)
        links = rows[-1]._replace(x=left, w=body.right - left).columns(len(gpu.links), sheet.px(8))
        self.nodes |= dict(zip(gpu.links, links, strict=True))

    def _lanes(self, flow: Flow) -> list[tuple[Rect, int, bool]]:
        """For its reads and its writes: the room for an arrow and its label, the bytes, and which it is."""
        upper = self.sources[flow.lower] if flow.upper == WAVES else self.nodes[flow.upper]
        lower = self.nodes[flow.lower]
        room = upper.overlap(lower)._replace(y=upper.bottom, h=lower.y - upper.bottom)
        if flow.lower not in self.gpu.links and flow.upper not in (WAVES, *self.fronts):
            # Under the vector cache, so that the main path runs straight down.
            main = self.nodes[self.gpu.data_levels[0]]
            room = room._replace(x=main.x, w=main.w)
        if {flow.upper, flow.lower} & {"scalar_cache", "instruction_cache"} and not flow.written:
            return [(room, flow.read, True)]
        if not (flow.read or flow.written):
            return [(room, 0, True)]
        left, right = room.columns(2)
        return [(left, flow.read, True), (right, flow.written, False)]

    def _arrows(self) -> None:
        sheet = self.sheet
        lanes = [(flow, *lane) for flow in self.flows for lane in self._lanes(flow)]

        def widest(room: Rect, count: int) -> float:
            label = text_width(format_bytes(count), sheet.small, bold=True)
            return min(max((room.w - label - sheet.px(20)) / (1 + _WING), 4), sheet.px(60))

        # One scale for all: the largest at which every arrow leaves room for its label.
        pixels_per_byte = min(
            (widest(room, count) / count for _, room, count, _ in lanes if count), default=0
        )
        for flow, room, count, is_read in lanes:
            self._arrow(flow, room, count, is_read, max(count * pixels_per_byte, sheet.scale * 1.5))

    def _arrow(self, flow: Flow, room: Rect, count: int, is_read: bool, width: float) -> None:
        sheet, palette = self.sheet, self.sheet.palette
        colour = palette.traffic(self._coloured_as(flow.lower), is_read) if count else palette.border
        wing = sheet.px(4) + round(width * _WING)
        middle = room.x + sheet.px(11) + width / 2
        tip, tail = (room.y + 1, room.bottom) if is_read else (room.bottom - 1, room.y)
        head = min(sheet.px(6) + width * 0.15, room.h * 0.5)
        neck = tip + head if is_read else tip - head
        side = [(width / 2, tail), (width / 2, neck), (width / 2 + wing, neck)]
        outline = [(middle + x, y) for x, y in side] + [(middle, tip)]
        sheet.add(Polygon(outline + [(middle - x, y) for x, y in side[::-1]], colour))
        rate = count * self.activity.clock_hz / max(self.activity.cycles, 1)
        share = nan if flow.lower in ("gds", BACK_ENDS) else rate / peak_of(self.activity, flow.lower)
        start = round(middle + width / 2) + wing + sheet.px(3)
        words, verb = Rect(start, room.y, room.right - start, room.h), "read" if is_read else "written"
        amount, speed = format_bytes(count), _speed(rate)
        of_peak = speed if isnan(share) else f"{percent(share)} of peak"
        if count and room.h >= sheet.px(30):
            first, second = Rect(start, room.y + room.h // 2 - sheet.px(14), words.w, sheet.px(28)).rows(2)
            sheet.write((f"{amount} {verb}", amount), first, size=sheet.small, bold=True)
            forms = (of_peak,) if isnan(share) else (f"{speed} · {of_peak}", of_peak)
            sheet.write(forms, second, palette.muted, size=sheet.small)
        elif count and room.h >= sheet.small:
            sheet.write(amount, words, size=sheet.small, bold=True)
        elif room.h >= sheet.small:
            sheet.write("none", words, palette.muted, size=sheet.small)
        upper, lower = _TITLES.get(flow.upper, "The waves"), _TITLES[flow.lower]
        way = f"{upper} read {count:,} bytes from" if is_read else f"{upper} wrote {count:,} bytes to"
        if flow.lower == BACK_ENDS:
            way, lower = f"Colours and depths: {count:,} bytes {verb}", "in the back ends' caches"
        if self._has_other_users and flow.lower in (*self.gpu.links, "memory"):
            way = f"Counting copies and other GPUs' accesses, {count:,} bytes "
            way += "came from" if is_read else "went to"
        sheet.spot(room, f"{way} {lower}: {speed}" + f", {percent(share)} of its peak" * (not isnan(share)))

    def _source(self, level: str, rect: Rect) -> None:
        """The instructions that use a first level."""
        if level == "gds":  # its instructions are counted with those of LDS
            return
        counts, forms = self.activity.count("kind", "instructions"), []
        names: tuple[str, ...]
        if level == BACK_ENDS:
            written, tests = (
                int(self.activity.count(level, key).sum()) for key in ("written", "depth_tests")
            )
            forms = [f"{written:,} pixels · {tests:,} depth tests", f"{written:,} pixels", f"{written:,}"]
            self._source_box(rect, forms, f"{written:,} pixels written, and {tests:,} depth tests.")
            return
        if level == "lds" and "gds" in self.fronts:
            rect = rect._replace(w=self.sources["gds"].right - rect.x)
            kinds, names = [Kind.LDS], ("LDS and GDS instructions", "LDS and GDS")
        elif level == "lds":
            kinds, names = [Kind.LDS], ("LDS instructions", "LDS")
        elif level == "instruction_cache":
            kinds, names = list(Kind), ("instructions in all", "instructions", "in all")
        elif level == "scalar_cache":
            kinds, names = [Kind.SCALAR_MEMORY], ("scalar loads", "scalar")
        else:
            kinds, names = [Kind.LOAD, Kind.STORE] + [Kind.ATOMIC] * bool(counts[Kind.ATOMIC]), ("accesses",)
            forms = [
                " · ".join(f"{counts[kind]:,} {kind.label}" + "s" * int(counts[kind] != 1) for kind in kinds)
            ]
        total = int(counts[kinds].sum())
        forms += [*(f"{total:,} {name}" for name in names), f"{total:,}"]
        self._source_box(rect, forms, f"{forms[0]}, each for a whole wave.")

    def _source_box(self, rect: Rect, forms: list[str], tip: str) -> None:
        sheet = self.sheet
        sheet.add(Box(rect, sheet.palette.raised, sheet.palette.border, sheet.px(4)))
        if rect.h >= sheet.small:
            sheet.write(forms, rect.inset(sheet.px(4), 0), anchor=0.5, size=sheet.small)
        sheet.spot(rect, tip)

    def _coloured_as(self, level: str) -> str:
        return self.gpu.data_levels[0] if level == BACK_ENDS else level

    def _meters(self, level: str) -> list[_Meter]:
        activity, gpu = self.activity, self.gpu

        def share(part: int, rest: int) -> float:
            return part / (part + rest) if part + rest else nan

        def total(counter: str) -> int:
            return int(activity.count(level, counter).sum())

        if level == BACK_ENDS:
            hits, misses = (
                int(activity.count("colour_cache", key).sum() + activity.count("depth_cache", key).sum())
                for key in ("hits", "misses")
            )
            tip = f"{hits:,} of {hits + misses:,} look-ups in the colour and depth caches hit."
            return [_Meter(share(hits, misses), ("hits",), tip)]
        if level == "gds":
            return [_Meter(self.busy[level], ("busy",), "The share of the cycles in which it had work.")]
        rates = [float(activity.bandwidth(level, way)) for way in ("read", "write")]
        rate, peak = max(rates) if level in gpu.links else sum(rates), peak_of(activity, level)
        tip = f"{rate / 1e9:,.1f} of {peak / 1e9:,.0f} GB/s" + " in the busier direction" * (
            level in gpu.links
        )
        used = _Meter(rate / peak, (f"of {peak / 1e9:,.0f} GB/s", "of peak"), tip + ".")
        if level in gpu.caches:
            hits, misses = total("hits"), total("misses")
            return [
                _Meter(share(hits, misses), ("hits",), f"{hits:,} of {hits + misses:,} look-ups hit."),
                used,
            ]
        if level == "memory":
            hits, misses = total("row_hits"), total("row_misses")
            tip = f"{hits:,} of {hits + misses:,} transfers found their DRAM row open."
            return [_Meter(share(hits, misses), ("open-row hits", "row hits"), tip), used]
        if level == "lds":
            lost, busy = total("conflict_cycles"), total("busy_ticks") // TICKS_PER_CYCLE
            tip = f"{lost:,} of its {busy:,} busy cycles were lost to bank conflicts."
            return [_Meter(share(lost, busy - lost), ("lost to bank conflicts", "conflicts"), tip), used]
        return [used]

    def _about(self, level: str) -> str:
        gpu = self.gpu
        if level == "memory":
            return f"{format_size(gpu.memory.size)} {gpu.memory.kind}"
        if level == "lds":
            return f"{gpu.instances(level)} × {format_size(gpu.lds.size)}"
        if cache := gpu.caches.get(level):
            return f"{gpu.instances(level)} × " * (cache.shared_by != "chip") + format_size(cache.size)
        peers = self.activity.layout.hive - 1
        return {
            "host_link": "to the host",
            "peer_link": f"to {peers} peers" if peers > 1 else "to a peer",
        }.get(level, "")

    def _node(self, level: str, rect: Rect) -> None:
        sheet, palette, meters = self.sheet, self.sheet.palette, self._meters(level)
        hue, busy = (
            palette.levels[self._coloured_as(level)],
            float(self.busy.get(level) or self.activity.utilisation(level).mean()),
        )
        is_busiest = level == self.busiest and busy > 0
        fill = mix(palette.surface, hue, (0.14 + 0.25 * busy) if busy else 0.05)
        edge = palette.text if is_busiest else mix(palette.surface, hue, 0.55 if busy else 0.25)
        sheet.add(Box(rect, fill, edge, sheet.px(5), sheet.px(2 if is_busiest else 1)))
        title, about = _TITLES[level], self._about(level)
        lines = [f"{title} {about}".strip(), *(meter.tip for meter in meters)]
        sheet.spot(rect, "\n".join([*lines, f"It had work in {percent(busy)} of the cycles."]), level)
        if rect.h < sheet.text:
            return
        inside = rect.inset(sheet.px(7), sheet.px(3))
        if level not in self.fronts and level not in self.gpu.links:
            name, *places = inside.columns([1.15, *(1 for _ in meters)], sheet.px(14))
        elif inside.h >= sheet.text * (len(meters) + 1):
            name, *places = inside.rows(max(len(meters) + 1, 2 + (level == "gds")))
        else:
            name, *places = inside.rows(max(inside.h // sheet.text, 1))
        ink = palette.text if busy else palette.muted
        used = sheet.write(
            (title, *_SHORT_TITLES.get(level, ()), title + "…"), name, ink, bold=True
        ) + sheet.px(6)
        sheet.write(
            about, Rect(name.x + used, name.y, name.w - used, name.h), palette.muted, size=sheet.small
        )
        for meter, place in zip(meters, places, strict=False):
            if busy and not isnan(meter.share):
                self._meter(meter, place, hue, fill)
            elif meter is meters[0]:
                sheet.write("no look-ups" if busy else "not used", place, palette.muted, size=sheet.small)

    def _meter(self, meter: _Meter, place: Rect, hue: str, backdrop: str) -> None:
        sheet = self.sheet
        length = min(
            round(place.w * 0.4), place.w - round(text_width("100% of peak", sheet.small)) - sheet.px(6)
        )
        if length >= sheet.px(12):
            track = Rect(place.x, place.y + (place.h - sheet.px(6)) // 2, length, sheet.px(6))
            sheet.bar(track, meter.share, hue, mix(backdrop, sheet.palette.text, 0.14))
            place = Rect(track.right + sheet.px(5), place.y, place.w - length - sheet.px(5), place.h)
        sheet.write([f"{percent(meter.share)} {words}" for words in meter.words], place, size=sheet.small)
