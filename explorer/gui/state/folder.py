"""The window's own files, which carry a format version."""

import json
import os
from pathlib import Path
from typing import Any

from platformdirs import user_state_path

from explorer.paths import write_atomically

FORMAT = 1  # of the files in the state folder. Raise it when an earlier release would misread them.


def state_folder() -> Path:
    """`GPU_EXPLORER_STATE` moves it."""
    return Path(os.environ.get("GPU_EXPLORER_STATE") or user_state_path("gpu-explorer", appauthor=False))


class NewerFormatError(Exception):
    """A later release wrote the file, so this one must neither read it nor write over it."""


def read_state(path: Path) -> dict[str, Any]:
    """Raises an OSError or a ValueError if the file is missing or damaged."""
    content = json.loads(path.read_bytes())
    if not isinstance(content, dict) or not isinstance(version := content.pop("format", FORMAT), int):
        raise ValueError(f"{path} is damaged")
    if version > FORMAT:
        raise NewerFormatError
    return content


def write_state(path: Path, content: dict[str, Any]) -> None:
    write_atomically(path, json.dumps({"format": FORMAT, **content}, indent=1, default=str).encode())
