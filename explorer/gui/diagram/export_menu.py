"""The File menu's Export submenu."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QMenu, QMessageBox, QProgressDialog, QWidget

from explorer.drawing.moment import Moment
from explorer.drawing.poster import Poster
from explorer.drawing.replay import FILM_FRAMES
from explorer.errors import ExplorerError
from explorer.gui import theme
from explorer.gui.diagram import export
from explorer.gui.diagram.export_dialog import ExportDialog
from explorer.gui.diagram.painting import to_image
from explorer.gui.diagram.view import DiagramView
from explorer.gui.view import View
from explorer.gui.widgets.file_dialogs import ask_to_save, file_stem, named_by_suffix
from explorer.runs.result import Result


class _CancelledError(Exception):
    pass


def save_as(parent: QWidget, name: str, suffixes: Sequence[str], save: Callable[[Path], None]) -> None:
    """Ask for a file, save to it, and show what went wrong if anything did."""
    try:
        if path := ask_to_save(parent, "Save as", named_by_suffix(suffixes), file_stem(name.lower())):
            save(path)
    except ExplorerError as error:
        QMessageBox.warning(parent, "Nothing was saved", str(error))
    except _CancelledError:
        pass


class ExportMenu(QMenu):
    def __init__(
        self,
        window: QWidget,
        diagram: DiagramView,
        plots: Callable[[], Mapping[str, View]],
        film: Callable[[], Iterable[Moment]],
        result: Callable[[], Result | None],
    ) -> None:
        """`plots` gives the plots by title; `film` and `result` are those of the current run."""
        super().__init__("&Export", window)
        self._window, self._diagram, self._plots, self._film = window, diagram, plots, film
        self._result = result
        self.addAction("&Diagram…", "Ctrl+E", self.export_diagram)
        self._save_plot = self.addMenu("&Plot")
        self.addAction("&Window…", partial(self._export_widget, "GPU Explorer", window, (".png",)))
        self.addAction("&Trace for Perfetto…", self._export_trace)
        self.addSeparator()
        self.addAction("&Copy the diagram", "Ctrl+Shift+C", self.copy_diagram)
        self._copy_plot = self.addMenu("Copy a p&lot")
        self.addAction("Copy the w&indow", partial(_copy_widget, window))
        self.aboutToShow.connect(self._list_plots)

    def _list_plots(self) -> None:
        self._save_plot.clear()
        self._copy_plot.clear()
        for title, plot in self._plots().items():
            self._save_plot.addAction(f"{title}…", partial(self._export_plot, plot))
            self._copy_plot.addAction(title, partial(_copy_plot, plot))
        for menu in (self._save_plot, self._copy_plot):
            menu.setEnabled(not menu.isEmpty())

    def _export_plot(self, plot: View) -> None:
        if plot.drawing():
            save = partial(export.save_picture, plot.slide(theme.current()), scale=2)
        else:
            save = partial(export.save_plot, plot, title=plot.title, note=plot.slide_note())
        save_as(self._window, plot.title, export.STILL_FORMATS, save)

    def _export_widget(self, title: str, widget: QWidget, suffixes: Sequence[str]) -> None:
        save_as(self._window, title, suffixes, partial(export.save_widget, widget, title=title))

    def _export_trace(self) -> None:
        if (result := self._result()) and result.mode == "timed":
            save_as(self._window, f"{result.title} trace", (".json",), result.save_trace)
        else:
            QMessageBox.warning(
                self._window, "Nothing was saved", "A trace needs a timed run that has ended."
            )

    def export_diagram(self) -> None:
        canvas = self._diagram.canvas
        if canvas.gpu is None:
            return
        dialog = ExportDialog(self._window, canvas.gpu, canvas.place, canvas.moment)
        if dialog.exec():
            name = f"{canvas.gpu.short_name} {canvas.place}"
            save_as(self._window, name, [dialog.suffix], partial(self._save_diagram, dialog))
        dialog.deleteLater()

    def _save_diagram(self, choices: ExportDialog, path: Path) -> None:
        scale = choices.scale.value()
        if export.check_format(path) == ".gif":
            export.save_film(self._frames(choices.poster(), scale), path)
        else:
            export.save_picture(choices.picture(), path, scale)

    def _frames(self, poster: Poster, scale: float) -> Iterator[QImage]:
        export.check_scale((poster.page.w, poster.page.h), scale, FILM_FRAMES)
        progress = QProgressDialog("Drawing the frames…", "Cancel", 0, FILM_FRAMES, self._window)
        progress.setWindowModality(Qt.WindowModality.WindowModal)
        progress.setMinimumDuration(0)
        try:
            for number, moment in enumerate(self._film()):
                progress.setValue(number)
                if progress.wasCanceled():
                    raise _CancelledError
                yield to_image(poster.picture(moment), scale)
        finally:
            progress.deleteLater()

    def copy_diagram(self) -> None:
        canvas = self._diagram.canvas
        if canvas.gpu:
            picture = Poster(canvas.gpu, canvas.place, theme.current()).picture(canvas.moment)
            QApplication.clipboard().setImage(to_image(picture, 2))


def _copy_plot(plot: View) -> None:
    QApplication.clipboard().setImage(to_image(plot.slide(theme.current()), 2))


def _copy_widget(widget: QWidget) -> None:
    QApplication.clipboard().setPixmap(widget.grab())
