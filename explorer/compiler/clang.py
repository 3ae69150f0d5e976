"""Running clang, within limits of time, memory and output."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import IO

from explorer.errors import CompileError, Diagnostic, ExplorerError

MAX_SECONDS = 60.0
MAX_MEMORY_BYTES = 4 * 2**30
MAX_OUTPUT_BYTES = 128 * 2**20
# In Zig's Windows build, the driver's crash handler waits for ever on a lock. So there the driver only says
# what it would run, and the compiler proper is started without it.
DRIVER_HANGS_ON_A_CRASH = sys.platform == "win32"
_POLL_SECONDS = 0.2
_STOPPED = (-2, -9, -15, 0xC000013A)  # by SIGINT, SIGKILL or SIGTERM; by Ctrl-C on Windows
_DRIVER_FLAGS = (
    "--no-default-config",
    "-fno-crash-diagnostics",
    "-fno-caret-diagnostics",
    "-fno-color-diagnostics",
    "-fno-diagnostics-show-option",
    "-Wno-unused-command-line-argument",
)


@dataclass(frozen=True)
class Outcome:
    succeeded: bool
    output: str
    messages: str


@cache
def zig_folder() -> Path:
    spec = find_spec("ziglang")
    if spec is None or not spec.submodule_search_locations:
        raise ExplorerError("The compiler is missing. Install it with: pip install ziglang")
    return Path(spec.submodule_search_locations[0])


def zig_program() -> Path:
    return zig_folder() / ("zig.exe" if sys.platform == "win32" else "zig")


def run_clang(arguments: Sequence[str], text: str, folder: Path | None = None, output: str = "-") -> Outcome:
    """Gives `text` to clang as its standard input, with `folder` as its working directory.

    `output` names a file there, for a result that is not text.
    """
    if arguments[0] == "-cc1as":
        return _outcome([*arguments, "-", "-o", output], text, folder)
    words = [*arguments, *_DRIVER_FLAGS, "-", "-o", output]
    if DRIVER_HANGS_ON_A_CRASH:
        plan = _outcome(["-###", *words], "", folder)
        command = re.search(r'"-cc1" .*', plan.messages)
        if not (plan.succeeded and command):
            return replace(plan, succeeded=False)
        words = [re.sub(r"\\(.)", r"\1", word) for word in re.findall(r'"((?:\\.|[^"\\])*)"', command[0])]
    return _outcome(words, text, folder)


def _outcome(words: list[str], text: str, folder: Path | None) -> Outcome:
    command = [str(zig_program()), "clang", *words]
    try:
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output:
            given.write(text.encode(errors="replace"))
            given.seek(0)
            succeeded, messages = _run(command, given, output, folder)
            output.seek(0)
            return Outcome(succeeded, _decoded(output.read()), _decoded(messages))
    except OSError as error:
        raise ExplorerError(f"Cannot run the compiler: {error.strerror}.") from error


def _run(command: list[str], given: IO[bytes], output: IO[bytes], folder: Path | None) -> tuple[bool, bytes]:
    _silence_crashes()
    deadline = time.monotonic() + MAX_SECONDS
    with subprocess.Popen(
        command,
        stdin=given,
        stdout=output,
        stderr=subprocess.PIPE,
        cwd=folder,
        # CPATH, CCC_OVERRIDE_OPTIONS and their like would change the listing.
        env={name: value for name, value in os.environ.items() if name in ("SYSTEMROOT", "TEMP", "TMPDIR")},
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    ) as process:
        try:
            _limit_memory(process.pid)
            messages = None
            while messages is None:
                with suppress(subprocess.TimeoutExpired):
                    messages = process.communicate(timeout=_POLL_SECONDS)[1]
                if os.fstat(output.fileno()).st_size > MAX_OUTPUT_BYTES:
                    raise _over_limit(f"{MAX_OUTPUT_BYTES >> 20} MiB of output")
                if messages is None and time.monotonic() > deadline:
                    raise _over_limit(f"{MAX_SECONDS:g} seconds")
        finally:
            process.kill()
    if process.returncode and (b"bad_alloc" in messages or b"LLVM ERROR: out of memory" in messages):
        raise _over_limit(f"{MAX_MEMORY_BYTES >> 20} MiB of memory")
    # A stopped compiler or a full disk must not pass for a crash, or a slower retry would be cached.
    if process.returncode in _STOPPED:
        raise ExplorerError("The compiler was stopped before it had finished.")
    if failure := re.search(rb"(?m)^(?:fatal )?error: .*IO failure on output stream: (.*)", messages):
        raise scratch_error(_decoded(failure[1]).strip())
    return process.returncode == 0, messages


def scratch_error(cause: object) -> ExplorerError:
    return ExplorerError(f"The compiler cannot work in the folder for temporary files: {cause}.")


def _silence_crashes() -> None:
    """LLVM's r600 back end often crashes, and is tried again. Windows would hold it at a dialog each time."""
    if sys.platform == "win32":
        import msvcrt

        # Child processes inherit the mode.
        msvcrt.SetErrorMode(msvcrt.SEM_FAILCRITICALERRORS | msvcrt.SEM_NOGPFAULTERRORBOX)


def _limit_memory(pid: int) -> None:
    if sys.platform == "linux":
        import resource

        with suppress(OSError):  # it has ended already, or the user's own limit is lower
            resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0))
            resource.prlimit(pid, resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))


def _over_limit(limit: str) -> CompileError:
    advice = "Look for a runaway macro, template or #pragma unroll."
    return CompileError(Diagnostic(f"the compiler passed its limit of {limit}. {advice}"))


def _decoded(data: bytes) -> str:
    return data.decode(errors="replace").replace("\r\n", "\n")
