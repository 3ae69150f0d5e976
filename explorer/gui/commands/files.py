"""The File menu, and the rule that unsaved work is never dropped without asking."""

from functools import partial
from pathlib import Path

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from explorer.compiler import Source
from explorer.errors import ExplorerError
from explorer.experiment import examples, open_experiment
from explorer.gui.commands.menu import Menu
from explorer.gui.state.preferences import Preferences
from explorer.gui.state.session import Session

Key = QKeySequence.StandardKey
Answer = QMessageBox.StandardButton
OPENABLE = "Kernels and experiments (*.cl *.hip *.cu *.cpp *.s *.amdgcn *.toml);;All files (*)"


class FileCommands(Menu):
    def __init__(self, session: Session, preferences: Preferences, window: QWidget) -> None:
        super().__init__("&File", session)
        self._preferences, self._window = preferences, window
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
        self.command("Save the source &as…", self._save_source_as, "Ctrl+Shift+S")
        self.command(
            "Save as an e&xperiment…",
            self._save_experiment_as,
            tip="Save the launch, for here and for gpu-explorer run",
        )
        self.command("Save the &ISA as…", self._save_shown_listing)
        self.before_quit = self.addSeparator()
        self.command("&Quit", window.close, "Ctrl+Q")

    def open(self, target: str | Path | Source) -> bool:
        """A file, an example's name or text. Raises, with nothing changed, if it cannot be read."""
        open_experiment(target)  # nobody should be asked to save for a file that will not open
        if not self.may_discard():
            return False
        self.session.open(open_experiment(target))  # saving may have changed it
        self._remember(target)
        return True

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
        """False if the user backed out of naming a file."""
        document = self.session.document
        inside_experiment = document.experiment_path and not document.source_path
        if document.source_is_modified and not inside_experiment:
            if document.source_path:
                document.save_source(document.source_path)
            elif not self._save_source_as():
                return False
        if document.launch_is_modified or document.source_is_modified:
            if document.experiment_path:
                document.save_experiment(document.experiment_path, self.session.gpu_choice)
            elif not self._save_experiment_as():
                return False
        return all(
            self._save_listing(processor, edit.text) for processor, edit in document.unsaved_listings.items()
        )

    def _ask_where(self, caption: str, suffix: str) -> Path | None:
        document = self.session.document
        own = document.source_path or document.experiment_path
        suggestion = (own.parent if own else Path.cwd()) / (Path(document.source.name).stem + suffix)
        suffix = suggestion.suffix
        name, _ = QFileDialog.getSaveFileName(
            self._window, caption, str(suggestion), f"{suffix} files (*{suffix});;All files (*)"
        )
        if not name:
            return None
        return Path(name) if Path(name).suffix else Path(name + suffix)

    def _save_source_as(self) -> bool:
        if path := self._ask_where("Save the source", Path(self.session.document.source.name).suffix):
            self.session.document.save_source(path)
            self._remember(path)
        return path is not None

    def _save_experiment_as(self) -> bool:
        if path := self._ask_where("Save the launch as an experiment", ".toml"):
            self.session.document.save_experiment(path, self.session.gpu_choice)
            self._remember(path)
        return path is not None

    def _save_listing(self, processor: str, text: str) -> bool:
        if path := self._ask_where(f"Save the ISA for {processor}", f"-{processor}.s"):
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
            self._preferences.recent = [name, *(each for each in self._preferences.recent if each != name)][
                :10
            ]

    def _ask_to_open(self) -> None:
        folder = str(Path(self._preferences.recent[0]).parent) if self._preferences.recent else ""
        name, _ = QFileDialog.getOpenFileName(
            self._window, "Open a kernel or an experiment", folder, OPENABLE
        )
        if name:
            self.open(Path(name))

    def _list_recent(self, menu: Menu) -> None:
        for name in self._preferences.recent:
            menu.command(name.replace("&", "&&"), partial(self.open, Path(name)))
        if not self._preferences.recent:
            menu.addAction("Nothing yet").setEnabled(False)

    def _list_examples(self, menu: Menu) -> None:
        menu.setToolTipsVisible(True)
        for name, example in examples().items():
            menu.command(example.title or name, partial(self.open, name), tip=example.description)
