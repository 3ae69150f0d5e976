"""The engine's machine code: built once in child processes, cached, and loaded without numba."""

import ctypes
import hashlib
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Any

from explorer.errors import ExplorerError
from explorer.paths import PACKAGE, cache_folder

OnProgress = Callable[[float, str], None]

# numba's own cache would miss an edit to a callee, so each part is keyed on every source that it is made of.
_SOURCES = {
    "core": (
        "engine/native",
        "engine/state",
        "engine/core",
        "engine/causes.py",
        "isa/microcode.py",
        "isa/program.py",
    ),
    "formulas": ("engine/native", "isa/operations", "isa/formula.py"),
}
_PROGRESS_WEIGHTS = {"core": 0.8, "formulas": 0.2}
_DIGEST_BYTES = hashlib.sha256().digest_size
_lock = threading.RLock()


@dataclass(frozen=True)
class Library:
    advance: Callable[[int, int, int], None]  # the machine's address, a cycle, an amount of work
    formulas: int  # the address of the table of formula functions
    keep_alive: Any


@cache
def _file_name(part: str) -> str:
    import llvmlite  # here and below, so that the window opens without waiting for LLVM

    from explorer.engine.native import host

    digest = hashlib.sha256(repr((llvmlite.__version__, host.description())).encode())
    for place in (PACKAGE / source for source in _SOURCES[part]):
        for path in sorted(place.glob("*.py")) if place.is_dir() else [place]:
            digest.update(path.read_bytes())
    return f"{part}-{digest.hexdigest()[:24]}.o"


def _cached_code(part: str) -> bytes | None:
    """None if the file is missing or damaged: loading damaged code would crash the process."""
    try:
        content = (cache_folder("engine") / _file_name(part)).read_bytes()
    except OSError:
        return None
    code = content[_DIGEST_BYTES:]
    return code if hashlib.sha256(code).digest() == content[:_DIGEST_BYTES] else None


def is_built() -> bool:
    return all(_cached_code(part) for part in _SOURCES)


def build(on_progress: OnProgress | None = None) -> None:
    """Compile what the cache lacks. `on_progress` gets 0 to 1 and a caption, from any thread."""
    with _lock:
        done = {part: float(_cached_code(part) is not None) for part in _SOURCES}

        def report(part: str, share: float) -> None:
            done[part] = share
            if on_progress:
                total = sum(done[each] * weight for each, weight in _PROGRESS_WEIGHTS.items())
                on_progress(total, "Compiling the simulator, which happens only once")

        with ThreadPoolExecutor() as pool:
            for compilation in [pool.submit(_compile, part, report) for part in done if not done[part]]:
                compilation.result()


def _compile(part: str, report: Callable[[str, float], None]) -> None:
    path = cache_folder("engine") / _file_name(part)
    search_path = os.pathsep.join(filter(None, (str(PACKAGE.parent), os.environ.get("PYTHONPATH"))))
    command = [sys.executable, "-P", "-m", "explorer.engine.native.compile", part, str(path)]
    with (
        tempfile.TemporaryFile("w+", errors="replace") as errors,
        subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            env=os.environ | {"PYTHONPATH": search_path},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ) as child,
    ):
        try:
            report(part, 0.0)
            for line in child.stdout or ():
                report(part, float(line))
        except BaseException:
            child.kill()
            raise
        if child.wait():
            errors.seek(0)
            raise ExplorerError(
                f"The simulator could not be compiled into {path.parent}:\n{errors.read()[-3000:]}"
            )


def load() -> Library:
    with _lock:
        return _load()


@cache
def _load() -> Library:
    import llvmlite.binding as llvm

    from explorer.engine.native import host

    build()
    linker = llvm.create_mcjit_compiler(llvm.parse_assembly(""), host.target_machine())
    for part in _SOURCES:
        linker.add_object_file(llvm.ObjectFileRef.from_data(_cached_code(part)))
    linker.finalize_object()
    # numba's convention puts the places for a result and an exception first. ctypes releases the GIL.
    prototype = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_void_p] * 3, *[ctypes.c_int64] * 2)
    entry = prototype(linker.get_function_address(host.ENTRY_SYMBOL))

    def advance(machine: int, until: int, work: int) -> None:
        entry(ctypes.byref(ctypes.c_int64()), ctypes.byref(ctypes.c_int64()), machine, until, work)

    return Library(advance, linker.get_global_value_address(host.TABLE_SYMBOL), linker)
