"""What an experiment puts in memory: its buffers, each made when first pointed to, and its variables."""

import ast
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from explorer.compiler.listing import Argument, Variable, dtype_of
from explorer.engine.workload import Pointer
from explorer.errors import InputError, located, require_known
from explorer.experiment.buffers import make_array, planned_bytes
from explorer.experiment.expressions import Parameters, evaluate_number
from explorer.experiment.model import Buffer, ImageSettings
from explorer.experiment.scenes import make_scene
from explorer.runtime.arguments import Binder, element_of
from explorer.runtime.elements import FLOAT, ElementType, check_bytes
from explorer.runtime.images import Image

NULL = "null"
_INSIDE = re.compile(r"([^+]*[^+ ]) *\+(.+) bytes?")  # `x + 64 bytes`


def buffer_at(place: str) -> str:
    """The name in `x` or in `x + 64 bytes`."""
    return inside[1] if (inside := _INSIDE.fullmatch(place)) else place


class Memory(Binder):
    """A binder that reads a text as an expression, or as the name of a declared buffer."""

    def __init__(self, declared: Mapping[str, Buffer], parameters: Parameters) -> None:
        super().__init__(reserved=declared)
        self.declared = declared
        self.parameters = parameters  # for arguments: a repeated dispatch adds its iteration
        self._fixed_parameters = parameters
        planned = 0
        for name, buffer in declared.items():
            with located(f"buffers.{name}"):
                planned += planned_bytes(buffer, parameters)
                check_bytes(planned)

    def number(self, value: Any, whole: bool = True) -> int | float:
        return evaluate_number(value, self.parameters, whole=whole)

    def items(self, value: Any) -> list[Any]:
        """A text such as `1, 2, n / 2` holds several."""
        if not (isinstance(value, str) and "," in value):
            return super().items(value)
        try:
            tree = ast.parse(value.strip(), mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            tree = None
        return list(map(ast.unparse, tree.elts)) if isinstance(tree, ast.Tuple | ast.List) else [value]

    def pointer(self, label: str, value: Any, element: ElementType) -> Pointer:
        is_null = isinstance(value, str) and value == NULL and NULL not in self.declared
        if isinstance(value, str) and value not in self.declared and (inside := _INSIDE.fullmatch(value)):
            name = None if inside[1] == NULL and NULL not in self.declared else inside[1]
            return Pointer(super().pointer(label, name, element).buffer, self.integer(inside[2]))
        return super().pointer(label, None if is_null else value, element)

    def image_for(self, argument: Argument, value: Any) -> tuple[str, Image]:
        if not isinstance(value, str):
            return super().image_for(argument, value)
        name = self.buffer_for(argument.name, value, element_of(argument))
        return name, Image(None, **vars(self.declared[name].image or ImageSettings()))

    def _triangles(self, name: str) -> NDArray[Any]:
        require_known([name], self.declared, "buffer")
        if self.declared[name].instances:
            raise InputError(f"'{name}' is a scene, and a mesh is a buffer of triangles.")
        return self.arrays[self.buffer_for(name, name, FLOAT)]

    def buffer_for(self, label: str, value: Any, element: ElementType) -> str:
        if not isinstance(value, str):
            return super().buffer_for(label, value, element)
        require_known([value], self.declared, "buffer")
        if value not in self.arrays:
            with located(f"buffers.{value}"):
                buffer, parameters = self.declared[value], self._fixed_parameters
                if buffer.instances:
                    self.add(value, make_scene(buffer, parameters, self._triangles))
                else:
                    self.add(value, make_array(value, buffer, parameters, element))
        return value


def make_symbols(
    declared: Mapping[str, Buffer], variables: Mapping[str, Variable], parameters: Parameters
) -> dict[str, NDArray[Any]]:
    """By the variable's name. An array may be shorter than its variable."""
    with located("symbols"):
        require_known(declared, variables, "variable")
    arrays = {}
    for name, buffer in declared.items():
        variable = variables[name]
        element = ElementType(dtype_of(variable.element))
        if all(size is None for size in (buffer.count, buffer.shape, buffer.file, buffer.values)):
            buffer = replace(buffer, count=variable.size // element.size)
        with located(f"symbols.{name}"):
            array = arrays[name] = make_array(name, buffer, parameters, element)
            if array.nbytes > variable.size:
                raise InputError(
                    f"the variable has {variable.size} bytes of {element.name}, "
                    f"but {array.nbytes} bytes of {array.dtype} were given."
                )
    return arrays
