"""Where the triangles and their pixels went, stage by stage."""

from typing import NamedTuple

from explorer.drawing.access.parts import caption, idle_colour, waste_colour, whole
from explorer.drawing.access.words import counted
from explorer.drawing.geometry import Rect
from explorer.drawing.palette import Unit, mix
from explorer.drawing.shapes import Box, Polygon
from explorer.drawing.sheet import Sheet
from explorer.engine.activity import Activity
from explorer.hardware import format_size


class Stage(NamedTuple):
    name: str
    unit: Unit
    noun: str  # what it passes on
    kept: int
    lost: int
    loss: str  # a word for those
    tip: str


def stages(totals: Activity) -> list[Stage]:
    def total(block: str, *counters: str) -> list[int]:
        return [int(totals.count(block, counter).sum()) for counter in counters]

    draws, vertices, triangles, clipped, culled, drawn = total(
        "geometry", "draws", "vertices", "triangles", "clipped", "culled", "drawn"
    )
    covered, hidden, early, shaded, quads, waves = total(
        "raster", "covered", "hidden", "failed_early", "shaded", "quads", "waves"
    )
    discarded, late, written, blended = total("back_end", "discarded", "failed_late", "written", "blended")
    tips = (
        f"{counted(draws, 'draw')}, for which the CUs shade {counted(vertices, 'vertex', 'vertices')}.",
        f"Culled: facing away, off the screen or between pixels. {clipped:,} had to be cut.",
        f"The pixels inside the triangles: {covered / max(drawn, 1):,.1f} for each.",
        f"{hidden:,} were dropped with their whole tile, and {early:,} one by one.",
        f"{counted(quads, 'quad')} in {counted(waves, 'wave')}. A helper lane runs, but writes nothing.",
        f"{discarded:,} were discarded by their shader, and {late:,} failed the depth test after it.\n"
        f"{blended:,} were blended.",
    )
    rows = (
        ("Vertex shader", Unit.VECTOR, "triangle", triangles, 0, ""),
        ("Clip and cull", Unit.CONTROL, "triangle", drawn, culled, "culled"),
        ("Rasterisers", Unit.CONTROL, "pixel", covered, 0, ""),
        ("Early depth", Unit.CONTROL, "pixel", covered - hidden - early, hidden + early, "hidden"),
        ("Pixel shader", Unit.VECTOR, "pixel", shaded, 4 * quads - shaded, "helpers"),
        ("Back ends", Unit.CONTROL, "pixel", written, discarded + late, "dropped"),
    )
    return [Stage(*row, tip) for row, tip in zip(rows, tips, strict=True)]


def draw_funnel(sheet: Sheet, area: Rect, totals: Activity) -> None:
    """Triangles have one scale, and pixels another."""
    area = caption(sheet, area, "The way through the chip, for all draws so far", "The way through the chip")
    found, palette = stages(totals), sheet.palette
    most = {
        noun: max(max(each.kept + each.lost for each in found if each.noun == noun), 1)
        for noun in ("triangle", "pixel")
    }
    above: Rect | None = None
    for stage, row in zip(found, area.rows(len(found)), strict=True):
        name, rest = row.cut_left(sheet.px(88))
        track, figures = rest.columns([1, 1], sheet.px(8))
        thickness = max(min(round(row.h * 0.58), sheet.px(22)), 1)
        track = track._replace(y=row.y + (row.h - thickness) // 2, h=thickness)
        kept, lost = (track.w * count / most[stage.noun] for count in (stage.kept, stage.lost))
        bar = whole(track.x, track.y, kept, track.h)
        sheet.add(Box(track, mix(palette.surface, idle_colour(palette), 0.6)))
        if above and stage.kept:
            flow = [(above.x, above.bottom), (above.right, above.bottom), (bar.right, bar.y), (bar.x, bar.y)]
            sheet.add(Polygon(flow, palette.muted, 0.22))
        if stage.lost:
            sheet.add(Box(whole(track.x + kept, track.y, lost, track.h), waste_colour(palette)))
        if stage.kept:
            sheet.add(Box(bar, palette.units[stage.unit]))
        above = bar if stage.kept else None
        if row.h >= sheet.small:
            sheet.write(stage.name, name, size=sheet.small)
            _write_figures(sheet, stage, figures)
        sheet.spot(
            row, f"{stage.name}: {_passed(stage)}{f', {_lost(stage)}' * bool(stage.lost)}\n{stage.tip}"
        )


def _passed(stage: Stage) -> str:
    return counted(stage.kept, stage.noun)


def _lost(stage: Stage) -> str:
    return f"{stage.lost:,} {stage.loss.removesuffix('s') if stage.lost == 1 else stage.loss}"


def _write_figures(sheet: Sheet, stage: Stage, place: Rect) -> None:
    ink, forms = mix(sheet.palette.muted, sheet.palette.error, 0.65), [_passed(stage), f"{stage.kept:,}"]
    if stage.lost and place.h >= 2 * sheet.px(13):
        place, below = place.inset(0, (place.h - 2 * sheet.px(13)) // 2).rows(2)
        sheet.write(_lost(stage), below, ink, size=sheet.px(11))
        sheet.write(forms, place, size=sheet.small)
        return
    used = sheet.write(forms, place, size=sheet.small)
    if stage.lost:
        sheet.write(_lost(stage), place.cut_left(used + sheet.px(6))[1], ink, size=sheet.px(11))


def draw_savings(sheet: Sheet, area: Rect, totals: Activity) -> None:
    """What the compressed surfaces have really moved, since a block that stays in L2 moves nothing."""
    plain, stored, partial = (
        int(totals.count("compression", key).sum())
        for key in ("whole_bytes", "stored_bytes", "partial_reads")
    )
    area = caption(sheet, area, "Compressed surfaces' traffic below L2, so far", "Traffic below L2")
    area, palette = area._replace(h=min(area.h, sheet.px(84))), sheet.palette
    *rows, remark = area.rows(3)
    if remark.h < sheet.small:
        return
    bars = (
        ("At full size", plain, waste_colour(palette)),
        ("Compressed", stored, palette.units[Unit.MEMORY]),
    )
    for (label, size, fill), row in zip(bars, rows, strict=True):
        name, rest = row.cut_left(sheet.px(96))
        track, figure = rest.columns([2, 1], sheet.px(8))
        sheet.write(label, name, size=sheet.small)
        sheet.bar(track.inset(0, row.h // 5), size / max(plain, 1), fill, idle_colour(palette))
        sheet.write(format_size(size), figure, size=sheet.small)
        sheet.spot(row, f"{label}: {size:,} bytes, read and written.")
    said = (
        f"{counted(partial, 'block')} read for a partial write" if partial else "A block in L2 moves later."
    )
    sheet.write(said, remark, palette.muted, size=sheet.small)
