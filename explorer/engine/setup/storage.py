"""The arrays that hold a device's state, and how all of them are saved and restored."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.engine.native.records import POINTER, Shape, dtype_of

Table = NDArray[Any]
_ALIGNMENT = 64
_MARGIN = 128  # the core's vectors may reach a little past either end of a table
_LARGE, _HUGE_PAGE = 1 << 20, 1 << 21
# A large table asks for so much that glibc maps fresh pages, and huge ones, and has no old ones to clear.
_FRESH = 33 << 20 if sys.platform == "linux" else 0
_PAGE = 1 << 16
_ZEROS = bytes(_PAGE)


def address(table: Table, index: Any = 0) -> Any:
    """Of one element, or of each of an array of indices."""
    return table.ctypes.data + index * table.strides[0]


def addresses(table: Table) -> NDArray[np.int64]:
    each: NDArray[np.int64] = address(table, np.arange(len(table)))
    return each


def assign(record: Any, **fields: Any) -> None:
    for name, value in fields.items():
        record[name] = value


def index_of(table: Table, pointer: Any) -> int:
    return int(int(pointer) - address(table)) // table.strides[0]


@dataclass(frozen=True)
class Saved:
    """Pages that did not change are shared with the save before, and pages of zeros with everything."""

    starts: tuple[int, ...]
    pages: tuple[tuple[bytes, ...], ...]
    new_bytes: int


class Storage:
    """Keeps tables alive for as long as the core may point into them."""

    def __init__(self) -> None:
        self.tables: list[Table] = []

    def allocate(self, shape: Shape, count: int) -> Table:
        """Zeroed and aligned. The system commits a page only when it is first written."""
        dtype = dtype_of(shape)
        size = max(count, 1) * dtype.itemsize
        alignment = _ALIGNMENT if size < _LARGE else _HUGE_PAGE
        room = size + alignment + 2 * _MARGIN
        raw = np.zeros(room if size < _LARGE else max(room, _FRESH), np.uint8)
        start = _MARGIN + -(address(raw) + _MARGIN) % alignment
        self.tables.append(np.ndarray(max(count, 1), dtype, raw, start))
        return self.tables[-1]

    def keep(self, values: NDArray[Any]) -> Table:
        table = self.allocate(values.dtype.type, values.size)
        table[: values.size] = values.ravel()
        return table


def save(tables: Sequence[Table], latest: Saved | None) -> Saved:
    contents, new_bytes = [], 0
    for number, table in enumerate(tables):
        pages = []
        for position, view in enumerate(_pages(table)):
            page = view.tobytes()
            if latest and page == latest.pages[number][position]:
                page = latest.pages[number][position]
            elif page == _ZEROS:
                page = _ZEROS
            else:
                new_bytes += len(page)
            pages.append(page)
        contents.append(tuple(pages))
    return Saved(tuple(map(address, tables)), tuple(contents), new_bytes)


def restore(tables: Sequence[Table], saved: Saved) -> None:
    """`saved` may come from other tables of the same sizes: pointers are moved over."""
    for table, pages in zip(tables, saved.pages, strict=True):
        for view, page in zip(_pages(table), pages, strict=True):
            if page is not _ZEROS or view.tobytes() != _ZEROS:
                view[:] = np.frombuffer(page, np.uint8)
    theirs, ours = np.array(saved.starts, POINTER), np.array(list(map(address, tables)), POINTER)
    if np.array_equal(theirs, ours):
        return
    order = np.argsort(theirs)
    starts, moves = theirs[order], (ours - theirs)[order]
    ends = starts + np.array([table.nbytes for table in tables], POINTER)[order]
    for table in tables:
        for column in _pointer_columns(table):
            places = np.nonzero(column)
            pointers = column[places]
            owners = np.searchsorted(starts, pointers, side="right") - 1
            inside = (owners >= 0) & (pointers <= ends[owners])
            column[places] = np.where(inside, pointers + moves[owners], pointers)


def _pages(table: Table) -> Iterator[NDArray[np.uint8]]:
    data = table.view(np.uint8)
    return (data[start : start + _PAGE] for start in range(0, len(data), _PAGE))


def _pointer_columns(table: Table) -> Iterator[Table]:
    for name in table.dtype.names or ():
        if table[name].dtype == POINTER:
            yield table[name]
        else:
            yield from _pointer_columns(table[name])
