"""Entry points: each is a function whose annotations say how the program's words are read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NewType, TypeVar, get_type_hints

from explorer.programs.opencl.objects import Driver, Object

Uint = NewType("Uint", int)  # of 32 bits: the upper half of its word is undefined
Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Entry:
    """If `function` returns something, so does the call, and its next word says where its status goes."""

    function: Callable[..., Object | int | None]
    parameters: tuple[Any, ...]
    has_result: bool

    def arguments(self, driver: Driver, words: tuple[int, ...]) -> list[Any]:
        return [_read(driver, kind, word) for kind, word in zip(self.parameters, words, strict=False)]


ENTRIES: dict[str, Entry] = {}


def entry(*names: str) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        _driver, *parameters, result = get_type_hints(function).values()
        ENTRIES.update(dict.fromkeys(names, Entry(function, tuple(parameters), result is not type(None))))
        return function

    return register


def counted(noun: str, kind: type[Object]) -> None:
    """Gives a kind of object its `clRetain...` and `clRelease...`."""

    def retain(driver: Driver, each: Object) -> None:
        each.references += 1

    ENTRIES[f"clRetain{noun}"] = Entry(retain, (kind,), False)
    ENTRIES[f"clRelease{noun}"] = Entry(lambda driver, each: each.release(), (kind,), False)


def _read(driver: Driver, kind: Any, word: int) -> Any:
    return word if kind is int else word & 0xFFFF_FFFF if kind is Uint else driver.find(kind, word)
