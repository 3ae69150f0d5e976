"""Turns a kernel that uses `opencl/shaders.h` into a vertex or a pixel shader, just before code generation.

Its arguments stay in a block of memory, laid out as on r600, except that a vertex shader's first pointer comes
in scalar registers, where an indirect draw can replace it.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from explorer.compiler.ir import FUNCTION, Function, Module, at_location_of, split_list
from explorer.compiler.listing import Signature
from explorer.errors import CompileError, Diagnostic
from explorer.hardware.processors import Target

MAX_VARYINGS = 8
VARYING_BYTES = 64 * 16  # from one varying of a wave's vertices to the next
GRADIENT_SAMPLER = 513  # and the next: LLVM selects only TEX_SAMPLE for r600, so these stand for gradients
_CALL = re.compile(r"^  (?:(\S+) = )?(?:tail )?call [^@\n]*@__shader_(\w+)\((.*)$", re.M)
_BUILTINS = {
    "vertex": {"vertex_input": "get_vertex_id", "position": "set_position", "set_varying": "set_varying"},
    "pixel": {
        "pixel_input": "get_pixel_position",
        "varying": "get_varying",
        "colour": "set_colour",
        "discard": "discard_pixel",
        "gradient": "ddx",
    },
}
_BY_QUAD = re.compile(r"^.*call .*@llvm\.amdgcn\.(?:wqm|image\.sample\.2d).*", re.M)
_OF_KERNELS = re.compile(
    r"^.*(?:call .*@llvm\.\w+\.(?:work(?:item|group)\.id|read\.t[gi]id|read\.tidig|implicitarg|dispatch|s\.barrier"
    r"|group\.barrier)|addrspace\(3\)|call .*@printf).*",
    re.M,
)
# The hardware's inputs, of which the centre's I and J, the position and the face are switched on.
_PIXEL_INPUTS = (
    "<2 x float> %in.a, <2 x float> %in.ij, <2 x float> %in.b, <3 x float> %in.c, <2 x float> %in.d, "
    "<2 x float> %in.e, <2 x float> %in.f, float %in.g, " + ", ".join(f"i32 %in.{n}" for n in range(5))
)
_PIXEL_ATTRIBUTE = f'"InitialPSInputAddr"="{0x1F02}"'
_DECLARATIONS = """
declare void @llvm.r600.store.swizzle(<4 x float>, i32, i32)
declare void @llvm.r600.kill(float)
declare <4 x float> @llvm.r600.tex(<4 x float>, i32, i32, i32, i32, i32, i32, i32, i32, i32)
declare void @llvm.amdgcn.exp.f32(i32, i32, float, float, float, float, i1, i1)
declare void @llvm.amdgcn.kill(i1)
declare float @llvm.amdgcn.interp.p1(float, i32, i32, i32)
declare float @llvm.amdgcn.interp.p2(float, float, i32, i32, i32)
declare float @llvm.amdgcn.lds.param.load(i32, i32, i32)
declare float @llvm.amdgcn.interp.inreg.p10(float, float, float)
declare float @llvm.amdgcn.interp.inreg.p2(float, float, float)
"""


def check_arguments(signature: Signature, file_name: str) -> None:
    for argument in signature.arguments:
        is_plain = argument.kind == "value" and not argument.fields and argument.element.endswith("32")
        if not is_plain and argument.kind in ("value", "local"):
            message = (
                f"a shader's arguments are pointers, images, samplers, and ints, floats or vectors of them, "
                f"but '{argument.name}' is {argument.type_name}"
            )
            raise CompileError(Diagnostic(message, file_name, signature.line))


def varyings_used(ir: str) -> int:
    """One more than the highest number that the shader gets or sets."""
    return 1 + max(
        map(int, re.findall(r"@__shader_(?:set_)?varying\(i32 (?:noundef )?(\d+)", ir)), default=-1
    )


def check_shader(module: Module, stage: str) -> None:
    """Of optimised IR."""
    (kernel,) = module.kernels
    other = "pixel" if stage == "vertex" else "vertex"

    def refuse(message: str, line: str) -> None:
        raise CompileError(module.diagnostic(message, kernel, line))

    if found := _OF_KERNELS.search(kernel.body):
        refuse("a shader has no work-item ids, work-group, local memory or printf", found[0])
    if stage == "vertex" and (found := _BY_QUAD.search(kernel.body)):
        refuse("ddx, ddy and sample_image need a pixel shader's quads; use read_imagef", found[0])
    for call in _CALL.finditer(kernel.body):
        if call[2] not in _BUILTINS[stage]:
            refuse(f"{_BUILTINS[other][call[2]]} belongs in a {other} shader, not a {stage} one", call[0])
        number = split_list(call[3])[0].split()[-1] if "varying" in call[2] else "0"
        if not (number.isdigit() and int(number) < MAX_VARYINGS):
            refuse(f"a varying's number is a constant from 0 to {MAX_VARYINGS - 1}", call[0])
    if stage == "vertex" and "@__shader_position(" not in kernel.body:
        refuse("a vertex shader must call set_position", "")


def as_shader(ir: str, signature: Signature, target: Target) -> str:
    """`ir` has one kernel, with everything inlined."""
    match = next(each for each in FUNCTION.finditer(ir) if " amdgpu_kernel " in each[1])
    kernel, is_vertex = Function(match[1], match[2], match[3]), signature.stage == "vertex"
    names = [each.split()[-1] for each in kernel.parameters]
    body = re.sub(r"%[\w.]+", lambda name: _own(name[0]) if name[0] in names else name[0], kernel.body)
    numbers = count()
    body = _CALL.sub(lambda call: at_location_of(call, _lowered(call, f"%sh{next(numbers)}", target)), body)
    label = "" if re.match(r"[\w.]+:", body) else f"{sum(name[1:].isdigit() for name in names)}:\n"
    first, rest = (label, body) if label else re.split(r"(?<=\n)", body, maxsplit=1)
    prologue = "".join(f"  {line}\n" for line in _argument_loads(kernel, signature, target))
    location = re.search(r" !dbg !\d+", kernel.header)
    attributes = "" if is_vertex or target.is_r600 else _PIXEL_ATTRIBUTE
    if group := re.search(rf"(?m)^attributes {re.findall(r' (#[0-9]+)', kernel.header)[-1]} = (.*)", ir):
        attributes += " " + " ".join(
            re.findall(r'"(?:target-\w+|denormal[\w-]+|no-\w+-\w+)"="[^"]*"', group[1])
        )
    header = (
        f"define {'amdgpu_vs' if is_vertex else 'amdgpu_ps'} void @{match[2]}"
        f"({_inputs(signature, varyings_used(ir), target)}) {attributes}{location[0] if location else ''} {{"
    )
    text = f"{ir[: match.start()]}{header}\n{first}{prologue}{rest}}}\n{ir[match.end() :]}"
    new = (line for line in _DECLARATIONS.splitlines() if line and re.findall(r"@.*\(", line)[0] not in ir)
    return "\n".join([re.sub(r"(?m)^target triple .*", "", text), *new, ""])


def _own(name: str) -> str:
    return f"%argument.{name[1:]}"


def _inputs(signature: Signature, varyings: int, target: Target) -> str:
    if target.is_r600:  # a pixel's varyings arrive interpolated, after its position and face
        registers = 1 if signature.stage == "vertex" else 2 + varyings
        return ", ".join(f"<4 x float> inreg %in.t{number}" for number in range(registers))
    block = "ptr addrspace(4) inreg align 64 dereferenceable(65536) %in.block"
    if signature.stage == "pixel":
        return f"{block}, i32 inreg %in.quads, {_PIXEL_INPUTS}"
    return (
        f"{block}, i64 inreg %in.buffer, ptr addrspace(1) inreg %in.ring, i32 %in.0, i32 %in.1, i32 %in.slot"
    )


def _argument_loads(kernel: Function, signature: Signature, target: Target) -> Iterator[str]:
    for parameter, argument in zip(kernel.parameters, signature.arguments, strict=True):
        name, dwords = _own(parameter.split()[-1]), argument.size // 4
        kind = re.findall(r"^(?:<.*?>|ptr addrspace\(\d\)|\w+)", parameter)[0]
        if argument is signature.vertex_buffer and not target.is_r600:
            yield f"{name} = inttoptr i64 %in.buffer to {kind}"
        elif not target.is_r600:
            yield f"{name}.at = getelementptr inbounds i8, ptr addrspace(4) %in.block, i64 {argument.offset}"
            yield f"{name} = load {kind}, ptr addrspace(4) {name}.at, align 4, !invariant.load !{{}}"
        else:
            lanes, scalar = re.findall(r"^<(\d+) x (\w+)>", kind)[0] if kind[0] == "<" else (dwords, "")
            built = "poison"
            for lane in range(int(lanes)):
                at = f"getelementptr (i8, ptr addrspace(8) null, i32 {argument.offset + 4 * lane})"
                yield f"{name}.{lane} = load {scalar or 'i32'}, ptr addrspace(8) {at}, align 4"
                if scalar:
                    yield f"{name}.v{lane} = insertelement {kind} {built}, {scalar} {name}.{lane}, i32 {lane}"
                    built = f"{name}.v{lane}"
            cast = "inttoptr" if kind.startswith("ptr") else "bitcast"
            yield f"{name} = {cast} {f'{kind} {built}' if scalar else f'i32 {name}.0'} to {kind}"


def _lowered(call: re.Match[str], own: str, target: Target) -> list[str]:
    result, name = call[1] or f"{own}.unused", call[2]
    operands = [re.sub(r" (?:noundef|nofpclass\(.*?\))", "", each) for each in split_list(call[3])]
    numbers = [int(each.split()[1]) for each in operands if each.startswith("i32 ")]
    return (_for_r600 if target.is_r600 else _for_amdgcn)(name, result, own, operands, numbers, target)


def _for_r600(
    name: str, result: str, own: str, operands: list[str], numbers: list[int], _: Target
) -> list[str]:
    if name.endswith("input"):
        register, channel = divmod(numbers[0], 4)
        return [
            f"{own} = extractelement <4 x float> %in.t{register}, i32 {channel}",
            f"{result} = bitcast float {own} to i32",
        ]
    if name == "varying":
        return [f"{result} = extractelement <4 x float> %in.t{2 + numbers[0]}, i32 {numbers[1]}"]
    if name == "discard":
        return ["call void @llvm.r600.kill(float -1.0)"]
    if name == "gradient":
        settings = ", ".join(
            f"i32 {each}" for each in (0, 0, 0, 0, GRADIENT_SAMPLER + numbers[0], 1, 1, 1, 1)
        )
        return [f"{result} = call <4 x float> @llvm.r600.tex({operands[-1]}, {settings})"]
    place, kind = {"colour": (0, 0), "position": (60, 1)}.get(name) or (numbers[0], 2)
    return [f"call void @llvm.r600.store.swizzle({operands[-1]}, i32 {place}, i32 {kind})"]


def _for_amdgcn(
    name: str, result: str, own: str, operands: list[str], numbers: list[int], target: Target
) -> list[str]:
    if name.endswith("input"):
        return [f"{result} = bitcast i32 %in.{numbers[0]} to i32"]
    if name == "discard":
        return ["call void @llvm.amdgcn.kill(i1 false)"]
    if name == "varying":
        where = f"i32 {numbers[1]}, i32 {numbers[0]}, i32 %in.quads"
        weights = [
            f"{own}.{weight} = extractelement <2 x float> %in.ij, i32 {n}" for n, weight in enumerate("ij")
        ]
        if not target.has_attribute_ring:
            return [
                *weights,
                f"{own} = call float @llvm.amdgcn.interp.p1(float {own}.i, {where})",
                f"{result} = call float @llvm.amdgcn.interp.p2(float {own}, float {own}.j, {where})",
            ]
        return [
            *weights,
            f"{own}.p = call float @llvm.amdgcn.lds.param.load({where})",
            f"{own} = call float @llvm.amdgcn.interp.inreg.p10(float {own}.p, float {own}.i, float {own}.p)",
            f"{result} = call float @llvm.amdgcn.interp.inreg.p2(float {own}.p, float {own}.j, float {own})",
        ]
    if name == "set_varying" and target.has_attribute_ring:
        return [
            f"{own}.slot = zext i32 %in.slot to i64",
            f"{own}.own = getelementptr i8, ptr addrspace(1) %in.ring, i64 {own}.slot",
            f"{own} = getelementptr i8, ptr addrspace(1) {own}.own, i64 {VARYING_BYTES * numbers[0]}",
            f"store {operands[-1]}, ptr addrspace(1) {own}, align 16",
        ]
    place = {"colour": 0, "position": 12}[name] if name != "set_varying" else 32 + numbers[0]
    parts = ", ".join(f"float {own}.{n}" for n in range(4))
    return [
        *(f"{own}.{n} = extractelement {operands[-1]}, i32 {n}" for n in range(4)),
        f"call void @llvm.amdgcn.exp.f32(i32 {place}, i32 15, {parts}, i1 {int(place < 32)}, i1 {int(not place)})",
    ]


def with_exports_named(assembly: str, machine_code: str) -> str:
    """r600's text leaves out an export's target and its swizzle, which LLVM's log of the machine code has."""
    logged = iter(re.findall(r"_ExportSwz [^,]*, (\d), (\d+), (\d), (\d), (\d), (\d)", machine_code))

    def named(export: re.Match[str]) -> str:
        kind, place, *selects = map(int, next(logged))
        swizzle = "".join("XYZW01__"[each] for each in selects)
        return f"EXPORT {('PIXEL', 'POS', 'PARAM')[kind]} {place} {export[1]}.{swizzle}"

    for axis, letter in enumerate("HV"):
        pattern = rf"TEX_SAMPLE\w*( .*) RID:0 SID:{GRADIENT_SAMPLER + axis}\b.*"
        assembly = re.sub(pattern, rf"TEX_GET_GRADIENTS_{letter}\1", assembly)
    return re.sub(r"EXPORT (T\d+)\.\S+", named, assembly)


def finished_signature(signature: Signature, ir: str, assembly: str, file_name: str) -> Signature:
    """`ir` is optimised."""
    if re.search(r"; ScratchSize: [1-9]", assembly):
        message = "this shader needs private memory, for an array or for spilled registers, and has none"
        raise CompileError(Diagnostic(message, file_name, signature.line))
    return replace(signature, varyings=varyings_used(ir), discards="call void @__shader_discard" in ir)
