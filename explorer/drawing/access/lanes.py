"""One access: what its lanes ask for, and where that lies in the buffer."""

from explorer.drawing.access import words
from explorer.drawing.access.banks import bank_legend, bank_verdict, draw_banks, services
from explorer.drawing.access.buffer_map import draw_buffer
from explorer.drawing.access.elements import footprint
from explorer.drawing.access.lines import draw_lines, line_legend, line_verdict
from explorer.drawing.access.parts import headed
from explorer.drawing.access.texels import draw_texels, texel_legend, texels_of
from explorer.drawing.palette import Palette
from explorer.drawing.shapes import Picture, Size
from explorer.engine.access import MemoryAccess


def draw_access(
    access: MemoryAccess, size: Size, palette: Palette, scale: float = 1, picked: int | None = None
) -> Picture:
    """`picked` is one of its requests, which is outlined. A click on a line reports that index."""
    active = int((access.addresses >= 0).sum())
    if access.requests:
        verdict, legend = line_verdict(access), line_legend(palette)
    elif access.passes and services(access):
        verdict, legend = bank_verdict(access), bank_legend(access, palette)
    else:
        lanes = words.counted(active, "lane")
        verdict = [
            f"The GDS serves {lanes}, with no cache on the way" if active else "No lane touches memory"
        ]
        legend = []
    sheet = headed(words.title(access), verdict, words.whose(access), size, palette, scale)
    if not legend:
        return sheet.picture()
    texels = texels_of(access)
    sheet.legend(legend + (texel_legend(palette) if texels else []))
    if texels:
        area, beside = sheet.body.split([50, 50], sheet.px(22), sheet.body.w > sheet.body.h)
        draw_texels(sheet, beside, texels)
        draw_lines(sheet, area, access, picked)
        return sheet.picture()
    if not access.requests:
        draw_banks(sheet, sheet.body, access)
        return sheet.picture()
    area, found = sheet.body, footprint(access)
    if found and area.w >= max(sheet.px(560), 1.05 * area.h):
        area, beside = area.columns([68, 32], sheet.px(26))
        draw_buffer(sheet, beside, found)
    elif found and area.h >= sheet.px(440):
        area, below = area.rows([68, 32], sheet.px(14))
        draw_buffer(sheet, below, found)
    draw_lines(sheet, area, access, picked)
    return sheet.picture()
