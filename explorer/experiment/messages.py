"""Helpers for errors that say where a bad value is."""

import reprlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from explorer.errors import InputError, did_you_mean


@contextmanager
def located(place: str) -> Iterator[None]:
    """Puts a file's or a key's name in front of any InputError."""
    try:
        yield
    except InputError as error:
        if not place:
            raise
        raise InputError(f"{place}: {error}") from error


def require_known(names: Iterable[object], choices: Collection[str], noun: str) -> None:
    for name in names:
        if name not in choices:
            hint = did_you_mean(str(name), choices)
            hint = hint or (f" The {noun}s are {', '.join(choices)}." if choices else " There are none.")
            raise InputError(f"there is no {noun} '{name}'.{hint}")


def describe(value: object) -> str:
    """A value, short enough for a message."""
    if isinstance(value, np.ndarray):
        return f"an array of {value.size} {value.dtype}"
    return reprlib.repr(value.item() if isinstance(value, np.generic) else value)
