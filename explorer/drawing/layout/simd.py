"""The inside of a SIMD, as frames and panels. `simd/stages.py` fills the panels at each moment."""

from explorer.drawing.blocks import Style
from explorer.drawing.geometry import Rect
from explorer.drawing.layout.sketch import Sketch
from explorer.hardware import Gpu, format_size

_LEAST_LINES_FOR_HISTORY = 29


def slot_letters(gpu: Gpu) -> str:
    return "xyzwt"[: gpu.cu.vliw_slots] if gpu.is_vliw else ""


def simd_detail(sketch: Sketch, simd: int) -> None:
    """`simd` is numbered over the whole chip."""
    gap, line = sketch.gap(5), sketch.line_height
    stages, history = sketch.area.rows([68, 32 * (sketch.area.h >= _LEAST_LINES_FOR_HISTORY * line)], gap)
    waves, right = stages.columns([44, 53], sketch.gap(24))
    units, registers = right.rows([max(right.h - 3.1 * line, 1), 3.1 * line], gap)
    _wave_table(sketch, waves, simd)
    _units(sketch, units, simd)
    register_file(sketch, registers, simd, margin=3)
    if not history.is_empty:
        frame = sketch.frame("instruction", history, simd, margin=5)
        frame.add("instruction", Style.PANEL, frame.area, span=simd)


def _under_a_heading(frame: Sketch) -> Rect:
    return frame.area.cut_top(round(frame.line_height * 1.25))[1]


def _wave_table(sketch: Sketch, rect: Rect, simd: int) -> None:
    gpu, frame = sketch.gpu, sketch.frame("sequencer", rect, simd, margin=5)
    area, count = _under_a_heading(frame), gpu.usable_wave_slots
    gap = sketch.gap(2) if area.h > count * sketch.line_height * 1.2 else sketch.metrics.hairline
    # Rows of one height get text of one size.
    rows = area._replace(h=max((area.h + gap) // count * count - gap, 0)).rows(count, gap)
    for slot, row in enumerate(rows, simd * gpu.cu.wave_slots):
        frame.add("wave_slot", Style.PANEL, row, span=slot)


def _units(sketch: Sketch, rect: Rect, simd: int) -> None:
    """A row for each unit that a wave can be issued to. Its right end is for the unit's results."""
    gpu, frame = sketch.gpu, sketch.frame("simd", rect, simd, margin=5)
    cu = simd // gpu.cu.simds
    rows = [
        ("lane", simd, 10 if gpu.is_vliw else 7.5),
        ("transcendental", simd, gpu.issue.transcendental_unit),
        ("matrix", simd, bool(gpu.matrix and gpu.matrix.own_unit)),
        ("scalar", cu, not gpu.is_vliw),
        ("lds", cu, not gpu.is_vliw),
        ("address", cu, 1),
        ("branch", cu, 1),
    ]
    parts = _under_a_heading(frame).rows([weight for *_, weight in rows], sketch.gap(2.5))
    for (topic, span, weight), part in zip(rows, parts, strict=True):
        if weight:
            frame.add(topic, Style.PANEL, part, span=span)


def register_file(sketch: Sketch, rect: Rect, simd: int, margin: float = 3) -> None:
    gpu, files = sketch.gpu, sketch.gpu.registers
    size = format_size(files.vgprs * files.vgpr_bytes * gpu.cu.wave_size)
    if files.accumulation_vgprs:
        size = f"{size} + {format_size(files.accumulation_vgprs * 4 * gpu.cu.wave_size)} accumulation|{size}"
    titles = "Registers|GPRs" if gpu.is_vliw else "Vector registers|VGPRs"
    frame = sketch.frame("vgprs", rect, simd, margin).headed(titles, size, "vgprs_taken")
    frame.unit("vgprs", frame.area, simd)
