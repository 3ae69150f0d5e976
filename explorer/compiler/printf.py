"""printf: each call stores a record of its values, and the host formats them after the run.

A record is a format's id, as a dword, and then each value at the next multiple of four bytes. The formats go
into the listing's `amdhsa.printf` metadata as `id:count:size:...:format`. LLVM's own lowering is not used:
it differs between the languages, rounds constant doubles and misplaces the value after some strings.
"""

import re
import struct

from explorer.compiler.formatting import CONVERSION, format_values
from explorer.compiler.ir import FUNCTION, SYMBOL, Function, Module, split_list, unescape
from explorer.compiler.listing import Listing
from explorer.compiler.metadata import read_metadata
from explorer.errors import CompileError

_HEADER = struct.Struct("<II")  # as resources/include/printf.h lays it out
_STRING_BYTES = 128  # kept of a %s argument that is not a literal
_CALL = re.compile(r"call (?:noundef )?i32 \(ptr[^.]*\.\.\.\) @printf\((.*)")
_TYPE = re.compile(r"<(\d+) x (\w+)>|ptr addrspace\((\d)\)|\w+")
_SCALAR_BYTES = {"i8": 1, "i16": 2, "half": 2, "i32": 4, "float": 4, "i64": 8, "double": 8, "ptr": 8}
_GLOBAL = "ptr addrspace(1)"


def decode_printf(listing: Listing, buffer: bytes) -> str:
    """What the kernel printed, in the order in which its calls took their space."""
    if len(buffer) < _HEADER.size or not any(buffer[: _HEADER.size]):
        return ""
    formats = _formats(listing)
    _, lost = _HEADER.unpack_from(buffer)
    pieces, position = [], _HEADER.size
    while entry := formats.get(int.from_bytes(buffer[position : position + 4], "little")):
        position += 4
        values = []
        for size in entry[0]:
            values.append(bytes(buffer[position : position + size]))
            position += _padded(size)
        pieces.append(format_values(entry[1], values))
    text = "".join(pieces)
    if lost:
        text = (
            text.removesuffix("\n") + f"\n[The printf buffer was full: {lost:,} more calls are not shown.]\n"
        )
    return text


def _formats(listing: Listing) -> dict[int, tuple[list[int], str]]:
    formats = {}
    for entry in read_metadata(listing.text).get("amdhsa.printf") or []:
        if match := re.match(r"(\d+):(\d+):((?:\d+:)*)", str(entry)):
            *sizes, text = entry.split(":", 2 + min(int(match[2]), match[3].count(":")))[2:]
            formats[int(match[1])] = (
                [int(size) for size in sizes],
                text.encode().decode("unicode_escape", "replace"),
            )
    return formats


def lower_printf(module: Module) -> str:
    """Replaces each call with one to a function, made for it, that stores its record."""
    writers: list[str] = []
    formats: list[str] = []

    def lower_call(function: Function, call: re.Match[str]) -> str:
        format_argument, *arguments = split_list(call[1])
        text = _literal(module, format_argument)
        if text is None:
            raise CompileError(
                module.diagnostic("printf's format must be a string literal", function, call[0])
            )
        letters = [letter for found in CONVERSION.finditer(text) for letter in _letters_taking_values(found)]
        number = len(writers) + 1
        slots = [
            _slot(module, argument, letter) for argument, letter in zip(arguments, letters, strict=False)
        ]
        if None in slots:
            raise CompileError(
                module.diagnostic("printf cannot print a value of this type", function, call[0])
            )
        known = [slot for slot in slots if slot]
        writers.append(_writer(number, known))
        escaped = text.encode("unicode_escape").decode().replace("\\", "\\5C").replace('"', "\\22")
        formats.append(":".join(map(str, (number, len(known), *(size for _, size, _ in known), escaped))))
        location = "".join(re.findall(r", !dbg !\d+", call[1]))
        return f"call i32 @__printf_{number}({', '.join(arguments[: len(known)])}){location}"

    def lower_function(match: re.Match[str]) -> str:
        function = Function(match[1], match[2], match[3])
        return _CALL.sub(lambda call: lower_call(function, call), match[0])

    text = FUNCTION.sub(lower_function, module.text) if "@printf(" in module.text else module.text
    if not writers:
        return text
    first = max(map(int, re.findall(r"(?m)^!(\d+) =", text))) + 1
    nodes = {f"!{first + index}": entry for index, entry in enumerate(formats)}
    definitions = (f'{name} = !{{!"{entry}"}}' for name, entry in nodes.items())
    return "\n".join([text, *writers, f"!llvm.printf.fmts = !{{{', '.join(nodes)}}}", *definitions, ""])


def _letters_taking_values(conversion: re.Match[str]) -> str:
    return "" if conversion["letter"] == "%" else "d" * conversion[0].count("*") + conversion["letter"]


def _literal(module: Module, argument: str) -> str | None:
    symbol = re.search(SYMBOL, argument)
    if not symbol or "getelementptr" in argument:
        return None
    pattern = rf'(?m)^{re.escape(symbol[0])} = .* constant \[\d+ x i8\] (?:c"([^"]*)"|zeroinitializer)'
    definition = re.search(pattern, module.text)
    return unescape(definition[1] or "").partition("\0")[0] if definition else None


def _slot(module: Module, argument: str, letter: str) -> tuple[str, int, bool] | None:
    """A value's IR type, the bytes that it takes, and whether it is a string to copy."""
    match = _TYPE.match(argument)
    if not match:
        return None
    if letter == "s" and match[0] in ("ptr", "ptr addrspace(4)"):
        text = _literal(module, argument)
        return match[0], _STRING_BYTES if text is None else len(text.encode()), True
    if match[3]:
        return match[0], 4 if match[3] in "35" else 8, False
    size = _SCALAR_BYTES.get(match[2] or match[0])
    return (match[0], size * int(match[1] or 1), False) if size else None


def _writer(number: int, slots: list[tuple[str, int, bool]]) -> str:
    stores, offset = [f"store i32 {number}, {_GLOBAL} %record, align 4"], 4
    for index, (type_name, size, is_string) in enumerate(slots):
        value, slot = f"{type_name} %value{index}", f"{_GLOBAL} %slot{index}"
        stores.append(f"%slot{index} = getelementptr i8, {_GLOBAL} %record, i32 {offset}")
        if is_string:
            stores.append(f"call void @__printf_string({slot}, {value}, i32 {size})")
        else:
            stores.append(f"store {value}, {slot}, align 4")
        offset += _padded(size)
    parameters = ", ".join(f"{slot[0]} %value{index}" for index, slot in enumerate(slots))
    body = (
        f"%record = call {_GLOBAL} @__printf_alloc(i32 {offset})",
        f"%full = icmp eq {_GLOBAL} %record, null",
        "br i1 %full, label %lost, label %fits",
        *("lost:", "ret i32 -1"),
        *("fits:", *stores, "ret i32 0"),
    )
    lines = "".join(f"  {line}\n" for line in body)
    return f"define internal i32 @__printf_{number}({parameters}) alwaysinline convergent {{\n{lines}}}\n"


def _padded(size: int) -> int:
    return -(-size // 4) * 4
