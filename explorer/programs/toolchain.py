"""Native code for the host, built once by zig into the cache. The stand-alone app brings it ready built."""

import hashlib
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

from explorer.compiler.clang import zig_program
from explorer.errors import ExplorerError, WriteError
from explorer.paths import RESOURCES, cache_folder

NATIVE = RESOURCES / "programs"
READY_BUILT = NATIVE / "built"
TRANSPORT = (NATIVE / "transport.c", NATIVE / "transport.h")


def built(name: str, recipe: Iterable[Path | str], build: Callable[[Path], None]) -> Path:
    """The folder that `build` has filled. `recipe` is the files and words on which that depends."""
    parts = [each.read_bytes() if isinstance(each, Path) else each for each in recipe]
    key = f"{name}-{hashlib.sha256(repr((version('ziglang'), parts)).encode()).hexdigest()[:16]}"
    if (READY_BUILT / key).is_dir():
        return READY_BUILT / key
    folder = cache_folder("native") / key
    try:
        if not folder.is_dir():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{folder}.lock"), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                if not folder.is_dir():
                    (draft := Path(scratch) / key).mkdir()
                    build(draft)
                    draft.rename(folder)
    except OSError as error:
        raise WriteError(folder, f"{error.strerror}. GPU_EXPLORER_CACHE can name another folder") from error
    return folder


def start_zig(
    words: Sequence[str | Path], scratch: Path, folder: Path | None = None
) -> subprocess.Popen[str]:
    """Its own cache goes into `scratch`. Its messages come on its standard output."""
    caches = dict.fromkeys(("ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"), str(scratch / "zig"))
    return subprocess.Popen(
        [zig_program(), *words],
        env={"TMPDIR": os.environ.get("TMPDIR", "/tmp"), **caches},
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )


def run_zig(words: Sequence[str | Path], scratch: Path, folder: Path | None = None) -> tuple[bool, str]:
    """Whether it succeeded, and what it said."""
    with start_zig(words, scratch, folder) as process:
        try:
            messages = process.communicate()[0]
        finally:
            process.kill()
    return process.returncode == 0, messages


def shared_library(name: str, sources: Sequence[Path]) -> Path:
    """`libNAME.so`, with the transport in it, for any glibc since 2.17. `sources` may list headers too."""
    files, library = [*sources, *TRANSPORT], f"lib{name}.so"
    words = ["cc", "-target", "x86_64-linux-gnu.2.17", "-shared", "-fPIC", "-O2", "-s", "-lpthread"]

    def build(folder: Path) -> None:
        inputs = [each for each in files if each.suffix == ".c"]
        # Its thread runs for as long as the process, so it must never be unloaded.
        rest = ["-Wl,-z,nodelete", f"-I{NATIVE}", *inputs, "-o", folder / library]
        succeeded, messages = run_zig([*words, *map(str, rest)], folder.parent)
        if not succeeded:
            raise ExplorerError(f"Cannot build {library}:\n{messages}")

    return built(name, [*words, *files], build) / library
