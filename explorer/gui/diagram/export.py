"""Diagrams and widgets as SVG, PDF, PNG and GIF files. None of it needs a display."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QBuffer, QCoreApplication, QEvent, QMarginsF, QPoint, QRect, QSize, QSizeF
from PySide6.QtGui import QColor, QImage, QPageSize, QPainter, QPdfWriter, QPen, QPicture
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QAbstractButton, QAbstractSpinBox, QApplication, QGraphicsView, QSlider, QWidget

from explorer.drawing.geometry import Rect
from explorer.drawing.palette import Palette
from explorer.drawing.shapes import Bitmap, Picture, Size
from explorer.drawing.sheet import blank_slide
from explorer.drawing.svg import to_svg
from explorer.errors import InputError
from explorer.gui import theme
from explorer.gui.diagram.gif import to_gif
from explorer.gui.diagram.painting import paint, to_image
from explorer.gui.diagram.portable_svg import make_portable
from explorer.gui.widgets.custom_paint import IS_CONTROL, shows_cursor
from explorer.gui.widgets.parts import Segments
from explorer.paths import write_atomically

STILL_FORMATS = (".svg", ".pdf", ".png")
FORMATS = (*STILL_FORMATS, ".gif")
_MOST_PIXELS = 250e6
_DOTS_PER_INCH = 96
_CONTROLS = (QAbstractButton, QSlider, Segments)


@cache
def ensure_application() -> QCoreApplication:
    """Qt needs an application to draw text. If there is none, starts one that opens no window."""
    return QApplication.instance() or QApplication(["gpu-explorer", "-platform", "offscreen"])


def check_format(path: Path, formats: Sequence[str] = FORMATS) -> str:
    if path.suffix.lower() not in formats:
        raise InputError(f"Cannot tell a format from '{path.name}'. End the name in {', '.join(formats)}.")
    return path.suffix.lower()


def check_scale(size: tuple[int, int], scale: float, frames: int = 1) -> None:
    if not (min(size) * scale >= 1 and size[0] * size[1] * scale * scale * frames <= _MOST_PIXELS):
        raise InputError(
            f"A scale of {scale:g} gives {frames} × {size[0] * scale:,.0f} × {size[1] * scale:,.0f} pixels; "
            f"an export may have from one to {_MOST_PIXELS / 1e6:g} million."
        )


def save_picture(picture: Picture, path: Path, scale: float = 1) -> None:
    """`scale` applies to PNG."""
    suffix = check_format(path, STILL_FORMATS)
    if suffix == ".svg":
        write_atomically(path, to_svg(picture).encode())
        return
    ensure_application()
    if suffix == ".pdf":
        size = QSize(picture.width, picture.height)
        write_atomically(path, _pdf(size, picture.title, lambda painter: paint(painter, picture.shapes)))
    else:
        check_scale((picture.width, picture.height), scale)
        write_atomically(path, _png(to_image(picture, scale)))


def save_film(frames: Iterable[QImage], path: Path) -> None:
    images = [_to_pillow(frame) for frame in frames]
    if not images:
        raise InputError("A GIF shows a timed run. Run a kernel first.")
    write_atomically(path, to_gif(images))


def save_widget(widget: QWidget, path: Path, title: str, scale: float = 2) -> None:
    """As it is on screen."""

    def draw(painter: QPainter) -> None:
        painter.fillRect(widget.rect(), QColor(theme.current().surface))
        _render(widget, painter)

    _save_painting(draw, widget.size(), widget.logicalDpiX(), path, title, scale)


def save_plot(plot: QWidget, path: Path, title: str, note: str = "") -> None:
    """As a slide, whatever its shape on screen."""
    sheet = blank_slide(title, theme.current(), note=note)

    def draw(painter: QPainter) -> None:
        paint(painter, sheet.shapes)
        painter.translate(sheet.body.x, sheet.body.y)
        _render_to_fit(plot, painter, (sheet.body.w, sheet.body.h), sheet.scale)

    _save_painting(draw, QSize(sheet.page.w, sheet.page.h), plot.logicalDpiX(), path, title, 2)


def _save_painting(
    draw: Callable[[QPainter], None], size: QSize, dots_per_inch: int, path: Path, title: str, scale: float
) -> None:
    """What is drawn with lines and text stays vectors in SVG and PDF."""
    suffix = check_format(path, STILL_FORMATS)
    if suffix == ".pdf":
        write_atomically(path, _pdf(size, title, draw))
    elif suffix == ".svg":
        buffer, generator = QBuffer(), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
        generator.setOutputDevice(buffer)
        generator.setResolution(dots_per_inch)
        generator.setSize(size)
        generator.setViewBox(QRect(QPoint(), size))
        generator.setTitle(title)
        # Drawn directly, each child's clip would lack the child's offset.
        recording = QPicture()
        with QPainter(recording) as painter:
            draw(painter)
        with QPainter(generator) as painter:
            painter.drawPicture(0, 0, recording)
        write_atomically(path, make_portable(bytes(buffer.data().data())))
    else:
        image = QImage(size * scale, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(scale)
        with QPainter(image) as painter:
            draw(painter)
        write_atomically(path, _png(image))


def photograph(widget: QWidget, title: str, size: Size, palette: Palette, scale: float) -> Picture:
    """A widget as a picture, laid out afresh for the size. It keeps the window's colours."""
    image = QImage(QSize(*size) * 2, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(2)
    image.fill(theme.current().surface)
    with QPainter(image) as painter:
        _render_to_fit(widget, painter, size, scale)
    return Picture(title, *size, [Bitmap(Rect(0, 0, *size), _png(image))])


def _render(widget: QWidget, painter: QPainter) -> None:
    with _for_print(widget, painter.transform().m11()):
        # Called on the class, as a graphics view has a `render` of its own.
        QWidget.render(widget, painter, QPoint(), renderFlags=QWidget.RenderFlag.DrawChildren)


def _render_to_fit(widget: QWidget, painter: QPainter, size: Size, text_scale: float) -> None:
    before, zoom = widget.size(), text_scale / theme.text_scale()
    with _without_controls(widget):
        widget.resize(round(size[0] / zoom), round(size[1] / zoom))
        widget.grab()  # plots settle their axes only once they have been painted at a size
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        widget.resize(round(size[0] / zoom), round(size[1] / zoom))
        zoom = min(size[0] / widget.width(), size[1] / widget.height())
        painter.scale(zoom, zoom)
        _render(widget, painter)
    widget.resize(before)


@contextmanager
def _for_print(widget: QWidget, zoom: float) -> Iterator[None]:
    """pyqtgraph draws from bitmaps unless it is told that this is an export, and its pens do not scale."""
    views = [
        view for view in (widget, *widget.findChildren(QGraphicsView)) if isinstance(view, QGraphicsView)
    ]
    with ExitStack() as restore:
        for view in views:
            restore.callback(view.setCacheMode, view.cacheMode())
            view.setCacheMode(QGraphicsView.CacheModeFlag.CacheNone)
            for item in view.items():
                if set_export_mode := getattr(item, "setExportMode", None):
                    set_export_mode(True, {"antialias": True})
                    restore.callback(set_export_mode, False)
                if isinstance(pen := getattr(item, "opts", {}).get("pen"), QPen):
                    restore.callback(pen.setWidthF, pen.widthF())
                    pen.setWidthF(pen.widthF() * zoom)
        yield


@contextmanager
def _without_controls(widget: QWidget) -> Iterator[None]:
    """Hides buttons, arrows and the time cursor."""
    with ExitStack() as restore:
        restore.callback(shows_cursor.reset, shows_cursor.set(False))
        for control in widget.findChildren(QWidget):
            if isinstance(control, QAbstractSpinBox):
                restore.callback(control.setButtonSymbols, control.buttonSymbols())
                control.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
            elif control.isVisible() and (isinstance(control, _CONTROLS) or control.property(IS_CONTROL)):
                restore.callback(control.show)
                control.hide()
        yield


class PdfPages:
    """A PDF of widgets without their controls, a page each. `content` is whole once the block has ended."""

    def __init__(self, size: QSize, title: str) -> None:
        self._buffer = QBuffer()
        self._writer = _pdf_writer(self._buffer, size, title)
        self._painter = QPainter(self._writer)
        self._is_first = True

    def __enter__(self) -> "PdfPages":
        return self

    def __exit__(self, *error: object) -> None:
        self._painter.end()

    @property
    def content(self) -> bytes:
        return bytes(self._buffer.data().data())

    def add(self, widget: QWidget) -> None:
        if not self._is_first:
            self._writer.newPage()
        self._is_first = False
        with _without_controls(widget):
            for _ in range(2):  # plots settle their axes only once they have been painted at a size
                QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
                widget.grab()
            self._painter.fillRect(widget.rect(), QColor(theme.current().window))
            _render(widget, self._painter)


def _pdf(size: QSize, title: str, draw: Callable[[QPainter], None]) -> bytes:
    buffer = QBuffer()
    writer = _pdf_writer(buffer, size, title)
    with QPainter(writer) as painter:
        draw(painter)
    return bytes(buffer.data().data())


def _pdf_writer(buffer: QBuffer, size: QSize, title: str) -> QPdfWriter:
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setTitle(title)
    writer.setCreator("GPU Explorer")
    writer.setResolution(_DOTS_PER_INCH)
    exact = QPageSize.SizeMatchPolicy.ExactMatch
    writer.setPageSize(QPageSize(QSizeF(size) / _DOTS_PER_INCH, QPageSize.Unit.Inch, "", exact))
    writer.setPageMargins(QMarginsF())
    return writer


def _png(image: QImage) -> bytes:
    content = io.BytesIO()
    _to_pillow(image).save(content, "PNG")
    return content.getvalue()


def _to_pillow(image: QImage) -> Image.Image:
    rgb = image.convertToFormat(QImage.Format.Format_RGB888)
    size = (rgb.width(), rgb.height())
    return Image.frombytes("RGB", size, bytes(rgb.constBits()), "raw", "RGB", rgb.bytesPerLine())
