"""A listing as a grid with a column for each ALU: x, y, z, w and t, or the two of dual issue."""

import numpy as np
from numpy.typing import NDArray

from explorer.drawing.geometry import Rect
from explorer.drawing.layout.simd import slot_letters
from explorer.drawing.palette import Palette, Unit, mix
from explorer.drawing.shapes import Box, Picture, Size
from explorer.drawing.sheet import Sheet, Swatch, grown
from explorer.drawing.simd.scroll import Miniature, Row, draw_miniature, window
from explorer.drawing.simd.wording import in_brief, operations
from explorer.hardware import Gpu
from explorer.isa.kinds import Kind
from explorer.isa.program import Instruction, Program


def has_bundles(gpu: Gpu) -> bool:
    return gpu.is_vliw or gpu.issue.dual_issue


class Bundles:
    """`executions` counts each instruction's in a run, if there was one."""

    def __init__(self, gpu: Gpu, program: Program, executions: NDArray[np.int64] | None = None) -> None:
        self.gpu, self.program = gpu, program
        self.columns = slot_letters(gpu) or "12"
        # Hints take no issue cycle, and would pull the pairs apart.
        self.pcs = [pc for pc, each in enumerate(program.instructions) if each.idle_turns >= 0]
        self.instructions = [program.instructions[pc] for pc in self.pcs]
        self.cells = [self._cells(each) for each in self.instructions]
        filled = np.array([[column in cells for column in self.columns] for cells in self.cells])
        self.miniature = Miniature(filled)
        self.executions = executions[self.pcs] if executions is not None and executions.any() else None
        weights = filled.any(axis=1) * (1 if self.executions is None else self.executions)
        self.mean = float(filled.sum(axis=1) @ weights / weights.sum()) if weights.any() else 0.0
        self.hottest = int(weights.argmax())

    def _cells(self, instruction: Instruction) -> dict[str, str]:
        if not instruction.slots and instruction.kind != Kind.VECTOR:
            return {}
        cells = operations(instruction)
        if (
            instruction.dual_rate
            and len(cells) == 1
            and self.program.resources.wave_size > self.gpu.cu.wave_size
        ):
            cells["2"] = cells["1"]  # the upper half of a wave64
        return cells

    def row_of(self, pc: int) -> int:
        return min(int(np.searchsorted(self.pcs, pc)), len(self.pcs) - 1)

    def describe(self, row: int) -> str:
        cells, instruction = self.cells[row], self.instructions[row]
        lines = [f"{column}: {text}" for column, text in cells.items()] or [in_brief(instruction)]
        if self.executions is not None:
            lines.append(f"Issued {self.executions[row]:,} times")
        return "\n".join(lines)


def bundle_grid(
    bundles: Bundles, focus: int, current: int | None, size: Size, palette: Palette, scale: float = 1
) -> Picture:
    """It shows the rows around `focus`, and marks `current`."""
    is_vliw, columns = bundles.gpu.is_vliw, bundles.columns
    sheet = Sheet("VLIW bundles" if is_vliw else "Dual issue", size, palette, grown(size, scale))
    hue, small, noun = palette.units[Unit.VECTOR], sheet.small, "bundle" if is_vliw else "vector instruction"
    sheet.heading(
        f"The average {noun} fills {bundles.mean:.1f} of {len(columns)} ALUs",
        "in the listing" if bundles.executions is None else "over the run",
    )
    forwarding = [Swatch("PV and PS are the results of the bundle before; KC is a constant")] * is_vliw
    sheet.legend(
        [
            Swatch("works", _fill(palette, hue), hue),
            Swatch("idles", palette.surface, palette.border),
            *forwarding,
        ]
    )
    pitch = sheet.px(32 if is_vliw else 22)
    head, body = sheet.body.cut_top(sheet.px(20))
    whole, _, lines, grid, times = body.columns(
        [6, 1.5, 4, 82, 7 * (bundles.executions is not None)], sheet.px(6)
    )
    shown = window(len(bundles.cells), focus, body.h // pitch)
    if not shown:
        return sheet.picture()
    rows = Rect(lines.x, body.y, body.right - lines.x, len(shown) * pitch)
    for words, column, anchor in (("All", whole, 0.5), ("Line", lines, 0.5), ("Issued", times, 1)):
        sheet.write(words, column._replace(y=head.y, h=head.h), palette.muted, anchor, small)
    slots = grid.columns(len(columns), sheet.px(3))
    for name, slot in zip(columns, slots, strict=True):
        sheet.write(
            name if is_vliw else f"ALU {name}", slot._replace(y=head.y, h=head.h), anchor=0.5, bold=True
        )
    draw_miniature(sheet, bundles.miniature, hue, whole, shown, rows, bundles.describe)
    for place, row in enumerate(shown):
        band = rows._replace(y=body.y + place * pitch, h=pitch - sheet.px(3))
        instruction, cells = bundles.instructions[row], bundles.cells[row]
        line, across, count, *parts = (
            each._replace(y=band.y, h=band.h) for each in (lines, grid, times, *slots)
        )
        sheet.write(str(instruction.source_line or ""), line, palette.faint, 0.5, small)
        if bundles.executions is not None:
            sheet.write(f"{bundles.executions[row]:,}", count, palette.muted, 1, small)
        if cells:
            for name, part in zip(columns, parts, strict=True):
                _cell(sheet, cells.get(name, ""), part, is_vliw)
        else:
            sheet.add(Box(across._replace(w=sheet.px(3)), palette.kinds[instruction.kind]))
            sheet.write(in_brief(instruction) + "…", across.inset(sheet.px(9), 0), palette.muted, size=small)
        if row == current:
            sheet.add(Box(band.inset(-2), "", palette.text, sheet.px(4), 2))
        sheet.spot(band, bundles.describe(row), Row(row))
    return sheet.picture()


def _fill(palette: Palette, hue: str) -> str:
    return mix(palette.surface, hue, 0.3 if palette.is_dark else 0.2)


def _cell(sheet: Sheet, text: str, rect: Rect, has_two_lines: bool) -> None:
    palette, inside = sheet.palette, rect.inset(sheet.px(5), sheet.px(1))
    if not text:
        sheet.add(Box(rect, "", palette.border, sheet.px(3)))
        return
    hue = palette.units[Unit.LDS if text.startswith("LDS_") else Unit.VECTOR]
    sheet.add(Box(rect, _fill(palette, hue), hue, sheet.px(3)))
    name, _, operands = text.partition(" ")
    if has_two_lines:
        inside, rest = inside.rows(2)
    used = sheet.write(name + "…", inside, size=sheet.small, bold=True)
    if not has_two_lines:
        rest = inside.cut_left(used + sheet.px(6))[1]
    sheet.write(operands + "…", rest, size=sheet.px(11))
