"""The interfaces through which a program can reach the GPU."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from explorer.programs.session import Session
from explorer.programs.transport import Client

# By the name that a call gives. Each module has a class `Front`. One that any command can use also has
# `environment(session, folder)`, which gives the variables that lead a command to it.
FRONTS = {"opencl": "explorer.programs.opencl", "triton": "explorer.programs.triton"}


class Front(Protocol):
    """There is one for each process that calls it. Its calls hold the session's lock."""

    def call(self, name: str, words: tuple[int, ...], data: bytes) -> int | bytes: ...

    def close(self) -> None:
        """Its process has ended."""


Opener = Callable[[Session, Client], Front]


def opener(name: str) -> Opener:
    return cast(Opener, import_module(FRONTS[name]).Front)


def environment(session: Session, folder: Path) -> dict[str, str]:
    """`folder` is private, and lasts as long as the command."""
    variables: dict[str, str] = {}
    for module in map(import_module, FRONTS.values()):
        if hasattr(module, "environment"):
            variables |= module.environment(session, folder)
    return variables
