"""Chooses and places the text that fits in each block. Blocks of one kind share a form and a size."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from explorer.drawing.blocks import Block, Lettering, Metrics, Style
from explorer.drawing.shapes import Text
from explorer.drawing.typeface import text_width
from explorer.hardware.gpu import CACHE_LEVELS

LINE_SPACING = 1.12
BESIDE_INSET = 0.3  # of a title and a note that share a line within a box
_INK_HEIGHT = 0.95  # from ascender to descender, in units of the text's size
_WIDEST_NOTES = {
    "dram": "999 GB/s",
    "card_memory": "9,999 GB/s",
    "card_waves": "9,999",
    "dma": "0.99 busy",
    "host_link": "99 GB/s",
    "peer_link": "99 GB/s",
    "bus": "9,999 GB/s",
    "command_processor": "999 groups/µs",
    "dispatcher": "9,999 waves/µs",
}
# Of blocks that have a size and a live figure.
SIZED_GAUGES = (*CACHE_LEVELS, "lds", "gds", "dram", "bus", "colour_cache", "depth_cache")
_INITIALS = ("IC", "K$", "I$")
_CROWD = 32
_PAIRED = {"scalar_cache": "instruction_cache", "depth_cache": "colour_cache"}  # they sit side by side
_WORDLESS_GAUGES = ("wave_slot", "vgprs", "vliw_alu", "lds_bank")
_LIFT = 0.04  # descenders make centred capitals look low


def margin(size: float) -> float:
    """The space to leave free at each end of a line of text."""
    return size * 0.14


def settle_labels(root: Block, metrics: Metrics) -> None:
    kinds: dict[object, list[Block]] = defaultdict(list)
    for parent in root.walk():
        for block in parent.children:
            if block.style not in (Style.FRAME, Style.TILE):
                topic, gauge = (_PAIRED.get(name, name) for name in (block.topic, block.gauge))
                kinds[topic, gauge, block.style, len(block.titles), parent.topic].append(block)
    for blocks in kinds.values():
        width, height = min(block.rect.w for block in blocks), min(block.rect.h for block in blocks)
        cells = _lane_grid(blocks[0].lanes, width, height, metrics)
        for block in blocks:
            block.cells = cells
            block.outlined = min(width / cells[0], height / cells[1]) >= 7 * metrics.density
        if lettering := next(_letterings(blocks, width, height, metrics), None):
            form, wrapped, chosen = lettering
            for block in blocks:
                block.lettering = chosen._replace(lines=_lines(block, form, wrapped))


def _lane_grid(lanes: int, width: int, height: int, metrics: Metrics) -> tuple[int, int]:
    def side(grid: tuple[int, int]) -> float:
        return min(width / grid[0], height / grid[1])

    best = max(((n, lanes // n) for n in range(lanes, 0, -1) if lanes % n == 0), key=side)
    return best if side(best) >= 8 * metrics.density else (1, 1)


def _lines(block: Block, form: int, wrapped: bool) -> tuple[str, ...]:
    if not block.titles:
        return ()
    title = block.titles[form]
    if not wrapped or " " not in title:
        return (title,)
    if " · " in title:
        return tuple(title.split(" · ", 1))
    middle = min((m.start() for m in re.finditer(" ", title)), key=lambda at: abs(2 * at - len(title)))
    return title[:middle], title[middle + 1 :]


def _letterings(
    blocks: list[Block], width: int, height: int, metrics: Metrics
) -> Iterator[tuple[int, bool, Lettering]]:
    """Every way that fits, best first: the title's form, whether it is wrapped, and the rest."""
    first = blocks[0]
    sizes = range(metrics.text, max(metrics.least_text, round(metrics.text * 0.8)) - 1, -1)
    if first.style is Style.QUIET:
        sizes = sizes[min(len(sizes) - 1, round(metrics.text * 0.1)) :]
    if len(blocks) > _CROWD and first.titles and first.topic != "vliw_slot":
        # A label that repeats all over the chip looks cluttered unless it has plenty of space.
        width, height = round(width * 0.85), round(height * 0.75)
    is_mark = first.gauge == "waves" and first.style is Style.UNIT
    live = bool(first.gauge) and first.gauge not in _WORDLESS_GAUGES and not is_mark
    if first.lanes > 1:
        return
    if not first.titles:
        if live or first.details:
            for size in sizes:
                narrow = first.gauge in CACHE_LEVELS and text_width("100%", size) > width - 2 * margin(size)
                if size * _INK_HEIGHT <= height and not narrow:
                    yield 0, False, Lettering((), size, False, "instead", size, int(width - 2 * margin(size)))
        return
    note = _WIDEST_NOTES.get(first.gauge, "100%") if live else first.details[-1] if first.details else ""
    is_cache = first.gauge in CACHE_LEVELS
    if is_cache:  # the word "hits" is worth more than the cache's size, but not than its name
        worded = _fits(blocks, width, height, sizes, "100% hits", metrics.least_text)
        yield from (fit for fit in worded if fit[2].note and first.titles[fit[0]] not in _INITIALS)
    fits = [*_fits(blocks, width, height, sizes, note, metrics.least_text)]
    if first.gauge in (*SIZED_GAUGES, "peer_link") or (live and first.style is Style.CAPTION):
        # Prefer a short title with a live figure to a long title without one.
        yield from (fit for fit in fits if fit[2].note)
    for form, wrapped, lettering in fits:
        # Without a note, a cache has a bar under its name.
        if not is_cache or first.style is Style.CAPTION or lettering.note or height >= lettering.size * 1.4:
            yield form, wrapped, lettering


def _extent(blocks: list[Block], form: int, wrapped: bool) -> tuple[bool, float, int]:
    """With `wrapped`, the width of the longest line at size 1, and the most lines."""
    titles = {_lines(block, form, wrapped) for block in blocks}
    return (
        wrapped,
        max(text_width(line, 1, True) for lines in titles for line in lines),
        max(map(len, titles)),
    )


def _fits(
    blocks: list[Block], width: int, height: int, sizes: range, note: str, least: int
) -> Iterator[tuple[int, bool, Lettering]]:
    caption, quiet = blocks[0].style is Style.CAPTION, blocks[0].style is Style.QUIET
    turns = (False, True) if height > 2.5 * width and not caption and len(blocks) <= _CROWD // 2 else (False,)
    for turned in turns[::-1] if height > 4 * width and width < 3 * sizes[0] else turns:
        length, depth = (height, width) if turned else (width, height)
        for form in range(len(blocks[0].titles)):
            extents = [_extent(blocks, form, wrapped) for wrapped in (False, True)[: 2 - caption]]
            for size in sizes:
                for wrapped, widest, count in extents:
                    # A few letters read better upright, or not at all.
                    if turned and widest < 2 and blocks[0].style is Style.UNIT:
                        continue
                    room = length - 2 * margin(size) * (1 if widest < 2 or caption else 2)
                    spare = depth - size * (_INK_HEIGHT + (count - 1) * LINE_SPACING)
                    if widest * size > room or spare < (size * 0.3 if count > 1 else 0):
                        continue
                    small = max(least, round(size * 0.88))
                    plain = Lettering((), size, turned, "", small)
                    needed, beside = (
                        text_width(note, small),
                        room - (widest + 0.4 + 2 * BESIDE_INSET * (not caption)) * size,
                    )
                    air = 2.1 if length > 7 * depth and not quiet else 1.4  # long bars: prefer beside
                    if note and not caption and needed <= room and spare >= small * air:
                        yield form, wrapped, plain._replace(note="below", note_width=int(room))
                    elif note and count == 1 and not quiet and needed <= beside:
                        yield form, wrapped, plain._replace(note="beside", note_width=int(beside))
                    else:
                        yield form, wrapped, plain


@lru_cache(maxsize=8192)
def fit_note(forms: Sequence[str], size: int, width: int) -> str:
    """The first form that fits. One that ends in `…` may be cut short, and shows that mark only if it is."""
    for form in forms:
        text = form.removesuffix("…")
        if text_width(text, size) <= width:
            return text
        if form != text and width > 3 * size:
            while text_width(text + "…", size) > width:
                text = text[:-1]
            return text.rstrip() + "…"
    return ""


def place_words(block: Block, notes: tuple[str, ...], ink: str, note_ink: str) -> Iterator[Text]:
    """Positions a block's title and note. With no live notes, it shows the block's details."""
    style, rect = block.lettering, block.rect
    if notes and block.gauge in CACHE_LEVELS and notes[0].endswith("hits"):
        notes = _cache_notes(block, notes)
    note = fit_note(notes or block.details, style.note_size, style.note_width) if style.note else ""
    note = "" if note in style.lines else note
    bold = block.style not in (Style.QUIET, Style.ABSENT)

    def point(along: float, down: float) -> tuple[float, float]:
        x, y, down = rect.x + rect.w / 2, rect.y + rect.h / 2, down - style.size * _LIFT
        return (x + down, y - along) if style.turned else (x + along, y + down)

    reach = (rect.h if style.turned else rect.w) / 2 - margin(style.size)
    is_caption = block.style is Style.CAPTION
    if style.lines and (is_caption or (note and style.note == "beside")):
        reach -= 0 if is_caption else style.size * BESIDE_INSET
        yield Text(style.lines[0], *point(-reach, 0), style.size, ink, 0, bold, style.turned)
        if note:
            yield Text(note, *point(reach, 0), style.note_size, note_ink, 1, False, style.turned)
    elif is_caption and block.topic != "cu":
        if note:
            yield Text(note, *point(-reach, 0), style.note_size, note_ink, 0)
    else:
        lines = [(text, style.size, ink, bold) for text in style.lines]
        lines += [(note, style.note_size, note_ink, False)] * bool(note)
        if (
            block.gauge in CACHE_LEVELS
            and note.endswith("%")
            and not style.lines
            and rect.h >= 2.5 * style.note_size
        ):
            lines.append(("hits", style.note_size, note_ink, False))
        top = -sum(line[1] for line in lines) * LINE_SPACING / 2
        for text, size, colour, heavy in lines:
            yield Text(text, *point(0, top + size * LINE_SPACING / 2), size, colour, 0.5, heavy, style.turned)
            top += size * LINE_SPACING


def _cache_notes(block: Block, notes: tuple[str, ...]) -> tuple[str, ...]:
    """Picks the wording that fits a hit rate of 100%, so that it stays the same as the rate changes."""
    style = block.lettering
    return notes if text_width("100% hits", style.note_size) <= style.note_width else notes[1:]
