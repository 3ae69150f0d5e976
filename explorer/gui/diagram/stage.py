"""The visible part of a scene as a pixmap, in which a frame redraws only the blocks that changed."""

from collections.abc import Iterator

from PySide6.QtCore import QPoint, QSize
from PySide6.QtGui import QColor, QPainter, QPixmap

from explorer.drawing.animator import Animator
from explorer.drawing.blocks import Block, Scene
from explorer.drawing.geometry import Rect
from explorer.drawing.hive_wires import draw_wires
from explorer.drawing.look import Look
from explorer.drawing.moment import Moment
from explorer.drawing.palette import Palette
from explorer.drawing.reading import DARK, Reading
from explorer.drawing.shapes import Shape
from explorer.drawing.simd.stages import draw_stages
from explorer.gui.diagram.painting import paint, paint_quickly, stamp_text

_MOST_SPRITE_PIXELS = 8_000_000


class Stage:
    """Works in device pixels. Thousands of blocks look alike, so each appearance is cached as a sprite."""

    def __init__(self, scene: Scene, palette: Palette, size: QSize) -> None:
        self.scene = scene
        self.pixmap = QPixmap(size)
        self.readings: dict[Block, Reading] = {}  # as drawn
        self._look = Look(palette, scene.metrics)
        self._animator = Animator(scene)
        self._backdrops = self._look.backdrops(scene)
        self._window: Rect | None = None
        self._shown: Moment | None = None
        self._visible: dict[Block, tuple[int, int, dict[Reading, QPixmap]]] = {}  # x, y and its sprites
        self._sprites: dict[object, dict[Reading, QPixmap]] = {}
        self._sprite_pixels = 0

    def show(self, moment: Moment | None, origin: QPoint) -> None:
        """`origin` is the point of the scene at the pixmap's corner."""
        window = Rect(origin.x(), origin.y(), self.pixmap.width(), self.pixmap.height())
        if window == self._window and moment is self._shown:
            return
        if self._sprite_pixels > _MOST_SPRITE_PIXELS:
            for sprites in self._sprites.values():
                sprites.clear()
            self._sprite_pixels = 0
        with QPainter(self.pixmap) as painter:
            readings = list(self._animator.read(moment))
            panels = self._panels(moment)
            if window != self._window or panels:
                self._draw_scenery(painter, window)
            drawn, visible = self.readings, self._visible
            for block, reading in readings:
                if drawn.get(block) != reading and block in visible:
                    drawn[block] = reading
                    x, y, sprites = visible[block]
                    wordless = reading._replace(notes=()) if reading.notes else reading
                    sprite = sprites.get(wordless)
                    if sprite is None:
                        sprite = sprites[wordless] = self._sprite(block, wordless)
                    painter.drawPixmap(x, y, sprite)
                    if block.lettering.note:
                        for text in self._look.words(block, reading):
                            stamp_text(painter, text, window.x, window.y)
            paint_quickly(painter, panels, window.x, window.y)
        self._window, self._shown = window, moment

    def shapes(self) -> Iterator[Shape]:
        """What the pixmap shows, in the scene's coordinates."""
        yield from self._look.scene(self.scene, self.readings)
        yield from self._panels(self._shown)

    def _panels(self, moment: Moment | None) -> list[Shape]:
        scene, palette = self.scene, self._look.palette
        return [
            *draw_stages(scene, moment, palette),
            *draw_wires(scene, moment, palette, self._animator.steps),
        ]

    def _draw_scenery(self, painter: QPainter, window: Rect) -> None:
        painter.fillRect(self.pixmap.rect(), QColor(self._look.palette.surface))
        self.readings.clear()
        self._visible.clear()
        painter.save()
        painter.translate(-window.x, -window.y)
        for block, backdrop in self._backdrops.items():
            rect = block.rect
            if rect.overlap(window).is_empty:
                continue
            if block.gauge:
                kind = (
                    block.topic,
                    block.gauge,
                    block.style,
                    block.level,
                    block.upright,
                    block.backwards,
                    block.cells,
                    block.outlined,
                )
                words = bool(block.lettering.lines) if block.lettering.note else block.lettering
                key = (kind, rect.w, rect.h, words, backdrop)
                self._visible[block] = (
                    rect.x - window.x,
                    rect.y - window.y,
                    self._sprites.setdefault(key, {}),
                )
            else:
                paint(painter, self._look.block(block, DARK, backdrop))
        painter.restore()

    def _sprite(self, block: Block, reading: Reading) -> QPixmap:
        rect, backdrop = block.rect, self._backdrops[block]
        self._sprite_pixels += rect.w * rect.h + 200  # 200 stands for a pixmap's own overhead
        sprite = QPixmap(rect.w, rect.h)
        sprite.fill(QColor(backdrop))
        with QPainter(sprite) as painter:
            painter.translate(-rect.x, -rect.y)
            # A note changes far more often than its background, so its text is drawn over the sprite.
            paint(
                painter,
                (self._look.body if block.lettering.note else self._look.block)(block, reading, backdrop),
            )
        return sprite
