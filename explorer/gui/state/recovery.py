"""Keeps unsaved work on disk, so that it survives a crash."""

import shutil
import uuid
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from PySide6.QtCore import QLockFile, QObject, QTimer

from explorer.compiler import Source
from explorer.errors import ExplorerError
from explorer.experiment import Buffer, ExpectedOutput, Experiment, open_experiment, save_experiment
from explorer.gui.state.building import ListingEdit
from explorer.gui.state.preferences import state_folder
from explorer.gui.state.session import Session
from explorer.paths import write_atomically

DELAY_MS = 1000


class _Notes(BaseModel):
    """What an experiment file does not hold."""

    text: str
    language: str
    name: str
    folder: Path | None
    saved_text: str
    path: Path | None
    launch_is_modified: bool
    guessed: list[frozenset[str]]
    listing_edits: dict[str, ListingEdit]


def _lock(folder: Path) -> QLockFile | None:
    """None while the window that owns the folder is alive."""
    lock = QLockFile(str(folder / "lock"))
    lock.setStaleLockTime(0)
    return lock if lock.tryLock(0) else None


class Recovery(QObject):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._folder = state_folder() / "unsaved" / uuid.uuid4().hex
        self._lock: QLockFile | None = None
        self._delay = QTimer(self, singleShot=True, interval=DELAY_MS)
        self._delay.timeout.connect(self.write)
        session.document.files_changed.connect(self._write_soon)

    def restore(self, only_for: Path | None = None) -> bool:
        """Open what a crashed window left, if anything; with `only_for`, if it is about that file."""
        for folder in sorted(self._folder.parent.glob("*")):
            if lock := _lock(folder):
                with suppress(OSError, ValueError, ExplorerError):
                    notes = _Notes.model_validate_json((folder / "notes.json").read_bytes())
                    if not only_for or only_for in (notes.path, notes.folder and notes.folder / notes.name):
                        self._open(folder, notes)
                        self.write()
                        lock.unlock()
                        shutil.rmtree(folder)
                        return True
                lock.unlock()
        return False

    def write(self) -> None:
        document = self._session.document
        if not document.is_modified:
            self.discard()
            return
        source, experiment = document.source, document.whole_experiment()
        notes = _Notes(
            text=source.text,
            language=source.language,
            name=source.name,
            folder=source.folder,
            saved_text=document.saved_text,
            path=experiment.path,
            launch_is_modified=document.launch_is_modified,
            guessed=[launch.guessed for launch in experiment.dispatches],
            listing_edits=document.listing_edits,
        )
        try:
            write_atomically(self._folder / "notes.json", notes.model_dump_json().encode())
            self._lock = self._lock or _lock(self._folder)
            launch = replace(experiment, source=Source(""), gpu=self._session.gpu_choice)
            save_experiment(launch, self._folder / "launch.toml")
        except (OSError, ExplorerError) as error:
            self._session.remarked.emit(f"Unsaved edits would not survive a crash: {error}")

    def discard(self) -> None:
        self._delay.stop()
        if self._lock:
            self._lock.unlock()
            self._lock = None
        shutil.rmtree(self._folder, ignore_errors=True)

    def _write_soon(self) -> None:
        if not self._delay.isActive():
            self._delay.start()

    def _open(self, folder: Path, notes: _Notes) -> None:
        session, source = self._session, Source(notes.text, notes.language, notes.name, notes.folder)
        try:
            experiment = open_experiment(folder / "launch.toml")
            pairs = zip(experiment.dispatches, notes.guessed, strict=False)
            launches = tuple(replace(launch, guessed=guessed) for launch, guessed in pairs)
            session.open(
                replace(_with_plain_paths(experiment), source=source, dispatches=launches, path=notes.path)
            )
        except ExplorerError:  # the text matters most
            session.open(open_experiment(source))
        document = session.document
        document.saved_text, document.launch_is_modified = notes.saved_text, notes.launch_is_modified
        document.listing_edits = notes.listing_edits
        document.files_changed.emit()
        session.rebuild()


def _with_plain_paths(value: Any) -> Any:
    """Paths were read as leading out of the recovery folder, which is about to go."""
    if isinstance(value, Path):
        return value.resolve()
    if isinstance(value, dict):
        return {key: _with_plain_paths(each) for key, each in value.items()}
    if isinstance(value, Experiment | Buffer | ExpectedOutput):
        return replace(value, **_with_plain_paths(vars(value)))
    return str(Path(value).resolve()) if isinstance(value, str) and value.endswith(".toml") else value
