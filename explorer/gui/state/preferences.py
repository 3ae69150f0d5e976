"""What is remembered from one launch to the next."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal, Self

from platformdirs import user_state_path
from pydantic import BaseModel

from explorer.paths import write_atomically


def state_folder() -> Path:
    """`GPU_EXPLORER_STATE` moves it."""
    return Path(os.environ.get("GPU_EXPLORER_STATE") or user_state_path("gpu-explorer", appauthor=False))


class Arrangement(BaseModel):
    areas: dict[str, str] = {}  # by the pane's title
    closed: list[str] = []
    sizes: dict[str, list[int]] = {}  # by splitter


class Preferences(BaseModel):
    theme: Literal["dark", "light"] = "dark"
    geometry: str = ""  # Qt's, in hexadecimal
    arrangement: Arrangement | None = None  # None on the first launch
    gpu: str = ""
    last: str = ""  # a path, or an example's name
    recent: list[str] = []
    lesson_folders: list[str] = []

    @classmethod
    def load(cls) -> Self:
        """A missing or damaged file gives the defaults."""
        with suppress(OSError, ValueError):
            return cls.model_validate_json((state_folder() / "window.json").read_bytes())
        return cls()

    def save(self) -> None:
        with suppress(OSError):  # not worth keeping anyone from closing the window
            write_atomically(state_folder() / "window.json", self.model_dump_json(indent=1).encode())
