"""Arrays from `.npy` and CSV files."""

import csv
import io
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.errors import InputError
from explorer.experiment.limits import MAX_BUFFER_BYTES
from explorer.hardware import format_size
from explorer.textfiles import read_text

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")


def read_array(path: Path) -> NDArray[Any]:
    """A `.npy` file keeps its type and shape. A table's numbers come as int64 if all are whole."""
    if not has_own_type(path) and path.suffix.lower() not in _TABLE_SUFFIXES:
        raise InputError(f"{path.name} is neither a .npy nor a .csv file.")
    try:
        if path.stat().st_size > MAX_BUFFER_BYTES:
            raise InputError(f"{path} is larger than the limit of {format_size(MAX_BUFFER_BYTES)}.")
        return _read_npy(path) if has_own_type(path) else _read_table(path)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from error


def npy_bytes(array: NDArray[Any]) -> bytes:
    stream = io.BytesIO()
    np.save(stream, array, allow_pickle=False)
    return stream.getvalue()


def has_own_type(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def _read_npy(path: Path) -> NDArray[Any]:
    try:
        # Mapping the file checks its header against its length before any memory is taken.
        return np.array(np.lib.format.open_memmap(path, mode="r"), order="C")
    except OSError:
        raise
    except Exception as error:  # a damaged header raises whatever NumPy's parser happens to meet
        raise InputError(f"{path} is not a .npy file of numbers ({error}).") from error


def _read_table(path: Path) -> NDArray[Any]:
    lines = read_text(path).split("\n")
    delimiter = next((mark for mark in ";\t," if any(mark in line for line in lines)), " ")
    try:
        table = list(csv.reader(map(str.strip, lines), delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"{path} is not a CSV file: {error}.") from error
    rows = {number: _trimmed(cells) for number, cells in enumerate(table, 1) if any(map(str.strip, cells))}
    first = next(iter(rows), 0)
    header = rows.pop(first) if rows and all(_number(cell) is None for cell in rows[first]) else None
    if not rows:
        raise InputError(f"{path} holds no numbers.")
    if delimiter == "," and _is_one_column_with_decimal_commas(header, rows):
        rows = {number: [",".join(cells)] for number, cells in rows.items()}
    width = len(next(iter(rows.values())))
    numbers = []
    for line, cells in rows.items():
        if len(cells) != width:
            raise InputError(f"{path}, line {line}: {len(cells)} numbers, where the first row has {width}.")
        row = [_number(cell) for cell in cells]
        if None in row:
            raise InputError(f"{path}, line {line}: '{cells[row.index(None)]}' is not a number.")
        numbers.append(row)
    array = np.array(numbers)
    return array.ravel() if 1 in array.shape else array


def _trimmed(cells: list[str]) -> list[str]:
    while not cells[-1].strip():
        cells.pop()
    return cells


def _is_one_column_with_decimal_commas(header: list[str] | None, rows: dict[int, list[str]]) -> bool:
    """`1,5` is two numbers, unless the header or another row shows that there is one column."""
    widths = {len(cells) for cells in rows.values()} | ({len(header)} if header else set())
    return widths == {1, 2} and all(
        re.fullmatch(r"[-+]?\d+(,\d+([eE][-+]?\d+)?)?", ",".join(cells)) for cells in rows.values()
    )


def _number(cell: str) -> int | float | None:
    try:
        return int(cell)
    except ValueError:
        try:
            return float(cell.replace(",", "."))
        except ValueError:
            return None
