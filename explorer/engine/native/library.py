"""The engine's machine code: built once in child processes, cached, and loaded without numba."""

import ctypes
import hashlib
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from explorer.engine.native.child import compile_in_child
from explorer.errors import WriteError
from explorer.paths import PACKAGE, cache_folder, write_atomically

OnProgress = Callable[[float, str], None]  # the share done, 0 to 1, and of what


def _native(*modules: str) -> list[str]:
    return [f"engine/native/{module}.py" for module in modules]


# numba's own cache would miss an edit to a callee, so each part is keyed on every source that it is made of.
_SOURCES = {
    "core": (
        *_native("compile", "host", "records", "bindings", "primitives", "vectors"),
        "engine/state",
        "engine/core",
        "engine/core/graphics",
        "engine/causes.py",
        "engine/relief.py",
        "isa/kinds.py",
        "isa/microcode.py",
        "isa/program.py",
    ),
    "formulas": (*_native("compile", "host", "formulas", "lanes"), "isa/operations", "isa/formula.py"),
}
_PROGRESS_WEIGHTS = {"core": 0.8, "formulas": 0.2}
_DIGEST_BYTES = hashlib.sha256().digest_size
_POLL_SECONDS = 0.2
_lock = threading.RLock()
_unsaved_code: dict[str, bytes] = {}  # what a full or read-only cache would not take


@dataclass(frozen=True)
class Library:
    advance: Callable[[int, int, int], None]  # the chip's address, a cycle, an amount of work
    forget: Callable[[int, int, int], None]  # the chip's address, and a range of physical addresses
    run_share: Callable[[int, int, int], None]  # a worker's address, a cycle, an amount of work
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


def _code(part: str) -> bytes | None:
    return _cached_code(part) or _unsaved_code.get(part)


def is_built() -> bool:
    return all(_code(part) for part in _SOURCES)


def ensure_built(on_progress: OnProgress | None = None) -> None:
    """As `build`, but quick once the engine is loaded."""
    if not _load.cache_info().currsize:
        build(on_progress)


def build(on_progress: OnProgress | None = None) -> None:
    """Compile what the cache lacks. `on_progress` gets 0 to 1 and a caption, from any thread."""
    with _lock:
        done = {part: float(_code(part) is not None) for part in _SOURCES}
        stopping = threading.Event()

        def report(part: str, share: float) -> None:
            if stopping.is_set():
                raise CancelledError
            done[part] = share
            if on_progress:
                total = sum(done[each] * weight for each, weight in _PROGRESS_WEIGHTS.items())
                on_progress(total, "Compiling the simulator, which happens only once")

        missing = [part for part in done if not done[part]]
        with ThreadPoolExecutor() as pool:
            try:
                for compilation in [pool.submit(_compile, part, partial(report, part)) for part in missing]:
                    compilation.result()
            finally:
                stopping.set()


def _compile(part: str, report: Callable[[float], None]) -> None:
    path = cache_folder("engine") / _file_name(part)
    with _alone(path, lambda: report(0.0)):
        if _code(part) is None:
            code = compile_in_child(part, report)
            try:
                write_atomically(path, hashlib.sha256(code).digest() + code)
            except WriteError:
                _unsaved_code[part] = code
    report(1.0)


@contextmanager
def _alone(path: Path, while_waiting: Callable[[], None]) -> Iterator[None]:
    """Waits for any other instance that is compiling this file, if the cache can be locked at all."""
    from filelock import FileLock, Timeout

    lock = FileLock(path.with_suffix(".lock"), timeout=_POLL_SECONDS)
    while not lock.is_locked:
        while_waiting()
        try:
            lock.acquire()
        except Timeout:
            continue
        except (OSError, NotImplementedError):
            break
    try:
        yield
    finally:
        lock.release()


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
        linker.add_object_file(llvm.ObjectFileRef.from_data(_code(part)))
    linker.finalize_object()
    # numba's convention puts the places for a result and an exception first. ctypes releases the GIL.
    prototype = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_void_p] * 3, *[ctypes.c_int64] * 2)
    unused = ctypes.byref(ctypes.c_int64())
    advance, forget, run_share = (
        partial(prototype(linker.get_function_address(symbol)), unused, unused)
        for symbol in host.ENTRY_SYMBOLS
    )
    return Library(advance, forget, run_share, linker.get_global_value_address(host.TABLE_SYMBOL), linker)
