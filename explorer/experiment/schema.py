"""How pydantic reads a TOML table into one of the dataclasses in `model.py`, and what it says when it cannot.

Only keys and their types are checked here. Expressions are checked when they are evaluated.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

import pydantic
from pydantic import AfterValidator, Field, StrictBool, StrictFloat, StrictInt, ValidationInfo
from pydantic_core import ErrorDetails, core_schema

from explorer.compiler import Source
from explorer.errors import InputError, describe, located, require_known
from explorer.hardware import check_model_keys
from explorer.textfiles import dotted, named_path

FORMAT = 1
_NOT_SAVED = ("guessed", "path")  # fields that are not keys of the file
_TYPE_NAMES = {"string": "text in quotes", "bool": "true or false", "tuple": "a list", "dict": "a table"}
_adapter: Callable[[type], pydantic.TypeAdapter[Any]] = cache(pydantic.TypeAdapter)


def _key(field: str) -> str:
    """A repeated table has a singular name, as in `[[dispatch]]`."""
    singular = {"dispatches": "dispatch", "bookmarks": "bookmark", "variants": "variant", "steps": "step"}
    return singular.get(field, field.removesuffix("_"))  # `from` is a keyword


@dataclass(frozen=True)
class Table:
    """A dataclass whose fields are a table's keys. Making one in Python checks nothing; `read` does."""

    __pydantic_config__ = pydantic.ConfigDict(alias_generator=_key)

    @classmethod
    def read(cls, table: object, folder: Path) -> Self:
        """Paths in the table are relative to `folder`."""
        try:
            entry: Self = _adapter(cls).validate_python(table, context=folder)
        except pydantic.ValidationError as error:
            raise InputError(_message(error.errors()[0])) from error
        return entry

    @classmethod
    def file_keys(cls) -> list[str]:
        return [_key(each.name) for each in fields(cls) if each.name not in _NOT_SAVED]

    def written(self) -> dict[str, Any]:
        """The values by key, without those that were left at their default."""
        saved = ((each, getattr(self, each.name)) for each in fields(self) if each.name not in _NOT_SAVED)
        return {_key(each.name): value for each, value in saved if value is not each.default}

    @classmethod
    def expand(cls, written: Any) -> Any:
        """The table that a shorthand stands for."""
        return written

    def check(self) -> None:
        """Raises an InputError if values of the right types are still wrong."""

    @pydantic.model_validator(mode="wrap")
    @classmethod
    def _validate(cls, written: object, validate_fields: Callable[[Any], Self]) -> Self:
        try:
            table, keys = cls.expand(written), cls.file_keys()
            if not isinstance(table, dict):
                raise InputError(f"{describe(table)} is not a table; its keys would be {', '.join(keys)}.")
            require_known(table, keys, "key")
            entry = validate_fields(table)
            entry.check()
        except InputError as error:
            raise ValueError(error) from error  # pydantic adds the place only to a ValueError
        return entry


def _message(problem: ErrorDetails) -> str:
    place = "".join(f" {part + 1}" if isinstance(part, int) else f": {part}" for part in problem["loc"])
    place = re.sub(r": (buffers|symbols): ", r": \1.", place)
    if problem["type"] == "value_error":
        cause = f": {problem['ctx']['error']}"
    elif problem["type"] == "missing":
        hint = '; name the kernel\'s file, as in source = "saxpy.cl"' if place == ": source" else ""
        cause = f" is missing{hint}."
    else:
        wanted = _TYPE_NAMES.get(problem["type"].removesuffix("_type"), problem["msg"])
        cause = f" must be {wanted}, not {describe(problem['input'])}."
    return (place + cause).removeprefix(": ")


def written_as(types: Any, name: str) -> pydantic.GetPydanticSchema:
    """Annotates a field with the types that a file may give it, and their name in an error message."""
    return pydantic.GetPydanticSchema(
        lambda _, handler: core_schema.custom_error_schema(
            handler.generate_schema(types), "wrong_type", custom_error_message=name
        )
    )


def _path(name: str, info: "ValidationInfo[Path]") -> Path:
    return named_path(name, info.context)


def _gpu(name: str, info: "ValidationInfo[Path]") -> str:
    return str(_path(name, info)) if name.lower().endswith(".toml") else name


@dataclass(frozen=True)
class _SourceText(Table):
    text: str
    language: str | None = None


def _source(written: object, info: "ValidationInfo[Path]") -> Source:
    with located("source"):
        if isinstance(written, str):
            return Source.from_file(_path(written, info))
        if not isinstance(written, dict):
            raise InputError(f"give a file's name in quotes or a table, not {describe(written)}.")
        table = _SourceText.read(written, info.context)
        return Source(table.text, table.language, folder=info.context)


def _overrides(table: Mapping[str, object]) -> dict[str, object]:
    overrides = dict(dotted(table))
    with located("overrides"):
        check_model_keys(overrides)
    return overrides


_Number = StrictInt | StrictFloat
_Entry = TypeVar("_Entry")
_ONE_OR_MANY = pydantic.BeforeValidator(lambda value: [value] if isinstance(value, dict) else value)
NUMBER = written_as(_Number, "a number")
FINITE = written_as(StrictInt | Annotated[StrictFloat, Field(allow_inf_nan=False)], "a finite number")
FROM_0 = written_as(pydantic.NonNegativeInt, "a whole number from 0")
FROM_1 = written_as(Annotated[StrictInt, Field(ge=1)], "a whole number from 1")
LIST = written_as(list, "a list")
TABLE = written_as(dict, "a table")
PLOT = written_as(
    Annotated[dict[str, Annotated[list[Any], Field(min_length=2)]], Field(max_length=1)],
    "one parameter and two or more values, as in plot = { n = [1024, 4096] }",
)
PANES = written_as(
    Annotated[tuple[str, ...], Field(min_length=1, max_length=2)], 'one or two panes, as in ["ISA", "Chip"]'
)

Name = Annotated[str, written_as(Annotated[str, Field(pattern=r"\S")], "a name in quotes")]
Quantity = Annotated[int | float | str, written_as(_Number | str, "a number or text in quotes")]
Sizes = Annotated[Sequence[Quantity] | Quantity, written_as(list | _Number | str, "a size or a list of them")]
Condition = Annotated[Quantity, written_as(StrictBool | str, "true or false, or an expression")]
Series = Annotated[tuple[_Entry, ...], _ONE_OR_MANY]  # `[[dispatch]]` tables, or a single `[dispatch]`
Options = Annotated[Sequence[str], written_as(tuple[str, ...], 'a list of texts, such as ["-DTILE=16"]')]
Overrides = Annotated[Mapping[str, object], TABLE, AfterValidator(_overrides)]
FilePath = Annotated[Path, written_as(str, "text in quotes"), AfterValidator(_path)]
GpuName = Annotated[str, AfterValidator(_gpu)]  # or a model file
SourceOrFile = Annotated[Source, pydantic.PlainValidator(_source)]
