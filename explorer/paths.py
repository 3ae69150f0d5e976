"""Where the app's own files are."""

import os
import tempfile
from pathlib import Path

from platformdirs import user_cache_path

PACKAGE = Path(__file__).resolve().parent
# A wheel carries the data inside the package; a checkout keeps it at the top.
_DATA = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent
MODELS = _DATA / "models"
RESOURCES = _DATA / "resources"


def cache_folder(purpose: str) -> Path:
    """The folder for one kind of cached file. `GPU_EXPLORER_CACHE` moves them all."""
    root = os.environ.get("GPU_EXPLORER_CACHE") or user_cache_path("gpu-explorer", appauthor=False)
    return Path(root) / purpose


def write_atomically(path: Path, content: bytes) -> None:
    """Readers see the old file or the whole new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".writing-") as folder:
        draft = Path(folder) / path.name
        draft.write_bytes(content)
        draft.replace(path)
