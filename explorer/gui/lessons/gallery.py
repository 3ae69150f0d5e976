"""The lessons as cards: those to start with, the bundled ones by theme, then those of the user's folders."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QBoxLayout, QDialog, QFileDialog, QGridLayout, QListWidget, QWidget

from explorer.errors import ExplorerError
from explorer.experiment.files import LESSONS, Shelf, find_lessons
from explorer.gui import theme
from explorer.gui.state.preferences import Preferences
from explorer.gui.widgets.notices import Card
from explorer.gui.widgets.parts import (
    STRETCH,
    Part,
    Scroller,
    Segments,
    button,
    column,
    configured,
    holder,
    icon_button,
    label,
    row,
    subheading,
)
from explorer.hardware import MAIN_GPUS, load_gpu
from explorer.lessons.catalogue import FIRST_HEADING, Entry, by_theme, catalogue, for_beginners
from explorer.lessons.lectures import lecture_names, open_lecture

COLUMNS = 3
_ABOUT = "The ideas behind these GPUs, as experiments that run. Each opens as a copy, for you to change."
_FIRST_WORDS = (
    "New to GPUs? Take these in order. A GPU runs 32 or 64 work-items in step, as the lanes of one wave."
)
_ALL_GPUS = "All GPUs"


class Gallery(QDialog):
    def __init__(
        self, preferences: Preferences, open_lesson: Callable[[str | Path], object], parent: QWidget
    ) -> None:
        super().__init__(parent)
        self._preferences, self._open_lesson = preferences, open_lesson
        self.cards: list[Card] = []
        self._folders: dict[Path, tuple[list[Entry], list[ExplorerError]]] = {}
        self._headings: list[QWidget] = []  # one for each row of `contents`
        self.setWindowTitle("Lessons")
        self._shelves = Scroller()
        self._shelves.setFrameShape(self._shelves.Shape.NoFrame)
        self._shelves.verticalScrollBar().valueChanged.connect(self._mark_the_heading)
        self.contents = configured(QListWidget(), role="contents", accessibleName="Themes")
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.contents.currentRowChanged.connect(self._go_to)
        self.gpus = Segments([_ALL_GPUS, *(load_gpu(name).short_name for name in MAIN_GPUS)])
        self.gpus.setToolTip("Show only the lessons that are written for one GPU")
        self.gpus.changed.connect(lambda _: self._fill())
        self.add = button("Add a folder…", self._ask_for_folder, "Show the lessons in a folder of your own")
        self.add.setAutoDefault(False)
        words = column(
            row(label("Lessons", "figure"), STRETCH, self.gpus), label(_ABOUT, "muted", wrap=True), spacing=0
        )
        body = row(column((self.contents, 1), self.add), (self._shelves, 1), spacing=14)
        self.setLayout(column(words, (body, 1), margins=(20, 14, 20, 14), spacing=12))

    def present(self) -> None:
        """Rereads the folders each time, as the user may be editing a lesson in one."""
        self._folders.clear()
        self._fill()
        window, scale = self.parentWidget(), theme.text_scale()
        assert window
        self.contents.setFixedWidth(round(175 * scale))
        self.resize(
            min(round(1240 * scale), window.width() - 40), min(round(860 * scale), window.height() - 70)
        )
        self.contents.setFocus()
        self.open()

    def _fill(self) -> None:
        self.cards, self._headings = [], []
        self.contents.clear()
        parts = [*self._shelf(LESSONS)]
        for name in self._preferences.lesson_folders:
            forget = icon_button("close", "Take this folder off the list", partial(self._forget, name))
            parts.append(self._heading(Path(name).name, forget, tip=name))
            parts += self._shelf(Path(name))
        self._shelves.set_content(holder(column(*parts, STRETCH, margins=(0, 0, 4, 0), spacing=6)))
        self.contents.setCurrentRow(0)

    def _shelf(self, folder: Path) -> Iterator[Part]:
        """The bundled themes are headings. A user's lie under the folder's heading."""
        entries, errors = self._read(folder)
        gpu, is_bundled = list(self.gpus.buttons)[self.gpus.index], folder == LESSONS
        shown = [each for each in entries if gpu in (_ALL_GPUS, *each.gpus)]
        heading = self._heading if is_bundled else subheading
        if gpu == _ALL_GPUS and (first := for_beginners(shown)):
            yield heading(FIRST_HEADING)
            cards = [self._card(each, f"{number}.  ") for number, each in enumerate(first, 1)]
            if is_bundled:
                yield label(_FIRST_WORDS, "muted", wrap=True)
                cards += map(self._lecture_card, lecture_names())
            yield _grid(cards)
        for name, members in by_theme(shown).items():
            if name:
                yield heading(name)
            yield _grid([*map(self._card, members)])
        yield from (label(str(error), "error", wrap=True) for error in errors)
        if entries and not shown:
            yield label(f"No lesson here is written for the {gpu}.", "muted")
        elif not entries and not errors:
            yield label(
                "There are no lessons here. A lesson is an experiment with a [lesson] table.", "muted"
            )

    def _read(self, folder: Path) -> tuple[list[Entry], list[ExplorerError]]:
        if folder not in self._folders:
            try:
                shelf = find_lessons(folder)
            except ExplorerError as error:
                shelf = Shelf({}, [error])
            self._folders[folder] = catalogue(shelf), shelf.errors
        return self._folders[folder]

    def _heading(self, text: str, *beside: QWidget, tip: str = "") -> QWidget:
        margins = (0, 14 if self._headings else 0, 0, 0)
        heading = holder(row((label(text, "shelf", tip, wrap=True), 1), *beside, margins=margins))
        self._headings.append(heading)
        self.contents.addItem(text)
        return heading

    def _card(self, entry: Entry, number: str = "") -> Card:
        path, lesson = entry.path, entry.experiment
        title = number + (lesson.title or path.stem)
        go = partial(self._choose, path.stem if path.parent == LESSONS else path)
        card = _card(title, lesson.description, "  ·  ".join(entry.gpus), go)
        card.setToolTip("\n".join(each.name for each in lesson.variants))
        self.cards.append(card)
        return card

    def _lecture_card(self, name: str) -> Card:
        lecture = open_lecture(name)
        about = f"A lecture in {len(lecture.slides)} steps, full screen"
        card = _card(lecture.title, lecture.description, about, partial(self._choose, name))
        card.setToolTip("The arrow keys or a clicker step through it, and Esc leaves")
        return card

    def _go_to(self, index: int) -> None:
        if index >= 0:
            self._shelves.verticalScrollBar().setValue(self._headings[index].y())
            self._mark(index)  # the last headings cannot reach the top

    def _mark_the_heading(self, top: int) -> None:
        self._mark(sum(each.y() <= top + each.height() for each in self._headings[1:]) if top else 0)

    def _mark(self, index: int) -> None:
        with QSignalBlocker(self.contents):
            self.contents.setCurrentRow(index)

    def _choose(self, target: str | Path) -> None:
        self.accept()
        self._open_lesson(target)

    def _ask_for_folder(self) -> None:
        name = QFileDialog.getExistingDirectory(self, "A folder of lessons")
        if name and name not in self._preferences.lesson_folders:
            self._preferences.lesson_folders = [*self._preferences.lesson_folders, name]
            self._fill()
            QTimer.singleShot(0, self, lambda: self._go_to(len(self._headings) - 1))  # once it is laid out

    def _forget(self, name: str) -> None:
        self._preferences.lesson_folders = [each for each in self._preferences.lesson_folders if each != name]
        self._fill()


def _card(title: str, text: str, footnote: str, go: Callable[[], object]) -> Card:
    card = Card(title, text, "heading", go=go, wrap=True)
    if isinstance(layout := card.layout(), QBoxLayout):
        layout.addStretch()
        layout.addWidget(label(footnote, "footnote", wrap=True))
        layout.setContentsMargins(14, 8, 14, 9)
        layout.setSpacing(1)
    return card


def _grid(cards: Sequence[Card]) -> QGridLayout:
    grid = QGridLayout()
    grid.setSpacing(8)
    for place in range(COLUMNS):
        grid.setColumnStretch(place, 1)
    for number, card in enumerate(cards):
        grid.addWidget(card, *divmod(number, COLUMNS))
    return grid
