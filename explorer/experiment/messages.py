"""Helpers for errors that name a bad value."""

import reprlib
from collections.abc import Collection, Iterable

import numpy as np

from explorer.errors import InputError, did_you_mean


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
