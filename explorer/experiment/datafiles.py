"""Arrays from `.npy`, CSV and PNG files."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.compiler.listing import dtype_of
from explorer.errors import InputError
from explorer.experiment.png import read_png
from explorer.limits import MAX_BUFFER_BYTES, MAX_CSV_BYTES
from explorer.textfiles import check_file, read_text, unreadable

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
_NPY_HEADER_BYTES = 1 << 16
_DELIMITERS = ";\t, "  # the first that fits is taken, since a comma may be a decimal one
_COMMENT = re.compile(r"(?m)^#(?![A-Z/0]+[!?]|N/A).*|\Asep=.$")  # as NumPy and Excel write them
_MISSING = re.compile(r"#[A-Z/0]+[!?]?|(?i:n/?a|null|none)")  # what spreadsheets write for a missing number
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_DECIMAL_COMMA = re.compile(r"[-+]?\d+(,\d+([eE][-+]?\d+)?)?")


def read_array(path: Path) -> NDArray[Any]:
    """A `.npy` file keeps its type and shape. A table's numbers come as integers if all are whole."""
    if path.suffix.lower() == ".png":
        return read_png(path)
    if has_own_type(path):
        return np.array(map_npy(path), order="C")
    if path.suffix.lower() not in _TABLE_SUFFIXES:
        raise InputError(
            f"{path.name} is not a .npy, .csv or .png file. Save a picture as PNG, and a mesh as OBJ."
        )
    try:
        return _read_table(path)
    except csv.Error as error:
        raise InputError(f"{path} is not a CSV file: {error}.") from error


def map_npy(path: Path) -> NDArray[Any]:
    """Mapping checks the header against the file's length before taking memory, and rules out pickles."""
    check_file(path, MAX_BUFFER_BYTES + _NPY_HEADER_BYTES)
    try:
        array = np.asarray(np.lib.format.open_memmap(path, mode="r"))
    except OSError as error:
        raise unreadable(path, error) from error
    except Exception as error:  # a damaged header raises many kinds of error
        raise InputError(f"{path} is not a .npy file of numbers, or is cut short ({error}).") from error
    return array.view(dtype_of("bfloat16")) if array.dtype == "V2" else array  # NumPy saves it as two bytes


def npy_bytes(array: NDArray[Any]) -> bytes:
    stream = io.BytesIO()
    np.save(stream, array, allow_pickle=False)
    return stream.getvalue()


def has_own_type(path: Path) -> bool:
    return path.suffix.lower() in (".npy", ".png")


def _read_table(path: Path) -> NDArray[Any]:
    text = _COMMENT.sub("#", read_text(path, MAX_CSV_BYTES)).replace("−", "-")
    sniffed = _delimiter(text)
    delimiter = ";" if sniffed == "," and _is_one_column(text) else sniffed
    numbers: list[int | float] = []
    with_commas: list[tuple[int, str]] = []
    width = empty_line = 0
    for line, cells in _rows(text, delimiter):
        if not cells:
            empty_line = empty_line or line
            continue
        if not width and _is_heading(cells):
            empty_line = 0
            continue
        width = width or len(cells)
        if len(cells) != width:
            raise InputError(f"{path}, line {line}: {len(cells)} numbers, where the first row has {width}.")
        for cell in cells:
            if (number := _number(cell)) is None:
                raise InputError(f"{path}, line {line}: '{cell[:40]}' is not a number.")
            numbers.append(number)
            if "," in cell:
                with_commas.append((line, cell))
    if not numbers:
        raise InputError(f"{path} holds no numbers.")
    if width == 1 and empty_line:
        raise InputError(f"{path}, line {empty_line}: the cell is empty. Fill it in, or delete the row.")
    # Semicolons, or one cell such as `1,5`, show that the commas are decimal.
    if sniffed != ";" and with_commas and all(_THOUSANDS.fullmatch(cell) for _, cell in with_commas):
        line, cell = with_commas[0]
        raise InputError(
            f"{path}, line {line}: '{cell}' may be {cell.replace(',', '')} or {cell.replace(',', '.')}. "
            "Save the file with decimal points, and with no marks between thousands."
        )
    array = np.array(numbers)
    if array.dtype.kind == "f" and all(isinstance(each, int) for each in numbers):
        array = np.array(numbers, object)  # the largest ulongs would round
    return array.reshape(-1, width) if 1 < width < len(numbers) else array


def _delimiter(text: str) -> str:
    """Sniffed from the last row, since the titles above the numbers may hold any mark."""
    last_row = text.rstrip("\n #").rpartition("\n")[2][:1000].strip(" ")
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_DELIMITERS)
    try:
        return sniffer.sniff(re.sub('"[^"]*"', "0", last_row), _DELIMITERS).delimiter
    except csv.Error:  # one cell; splitting at spaces keeps `about 1.5` from passing for a title
        return "," if re.search(r"\d,", text) else " "


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each line's number and cells, without comments, trailing empty cells and trailing blank lines."""
    lines = (line[0].strip() for line in re.finditer(r".+\n?|\n", text.rstrip("\n#" + _DELIMITERS)))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        while cells and not cells[-1].strip():
            cells.pop()
        if cells != ["#"]:
            yield reader.line_num, [cell.strip() for cell in cells]


def _is_heading(cells: list[str]) -> bool:
    """A title, the columns' names or their units. A mistyped or missing number does not count."""
    if all(re.match(r"\W*\d", cell) for cell in cells):
        return False
    return not any(_number(cell) is not None or _MISSING.fullmatch(cell) for cell in cells)


def _is_one_column(text: str) -> bool:
    """`1,5` is two numbers, unless the header or another row shows that there is one column."""
    header, widths = [], set[int]()
    for cells in (cells for _, cells in _rows(text, ",") if cells):
        if not widths and _is_heading(cells):
            header = cells
        elif _DECIMAL_COMMA.fullmatch(",".join(cells)):
            widths.add(len(cells))
        else:
            return False
    return 2 in widths and (len(header) == 1 if header else 1 in widths)


def _number(cell: str) -> int | float | None:
    try:
        return int(cell) if len(cell) <= 21 and cell.lstrip("+-").isdigit() else float(cell.replace(",", "."))
    except ValueError:
        return None
