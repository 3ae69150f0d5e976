import ctypes
import itertools
import struct
import sys

import pytest

from explorer.compiler.formatting import format_values

VALUES = {
    "diouxX": [ctypes.c_int(value) for value in (0, 42, -7, -(2**31))],
    "fFeEgG": [ctypes.c_double(value) for value in (0.0, -0.0, 1.5, -1e-7, 123456789.125, float("inf"))],
    "aA": [ctypes.c_double(value) for value in (1.03125, -0.1)],
}


@pytest.mark.skipif(sys.platform != "linux", reason="compares with the C library's snprintf")
@pytest.mark.parametrize("letters", VALUES)
def test_conversions_agree_with_c(letters):
    snprintf, buffer = ctypes.CDLL(None).snprintf, ctypes.create_string_buffer(99)
    flags, widths = ["", "-", "+", " ", "0", "+0", "#" * (letters != "aA")], ["", "12"]
    for *parts, value in itertools.product(flags, widths, ["", ".0", ".3"], letters, VALUES[letters]):
        text = f"<%{''.join(parts)}>"
        snprintf(buffer, 99, text.encode(), value)
        assert format_values(text, [bytes(value)]) == buffer.value.decode(), text


def test_lengths_stars_strings_and_vectors():
    values = [
        *(struct.pack("<i", 300), struct.pack("<q", -(2**40)), struct.pack("<i", -4), struct.pack("<i", 7)),
        *(b"abcdef\0\0", struct.pack("<i", 65), struct.pack("<3f", 1, 2, 3), struct.pack("<2b", 1, -1)),
    ]
    text = format_values("%hhu %lld %*d|%5.3s %c 100%% %.1v3hlf %#v2hhx %d", values)
    assert text == "44 -1099511627776 7   |  abc A 100% 1.0,2.0,3.0 0x1,0xff %d"
