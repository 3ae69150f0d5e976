"""What TeraScale's ALUs compute and GCN's have no single instruction for."""

from explorer.isa.formula import F32, I32, U32, U64, where
from explorer.isa.operations.compares import ORDERINGS
from explorer.isa.operations.table import define_step, uniform

SET_TESTS = {"E": ORDERINGS["eq"], "GT": ORDERINGS["gt"], "GE": ORDERINGS["ge"], "NE": lambda a, b: a != b}

for _name, _test in SET_TESTS.items():
    define_step(
        f"v_set{_name}_one_f32", "f32 f32 -> u32", lambda a, b, test=_test: where(test(a, b), 0x3F800000, 0)
    )
    for _t in (F32, I32, U32):
        define_step(
            f"v_set{_name}_{_t}", f"{_t} {_t} -> u32", lambda a, b, test=_test: where(test(a, b), -1, 0)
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
