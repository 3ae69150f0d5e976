"""The lessons as cards, in their suggested order: the bundled ones, then those of the user's folders."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QBoxLayout, QDialog, QFileDialog, QGridLayout, QWidget

from explorer.errors import ExplorerError
from explorer.experiment.files import LESSONS, Shelf, find_lessons
from explorer.gui import theme
from explorer.gui.state.preferences import Preferences
from explorer.gui.widgets.notices import Card
from explorer.gui.widgets.parts import (
    STRETCH,
    Part,
    Scroller,
    button,
    column,
    holder,
    icon_button,
    label,
    row,
)
from explorer.lessons.lectures import lecture_names, open_lecture

COLUMNS = 3
_ABOUT = "The ideas behind these GPUs, as experiments that run. Each opens as a copy, for you to change."


class Gallery(QDialog):
    def __init__(
        self, preferences: Preferences, open_lesson: Callable[[str | Path], object], parent: QWidget
    ) -> None:
        super().__init__(parent)
        self._preferences, self._open_lesson = preferences, open_lesson
        self.cards: list[Card] = []
        self.lectures: list[Card] = []
        self.setWindowTitle("Lessons")
        self._shelves = Scroller()
        self._shelves.setFrameShape(self._shelves.Shape.NoFrame)
        self.add = button("Add a folder…", self._ask_for_folder, "Show the lessons in a folder of your own")
        self.add.setAutoDefault(False)
        words = column(label("Lessons", "figure"), label(_ABOUT, "muted", wrap=True), spacing=0)
        self.setLayout(
            column(row((words, 1), self.add), (self._shelves, 1), margins=(20, 14, 20, 14), spacing=12)
        )

    def present(self) -> None:
        """Rereads the folders each time, as the user may be editing a lesson in one."""
        self._fill()
        window, scale = self.parentWidget(), theme.text_scale()
        assert window
        self.resize(
            min(round(1040 * scale), window.width() - 40), min(round(540 * scale), window.height() - 40)
        )
        self.open()

    def _fill(self) -> None:
        self.cards = []
        parts = [*self._bundled_lectures(), *self._shelf(LESSONS)]
        for name in self._preferences.lesson_folders:
            forget = icon_button("close", "Take this folder off the list", partial(self._forget, name))
            parts.append(row(label(Path(name).name, "heading", name), forget, STRETCH, margins=(0, 10, 0, 0)))
            parts += self._shelf(Path(name))
        self._shelves.set_content(holder(column(*parts, STRETCH, spacing=8)))

    def _bundled_lectures(self) -> Iterator[Part]:
        self.lectures = []
        for name in lecture_names():
            lecture = open_lecture(name)
            about = f"a lecture in {len(lecture.slides)} steps"
            card = Card(lecture.title, lecture.description, "heading", about, partial(self._choose, name))
            card.setToolTip(
                "Give it full screen. The arrow keys or a clicker step through it, and Esc leaves"
            )
            self.lectures.append(card)
            yield card

    def _shelf(self, folder: Path) -> Iterator[Part]:
        try:
            shelf = find_lessons(folder)
        except ExplorerError as error:
            shelf = Shelf({}, [error])
        grid = QGridLayout()
        grid.setSpacing(8)
        for place in range(COLUMNS):
            grid.setColumnStretch(place, 1)
        for number, (path, lesson) in enumerate(shelf.lessons.items()):
            title = lesson.title or path.stem
            card = Card(
                title,
                lesson.description,
                "heading",
                str(number + 1),
                partial(self._choose, path.stem if folder == LESSONS else path),
            )
            card.setToolTip("\n".join(each.name for each in lesson.variants))
            if isinstance(layout := card.layout(), QBoxLayout):
                layout.addStretch()
                layout.setContentsMargins(14, 10, 14, 12)
                layout.setSpacing(2)
            grid.addWidget(card, *divmod(number, COLUMNS))
            self.cards.append(card)
        yield grid
        yield from (label(str(error), "error", wrap=True) for error in shelf.errors)
        if not shelf.lessons and not shelf.errors:
            yield label(
                "There are no lessons here. A lesson is an experiment with a [lesson] table.", "muted"
            )

    def _choose(self, target: str | Path) -> None:
        self.accept()
        self._open_lesson(target)

    def _ask_for_folder(self) -> None:
        name = QFileDialog.getExistingDirectory(self, "A folder of lessons")
        if name and name not in self._preferences.lesson_folders:
            self._preferences.lesson_folders = [*self._preferences.lesson_folders, name]
            self._fill()
            self._shelves.ensureWidgetVisible(self.cards[-1])

    def _forget(self, name: str) -> None:
        self._preferences.lesson_folders = [each for each in self._preferences.lesson_folders if each != name]
        self._fill()
