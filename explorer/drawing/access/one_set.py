"""One set of a cache before and after a request, with a thread from each line's old way to its new one."""

from collections.abc import Sequence
from itertools import pairwise

from explorer.drawing.access import words
from explorer.drawing.access.elements import element_name
from explorer.drawing.access.parts import disc, whole
from explorer.drawing.geometry import Rect
from explorer.drawing.palette import mix
from explorer.drawing.shapes import Box, Line, s_curve
from explorer.drawing.sheet import Sheet
from explorer.engine.access import CacheLines, Hop, LineRequest, MemoryAccess

QUIET = 0.8  # the strength of a line's colour, unless the request moves it


def line_name(access: MemoryAccess, lines: CacheLines, at: tuple[int, ...]) -> str:
    return element_name(access, *lines.memory.locate(int(lines.addresses[at])))


def describe(access: MemoryAccess, lines: CacheLines, at: tuple[int, ...]) -> str:
    if lines.addresses[at] < 0:
        return "An empty way"
    state = ", dirty" * bool(lines.is_dirty[at]) + ", still on its way" * bool(lines.is_filling[at])
    return f"The line at {line_name(access, lines, at)}{state}"


def order_after(hop: Hop, ways: int) -> list[int | None]:
    """For each way afterwards, the way that its line came from. None is the new line."""
    if hop.way is not None:
        return [hop.way, *(way for way in range(ways) if way != hop.way)]
    return [None, *range(ways - 1)] if hop.is_placed else [*range(ways)]


class OneSet:
    def __init__(
        self, sheet: Sheet, access: MemoryAccess, request: LineRequest, hop: Hop, colours: Sequence[str]
    ) -> None:
        """`colours` go by owner."""
        assert hop.ways
        self._sheet, self._access, self._hop = sheet, access, hop
        self._lines, self._colours = hop.ways, colours
        self._address = request.address // hop.ways.line_bytes * hop.ways.line_bytes

    def draw(self, frame: Rect) -> None:
        sheet, palette, hop, ways = self._sheet, self._sheet.palette, self._hop, len(self._lines.tags)
        sheet.add(Box(frame, palette.raised, palette.accent, sheet.px(5)))
        inside, exit_room = frame.inset(sheet.px(8), sheet.px(6)), sheet.px(64) * (hop.evicted is not None)
        head, inside = inside.cut_top(sheet.px(20))
        names, area, out = inside.columns(
            [sheet.px(48), max(inside.w - sheet.px(48) - exit_room, 1), exit_room]
        )
        before, threads, after = area.rows(3)
        used = sheet.write(f"Set {hop.set:,}", head._replace(h=sheet.px(16)), bold=True) + sheet.px(8)
        left = max(area.x, head.x + used)
        ends = Rect(left, head.y, area.right - left, sheet.px(16)).columns(2)
        sheet.write(["used most recently", "newest"], ends[0], palette.muted, 0, sheet.small)
        sheet.write(["next to be evicted", "oldest"], ends[1], palette.muted, 1, sheet.small)
        for name, row in (("before", before), ("after", after)):
            sheet.write(name, row._replace(x=names.x, w=names.w), palette.muted, 0, sheet.small)
        columns = self._lay_out(area, (before, after))
        for way, column in columns.items():
            edge = palette.text if way == hop.way else palette.error if way == hop.evicted else ""
            self._draw_line(way, column._replace(y=before.y, h=before.h), edge)
        is_kept = self._access.workload.gpu.caches[hop.level].writes == "back"
        for way, source in enumerate(order_after(hop, ways)):
            if way in columns:
                column, is_own = columns[way], source is None or source == hop.way
                is_written = is_own and is_kept and words.verb(self._access) != "read"
                self._draw_line(
                    source, column._replace(y=after.y, h=after.h), palette.text * is_own, is_written
                )
                if source is None:
                    self._draw_arrival(threads, names, column)
                elif source in columns and self._lines.addresses[source] >= 0:
                    self._thread(threads, columns[source], column, palette.text * is_own)
        if hop.evicted is not None:
            rect = Rect(out.x + sheet.px(10), after.y, out.w - sheet.px(10), after.h)
            self._draw_line(hop.evicted, rect, palette.error)
            self._thread(threads, columns[hop.evicted], rect, palette.error)
            label = rect._replace(y=threads.y - sheet.px(14), h=sheet.px(18))
            sheet.write("evicted", label, palette.error, 0.5, bold=True)

    def _lay_out(self, area: Rect, rows: Sequence[Rect]) -> dict[int, Rect]:
        """A column for each way that has room: both ends, and those round the line that was found."""
        sheet, ways, found = self._sheet, len(self._lines.tags), self._hop.way or 0
        room = max(area.w // sheet.px(47), 5)
        ranked = sorted(range(ways), key=lambda way: min(way, ways - 1 - way, abs(way - found)))
        shown = sorted(ranked if ways <= room else ranked[: room - 2])
        gaps = [later - earlier - 1 for earlier, later in pairwise([-1, *shown])]
        slots = iter(area.columns(len(shown) + sum(map(bool, gaps)), 2))
        columns = {}
        for way, gap in zip(shown, gaps, strict=True):
            if gap:
                slot = next(slots)
                for row in rows:
                    rect = slot._replace(y=row.y, h=row.h)
                    sheet.write([f"{gap} more", f"+{gap}"], rect, sheet.palette.muted, 0.5, sheet.px(11))
            columns[way] = next(slots)
        return columns

    def _draw_line(self, way: int | None, rect: Rect, edge: str = "", is_written: bool = False) -> None:
        """The line that was in this way before, or with None the request's own."""
        sheet, palette, lines = self._sheet, self._sheet.palette, self._lines
        address = self._address if way is None else int(lines.addresses[way])
        if address < 0:
            sheet.add(Box(rect, "", palette.faint, sheet.px(3), dashed=True))
            sheet.write("empty", rect, palette.muted, 0.5, sheet.px(11))
            return
        buffer, offset = lines.memory.locate(address)
        fill = mix(palette.surface, self._colours[lines.memory.names.index(buffer)], 1 if edge else QUIET)
        sheet.add(Box(rect, fill, edge, sheet.px(3), sheet.px(2)))
        ink, name = palette.ink_on(fill), element_name(self._access, buffer, offset)
        (x, y), line, title = rect.centre, sheet.px(15), buffer.removeprefix("the ") + "…"
        text = whole(x - rect.w / 2 + 1, y - line / 2, rect.w - 2, line)
        if name.startswith(f"{buffer}[") and rect.h >= 2 * line:
            index = name.removeprefix(buffer)
            lower, text = text._replace(y=round(y)), text._replace(y=round(y) - line)
            sheet.write([index, index.partition("]")[0] + "]"], lower, ink, 0.5, sheet.px(11))
        sheet.write(title, text, ink, 0.5, sheet.small, bold=True)
        if is_written or (way is not None and lines.is_dirty[way]):
            sheet.add(disc((rect.right - sheet.px(6), rect.y + sheet.px(6)), sheet.px(4), ink))
        sheet.spot(rect, f"The line at {name}" if way is None else describe(self._access, lines, (way,)))

    def _thread(self, room: Rect, start: Rect, end: Rect, colour: str) -> None:
        """Faint, if it has no colour."""
        sheet = self._sheet
        curve = s_curve((start.centre[0], room.y + 1), (end.centre[0], room.bottom - 1))
        width, head = (2.4, 8) if colour else (1, 5)
        sheet.add(Line(curve, colour or sheet.palette.faint, width * sheet.scale, True, arrow=sheet.px(head)))

    def _draw_arrival(self, room: Rect, names: Rect, column: Rect) -> None:
        sheet, middle = self._sheet, room.centre[1]
        x = column.x + min(column.w / 2, sheet.px(24))
        path = [(room.x - sheet.px(16), middle), (x, middle), (x, room.bottom - 1)]
        sheet.add(Line(path, sheet.palette.text, 2.4 * sheet.scale, arrow=sheet.px(8)))
        sheet.write("new", room._replace(x=names.x, w=names.w), size=sheet.small, bold=True)
