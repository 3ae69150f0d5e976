"""The sum of absolute differences, for which LLVM has no instruction.

A fused multiply-add has as many sources and takes the same slots, so LLVM is given one in its place, and the
listing is then renamed. It is strict and `nobuiltin`, or LLVM would fold sources that look like NaNs, or are
all constant. A kernel that has fused multiply-adds of its own could not be renamed, and gets plain
arithmetic.
"""

import re
from collections.abc import Callable, Collection

from explorer.compiler.ir import FUNCTION, LOCAL, at_location_of, split_list, unescape

_CALL = re.compile(rf"^  ({LOCAL}) = (?:tail )?call [^@\n]*@__r600_sad\((.*)", re.M)
_STRICT_FMA = "llvm.experimental.constrained.fma.f32"
_STAND_IN = re.compile(rf"^  (%sad\.\d+) = call float @{_STRICT_FMA}\(.*", re.M)
_KERNEL = re.compile(r'^("[^"\n]+"|[\w$][\w.$]*):.*?^\.Lfunc_end', re.M | re.S)
_FMA = re.compile(r"(?m)^(\s*)FMA\b")


def with_sad_stand_ins(ir: str) -> str:
    def stand_in(call: re.Match[str]) -> str:
        name = f"%sad.{call.start()}"
        lines = []
        for letter, source in zip("abc", split_list(call[2]), strict=True):
            lines += [
                f"{name}.{letter} = bitcast {source.replace(' noundef', '')} to i32",
                f"{name}.{letter}.float = bitcast i32 {name}.{letter} to float",
            ]
        sources = "".join(f"float {name}.{letter}.float, " for letter in "abc")
        rules = 'metadata !"round.dynamic", metadata !"fpexcept.strict"'
        lines += [
            f"{name} = call float @{_STRICT_FMA}({sources}{rules}) nobuiltin",
            f"{call[1]} = bitcast float {name} to i32",
        ]
        return at_location_of(call, lines)

    return _CALL.sub(stand_in, ir)


def emit_with_sad(ir: str, emit: Callable[[str], str]) -> str:
    """`emit` turns IR into assembly. A trial without any stand-in shows which kernels need FMA itself."""
    if not _STAND_IN.search(ir):
        return emit(ir)
    trial = emit(_with_arithmetic(ir, spared=()))
    free = {unescape(kernel[1]) for kernel in _KERNEL.finditer(trial) if not _FMA.search(kernel[0])}
    return _KERNEL.sub(
        lambda kernel: _FMA.sub(r"\1SAD_ACCUM_UINT", kernel[0]) if unescape(kernel[1]) in free else kernel[0],
        emit(_with_arithmetic(ir, spared=free)),
    )


def _with_arithmetic(ir: str, spared: Collection[str]) -> str:
    return FUNCTION.sub(
        lambda kernel: kernel[0] if unescape(kernel[2]) in spared else _STAND_IN.sub(_by_bytes, kernel[0]), ir
    )


def _by_bytes(stand_in: re.Match[str]) -> str:
    name = stand_in[1]
    lines, total = [], f"{name}.c"
    for shift in range(0, 32, 8):
        part = f"{name}.{shift}"
        for letter in "ab":
            lines += [
                f"{part}.{letter}.shifted = lshr i32 {name}.{letter}, {shift}",
                f"{part}.{letter} = and i32 {part}.{letter}.shifted, 255",
            ]
        lines += [
            f"{part}.signed = sub i32 {part}.a, {part}.b",
            f"{part}.size = call i32 @llvm.abs.i32(i32 {part}.signed, i1 false)",
            f"{part} = add i32 {total}, {part}.size",
        ]
        total = part
    return at_location_of(stand_in, [*lines, f"{name} = bitcast i32 {total} to float"])
