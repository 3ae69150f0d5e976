"""One wave's EXEC mask over time, as lanes by instructions."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from explorer.drawing.geometry import Rect
from explorer.drawing.meters import LANE_KINDS
from explorer.drawing.palette import UNIT_OF, Palette, Unit, mix
from explorer.drawing.reading import percent
from explorer.drawing.shapes import Box, Picture, Size
from explorer.drawing.sheet import Sheet, Swatch, grown
from explorer.drawing.simd.scroll import Miniature, Row, draw_miniature, window
from explorer.drawing.simd.wording import in_brief
from explorer.isa.program import Instruction, Program


def most_divergent(issues: NDArray[np.void]) -> int:
    """The wave that runs under the most different masks. Of equals, it is the first."""
    order = np.lexsort((issues["exec_mask"], issues["wave"]))
    waves, masks = issues["wave"][order], issues["exec_mask"][order]
    is_new = np.append(True, (waves[1:] != waves[:-1]) | (masks[1:] != masks[:-1]))
    numbers, counts = np.unique(waves[is_new], return_counts=True)
    return int(numbers[counts.argmax()])


class WaveLife:
    """Every instruction that one wave issued, from its CU's trace."""

    def __init__(self, issues: NDArray[np.void], programs: Sequence[Program], wave: int) -> None:
        self.wave, self.issues = wave, issues[issues["wave"] == wave]
        self.program = programs[self.issues["dispatch"][0]]
        self.lanes = self.program.resources.wave_size
        masks = self.issues["exec_mask"].astype("<i8").view(np.uint8).reshape(-1, 8)
        self.on = np.unpackbits(masks, axis=1, bitorder="little")[:, : self.lanes].astype(bool)
        self.counts = self.on.sum(axis=1)
        self.miniature = Miniature(self.on)
        uses_lanes = np.array([each.kind in LANE_KINDS for each in self.program.instructions])
        working = self.counts[uses_lanes[self.issues["pc"]]]
        self.share = float(working.mean()) / self.lanes if len(working) else float("nan")
        # The instruction that switches most lanes off, but not all.
        self.widest_branch = int(np.append(np.diff(self.counts) * (self.counts[1:] > 0), 0).argmin())

    def instruction(self, row: int) -> Instruction:
        instruction: Instruction = self.program.instructions[self.issues["pc"][row]]
        return instruction

    def row_at(self, cycle: int) -> int | None:
        """The last instruction issued before the cursor. None outside the wave's life."""
        cycles = self.issues["cycle"]
        return int(cycles.searchsorted(cycle)) - 1 if cycles[0] < cycle <= cycles[-1] + 1 else None

    def describe(self, row: int) -> str:
        return (
            f"Instruction {row + 1:,} of {len(self.issues):,}, in cycle {self.issues['cycle'][row]:,}\n"
            f"{in_brief(self.instruction(row))}\n{self.counts[row]} of {self.lanes} lanes on"
        )


def mask_history(
    life: WaveLife, focus: int, current: int | None, size: Size, palette: Palette, scale: float = 1
) -> Picture:
    """It shows the rows around `focus`, and marks `current`."""
    sheet = Sheet("Lanes that work, instruction by instruction", size, palette, grown(size, scale))
    count, small = len(life.issues), sheet.small
    use = f"on average {percent(life.share)} of its lanes are on when it uses them"
    sheet.heading(f"Wave {life.wave}: {count:,} instructions", (use, f"{percent(life.share)} of lanes on"))
    shown_units = dict.fromkeys(
        UNIT_OF[each.kind] for each in life.program.instructions if each.kind in LANE_KINDS
    )
    sheet.legend(
        [
            Swatch("Lane on:"),
            *(Swatch(unit.value, palette.units[unit]) for unit in Unit if unit in shown_units),
            Swatch("instruction without lanes", _bystander(palette)),
            Swatch("lane off", palette.raised, palette.border),
        ]
    )
    pitch = sheet.px(18)
    head, body = sheet.body.cut_top(pitch)
    weights, gap = [19, 1.5, 4, 26, 44, 8], sheet.px(6)
    whole, _, lines, texts, grid, counts = body.columns(weights, gap)
    shown = window(count, focus, body.h // pitch)
    if not shown:
        return sheet.picture()
    grid = grid._replace(w=grid.w // life.lanes * life.lanes or grid.w, h=len(shown) * pitch)
    rows = Rect(lines.x, body.y, body.right - lines.x, grid.h)
    for words, column in (
        ("Its whole life", whole),
        ("Line", lines),
        ("Instruction", texts),
        ("Lanes on", counts),
    ):
        sheet.write(words, column._replace(y=head.y, h=head.h), palette.muted, size=small)
    for first in range(0, life.lanes, 16):
        quarter = Rect(grid.x + grid.w * first // life.lanes, head.y, grid.w * 16 // life.lanes, head.h)
        sheet.write((f"lane {first}", str(first)), quarter, palette.muted, size=small)
    draw_miniature(sheet, life.miniature, palette.units[Unit.VECTOR], whole, shown, rows, life.describe)
    sheet.add(Box(grid, palette.raised))
    for place, row in enumerate(shown):
        y, instruction = body.y + place * pitch, life.instruction(row)
        line, text, cells, note = (part._replace(y=y, h=pitch) for part in (lines, texts, grid, counts))
        change = int(life.counts[row + 1] - life.counts[row]) if row + 1 < count else 0
        is_switch = row + 1 < count and bool((life.on[row] != life.on[row + 1]).any())
        uses_lanes = instruction.kind in LANE_KINDS
        ink = palette.text if uses_lanes or is_switch else palette.muted
        sheet.write(str(instruction.source_line or ""), line, palette.faint, 0.5, small)
        sheet.write(in_brief(instruction) + "…", text, ink, size=small, bold=is_switch)
        _cells(
            sheet, life.on[row], cells, palette.kinds[instruction.kind] if uses_lanes else _bystander(palette)
        )
        words = f"{life.counts[row]} → {life.counts[row] + change}" if is_switch else str(life.counts[row])
        sheet.write(words, note, ink, size=small, bold=is_switch)
        sheet.spot(rows._replace(y=y, h=pitch), life.describe(row), Row(row))
    if grid.w >= 4 * life.lanes:
        edges = (grid.x + grid.w * lane // life.lanes for lane in range(1, life.lanes))
        sheet.add(*(Box(Rect(x, grid.y, 1, grid.h), palette.surface) for x in edges))
    sheet.add(*(Box(Rect(grid.x, y, grid.w, 1), palette.surface) for y in range(grid.y, grid.bottom, pitch)))
    if current is not None and current in shown:
        marked = rows._replace(y=body.y + (current - shown.start) * pitch, h=pitch + 1)
        sheet.add(Box(marked, "", palette.text, sheet.px(3), 2))
    return sheet.picture()


def _bystander(palette: Palette) -> str:
    return mix(palette.raised, palette.muted, 0.4)


def _cells(sheet: Sheet, on: NDArray[np.bool_], rect: Rect, colour: str) -> None:
    for run in re.finditer(b"\x01+", on.tobytes()):
        left, right = (rect.x + rect.w * lane // len(on) for lane in run.span())
        sheet.add(Box(Rect(left, rect.y, right - left, rect.h), colour))
