"""Ctrl-C, SIGTERM and a closed terminal end the window, but not before its work is on disk."""

import signal
import socket
import sys
from contextlib import suppress
from types import FrameType

from PySide6.QtCore import QSocketNotifier

from explorer.gui.window import MainWindow

_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


class Interrupts(QSocketNotifier):
    """Python handles a signal only when it next runs, so the signal also wakes Qt's loop through a socket."""

    def __init__(self, window: MainWindow) -> None:
        self._sockets = reader, writer = socket.socketpair()
        super().__init__(reader.fileno(), QSocketNotifier.Type.Read, window)
        self._window = window
        writer.setblocking(False)
        signal.set_wakeup_fd(writer.fileno())
        self.activated.connect(lambda: reader.recv(1))
        for number in _SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, self._end)

    def _end(self, number: int, frame: FrameType | None) -> None:
        signal.signal(number, signal.SIG_DFL)  # a second one ends it at once
        window = self._window
        if not window.keep_work():
            _say("No copy of your unsaved edits could be made. Save them in the window, or interrupt again.")
            return
        if window.session.document.is_modified:
            _say("Your unsaved edits will be back at the next launch.")
        try:
            window.shut_down()
        finally:
            signal.raise_signal(number)


def _say(text: str) -> None:
    with suppress(OSError):  # the terminal may be gone
        print(text, file=sys.stderr, flush=True)
