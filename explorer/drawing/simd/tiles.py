"""A matrix instruction's tiles A, B and D, and which lane holds which element."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from explorer.drawing.geometry import Rect
from explorer.drawing.palette import Palette, Unit, mix
from explorer.drawing.shapes import Box, Picture, Size, Spot, Text
from explorer.drawing.sheet import Sheet, Swatch, grown
from explorer.drawing.simd.wording import in_brief
from explorer.isa.program import Instruction

_LEAST_TEXT, _LARGEST_CELL = 9, 46


class Pick(NamedTuple):
    """What the picture points out: a lane, and one of the results that it holds."""

    lane: int = 2
    result: int | None = None  # counted over the lane's registers. None: that nearest to the diagonal


class Tile(NamedTuple):
    name: str
    places: NDArray[np.int64]  # by block, row and column, as in `Tiles`
    operand: str  # its registers, as the instruction names them
    bits: int  # of a value
    lanes: int
    period: int  # lanes this far apart hold the same values

    def held_by(self, lane: int) -> NDArray[np.bool_]:
        held: NDArray[np.bool_] = self.places % self.lanes == lane % self.period
        return held

    def register(self, place: int) -> str:
        first, bit = re.search(r"([av])\[?(\d+)", self.operand), place // self.lanes * self.bits
        name = f"{first[1]}{int(first[2]) + bit // 32}" if first else self.operand
        return name if self.bits == 32 else f"{name}, bits {bit % 32} to {bit % 32 + self.bits - 1}"

    def describe(self, block: int, row: int, column: int) -> str:
        place = int(self.places[block, row, column])
        holders = range(place % self.lanes, self.lanes, self.period)
        lanes = f"lane{'s' * (len(holders) > 1)} {' and '.join(map(str, holders))}"
        return f"{self.name}[{row}, {column}] is in {lanes}: {self.register(place)}"


def tiles_of(instruction: Instruction) -> tuple[Tile, Tile, Tile]:
    tiles = instruction.tiles
    assert tiles is not None
    d, a, b = (text.strip() for text in instruction.text.split(maxsplit=1)[1].split(",")[:3])
    return (
        Tile("A", np.array(tiles.a), a, tiles.input_bits, tiles.lanes, tiles.input_period),
        Tile("B", np.array(tiles.b).swapaxes(1, 2), b, tiles.input_bits, tiles.lanes, tiles.input_period),
        Tile("D", np.array(tiles.d), d, 32, tiles.lanes, tiles.lanes),
    )


def matrix_tiles(
    instruction: Instruction, pick: Pick, size: Size, palette: Palette, scale: float = 1
) -> Picture:
    sheet = Sheet("One matrix instruction: D = A × B + C", size, palette, grown(size, scale))
    a, b, d = tiles_of(instruction)
    (blocks, rows, depth), hue = a.places.shape, palette.units[Unit.MATRIX]
    lane = pick.lane % d.lanes
    results = np.argwhere(d.held_by(lane)).tolist()
    block, row, column = min(
        results, key=lambda at: (d.places[*at] // d.lanes != pick.result, abs(at[1] - at[2]))
    )
    products = f"{d.places.size * depth:,} multiply-adds"
    sheet.heading(in_brief(instruction), (f"{products} by one wave of {d.lanes} lanes", products))
    sheet.legend(
        [
            Swatch(f"held by lane {lane}", hue),
            Swatch("one result, with its row and column", "", palette.text),
            Swatch("A cell's number is its lane. Shades change every 16 lanes"),
        ]
    )
    label, gap = sheet.px(18), sheet.px(12)
    room, across = sheet.body, depth + rows
    high = min((room.h - 2 * label - gap // 2) // across, sheet.px(_LARGEST_CELL))
    wide = min((room.w * 70 // 100 - gap) // across, high * 3 // 2)
    high = min(high, wide)
    if high < 1:
        return sheet.picture()
    left, top = room.x + depth * wide + gap, room.y + 2 * label + gap // 2 + depth * high
    rects = (
        Rect(room.x, top, depth * wide, rows * high),
        Rect(left, room.y + label, rows * wide, depth * high),
        Rect(left, top, rows * wide, rows * high),
    )
    for tile, rect in zip((a, b, d), rects, strict=True):
        _tile(sheet, tile, block, lane, rect)
        shape = " × ".join(map(str, tile.places.shape[1:]))
        names = (f"{tile.name}: {shape}, in {tile.operand}", f"{tile.name}: {shape}", tile.name)
        sheet.write(names, rect._replace(y=rect.y - label, h=label), bold=True)
    marks = (
        rects[0]._replace(y=top + row * high, h=high),
        rects[1]._replace(x=left + column * wide, w=wide),
        Rect(left + column * wide, top + row * high, wide, high),
    )
    sheet.add(*(Box(mark.inset(-1), "", palette.text, 0, 2) for mark in marks))
    side = room.cut_left(rects[2].right - room.x + 2 * gap)[1]
    side = _lane_picker(sheet, d.lanes, lane, side)
    notes = [*_holdings((a, b, d), lane), *_sum(a, b, d, block, row, column)]
    if blocks > 1:
        notes += [("", False), (f"Product {block + 1} of {blocks}", True), ("All are made at once.", False)]
    for words, is_heading in notes:
        line, side = side.cut_top(sheet.px(19 if words else 10))
        if line.h >= sheet.text:
            sheet.write(words + "…", line, palette.text if is_heading else palette.muted, bold=is_heading)
    return sheet.picture()


def _shade(palette: Palette, lane: int) -> str:
    return mix(palette.surface, palette.units[Unit.MATRIX], 0.12 + 0.09 * (lane // 16))


def _tile(sheet: Sheet, tile: Tile, block: int, lane: int, rect: Rect) -> None:
    palette, hue = sheet.palette, sheet.palette.units[Unit.MATRIX]
    holders = (tile.places[block] % tile.lanes).tolist()
    wide, high = rect.w // len(holders[0]), rect.h // len(holders)
    size, own = min(int(wide * 0.76), int(high * 0.86), sheet.text), lane % tile.period
    fills = [hue if holder == own else _shade(palette, holder) for holder in range(tile.lanes)]
    quiet, on_own, numbers = mix(palette.muted, palette.text, 0.4), palette.ink_on(hue), []
    for y, line in zip(range(rect.y, rect.bottom, high), holders, strict=True):
        x = rect.x
        for fill, run in groupby(line, fills.__getitem__):
            start = x
            for holder in run:
                words, ink = (str(lane), on_own) if holder == own else (str(holder), quiet)
                numbers.append(Text(words, x + (wide + 1) / 2, y + (high + 1) / 2, size, ink))
                x += wide
            sheet.add(Box(Rect(start, y, x - start, high), fill))
    if high > 4:
        sheet.add(*(Box(rect._replace(x=x, w=1), palette.surface) for x in range(rect.x, rect.right, wide)))
        sheet.add(*(Box(rect._replace(y=y, h=1), palette.surface) for y in range(rect.y, rect.bottom, high)))
    if size >= _LEAST_TEXT:
        sheet.add(*numbers)
    sheet.spots.append(Spot(rect, find=partial(_element, tile, block, rect)))


def _element(tile: Tile, block: int, rect: Rect, across: float, down: float) -> Spot:
    row, column = int(down * tile.places.shape[1]), int(across * tile.places.shape[2])
    result, lane = divmod(int(tile.places[block, row, column]), tile.lanes)
    return Spot(rect, tile.describe(block, row, column), Pick(lane, result if tile.name == "D" else None))


def _lane_picker(sheet: Sheet, lanes: int, chosen: int, rect: Rect) -> Rect:
    """Returns the room under it."""
    palette, hue = sheet.palette, sheet.palette.units[Unit.MATRIX]
    title, rect = rect.cut_top(sheet.px(18))
    sheet.write("The wave's lanes", title, bold=True)
    side = min(rect.w // 16, sheet.px(24), rect.h * 16 // lanes)
    for lane in range(lanes):
        square = Rect(rect.x + lane % 16 * side, rect.y + lane // 16 * side, side - 1, side - 1)
        sheet.add(Box(square, hue if lane == chosen else _shade(palette, lane)))
        if (size := min(int(side * 0.72), sheet.small)) >= _LEAST_TEXT:
            sheet.write(
                str(lane), square, palette.ink_on(hue) if lane == chosen else palette.muted, 0.5, size
            )
        sheet.spot(square, f"Show what lane {lane} holds", Pick(lane))
    return rect.cut_top(lanes // 16 * side + sheet.px(10))[1]


def _holdings(tiles: tuple[Tile, ...], lane: int) -> Iterator[tuple[str, bool]]:
    yield f"Lane {lane} holds", True
    for tile in tiles:
        held = tile.held_by(lane)
        count = len(np.unique(tile.places[held]))
        _, rows, columns = (np.unique(indices) for indices in held.nonzero())
        where = f"row {rows[0]}" if len(rows) == 1 else f"column {columns[0]}" if len(columns) == 1 else ""
        yield f"{count} value{'s' * (count != 1)} of {tile.name}" + f", in {where}" * bool(where), False
    if (period := tiles[0].period) < tiles[0].lanes:
        yield f"A and B repeat every {period} lanes.", False


def _sum(a: Tile, b: Tile, d: Tile, block: int, row: int, column: int) -> Iterator[tuple[str, bool]]:
    def lanes(places: NDArray[np.int64]) -> str:
        found = np.unique(places % d.lanes).tolist()
        return f"lane{'s' * (len(found) > 1)} {(' and ' if len(found) == 2 else ', ').join(map(str, found))}"

    yield "", False
    yield f"D[{row}, {column}], in {d.register(int(d.places[block, row, column]))}, is", True
    yield f"row {row} of A, from {lanes(a.places[block, row])},", False
    yield f"times column {column} of B, from {lanes(b.places[block, :, column])},", False
    yield "plus C, which is laid out like D.", False
