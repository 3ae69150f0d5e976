"""Runs a command, and serves its processes' calls until it ends. Neither side outlives the other."""

import ctypes
import os
import platform
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from explorer.errors import InputError
from explorer.programs import fronts
from explorer.programs.session import Session
from explorer.programs.transport import SOCKET_VARIABLE, Client, Gone

_GRACE_SECONDS = 2.0
_LONGEST_SOCKET_PATH = 107
_SET_PARENT_DEATH_SIGNAL, _SET_CHILD_SUBREAPER = 1, 36  # of prctl


def unavailable() -> str | None:
    """Why this computer cannot run programs, if it cannot."""
    if (sys.platform, platform.machine()) == ("linux", "x86_64"):
        return None
    return (
        "Whole programs run only on Linux for x86-64, which includes WSL 2 on Windows. "
        "Here, `gpu-explorer run FILE` runs one kernel of a program."
    )


def run_command(session: Session, command: Sequence[str], own_front: fronts.Opener | None = None) -> int:
    """Returns its exit status, as a shell would. A program that we built has only its `own_front`."""
    with tempfile.TemporaryDirectory(prefix="gpu-explorer-") as private:  # only its owner can enter it
        variables = {} if own_front else fronts.environment(session, Path(private))
        server = _Server(session, Path(private) / "gpu", own_front)
        with interruptible(), server.listening():
            others = _descendants()
            process = _start(command, variables | {SOCKET_VARIABLE: str(server.path)}, bool(own_front))
            try:
                server.start()
                while process.poll() is None and not server.failure:
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(0.2)
            finally:
                _end_descendants(others)
                process.wait()
    if server.failure:
        raise server.failure
    if process.returncode < 0:
        session.warn(f"the program was ended by a signal: {signal.strsignal(-process.returncode)}.")
    return process.returncode if process.returncode >= 0 else 128 - process.returncode


class _Server:
    def __init__(self, session: Session, path: Path, own_front: fronts.Opener | None) -> None:
        self._session, self.path, self._own_front = session, path, own_front
        self._listener = socket.socket(socket.AF_UNIX)
        self._threads: dict[socket.socket, threading.Thread] = {}
        self.failure: Exception | None = None  # what no front could turn into an error code

    @contextmanager
    def listening(self) -> Iterator[None]:
        with self._listener:
            if len(bytes(self.path)) > _LONGEST_SOCKET_PATH:
                raise InputError("The folder for temporary files has too long a name. Set TMPDIR to another.")
            self._listener.bind(str(self.path))
            self._listener.listen()
            try:
                yield
            finally:
                for connection in (self._listener, *self._threads):
                    with suppress(OSError):
                        connection.shutdown(socket.SHUT_RDWR)
                for thread in list(self._threads.values()):
                    thread.join(_GRACE_SECONDS)

    def start(self) -> None:
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                connection, _ = self._listener.accept()
                thread = threading.Thread(target=self._serve, args=[connection], daemon=True)
                thread.start()
                self._threads[connection] = thread

    def _serve(self, connection: socket.socket) -> None:
        opened: dict[str, fronts.Front] = {}

        def handle(front: str, name: str, words: tuple[int, ...], data: bytes) -> int | bytes:
            with self._session.lock:
                if front not in opened:
                    opened[front] = (self._own_front or fronts.opener(front))(self._session, client)
                return opened[front].call(name, words, data)

        client = Client(connection, handle)
        try:
            with suppress(Gone):
                client.serve()
            with self._session.lock, suppress(Gone):
                for each in opened.values():
                    each.close()
            connection.close()
        except Exception as error:
            self.failure = error


@contextmanager
def interruptible() -> Iterator[None]:
    """Being told to end is then like Ctrl-C, so that what was started is tidied away."""
    signals = (signal.SIGTERM, signal.SIGHUP)
    before = {each: signal.signal(each, signal.default_int_handler) for each in signals}
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)


def tie_to_parent() -> None:
    """This process is told to end when its parent does."""
    ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, int(signal.SIGTERM), 0, 0, 0)


def _start(command: Sequence[str], variables: Mapping[str, str], is_ours: bool) -> subprocess.Popen[bytes]:
    environment = {**os.environ, **variables}
    if getattr(sys, "frozen", False):  # the stand-alone app's libraries are not for other programs
        environment["LD_LIBRARY_PATH"] = environment.pop("LD_LIBRARY_PATH_ORIG", "")
    prctl = ctypes.CDLL(None).prctl
    prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # so that a process whose parent has ended can still be found
    # A program that we built watches the socket, and says why it ends. Another may never connect.
    tie = None if is_ours else partial(prctl, _SET_PARENT_DEATH_SIGNAL, int(signal.SIGTERM), 0, 0, 0)
    try:
        return subprocess.Popen(command, env=environment, preexec_fn=tie, close_fds=False)
    except OSError as error:
        raise InputError(f"Cannot run {command[0]}: {error.strerror}.") from None


def _end_descendants(spared: Sequence[int]) -> None:
    """They are asked first. A command's helpers get a moment to end by themselves."""
    for how, seconds in ((0, 0.3), (signal.SIGTERM, _GRACE_SECONDS), (signal.SIGKILL, _GRACE_SECONDS)):
        deadline = time.monotonic() + seconds
        if not (left := _descendants(spared)):
            return
        for each in left:
            with suppress(OSError):
                os.kill(each, how)
        while _descendants(spared) and time.monotonic() < deadline:
            time.sleep(0.02)


def _descendants(spared: Sequence[int] = ()) -> list[int]:
    children: dict[int, list[int]] = {}
    for path in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, ValueError):
            state, parent = (path / "stat").read_bytes().rpartition(b")")[2].split()[:2]
            if state != b"Z" and int(path.name) not in spared:
                children.setdefault(int(parent), []).append(int(path.name))
    found = [os.getpid()]
    for each in found:
        found += children.get(each, [])
    return found[1:]
