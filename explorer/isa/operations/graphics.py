"""Cube-map coordinates and lighting, which a kernel reaches through builtins."""

from collections.abc import Callable

from explorer.isa.formula import F32, Expr, cases, where
from explorer.isa.operations.floats import legacy_product
from explorer.isa.operations.table import define, uniform

Face = Callable[[Expr, Expr, Expr], Expr]


def _define_cube(name: str, on_x: Face, on_y: Face, on_z: Face) -> None:
    """The longest axis chooses the formula; a tie goes to z, then to y."""

    def formula(x: Expr, y: Expr, z: Expr) -> Expr:
        return cases(
            ((abs(z) >= abs(x)) & (abs(z) >= abs(y)), on_z(x, y, z)),
            (abs(y) >= abs(x), on_y(x, y, z)),
            default=on_x(x, y, z),
        )

    define(name, uniform(F32, 3), formula)


def _face_number(axis: int) -> Face:
    return lambda *point: (point[axis] < 0).to(F32) + 2.0 * axis


def _doubled(axis: int) -> Face:
    return lambda *point: point[axis] * 2.0


_define_cube("v_cubeid_f32", *map(_face_number, range(3)))
_define_cube("v_cubema_f32", *map(_doubled, range(3)))
_define_cube(
    "v_cubesc_f32",
    lambda x, y, z: where(x < 0, z, -z),
    lambda x, y, z: x,
    lambda x, y, z: where(z < 0, -x, x),
)
_define_cube("v_cubetc_f32", lambda x, y, z: -y, lambda x, y, z: where(y < 0, -z, z), lambda x, y, z: -y)
define(
    "v_mullit_f32",
    uniform(F32, 3),
    lambda a, b, c: where((b > -F32.largest) & (c > 0), legacy_product(a, b), -F32.largest),
)
