"""What the form's sections share: the sheet, and reading and writing the document."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QMenu

from explorer.experiment import Experiment, Launch
from explorer.experiment.commands import command_of
from explorer.gui.launch import texts
from explorer.gui.state.session import Session
from explorer.gui.widgets.field import Field
from explorer.gui.widgets.file_dialogs import ask_to_open
from explorer.gui.widgets.sheet import Sheet


class Form(Sheet):
    def __init__(self, session: Session, unfolded: set[str]) -> None:
        super().__init__()
        self.session = session
        self.dispatch = session.selection.dispatch
        self.unfolded = unfolded  # buffers whose details are showing; it outlives the form
        self.refreshers: list[Callable[[], object]] = []  # for what is not a field

    @property
    def experiment(self) -> Experiment:
        return self.session.document.experiment

    @property
    def command(self) -> int:
        """The launch that says when this one runs: for a pixel shader, its draw's."""
        launches = self.experiment.dispatches
        return command_of(launches, self.dispatch).start if self.dispatch < len(launches) else self.dispatch

    @property
    def stage(self) -> str:
        launches = self.experiment.dispatches
        return launches[self.dispatch].stage if self.dispatch < len(launches) else ""

    @property
    def folder(self) -> Path | None:
        return self.experiment.path.parent if self.experiment.path else self.experiment.source.folder

    def refresh(self) -> None:
        for field in self.findChildren(Field):
            field.refresh()
        for refresh in self.refreshers:
            refresh()

    def value(self, key: str) -> tuple[Any, bool]:
        setup, build = self.session.document.setup, self.session.build
        value, is_guessed = setup.value(self.dispatch, key)
        if value is None and self.stage and build and self.dispatch < len(build.signatures):
            keys = (f"args.{each.name}" for each in build.signatures[self.dispatch].arguments)
            args = setup.launch(self.dispatch).args  # a shader's may have stayed a list
            value = dict(zip(keys, args, strict=False)).get(key) if isinstance(args, list) else None
        return value, is_guessed

    def edit(self, key: str, value: Any) -> None:
        self.session.document.edit_launch(self.dispatch, key, value)
        self.session.rebuild()

    def set_launch(self, dispatch: int, launch: Launch | None) -> None:
        document = self.session.document
        document.set_setup(document.setup.with_launch(dispatch, launch))
        self.session.rebuild()

    def change(self, **fields: Any) -> None:
        self.session.document.change(**fields)
        self.session.rebuild()

    def change_entry(self, table: str, name: str, value: Any) -> None:
        """In one of the experiment's tables. None removes the entry."""
        entries = {**getattr(self.experiment, table), name: value}
        self.change(**{table: {key: each for key, each in entries.items() if each is not None}})

    def setting(self, key: str, parse: Callable[[str], Any], tip: str) -> Field:
        """A field for one of the launch's own settings. Emptying it asks for a guess."""

        def read() -> tuple[str, str]:
            value, guessed = self.value(key)
            return texts.show(value), "guessed" if guessed else ""

        return Field(key, read, lambda text: self.edit(key, parse(text) if text else None), tip)

    def offer_file(self, menu: QMenu, field: Field, caption: str, suffixes: tuple[str, ...]) -> None:
        def choose() -> None:
            if path := ask_to_open(self, caption, {caption: suffixes}, self.folder):
                field.enter(str(path))

        menu.addAction(f"{caption}…", choose)
