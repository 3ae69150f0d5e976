"""What TeraScale's ALUs compute and GCN's have no single instruction for."""

from collections.abc import Callable

from explorer.isa.formula import F32, F64, I32, U32, U64, Expr, where
from explorer.isa.operations.compares import ORDERINGS
from explorer.isa.operations.table import define_step, uniform

SET_TESTS = {"E": ORDERINGS["eq"], "GT": ORDERINGS["gt"], "GE": ORDERINGS["ge"], "NE": lambda a, b: a != b}

for _name, _test in SET_TESTS.items():
    define_step(
        f"v_set{_name}_one_f32", "f32 f32 -> u32", lambda a, b, test=_test: where(test(a, b), 0x3F800000, 0)
    )
    for _t in (F32, F64, I32, U32):
        define_step(
            f"v_set{_name}_{_t}",
            f"{_t} {_t} -> u32",
            lambda a, b, test=_test: where(test(a, b), -1, 0),
            "fp64_add" if _t == F64 else "simple",
        )
    for _t in (F32, I32):
        define_step(
            f"v_choose{_name}_{_t}",
            f"{_t} u32 u32 -> u32",
            lambda a, b, c, test=_test: where(test(a, a.like(0)), b, c),
        )

define_step("v_carry_u32", uniform(U32, 2), lambda a, b: (a + b < a).to(U32))
define_step("v_borrow_u32", uniform(U32, 2), lambda a, b: (a < b).to(U32))
define_step("v_popcount_b32", uniform(U32, 1), lambda a: a.call("ctpop"))
define_step(
    "v_rcp_u32", uniform(U32, 1), lambda a: where(a <= 1, -1, (1 << 32) / where(a == 0, 1, a).to(U64))
)


def _define_seed(name: str, function: Callable[[Expr], Expr]) -> None:
    """The t unit has one word for its result, so it gives a double's high word."""

    def seed(high: Expr, low: Expr) -> Expr:
        return function((high.to(U64) << 32 | low.to(U64)).view(F64)).bits >> 32

    define_step(f"v_{name}_seed", uniform(U32, 2), seed, "fp64_transcendental")


_define_seed("rcp", lambda x: 1.0 / x)
_define_seed("rsq", lambda x: 1.0 / x.call("sqrt"))
_define_seed("sqrt", lambda x: x.call("sqrt"))
