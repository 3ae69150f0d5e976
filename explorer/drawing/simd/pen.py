"""Small marks for the rows of a SIMD's picture."""

from collections.abc import Sequence

from explorer.drawing.blocks import Metrics
from explorer.drawing.geometry import Rect
from explorer.drawing.palette import Palette, mix
from explorer.drawing.shapes import Box
from explorer.drawing.sheet import Sheet
from explorer.drawing.typeface import text_width


class Pen(Sheet):
    """Draws over a scene, in its coordinates and its size of text."""

    def __init__(self, palette: Palette, metrics: Metrics, selected: int | None, highest_wave: int) -> None:
        super().__init__("", (0, 0), palette, metrics.text / 13)
        self.shapes.clear()
        self.metrics, self.selected = metrics, selected
        self.small = max(self.small, metrics.least_text)
        self.pad = self.px(5)
        self.chip_width = round(text_width("0" * max(len(str(highest_wave)), 3), self.small)) + 2 * self.px(4)
        self.well = mix(palette.surface, palette.window, 0.8) if palette.is_dark else palette.surface
        self.off = mix(self.well, palette.text, 0.08)

    def say(
        self, forms: str | Sequence[str], rect: Rect, colour: str = "", anchor: float = 0, bold: bool = False
    ) -> int:
        """In the largest size that the row is high enough for. If there is none, it writes nothing."""
        size = min(self.small, int(rect.h / 1.12))
        return self.write(forms, rect, colour, anchor, size, bold) if size >= self.metrics.least_text else 0

    def box(self, rect: Rect, fill: str, stroke: str = "") -> None:
        self.add(Box(rect, fill, stroke, min(self.px(3), rect.h // 5, rect.w // 5), self.metrics.hairline))

    def pill(self, forms: str | Sequence[str], rect: Rect, fill: str) -> None:
        self.box(rect, fill)
        self.say(forms, rect.inset(self.pad, 0), self.palette.ink_on(fill))

    def wave(self, number: int, row: Rect) -> Rect:
        """A wave's number at the start of a row; that of the selected one is inverted. Returns the rest."""
        chip, rest = row.cut_left(self.chip_width)
        is_selected, palette = number == self.selected, self.palette
        self.box(chip, palette.text if is_selected else mix(self.well, palette.text, 0.16))
        self.say(str(number), chip, palette.surface if is_selected else palette.text, 0.5, is_selected)
        return rest.cut_left(self.px(3))[1]

    def tint(self, hue: str, share: float = 0.3) -> str:
        return mix(self.well, hue, share)
