"""How the kernels of an assembly file are called: places from its metadata, types from its names."""

import re
from dataclasses import replace

from explorer.compiler.diagnostics import line_at
from explorer.compiler.listing import Argument, ArgumentKind, Signature, Variable
from explorer.compiler.metadata import Entry, explicit_arguments, kernel_entries, launch_signature
from explorer.compiler.source import COMPILER_EXPLORER_ADVICE, Source
from explorer.errors import CompileError, Diagnostic

_KINDS: dict[str, ArgumentKind] = {
    "global_buffer": "buffer",
    "dynamic_shared_pointer": "local",
    "by_value": "value",
    "image": "image",
    "sampler": "sampler",
}
_SCALARS = {
    "bool": ("bool", 1),
    "bfloat16": ("bfloat16", 2),
    **{name: (f"int{8 * size}", size) for name, size in (("char", 1), ("short", 2), ("int", 4), ("long", 8))},
    **{
        name: (f"uint{8 * size}", size)
        for name, size in (("uchar", 1), ("ushort", 2), ("uint", 4), ("ulong", 8))
    },
    **{name: (f"float{8 * size}", size) for name, size in (("half", 2), ("float", 4), ("double", 8))},
}


def missing_descriptor(source: Source) -> CompileError:
    message = "there is no kernel descriptor (.amdhsa_kernel), which says what registers a kernel starts with"
    return CompileError(Diagnostic(f"{message}. {COMPILER_EXPLORER_ADVICE}", source.name))


def declared_signatures(source: Source, text: str) -> tuple[Signature, ...]:
    """`text` is the assembler's output, so its metadata is well formed."""
    described = re.findall(r'(?m)^\s*\.amdhsa_kernel\s+"?([^\s"]+)', text)
    if not described:
        raise missing_descriptor(source)
    entries = kernel_entries(text)
    signatures = []
    for symbol in described:
        label = re.search(rf'(?m)^[ \t]*"?{re.escape(symbol)}"?:', source.text)
        line = line_at(source.text, label.start()) if label else 0
        if not re.search(rf'(?m)^"?{re.escape(symbol)}"?:', text):
            raise CompileError(
                Diagnostic(f"'{symbol}' has a descriptor but no label '{symbol}:'", source.name)
            )
        if symbol not in entries:
            message = f"'{symbol}' is not in the .amdgpu_metadata block, which lists a kernel's arguments"
            raise CompileError(Diagnostic(message, source.name, line))
        name, types = _demangled(symbol)
        slots = explicit_arguments(entries[symbol])
        types = types if len(types) == len(slots) else [""] * len(slots)
        for slot in slots:
            if slot[".value_kind"] not in _KINDS:
                message = (
                    f"'{symbol}' takes an argument of kind {slot['.value_kind']}, which is not supported"
                )
                raise CompileError(Diagnostic(message, source.name, line))
        arguments = tuple(_argument(index, slot, types[index]) for index, slot in enumerate(slots))
        signature = launch_signature(symbol, entries[symbol])
        signatures.append(replace(signature, name=name, arguments=arguments, line=line))
    return tuple(signatures)


def declared_variables(text: str) -> tuple[Variable, ...]:
    """Global data symbols, as bytes."""
    variables = []
    for symbol, size in re.findall(r"(?m)^\t\.size\t([\w.$]+), (\d+)$", text):
        is_data = f"\t.type\t{symbol},@object" in text and f"\t.globl\t{symbol}\n" in text
        if is_data and not symbol.startswith("__hip_") and not symbol.endswith(".kd"):
            is_zero = f"\n{symbol}:\n\t.zero\t{size}\n" in re.sub(r"\n+", "\n", text)
            variables.append(Variable(_demangled(symbol)[0], symbol, "uint8", int(size), not is_zero))
    return tuple(variables)


def _demangled(symbol: str) -> tuple[str, list[str]]:
    """A C++ symbol's name, and the types of its parameters."""
    import itanium_demangler  # only assembly needs it

    try:
        tree = itanium_demangler.parse(symbol.replace("DF16_", "Dh"))  # it knows only half's older code
    except (NotImplementedError, LookupError, ValueError, TypeError, AttributeError, RecursionError):
        tree = None
    if tree is None:
        return symbol, []
    name = str(getattr(tree, "name", tree)).replace("(bool)1", "true").replace("(bool)0", "false")
    return re.sub(r"\([\w ]+\)(?=-?\d)", "", name), [str(type_) for type_ in getattr(tree, "arg_tys", ())]


def _argument(index: int, slot: Entry, mangled_type: str) -> Argument:
    kind, size = _KINDS[slot[".value_kind"]], int(slot[".size"])
    type_name = slot.get(".type_name") or mangled_type
    kind = "texture" if "__hip_texture" in type_name else kind
    known = _scalars("float4" if kind == "image" else "float" if kind == "texture" else type_name)
    if kind == "value":
        element, element_size = (
            known[0] if known else f"uint{8 * size}" if size in (2, 4, 8) else "uint8",
            size,
        )
    else:
        element, element_size = known or ("uint8", 1)
    return Argument(
        name=slot.get(".name", f"arg{index}"),
        kind=kind,
        type_name=type_name or (f"{size} bytes" if kind == "value" else "void*"),
        offset=int(slot[".offset"]),
        size=size,
        element=element,
        element_size=element_size,
        read_only=kind == "buffer" and (" const" in type_name or slot.get(".is_const") == "true"),
        typed=known is not None,
    )


def _scalars(type_name: str) -> tuple[str, int] | None:
    """The NumPy name of the scalars of an OpenCL or C++ type, and the size of a whole value."""
    name = (
        re.sub(r"\b(const|volatile|restrict|signed)\b|\*$|\b__", "", type_name)
        .strip()
        .replace("long long", "long")
    )
    name = name.replace("_Float16", "half").replace("hip_bfloat16", "bfloat16")
    name = re.sub(r"^unsigned\s*(\w*)", lambda match: f"u{match[1] or 'int'}", name)
    if vector := re.fullmatch(r"HIP_vector_type<(.*), \D*(\d)>", name):
        scalar = _scalars(vector[1])
        return (scalar[0], scalar[1] * int(vector[2])) if scalar else None
    match = re.fullmatch(r"(bfloat16|[a-z]+)(2|3|4|8|16)?", name)
    if not match or match[1] not in _SCALARS:
        return None
    element, size = _SCALARS[match[1]]
    return element, size * (4 if match[2] == "3" else int(match[2] or 1))
