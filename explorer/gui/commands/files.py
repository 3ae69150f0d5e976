"""The File menu, and the rule that unsaved work is never dropped without asking."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMessageBox, QWidget

from explorer.compiler import Source
from explorer.compiler.source import EXTENSIONS
from explorer.errors import ExplorerError
from explorer.experiment import examples, open_experiment
from explorer.gui.commands.menu import Menu
from explorer.gui.launch.texts import KERNEL_SUFFIXES
from explorer.gui.state.preferences import Preferences
from explorer.gui.state.saving import has_comments, is_utf8
from explorer.gui.state.session import Session
from explorer.gui.widgets.file_dialogs import ask_to_open, ask_to_save, may_save
from explorer.gui.widgets.parts import literal
from explorer.hardware import looks_like_a_model
from explorer.lessons.lectures import is_lecture
from explorer.textfiles import read_toml

Key = QKeySequence.StandardKey
Answer = QMessageBox.StandardButton
MOST_RECENT = 10


def _is_model(path: Path) -> bool:
    return path.suffix.lower() == ".toml" and looks_like_a_model(read_toml(path))


class FileCommands(Menu):
    def __init__(self, session: Session, preferences: Preferences, window: QWidget) -> None:
        super().__init__("&File", session)
        self._preferences, self._window = preferences, window
        self.give_lecture: Callable[[str | Path], object] = lambda target: None
        self.command(
            "&New",
            partial(self.open, Source("")),
            Key.New,
            tip="Start with an empty editor, to paste a kernel into",
        )
        self.command("&Open…", self._ask_to_open, Key.Open)
        self.submenu("Open &recent", self._list_recent)
        self.examples = self.submenu("&Examples", self._list_examples)
        self.addSeparator()
        self.command("&Save", self.save, Key.Save, tip="Save everything that has changed")
        self.command("Save the source &as…", self._save_source, "Ctrl+Shift+S")
        self.command(
            "Save as an e&xperiment…",
            self._save_experiment,
            tip="Save the launch, to open here or with gpu-explorer run",
        )
        self.command("Save the &ISA as…", self._save_shown_listing)
        self.before_quit = self.addSeparator()
        self.command("&Quit", window.close, "Ctrl+Q")
        session.program.launch_wanted.connect(self._open_launch)

    def open(self, target: str | Path | Source) -> bool:
        """A file, an example's name or text. Raises, with nothing changed, if it cannot be read."""
        if not isinstance(target, Source) and is_lecture(target):
            self.give_lecture(target)
            return True
        open_experiment(target)  # nobody should be asked to save for a file that will not open
        if not self.may_discard():
            return False
        self.session.open(open_experiment(target))  # saving may have changed it
        self._remember(target)
        return True

    def take(self, path: Path) -> None:
        """Any file that the user picks or drops. A model file becomes the GPU."""
        if _is_model(path):
            self.session.choose_gpu(path)
        else:
            self.open(path)

    def _open_launch(self, index: int) -> None:
        question = "Replace your changes to the launch with the program's own?"
        choices = Answer.Yes | Answer.Cancel
        if (
            self.session.document.launch_is_modified
            and QMessageBox.question(self._window, "Open a launch", question, choices) != Answer.Yes
        ):
            return
        try:
            self.session.open_launch(index)
        except ExplorerError as error:
            self.session.failed.emit(error)

    def may_discard(self) -> bool:
        document = self.session.document
        if not document.is_modified:
            return True
        changed = {
            "source": document.source_is_modified,
            "launch": document.launch_is_modified,
            "ISA": document.unsaved_listings,
        }
        parts = " and ".join(part for part, is_changed in changed.items() if is_changed)
        question = f"Save your changes to the {parts} of {document.source.name}?"
        choices = Answer.Save | Answer.Discard | Answer.Cancel
        answer = QMessageBox.question(self._window, "Unsaved changes", question, choices, Answer.Save)
        try:
            return self.save() if answer == Answer.Save else answer == Answer.Discard
        except ExplorerError as error:
            self.session.failed.emit(error)
            return False

    def save(self) -> bool:
        """Returns False if the user cancelled."""
        document = self.session.document
        inside_experiment = document.experiment_path and not document.source_path
        if (
            document.source_is_modified
            and not inside_experiment
            and not self._save_source(document.source_path)
        ):
            return False
        unsaved = document.launch_is_modified or document.source_is_modified
        if unsaved and not self._save_experiment(document.experiment_path):
            return False
        return all(
            self._save_listing(processor, edit.text) for processor, edit in document.unsaved_listings.items()
        )

    def _ask_where(self, caption: str, kind: str, suffixes: Sequence[str], tag: str = "") -> Path | None:
        document = self.session.document
        own = document.source_path or document.experiment_path
        name = Path(document.source.name).stem + tag + suffixes[0]
        return ask_to_save(
            self._window, caption, {kind: suffixes}, (own.parent if own else Path.cwd()) / name
        )

    def _save_source(self, path: Path | None = None) -> bool:
        """Without a path, it asks for one."""
        document = self.session.document
        if not path:
            own = Path(document.source.name).suffix.lower() or KERNEL_SUFFIXES[0]
            path = self._ask_where("Save the source", "Kernel", [*dict.fromkeys([own, *KERNEL_SUFFIXES])])
        if not path or not self._may_rewrite(path):
            return False
        is_new = path != document.source_path
        document.save_source(path)
        if is_new:
            self._remember(path)
        return True

    def _save_experiment(self, path: Path | None = None) -> bool:
        """Without a path, it asks for one."""
        document = self.session.document
        path = path or self._ask_where("Save the launch as an experiment", "Experiment", [".toml"])
        if not path or not self._may_rewrite(path):
            return False
        if (
            document.source_path
            and document.source_is_modified
            and not self._save_source(document.source_path)
        ):
            return False
        document.save_experiment(path, self.session.gpu_choice)
        self._remember(path)
        return True

    def _may_rewrite(self, path: Path) -> bool:
        """Asks first if saving would change more of an open file than the user did."""
        document = self.session.document
        if path == self.session.watcher.conflict:
            question = f"Another program has changed {path.name}. Save over its changes?"
        elif path == document.experiment_path and has_comments(path):
            question = f"Saving rewrites {path.name} and drops its comments. Save it?"
        elif path == document.source_path and not is_utf8(path):
            question = f"{path.name} is not in UTF-8. Save it as UTF-8, with the characters shown here?"
        else:
            return True
        return may_save(self._window, question)

    def _save_listing(self, processor: str, text: str) -> bool:
        suffixes = EXTENSIONS["assembly"]
        if path := self._ask_where(f"Save the ISA for {processor}", "Assembly", suffixes, f"-{processor}"):
            self.session.document.save_listing(path, text)
        return path is not None

    def _save_shown_listing(self) -> None:
        build = self.session.build
        if build and self.session.selection.dispatch < len(build.compiled):
            listing = build.edited or build.compiled[self.session.selection.dispatch]
            self._save_listing(listing.processor, listing.text)
        else:
            self.session.remarked.emit("There is no listing while the source does not compile.")

    def _remember(self, target: str | Path | Source) -> None:
        if isinstance(target, Source):
            return
        is_file = bool(Path(target).suffix)
        name = self._preferences.last = str(Path(target).absolute() if is_file else target)
        if is_file:
            self._preferences.recent = [*dict.fromkeys([name, *self._preferences.recent])][:MOST_RECENT]

    def _ask_to_open(self) -> None:
        folder = Path(self._preferences.recent[0]).parent if self._preferences.recent else None
        kinds = {"Kernels and experiments": (*KERNEL_SUFFIXES, ".toml")}
        if path := ask_to_open(self._window, "Open a kernel or an experiment", kinds, folder):
            self.take(path)

    def _list_recent(self, menu: Menu) -> None:
        for name in self._preferences.recent:
            menu.command(literal(name), partial(self.open, Path(name)))
        if not self._preferences.recent:
            menu.addAction("Nothing yet").setEnabled(False)

    def _list_examples(self, menu: Menu) -> None:
        menu.setToolTipsVisible(True)
        for name, example in examples().items():
            menu.command(example.title or name, partial(self.open, name), tip=example.description)
