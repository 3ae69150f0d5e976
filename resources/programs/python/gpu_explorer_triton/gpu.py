"""The simulated GPU, as this process sees it."""

import json
import weakref
from functools import cache
from itertools import count
from typing import Any

from .transport import Connection

_connection = Connection("triton")
_numbers = count(1)
_owners: dict[int, int] = {}  # the number of each object that owns memory, by its id
_ended: list[int] = []  # owners whose copies on the GPU can go
seconds = 0.0  # of simulated time, in this process's launches


def ask(name: str, **request: Any) -> Any:
    ended = [_ended.pop() for _ in range(len(_ended))]
    answer = json.loads(_connection.call(name, data=json.dumps({**request, "ended": ended}).encode()).data)
    if "error" in answer:
        raise RuntimeError(answer["error"])
    return answer


@cache
def description() -> dict[str, Any]:
    return ask("describe")


def pointer(name: str, value: Any) -> dict[str, int] | None:
    """Views of one tensor share one buffer, or a stale view would overwrite what the kernel stored."""
    if value is None or (isinstance(value, int) and not value):
        return None
    whole = value
    while not hasattr(whole, "untyped_storage") and hasattr(getattr(whole, "base", None), "data_ptr"):
        whole = whole.base  # as `triton.reinterpret` wraps it
    whole = whole.untyped_storage() if hasattr(whole, "untyped_storage") else whole
    if not (hasattr(whole, "data_ptr") and hasattr(whole, "nbytes")):
        raise TypeError(f"'{name}' must be a tensor, so that its size is known, not {type(value).__name__}.")
    if getattr(getattr(whole, "device", None), "type", "cpu") != "cpu":
        raise ValueError(f"'{name}' is on {whole.device}. The simulated GPU takes CPU tensors.")
    start, size = whole.data_ptr(), whole.nbytes() if callable(whole.nbytes) else whole.nbytes
    if not (size and value.data_ptr()):
        return None
    if id(whole) not in _owners:
        _owners[id(whole)] = next(_numbers)
        weakref.finalize(whole, _end, id(whole))
    return {"owner": _owners[id(whole)], "start": start, "size": size, "offset": value.data_ptr() - start}


def _end(identity: int) -> None:
    _ended.append(_owners.pop(identity))


class Event:
    """As `torch.cuda.Event`, in simulated time."""

    def __init__(self, *_: Any, **__: Any) -> None:
        self._seconds: float | None = None

    def record(self, stream: Any = None) -> None:
        self._seconds = seconds

    def elapsed_time(self, end: "Event") -> float:
        if self._seconds is None or end._seconds is None:
            raise RuntimeError("Both events must be recorded before calculating elapsed time.")
        return (end._seconds - self._seconds) * 1e3

    def query(self) -> bool:
        return True

    def synchronize(self) -> None:
        """A launch has ended when it returns."""


def synchronize(device: Any = None) -> None:
    """A launch has ended when it returns."""
