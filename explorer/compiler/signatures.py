"""How compiled kernels are called: types from the debug metadata, places from the ABI."""

import re
from collections import Counter
from dataclasses import replace

from explorer.compiler.data_types import DataType
from explorer.compiler.ir import Function, Module
from explorer.compiler.listing import Argument, ArgumentKind, Signature
from explorer.compiler.metadata import explicit_arguments, kernel_entries, launch_signature

_R600_FIRST_ARGUMENT = 36  # after the group counts, the global size and the local size
_R600_POINTER_BYTES = 4
_ACCESS = {"ro": "read_only", "wo": "write_only", "rw": "read_write"}
_OPAQUE: dict[str, ArgumentKind] = {"opencl_sampler_t": "sampler", "__hip_texture": "texture"}


def kernel_names(module: Module) -> dict[str, str]:
    """Each kernel's name as the user would write it, by symbol. Overloads also list their types."""
    names = {
        kernel.symbol: _plain_numbers(module.qualified_name(module.debug_node(kernel.header)))
        or kernel.symbol
        for kernel in module.kernels
    }
    uses = Counter(names.values())
    for kernel in module.kernels:
        if uses[names[kernel.symbol]] > 1:
            types = ", ".join(argument.type_name for argument in _arguments(module, kernel))
            names[kernel.symbol] += f"({types})"
    return names


def _plain_numbers(name: str) -> str:
    """`gemm<16>` for `gemm<16U>`."""
    return re.sub(r"\b(\d+)[uUlL]+\b", r"\1", name)


def read_signatures(
    module: Module, names: dict[str, str], assembly: str, is_r600: bool
) -> tuple[Signature, ...]:
    """Of the kernels in `module`, the front end's, that reached the assembly."""
    entries = {} if is_r600 else kernel_entries(assembly)
    signatures = []
    for kernel in module.kernels:
        arguments = _arguments(module, kernel)
        if kernel.symbol in entries:
            slots = explicit_arguments(entries[kernel.symbol])
            placed = tuple(
                replace(argument, offset=int(slot[".offset"]), size=int(slot[".size"]))
                for argument, slot in zip(arguments, slots, strict=True)
            )
            signature = replace(launch_signature(kernel.symbol, entries[kernel.symbol]), arguments=placed)
        elif is_r600 and re.search(rf'(?m)^"?{re.escape(kernel.symbol)}"?:', assembly):
            signature = _r600_signature(module, kernel, arguments)
        else:
            continue
        signatures.append(replace(signature, name=names[kernel.symbol], line=_line(module, kernel)))
    return tuple(sorted(signatures, key=lambda signature: signature.line))


def shader_signatures(module: Module, is_r600: bool) -> tuple[Signature, ...]:
    """A shader has no metadata on any chip, so its arguments lie as a kernel's do on r600."""
    pointer_bytes = _R600_POINTER_BYTES if is_r600 else 8
    placed = (
        (each, _r600_signature(module, each, _arguments(module, each), pointer_bytes))
        for each in module.kernels
    )
    return tuple(replace(signature, hidden={}, line=_line(module, each)) for each, signature in placed)


def _line(module: Module, kernel: Function) -> int:
    node = module.debug_node(kernel.header)
    return int(node.get("line", 0)) if module.file_of(node) == module.file_name else 0


def _arguments(module: Module, kernel: Function) -> list[Argument]:
    """At offset 0."""
    variables = map(module.node, re.findall(r"#dbg_declare\(.*?, (!\d+), !DIExpression", kernel.body))
    declared = {int(node["arg"]): node for node in variables if "arg" in node}
    arguments: list[Argument] = []
    for index, parameter in enumerate(kernel.parameters):
        node = declared.get(index + 1, {})
        name = node.get("name")
        if not name or any(name == earlier.name for earlier in arguments):  # a pack's members share a name
            name = f"{name or 'arg'}{index}"
        arguments.append(_argument(name, DataType(module, module.node(node.get("type"))), parameter))
    return arguments


def _argument(name: str, data_type: DataType, parameter: str) -> Argument:
    if not data_type.is_pointer:
        size = data_type.size
        fields = data_type.fields() if data_type.is_struct else ()
        return Argument(name, "value", data_type.name, 0, size, data_type.element, size, fields)
    pointee = data_type.inner
    if image := re.fullmatch(r"opencl_(image\w+)_(ro|wo|rw)_t", pointee.name):
        type_name = f"{_ACCESS[image[2]]} {image[1]}_t"
        return Argument(
            name, "image", type_name, 0, data_type.size, "float32", 16, read_only=image[2] == "ro"
        )
    if opaque := _OPAQUE.get(pointee.name):
        return Argument(name, opaque, data_type.name, 0, data_type.size, "float32", 4, read_only=True)
    kind: ArgumentKind = "local" if parameter.startswith("ptr addrspace(3)") else "buffer"
    read_only = pointee.is_const or parameter.startswith("ptr addrspace(4)")
    size = max(pointee.size, 1)
    return Argument(name, kind, data_type.name, 0, data_type.size, pointee.element, size, read_only=read_only)


def _r600_signature(
    module: Module, kernel: Function, arguments: list[Argument], pointer_bytes: int = _R600_POINTER_BYTES
) -> Signature:
    """r600 listings have no metadata. LLVM aligns each argument relative to the first."""
    placed, end = [], 0
    for argument, parameter in zip(arguments, kernel.parameters, strict=True):
        by_reference = re.search(r"byref\(.*\) align (\d+)", parameter)
        size = pointer_bytes if parameter.startswith("ptr") and not by_reference else argument.size
        start = _aligned(end, int(by_reference[1]) if by_reference else max(size, 1))
        end = start + size
        offset = _R600_FIRST_ARGUMENT + start
        placed.append(replace(argument, offset=offset, size=size, by_reference=bool(by_reference)))
    implicit = _R600_FIRST_ARGUMENT + _aligned(end, 4)
    required = re.search(r"!reqd_work_group_size (!\d+)", kernel.header)
    x, y, z = (int(item.split()[1]) for item in module.items(required[1])) if required else (0, 0, 0)
    return Signature(
        name=kernel.symbol,
        symbol=kernel.symbol,
        arguments=tuple(placed),
        argument_bytes=implicit + 4,
        hidden={"hidden_grid_dims": (implicit, 4)},
        required_group_size=(x, y, z) if x else None,
        max_group_size=_max_group_size(module, kernel),
    )


def _max_group_size(module: Module, kernel: Function) -> int:
    group = re.findall(r" (#\d+)", kernel.header)[-1]
    sizes = re.search(rf'(?m)^attributes {group} = .*"amdgpu-flat-work-group-size"="\d+,(\d+)"', module.text)
    return int(sizes[1]) if sizes else 1024


def _aligned(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment
