"""PNG files of every kind that the format allows, and broken ones."""

import struct
import zlib

import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from explorer.errors import InputError
from explorer.experiment.datafiles import read_array
from tests.properties import damaged, seeded

GREY, COLOUR, PALETTE, GREY_ALPHA, COLOUR_ALPHA = 0, 2, 3, 4, 6
CHANNELS = {GREY: 1, COLOUR: 3, PALETTE: 1, GREY_ALPHA: 2, COLOUR_ALPHA: 4}
DEPTHS = {GREY: (1, 2, 4, 8, 16), PALETTE: (1, 2, 4, 8)}
KINDS = [(kind, depth) for kind in CHANNELS for depth in DEPTHS.get(kind, (8, 16))]
# Each pass's first row and column, and its steps down and across.
ADAM7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]


def png(width, height, depth, colour_type, rows, *chunks, interlaced=False):
    """Written from the format's specification, since Pillow cannot save all that it reads."""
    head = b"IHDR" + struct.pack(">2I5B", width, height, depth, colour_type, 0, 0, interlaced)
    parts = head, *chunks, b"IDAT" + zlib.compress(b"".join(b"\0" + bytes(row) for row in rows)), b"IEND"
    framed = (struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each)) for each in parts)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


PNGS = {
    "grey": (png(2, 1, 8, 0, [[7, 200]]), np.uint8([[7, 200]])),
    "black and white": (png(2, 1, 1, 0, [[0x40]]), np.uint8([[0, 255]])),
    "16-bit grey": (png(2, 1, 16, 0, [[1, 2, 255, 0]]), np.uint16([[258, 65280]])),
    "16-bit grey with a clear value": (
        png(2, 1, 16, 0, [[1, 2, 255, 0]], b"tRNS\1\2"),
        np.uint16([[[258, 258, 258, 0], [65280, 65280, 65280, 65535]]]),
    ),
    "grey with alpha": (png(1, 1, 8, 4, [[9, 50]]), np.uint8([[[9, 9, 9, 50]]])),
    "colour": (png(1, 1, 8, 2, [[1, 2, 3]]), np.uint8([[[1, 2, 3, 255]]])),
    "colour with alpha": (png(1, 1, 8, 6, [[1, 2, 3, 4]]), np.uint8([[[1, 2, 3, 4]]])),
    "16-bit colour keeps its upper bytes": (
        png(1, 1, 16, 2, [[1, 2, 3, 4, 5, 6]]),
        np.uint8([[[1, 3, 5, 255]]]),
    ),
    "2-bit grey with a clear value": (
        png(2, 1, 2, 0, [[0x60]], b"tRNS\0\1"),
        np.uint8([[[85, 85, 85, 0], [170, 170, 170, 255]]]),
    ),
    "16-bit colour with a clear value": (
        png(2, 1, 16, 2, [[1, 2, 3, 4, 5, 6, 2, 2, 4, 4, 6, 6]], b"tRNS\1\2\3\4\5\6"),
        np.uint8([[[1, 3, 5, 0], [2, 4, 6, 255]]]),
    ),
    "an editor's long history": (
        png(1, 1, 8, 0, [[7]], b"iTXtXML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(b"<li/>" * 500_000)),
        np.uint8([[7]]),
    ),
    "a camera's notes that are broken": (png(1, 1, 8, 0, [[7]], b"eXIfMM\0"), np.uint8([[7]])),
    "bytes after the end": (png(1, 1, 8, 0, [[7]]) + b"\r\n", np.uint8([[7]])),
    "palette": (
        png(2, 1, 4, 3, [[0x10]], b"PLTE\1\2\3\4\5\6", b"tRNS\7"),
        np.uint8([[[4, 5, 6, 255], [1, 2, 3, 7]]]),
    ),
}


@pytest.mark.parametrize("name", PNGS)
def test_png_files_as_people_save_them(tmp_path, name):
    (tmp_path / "A.PNG").write_bytes(PNGS[name][0])
    assert_array_equal(read_array(tmp_path / "A.PNG"), PNGS[name][1], strict=True)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (png(9000, 9000, 8, 0, []), "more than the limit of 67,108,864 pixels"),
        (png(60_000, 60_000, 8, 0, []), "more than the limit"),
        (
            png(64, 64, 8, 0, np.random.default_rng(1).integers(0, 256, (64, 64), "u1"))[:900],
            "not a whole PNG",
        ),
        (png(1, 3, 8, 0, [[1], [2]]), "not a whole PNG"),
        (png(1, 1, 8, 3, [[0]]), "no palette"),
        (png(1, 1, 8, 0, [[1]], b"CgBI\0\0\0\0"), "CgBI"),
        (png(1, 1, 8, 0, [[1]]).replace(b"\r\n", b"\n"), "copied as text"),
        (b"\xff\xd8\xff\xe0 a JPEG, renamed", "is not a PNG.* Save it as one"),
        (b"", "is not a PNG"),
    ],
    ids=range(9),
)
def test_a_file_that_is_too_large_or_no_png_is_refused(tmp_path, data, message):
    (tmp_path / "a.png").write_bytes(data)
    with pytest.raises(InputError, match=f"a.png .*{message}"):
        read_array(tmp_path / "a.png")


def packed_rows(samples, depth, interlaced):
    for top, left, down, across in ADAM7 if interlaced else [(0, 0, 1, 1)]:
        part = samples[top::down, left::across]
        for row in part if part.size else ():
            yield np.packbits(row.reshape(-1, 1) >> np.arange(depth)[::-1] & 1)


@pytest.mark.parametrize(("kind", "depth"), KINDS)
@seeded(12)
@given(st.integers(1, 11), st.integers(1, 11), st.booleans(), st.booleans(), st.integers(0, 999))
def test_every_kind_gives_its_samples(tmp_path, kind, depth, width, height, interlaced, has_clear, seed):
    random, most = np.random.default_rng(seed), (1 << depth) - 1
    samples = random.integers(0, most + 1, (height, width, CHANNELS[kind]))
    white = 65535 if (kind, depth) == (GREY, 16) else 255
    chunks, expected = [], samples >> 8 if most > white else samples * white // most
    if kind == PALETTE:
        table = random.integers(0, 256, (most + 1, 4), np.uint8)
        chunks = [b"PLTE" + table[:, :3].tobytes(), *[b"tRNS" + table[:, 3].tobytes()] * has_clear]
        expected = np.where([True, True, True, has_clear], table[samples[..., 0]], 255)
    elif kind == GREY and not has_clear:
        expected = expected[..., 0]
    else:
        if kind in (GREY, COLOUR):
            chunks = [b"tRNS" + samples[0, 0].astype(">u2").tobytes()] * has_clear
            is_clear = has_clear & (samples == samples[0, 0]).all(axis=2)
            expected = np.dstack([expected, np.where(is_clear, 0, white)])
        expected = expected[..., [0, 0, 0, 1]] if expected.shape[2] == 2 else expected
    rows = packed_rows(samples, depth, interlaced)
    (tmp_path / "a.png").write_bytes(png(width, height, depth, kind, rows, *chunks, interlaced=interlaced))
    assert_array_equal(
        read_array(tmp_path / "a.png"), expected.astype(np.min_scalar_type(white)), strict=True
    )


@pytest.mark.parametrize("orientation", range(10))
def test_a_photo_stands_as_a_viewer_shows_it(tmp_path, orientation):
    exif = PIL.Image.Exif()
    exif[0x112] = orientation
    PIL.Image.fromarray(np.arange(24, dtype=np.uint8).reshape(2, 3, 4)).save(tmp_path / "a.png", exif=exif)
    with PIL.Image.open(tmp_path / "a.png") as photo:
        assert_array_equal(read_array(tmp_path / "a.png"), np.array(PIL.ImageOps.exif_transpose(photo)))


NOISE = np.random.default_rng(2).integers(0, 256, (6, 7), np.uint8)


@seeded(300)
@given(damaged(png(7, 6, 8, GREY, NOISE, b"tEXtTitle\0Noise")))
def test_a_damaged_file_is_refused_by_name_or_still_gives_its_picture(tmp_path, data):
    (tmp_path / "a.png").write_bytes(data)
    try:
        assert_array_equal(read_array(tmp_path / "a.png"), NOISE)
    except InputError as error:
        assert "a.png" in str(error)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "a.png").open("wb") as file:
        file.truncate((256 << 20) + 1)
    with pytest.raises(InputError, match=r"a\.png is larger than the limit of 256 MiB"):
        read_array(tmp_path / "a.png")
