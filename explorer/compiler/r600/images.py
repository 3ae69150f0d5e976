"""Gives images their resource numbers, which r600 needs as constants, once every call is inlined.

An image's number is twice its argument's position, and one more for reads and writes of integers. A sampler's
is its argument's position, or for one in the source, `LITERAL_SAMPLERS` plus its OpenCL bits.
"""

import re

from explorer.compiler.ir import FUNCTION, LOCAL, split_list

LITERAL_SAMPLERS = 256
_LOAD = 512  # LLVM selects only TEX_SAMPLE, so this sampler stands for TEX_LD until the text is mended
_BY_QUAD = 1024  # added to a sampler whose level follows from the pixel's quad
_CALL = re.compile(
    r"^  (?:(\S+) = )?(?:tail )?call [^@\n]*@__r600_(sample|load|store)\((.*?(, !dbg !\d+)?)$", re.M
)
_DECLARATIONS = (
    "declare <4 x float> @llvm.r600.tex(<4 x float>, i32, i32, i32, i32, i32, i32, i32, i32, i32)\n"
    "declare void @llvm.r600.rat.store.typed(<4 x i32>, <4 x i32>, i32)\n"
)


def with_resource_numbers(ir: str) -> str:
    """Calls whose image or sampler is no argument of the kernel stay as they are."""
    if not _CALL.search(ir):
        return ir
    return FUNCTION.sub(lambda function: _in_kernel(function[0], function[1]), ir) + _DECLARATIONS


def _in_kernel(text: str, header: str) -> str:
    parameters = [each.split()[-1] for each in split_list(header[header.index("(", header.index("@")) + 1 :])]

    def number(operand: str) -> int | None:
        value = operand.split()[-1]
        while cast := re.search(
            rf"(?m)^  {re.escape(value)} = (?:\w*cast|ptrtoint|trunc|freeze) [^%\n]*({LOCAL})", text
        ):
            value = cast[1]
        return (
            parameters.index(value)
            if value in parameters
            else LITERAL_SAMPLERS + int(value)
            if value.isdigit()
            else None
        )

    def lowered(call: re.Match[str]) -> str:
        image, view, *rest = split_list(call[3])
        resource, location = number(image), call[4] or ""
        sampler = number(rest[0]) if call[2] == "sample" else _LOAD
        if resource is None or resource >= LITERAL_SAMPLERS or sampler is None:
            return call[0]
        by_quad, is_integer = divmod(int(view.split()[-1]), 2)
        sampler += _BY_QUAD * by_quad
        resource, values = (
            2 * resource + is_integer,
            [each.replace(" noundef", "") for each in rest],
        )
        if call[2] == "store":
            return (
                f"  call void @llvm.r600.rat.store.typed({values[0]}, {values[1]}, i32 {resource}){location}"
            )
        numbers = ", ".join(
            f"i32 {each}" for each in (0, 0, 0, resource, sampler, *[int(sampler != _LOAD)] * 4)
        )
        result = f"{call[1]} = " if call[1] else ""
        return f"  {result}call <4 x float> @llvm.r600.tex({values[-1]}, {numbers}){location}"

    return _CALL.sub(lowered, text)


def with_fetches_named(assembly: str) -> str:
    """Outside pixel shaders, every sample gives its level, in w."""
    assembly = re.sub(rf"TEX_SAMPLE( .*) SID:{_LOAD}\b", r"TEX_LD\1 SID:0", assembly)

    def named(fetch: re.Match[str]) -> str:
        by_quad, sampler = divmod(int(fetch[2]), _BY_QUAD)
        suffix = "" if by_quad else "_LZ" if re.match(r" \S+ T\d+\.\w{3}0 ", fetch[1]) else "_L"
        return f"TEX_SAMPLE{suffix}{fetch[1]} SID:{sampler}"

    return re.sub(r"TEX_SAMPLE( .*) SID:(\d+)", named, assembly)
