"""What the user is working on: the source, its launch and any edited listings, and their files."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from explorer.compiler import Signature, Source, detect_language
from explorer.errors import ExplorerError
from explorer.experiment import Bookmark, Experiment, save_experiment
from explorer.gui.state.building import Build, Draft, ListingEdit
from explorer.gui.state.saving import with_lasting_data, write_text
from explorer.gui.state.setup import Setup
from explorer.hardware import Gpu
from explorer.paths import RESOURCES


def _own(path: Path | None) -> Path | None:
    """The bundled examples are never saved over."""
    return None if path is None or path.resolve().is_relative_to(RESOURCES) else path


class Document(QObject):
    opened = Signal()
    saved = Signal()
    changed = Signal()  # anything that a run depends on
    files_changed = Signal()  # their names, or whether they are saved

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._begin(Experiment(Source("")))

    def _begin(self, experiment: Experiment) -> None:
        self.setup = Setup(experiment)
        self.saved_text = experiment.source.text
        self.launch_is_modified = False
        self.listing_edits: dict[str, ListingEdit] = {}  # by processor
        self._saved_listings: set[str] = set()
        self._language_is_chosen = False
        self._shelf: dict[str, Setup] = {}
        self._signatures: dict[str | None, Signature] = {}  # as last built, by the launch's `kernel`

    @property
    def experiment(self) -> Experiment:
        return self.setup.experiment

    @property
    def source(self) -> Source:
        return self.experiment.source

    @property
    def source_path(self) -> Path | None:
        return _own(self.source.folder / self.source.name) if self.source.folder else None

    @property
    def experiment_path(self) -> Path | None:
        return _own(self.experiment.path)

    @property
    def source_is_modified(self) -> bool:
        return self.source.text != self.saved_text

    @property
    def unsaved_listings(self) -> dict[str, ListingEdit]:
        return {
            key: edit for key, edit in self.listing_edits.items() if edit.text not in self._saved_listings
        }

    @property
    def is_modified(self) -> bool:
        return self.source_is_modified or self.launch_is_modified or bool(self.unsaved_listings)

    def whole_experiment(self) -> Experiment:
        """With the launch's latest edits, which a build may not have taken up yet."""
        setup = self.setup
        for dispatch, launch in enumerate(self.experiment.dispatches):
            if signature := self._signatures.get(launch.kernel):
                with suppress(ExplorerError):
                    setup = setup.filled(signature, dispatch)
        return setup.experiment

    def open(self, experiment: Experiment) -> None:
        self._begin(experiment)
        self.opened.emit()
        self._announce()

    def take_launch(self, experiment: Experiment) -> None:
        """Another experiment of the same source, which stays as saved or unsaved as it was."""
        self.setup, self.launch_is_modified = Setup(experiment), False
        self._announce()

    def set_text(self, text: str) -> None:
        """If the text now looks like another language, switch to that, unless the user chose one."""
        old, detected = self.source, detect_language(text)
        keeps = self._language_is_chosen or detected == detect_language(old.text)
        self._rewrite(text, old.language if keeps else detected)

    def set_language(self, language: str) -> None:
        self._language_is_chosen = True
        self._rewrite(self.source.text, language)

    def _rewrite(self, text: str, language: str) -> None:
        old = self.source
        keeps_name = self.source_path or language == old.language
        self._set_source(
            Source(text, language, old.name, old.folder) if keeps_name else Source(text, language)
        )

    def change(self, **fields: Any) -> None:
        """Any of the experiment's fields."""
        self.set_setup(self.setup.changed(**fields))

    def edit_launch(self, dispatch: int, key: str, value: Any) -> None:
        self.set_setup(self.setup.with_edit(dispatch, key, value))

    def set_setup(self, setup: Setup) -> None:
        self.setup, self.launch_is_modified = setup, True
        self._announce()

    def set_bookmarks(self, bookmarks: tuple[Bookmark, ...]) -> None:
        """Bookmarks change no result, so the run does not become stale."""
        self.setup, self.launch_is_modified = self.setup.changed(bookmarks=bookmarks), True
        self.files_changed.emit()

    def choose_kernel(self, dispatch: int, name: str) -> None:
        launch = self.setup.launch(dispatch)
        if launch.stage or (launch.kernel or "").split("<")[0] == name.split("<")[0]:
            self.set_setup(self.setup.with_kernel(name, dispatch))
        elif len(self.experiment.dispatches) > 1:
            self.set_setup(self.setup.with_launch(dispatch, launch.for_kernel(name)))
        else:
            self._shelve()
            self.setup = self.setup.for_kernel(name, self._shelf, same_file=True)
            self.launch_is_modified |= bool(self.experiment_path)
            self._announce()

    def edit_listing(self, processor: str, edit: ListingEdit | None) -> None:
        earlier = self.listing_edits.pop(processor, None)
        if earlier and edit and earlier.text != edit.text and earlier.original != edit.original:
            # An edit of an older listing is kept, so that the user is asked to save it.
            self.listing_edits[f"{processor}-earlier-{len(self.listing_edits) + 1}"] = earlier
        if edit and edit.text != edit.original:
            self.listing_edits[processor] = edit
        self._announce()

    def draft(self, gpu: Gpu) -> Draft:
        return Draft(self.setup, gpu, self.listing_edits.get(gpu.chip.processor), dict(self._shelf))

    def adopt(self, build: Build) -> None:
        """Take over the build's guesses and choice of kernel, unless the user has edited since."""
        kernels = (launch.kernel for launch in build.setup.experiment.dispatches)
        self._signatures.update(zip(kernels, build.signatures, strict=False))
        if self.setup is not build.draft.setup:
            return
        if build.setup.launch().kernel != self.setup.launch().kernel:
            self._shelve()
            # The experiment's file names the kernel, so it has to be saved too.
            self.launch_is_modified |= bool(self.experiment_path) and self.source_is_modified
        self.setup = build.setup
        self.files_changed.emit()

    def save_source(self, path: Path) -> None:
        write_text(path, self.source.text)
        self.saved_text = self.source.text
        if path != self.source_path:
            self.launch_is_modified |= self.experiment_path is not None  # it names the source
            self._set_source(Source(self.source.text, self.source.language, path.name, path.parent))
        self.saved.emit()
        self.files_changed.emit()

    def save_experiment(self, path: Path, gpu: str) -> None:
        """Source with no file of its own goes into the experiment's."""
        source = self.source if self.source_path else Source(self.source.text, self.source.language)
        if (lasting := with_lasting_data(self.experiment, path)) is not self.experiment:
            self.setup = replace(self.setup, experiment=lasting)
        save_experiment(replace(self.whole_experiment(), source=source, gpu=gpu), path)
        self.setup = self.setup.changed(path=path.absolute())
        self.saved_text, self.launch_is_modified = source.text, False
        self.saved.emit()
        self.files_changed.emit()

    def save_listing(self, path: Path, text: str) -> None:
        write_text(path, text)
        self._saved_listings.add(text)
        self.files_changed.emit()

    def _shelve(self) -> None:
        if kernel := self.setup.launch().kernel:
            self._shelf[kernel] = self.setup

    def _set_source(self, source: Source) -> None:
        self.setup = self.setup.changed(source=source)
        self._announce()

    def _announce(self) -> None:
        self.changed.emit()
        self.files_changed.emit()
