"""Vector compares, which write one bit a lane."""

from collections.abc import Callable

from explorer.isa.formula import F16, F32, F64, I16, I32, I64, U16, U32, U64, Expr, Type, cases, where
from explorer.isa.operations.float_parts import is_nan
from explorer.isa.operations.table import define

Relation = Callable[[Expr, Expr], Expr]

ORDERINGS: dict[str, Relation] = {
    "lt": lambda a, b: a < b,
    "eq": lambda a, b: a == b,
    "le": lambda a, b: a <= b,
    "gt": lambda a, b: a > b,
    "ge": lambda a, b: a >= b,
}
_FLOAT_TESTS: dict[str, Relation] = ORDERINGS | {
    "lg": lambda a, b: (a < b) | (a > b),
    "o": lambda a, b: ~is_nan(a) & ~is_nan(b),
    "f": lambda a, _: a < a,
}
_INTEGER_TESTS = ORDERINGS | {"ne": lambda a, b: a != b, "f": lambda a, _: a < a, "t": lambda a, _: a == a}


def _class_test(t: Type) -> Relation:
    """Bits 0 to 9 stand for signalling NaN, quiet NaN, then -infinity up to +infinity."""
    infinity = 2 * t.bias + 1 << t.fraction_bits

    def test(bits: Expr, classes: Expr) -> Expr:
        size = bits & t.signed.highest
        rank = cases((size == infinity, 3), (size >> t.fraction_bits != 0, 2), default=(size != 0).to(U32))
        number = where(bits.view(t.signed) < 0, 5 - rank, rank + 6)
        quiet = (size >> t.fraction_bits - 1 & 1).to(U32)
        return classes >> where(size > infinity, quiet, number) & 1 != 0

    return test


for _t in (F16, F32, F64):
    _timing = "fp64_add" if _t == F64 else "simple"
    for _name, _test in _FLOAT_TESTS.items():
        _opposite = {"o": "u", "f": "tru"}.get(_name, f"n{_name}")
        define(f"v_cmp_{_name}_{_t}", f"{_t} {_t} -> bool", _test, _timing)
        define(f"v_cmp_{_opposite}_{_t}", f"{_t} {_t} -> bool", lambda a, b, test=_test: ~test(a, b), _timing)
    define(f"v_cmp_class_{_t}", f"{_t.unsigned} u32 -> bool", _class_test(_t), _timing)

for _t in (U16, I16, U32, I32, U64, I64):
    for _name, _test in _INTEGER_TESTS.items():
        define(f"v_cmp_{_name}_{_t}", f"{_t} {_t} -> bool", _test, "integer64" if _t.bits == 64 else "simple")
