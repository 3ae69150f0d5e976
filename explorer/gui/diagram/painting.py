"""Drawing a picture's shapes with Qt."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby
from math import ceil
from typing import cast

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QImage, QPainter, QPainterPath, QPen, QPixmap

from explorer.drawing.shapes import CAP_HEIGHT, Box, Line, Picture, Polygon, Shape, Text
from explorer.gui import theme


@lru_cache(maxsize=4096)
def _colour(name: str, opacity: float = 1) -> QColor:
    colour = QColor(name)
    colour.setAlphaF(opacity)
    return colour


@lru_cache(maxsize=128)
def _font(size: int, bold: bool) -> QFont:
    font = theme.ui_font(size, bold)
    # Labels were fitted without kerning, and coloured fringes would show once a picture is scaled or turned.
    font.setKerning(False)
    font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    return font


def paint(painter: QPainter, shapes: Iterable[Shape]) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for shape in shapes:
        if isinstance(shape, Box):
            if not shape.rect.is_empty:
                _box(painter, shape)
        elif isinstance(shape, Text):
            _text(painter, shape)
        elif isinstance(shape, Line):
            _line(painter, shape)
        elif isinstance(shape, Polygon):
            _polygon(painter, shape)
        else:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(QRectF(*shape.rect), QImage.fromData(shape.png))


def _line(painter: QPainter, line: Line) -> None:
    if len(line.points) < 2:
        return
    shaft, head = line.shaft_and_head()
    path = QPainterPath(QPointF(*shaft[0]))
    if line.curved:
        for one, other, end in zip(shaft[1::3], shaft[2::3], shaft[3::3], strict=True):
            path.cubicTo(*one, *other, *end)
    else:
        for point in shaft[1:]:
            path.lineTo(*point)
    style = Qt.PenStyle.DashLine if line.dashed else Qt.PenStyle.SolidLine
    colour = _colour(line.colour, line.opacity)
    painter.strokePath(
        path, QPen(colour, line.width, style, Qt.PenCapStyle.FlatCap, Qt.PenJoinStyle.RoundJoin)
    )
    if head:
        _polygon(painter, head)


def _polygon(painter: QPainter, polygon: Polygon) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(_colour(polygon.fill, polygon.opacity))
    painter.drawPolygon([QPointF(*point) for point in polygon.points], Qt.FillRule.WindingFill)


def _box(painter: QPainter, box: Box) -> None:
    if not box.stroke and not box.radius:
        painter.fillRect(*box.rect, _colour(box.fill))
        return
    rect = QRectF(*box.rect)
    if box.stroke:
        pen = QPen(_colour(box.stroke), box.weight)
        if box.dashed:
            pen.setStyle(Qt.PenStyle.DashLine)
        painter.setPen(pen)
        rect.adjust(box.weight / 2, box.weight / 2, -box.weight / 2, -box.weight / 2)
    else:
        painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(_colour(box.fill) if box.fill else Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(rect, box.radius, box.radius)


def _text(painter: QPainter, text: Text) -> None:
    painter.setFont(_font(text.size, text.bold))
    painter.setPen(_colour(text.colour))
    before, drop = text.width * text.anchor, text.size * CAP_HEIGHT / 2
    if not text.turned:
        painter.drawText(QPointF(text.x - before, round(text.y + drop)), text.text)
        return
    painter.save()
    painter.translate(round(text.x + drop), text.y + before)
    painter.rotate(-90)
    painter.drawText(0, 0, text.text)
    painter.restore()


@lru_cache(maxsize=2048)
def _stamp(words: str, size: int, colour: str, bold: bool, turned: bool) -> tuple[QPixmap, float]:
    """The text on a transparent pixmap, indented by half its size and centred vertically; its width."""
    text = Text(words, size // 2, size, size, colour, 0, bold)
    length = ceil(text.width) + size
    if turned:
        text = text._replace(x=size, y=length - size // 2, turned=True)
    pixmap = QPixmap(2 * size, length) if turned else QPixmap(length, 2 * size)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        _text(painter, text)
    return pixmap, text.width


def stamp_text(painter: QPainter, text: Text, left: int, top: int) -> None:
    """As `paint` would draw it on an unscaled pixmap with its corner at (left, top), but faster."""
    size = text.size
    pixmap, width = _stamp(text.text, size, text.colour, text.bold, text.turned)
    before, drop = width * text.anchor, size * CAP_HEIGHT / 2
    if text.turned:
        x, y = round(text.x + drop) - round(size + drop), round(text.y + before) - pixmap.height() + size // 2
    else:
        x, y = round(text.x - before) - size // 2, round(text.y + drop) - round(size + drop)
    painter.drawPixmap(x - left, y - top, pixmap)


def paint_quickly(painter: QPainter, shapes: Iterable[Shape], left: int = 0, top: int = 0) -> None:
    """For shapes that are drawn anew in every frame, on a pixmap like that of `stamp_text`."""
    painter.translate(-left, -top)
    for is_text, run in groupby(shapes, lambda shape: isinstance(shape, Text)):
        if is_text:
            for text in run:
                stamp_text(painter, cast(Text, text), 0, 0)
        else:
            paint(painter, run)
    painter.translate(left, top)


def to_image(picture: Picture, scale: float = 1) -> QImage:
    image = QImage(round(picture.width * scale), round(picture.height * scale), QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        painter.scale(image.width() / picture.width, image.height() / picture.height)
        paint(painter, picture.shapes)
    return image
