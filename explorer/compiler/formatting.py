"""C's printf conversions, with OpenCL's vectors, applied to the bytes of their values."""

import math
import re
import struct

CONVERSION = re.compile(
    r"%(?P<flags>[-+ #0]*)(?P<width>\*|\d+)?(?:\.(?P<precision>\*|\d*))?(?:v(?P<count>[2348]|16))?"
    r"(?P<length>hh|hl|h|ll|[lLzjt])?(?P<letter>[diouxXfFeEgGaAcsp%])"
)
_FLOAT_CODES = {2: "<e", 4: "<f", 8: "<d"}
_WIDEST = 4096


def format_values(text: str, values: list[bytes]) -> str:
    """A conversion that has no value is left as it is written."""
    remaining = values[::-1]

    def number(field: str | None) -> int | None:
        if field is None:
            return None
        value = (
            int.from_bytes(remaining.pop()[:4], "little", signed=True) if field == "*" else int(field or 0)
        )
        return max(-_WIDEST, min(value, _WIDEST))

    def convert(match: re.Match[str]) -> str:
        if match["letter"] == "%":
            return "%"
        if len(remaining) <= match[0].count("*"):
            return match[0]
        width, precision = number(match["width"]) or 0, number(match["precision"])
        flags = match["flags"] + "-" * (width < 0)
        precision = None if precision is not None and precision < 0 else precision
        data, count = remaining.pop(), int(match["count"] or 1)
        size = len(data) // count
        parts = (data[index * size : (index + 1) * size] for index in range(count))
        return ",".join(
            _convert(match["letter"], match["length"], flags, abs(width), precision, part) for part in parts
        )

    return CONVERSION.sub(convert, text)


def _convert(
    letter: str, length: str | None, flags: str, width: int, precision: int | None, data: bytes
) -> str:
    prefix, pads_with_zeros = "", False
    if letter == "s":
        body = data.partition(b"\0")[0][:precision].decode(errors="replace")
    elif letter == "c":
        body = data[:1].decode("latin-1")
    elif letter == "p":
        body = hex(int.from_bytes(data, "little"))
    elif letter in "diouxX":
        data = data[: {"hh": 1, "h": 2, None: 4}.get(length)]
        prefix, body = _integer(
            letter, flags, precision, int.from_bytes(data, "little", signed=letter in "di")
        )
        pads_with_zeros = precision is None
    else:
        value = struct.unpack(_FLOAT_CODES[len(data)], data)[0] if len(data) in _FLOAT_CODES else math.nan
        prefix, body = _float(letter, flags, precision, value)
        pads_with_zeros = math.isfinite(value)
    if "-" in flags:
        return (prefix + body).ljust(width)
    if "0" in flags and pads_with_zeros:
        return prefix + body.rjust(width - len(prefix), "0")
    return (prefix + body).rjust(width)


def _sign(negative: bool, flags: str) -> str:
    return "-" if negative else "+" if "+" in flags else " " if " " in flags else ""


def _integer(letter: str, flags: str, precision: int | None, value: int) -> tuple[str, str]:
    digits = "" if value == 0 and precision == 0 else format(abs(value), letter if letter in "oxX" else "d")
    digits = digits.zfill(precision or 0)
    if letter in "di":
        return _sign(value < 0, flags), digits
    if "#" in flags and letter == "o" and not digits.startswith("0"):
        return "", "0" + digits
    return f"0{letter}" if "#" in flags and letter in "xX" and value else "", digits


def _float(letter: str, flags: str, precision: int | None, value: float) -> tuple[str, str]:
    sign = _sign(math.copysign(1, value) < 0, flags)
    if letter in "aA" and math.isfinite(value):
        sign, body = sign + "0x", _hexadecimal(abs(value), precision)
    else:
        style = "f" if letter in "aA" else letter
        body = format(abs(value), f"{'#' * ('#' in flags)}.{6 if precision is None else precision}{style}")
    return (sign.upper(), body.upper()) if letter.isupper() else (sign, body)


def _hexadecimal(value: float, precision: int | None) -> str:
    mantissa, exponent = value.hex()[2:].split("p")
    if precision is None:
        return f"{mantissa.rstrip('0').removesuffix('.')}p{exponent}"
    digits = f"{round(float.fromhex(mantissa) * 16 ** min(precision, 13)):0{min(precision, 13) + 1}x}"
    return f"{digits[0]}{'.' * (precision > 0)}{digits[1:].ljust(precision, '0')}p{exponent}"
