"""What is remembered from one launch to the next."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field

from explorer.errors import ExplorerError
from explorer.gui.state.folder import NewerFormatError, read_state, state_folder, write_state


class Arrangement(BaseModel):
    areas: dict[str, str] = {}  # by the pane's title
    closed: list[str] = []
    sizes: dict[str, list[Annotated[int, Field(gt=0, lt=100_000)]]] = {}  # by splitter


class Preferences(BaseModel):
    theme: Literal["dark", "light"] = "dark"
    geometry: str = ""  # Qt's, in hexadecimal
    arrangement: Arrangement | None = None  # None on the first launch
    gpu: str = ""
    last: str = ""  # a path, or an example's name
    recent: list[str] = []
    lesson_folders: list[str] = []
    _as_loaded: dict[str, Any] = {}

    @classmethod
    def load(cls) -> Self:
        """A missing, damaged or newer file gives the defaults."""
        try:
            loaded = cls._read()
        except NewerFormatError:
            loaded = cls()
        loaded._as_loaded = loaded.model_dump()
        return loaded

    @classmethod
    def _read(cls) -> Self:
        with suppress(OSError, ValueError):
            return cls.model_validate(read_state(_file()))
        return cls()

    def save(self) -> None:
        """Only what this window changed, since another may have saved meanwhile."""
        changed = {key: new for key, new in self.model_dump().items() if new != self._as_loaded.get(key)}
        try:
            write_state(_file(), self._read().model_dump() | changed)
        except NewerFormatError:
            pass
        except ExplorerError as error:  # not worth keeping anyone from closing the window
            logging.getLogger(__name__).warning("The window's settings were not kept. %s", error)


def _file() -> Path:
    return state_folder() / "window.json"
