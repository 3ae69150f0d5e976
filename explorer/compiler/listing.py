"""What the compiler hands on: assembly text, and how each kernel in it is called."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from explorer.errors import CompilerLimitError, Diagnostic, InputError, did_you_mean
from explorer.hardware.processors import Target

# A texture is HIP's image and sampler in one.
ArgumentKind = Literal["buffer", "local", "value", "image", "sampler", "texture"]


def dtype_of(element: str) -> np.dtype[Any]:
    """The type that an argument's, a field's or a variable's `element` names."""
    if element == "bfloat16":
        import ml_dtypes  # noqa: F401  It teaches NumPy the name, and is slow to import.
    return np.dtype(element)


@dataclass(frozen=True)
class Field:
    """A member of a struct. Nested members are flattened, as `inner.x`."""

    name: str
    type_name: str
    offset: int
    element: str  # a NumPy dtype name
    count: int = 1  # elements in a vector or an array
    is_pointer: bool = False  # then `element` is the type pointed to


@dataclass(frozen=True)
class Argument:
    name: str
    kind: ArgumentKind
    type_name: str  # as the source spells it
    offset: int  # in the argument segment; on r600, in constant buffer 0
    size: int  # bytes of the value, or of the pointer
    element: str  # the NumPy dtype name of the value's or pointee's scalars; "uint8" for a struct
    element_size: int  # bytes of one whole value or pointee: 16 for float3
    fields: tuple[Field, ...] = ()  # of a struct passed by value
    read_only: bool = False
    by_reference: bool = False  # the slot takes the address of a copy, as r600 wants for a struct
    typed: bool = True  # False if assembly gives only a size; `element` is then unsigned, and a guess

    @property
    def has_header(self) -> bool:
        """Whether the kernel gets the address of descriptors."""
        return self.kind in ("image", "sampler", "texture")

    @property
    def image_kind(self) -> str:
        """`2d_array` for an `image2d_array_t`; empty if its type does not say."""
        match = re.search(r"image(\w+)_t", self.type_name) if self.kind == "image" else None
        return match[1] if match else ""


@dataclass(frozen=True)
class Signature:
    name: str  # as the user would write it: `gemm<16>`
    symbol: str  # its label in the listing
    arguments: tuple[Argument, ...]
    argument_bytes: int  # the whole segment, hidden arguments included
    hidden: dict[str, tuple[int, int]] = field(default_factory=dict)  # `hidden_group_size_x`: offset, size
    required_group_size: tuple[int, int, int] | None = None
    max_group_size: int = 1024
    line: int = 0
    stage: str = ""  # "vertex" or "pixel" for a shader, whose `required_group_size` is its wave
    varyings: int = 0  # that it sets or gets
    discards: bool = False

    @property
    def vertex_buffer(self) -> Argument | None:
        """A vertex shader's first pointer."""
        return next(
            (each for each in self.arguments if each.kind == "buffer" and self.stage == "vertex"), None
        )


@dataclass(frozen=True)
class Variable:
    """A `__constant__` or `__device__` variable, which the host may set and read."""

    name: str
    symbol: str
    element: str
    size: int
    initialised: bool
    line: int = 0


@dataclass(frozen=True)
class Listing:
    """`.loc` directives whose `.file` has the base name of `file_name` refer to the user's text."""

    text: str
    processor: str
    file_name: str
    kernels: tuple[Signature, ...]
    variables: tuple[Variable, ...] = ()
    warnings: tuple[Diagnostic, ...] = ()
    from_assembly: bool = False
    templates: tuple[str, ...] = ()  # an example of each, such as `gemm<16>`, for `compile_source(kernel=)`
    unbuilt: dict[str, tuple[Diagnostic, ...]] = field(default_factory=dict)  # kernels left out, and why

    @property
    def target(self) -> Target:
        return Target(self.processor)

    def kernel(self, name: str | None = None) -> Signature:
        """The kernel of that name, or the only one. Namespaces and template arguments may be left out."""
        built = {kernel.name: kernel for kernel in self.kernels}
        names = [*built, *self.unbuilt]
        found = names if name is None else [kernel.name for kernel in self.kernels if kernel.symbol == name]
        found = found or _matching(name or "", names)
        if len(found) == 1:
            if found[0] in self.unbuilt:
                raise CompilerLimitError(*self.unbuilt[found[0]])
            return built[found[0]]
        if found:
            raise InputError(f"{self.file_name} holds several kernels; choose one of {', '.join(found)}.")
        if examples := self.templates if name is None else _matching(name, list(self.templates)):
            template = examples[0].partition("<")[0]
            raise InputError(
                f"{template} is a template. Name the kernel with its arguments, like {examples[0]}."
            )
        names += [f"{example.partition('<')[0]}<...>" for example in self.templates]
        if name is None or not names:
            raise InputError(f"{self.file_name} holds no kernel.")
        raise InputError(
            f"{self.file_name} has no kernel '{name}'; it has {', '.join(names)}.{did_you_mean(name, names)}"
        )


def _matching(wanted: str, names: list[str]) -> list[str]:
    wanted = wanted.replace(" ", "")
    shortened = re.compile(rf"(\w+::)*{re.escape(wanted)}([<(].*)?")
    exact = [name for name in names if name.replace(" ", "") == wanted]
    return exact or [name for name in names if shortened.fullmatch(name.replace(" ", ""))]
