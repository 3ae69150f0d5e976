"""Where the app's own files are."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from explorer.errors import WriteError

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
    """Readers see the old file or the whole new one, never a part. A failure is a WriteError.

    Missing folders are made. A file that is there keeps its permissions, and a link stays a link.
    """
    try:
        if path.is_dir():
            raise WriteError(path, "it is a folder")
        if in_the_way := next((each for each in path.parents if each.is_file()), None):
            raise WriteError(path, f"{in_the_way} is a file, not a folder")
        if path.exists() and not os.access(path, os.W_OK):
            raise WriteError(path, "it is read-only")
        if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
            path.write_bytes(content)
        else:
            _replace(Path(os.path.realpath(path)), content)
    except WriteError:
        raise
    except (OSError, ValueError) as error:
        raise WriteError(path, getattr(error, "strerror", None) or str(error)) from error


def _replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # The draft's own folder keeps it private while it has a new file's usual permissions.
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".writing-") as folder:
        draft = Path(folder) / path.name
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        with suppress(OSError):  # there is no old file, or the disk has no permissions
            shutil.copymode(path, draft)
        draft.replace(path)
