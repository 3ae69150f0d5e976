"""Arrays from PNG files. Pillow decodes the pixels, but it reads many a damaged file without a word."""

import io
import struct
import warnings
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.errors import InputError
from explorer.limits import MAX_PNG_BYTES, MAX_PNG_PIXELS
from explorer.textfiles import read_bytes

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_GREY, _COLOUR, _PALETTE = 0, 2, 3
_CHANNELS = {_GREY: 1, _COLOUR: 3, _PALETTE: 1, 4: 2, 6: 4}  # by colour type
_USED_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"eXIf", b"IDAT")
_ORIENTATION = 0x112  # EXIF's tag


def read_png(path: Path) -> NDArray[Any]:
    """Rows x columns of grey, or rows x columns x 4 of red, green, blue and alpha."""
    data = read_bytes(path, MAX_PNG_BYTES)
    if data[1:4] != b"PNG":
        raise InputError(f"{path} is not a PNG picture, whatever its name says. Save it as one.")
    try:
        chunks = {name: bytearray() for name in _USED_CHUNKS}
        for name, content in _used_chunks(data):
            chunks[name] += content
        width, height, depth, kind = struct.unpack_from(">2I2B", chunks[b"IHDR"])
        if width * height > MAX_PNG_PIXELS:
            raise InputError(f"{path} has more than the limit of {MAX_PNG_PIXELS:,} pixels.")
        if kind == _PALETTE and not chunks[b"PLTE"]:
            raise ValueError("it has no palette")
        least = height * (1 + (width * depth * _CHANNELS.get(kind, 1) + 7) // 8)
        if not least or len(zlib.decompressobj().decompress(chunks[b"IDAT"], least)) < least:
            raise ValueError("rows are missing")
        return _upright(_pixels(chunks, kind, depth), bytes(chunks[b"eXIf"]))
    except (OSError, SyntaxError, ValueError, struct.error, zlib.error) as error:
        raise InputError(f"{path} is not a whole PNG picture ({error}).") from error


def _used_chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """Notes and colour profiles are passed over: an editor's can be longer than Pillow accepts."""
    if not data.startswith(_SIGNATURE):
        raise ValueError("its first bytes are wrong, as when it is copied as text")
    start, name = len(_SIGNATURE), b""
    while name != b"IEND":
        end = start + 8 + int.from_bytes(data[start : start + 4])
        if end + 4 > len(data):
            raise ValueError("it is cut short")
        name, chunk = data[start + 4 : start + 8], memoryview(data)[start + 4 : end]
        if zlib.crc32(chunk) != int.from_bytes(data[end : end + 4]):
            raise ValueError(f"the checksum at byte {end:,} is wrong")
        if name in _USED_CHUNKS:
            yield name, chunk[4:]
        elif name[:1].isupper() and name != b"IEND":  # the format's mark of a chunk that cannot be ignored
            raise ValueError(f"its chunk {name.decode('latin-1')} is not standard")
        start = end + 4


def _pixels(chunks: dict[bytes, bytearray], kind: int, depth: int) -> NDArray[Any]:
    from PIL import Image, UnidentifiedImageError  # slow to import

    file = io.BytesIO()
    file.write(_SIGNATURE)
    for name in (b"IHDR", *(b"PLTE", b"tRNS") * (kind == _PALETTE), b"IDAT"):
        if content := chunks[name]:
            checksum = zlib.crc32(content, zlib.crc32(name))
            file.writelines([len(content).to_bytes(4), name, content, checksum.to_bytes(4)])
    try:
        picture = Image.open(file, formats=["PNG"])
    except UnidentifiedImageError:
        raise ValueError("its header is not valid") from None
    if kind == _GREY and depth == 16:
        pixels = np.array(picture, np.uint16)
    else:
        pixels = np.array(picture.convert("L" if kind == _GREY else "RGBA"))
    if kind not in (_GREY, _COLOUR) or not chunks[b"tRNS"]:
        return pixels
    # One value is transparent. Pillow would not scale it as it scales the pixels.
    white, most = np.iinfo(pixels.dtype).max, (1 << depth) - 1
    clear = np.array(struct.unpack(f">{_CHANNELS[kind]}H", chunks[b"tRNS"]))
    if kind == _GREY:
        pixels = np.stack([pixels, pixels, pixels, np.full_like(pixels, white)], axis=-1)
    pixels[(pixels[..., :3] == (clear >> 8 if most > white else clear * white // most)).all(axis=-1), 3] = 0
    return pixels


def _upright(pixels: NDArray[Any], exif: bytes) -> NDArray[Any]:
    """A camera stores the pixels as its sensor lay, and notes how to turn them."""
    from PIL import Image

    tags, orientation = Image.Exif(), None
    with suppress(Exception), warnings.catch_warnings(action="ignore"):  # viewers ignore broken notes too
        tags.load(exif)
        orientation = tags.get(_ORIENTATION)
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    down, across = (-1 if orientation in flipped else 1 for flipped in ((3, 4, 7, 8), (2, 3, 6, 7)))
    return np.ascontiguousarray(pixels[::down, ::across])
