"""The other tests rest on `check` noticing a wrong result."""

import numpy as np
import pytest

from tests.isa.harness import GFX908, Near, check
from tests.isa.values import F32, U32, U64

ONE = np.ones(1, F32)


@pytest.mark.parametrize(
    ("code", "wrong"),
    [
        ("v_mov_b32 v8, 0", -0.0 * ONE),
        ("v_mov_b32 v8, 1.0", np.nan * ONE),
        ("v_mov_b32 v8, 1.0", Near(ONE + F32(2**-22))),
        ("v_mov_b32 v8, 0", np.zeros(1, U64)),
        ("v_mov_b32 v8, v0", np.arange(64, dtype=U32).clip(0, 62)),
        ("s_mov_b64 vcc, 1", np.ones(2, bool)),
        ("s_cmp_eq_u32 0, 1", {"scc": np.ones(1, bool)}),
    ],
)
def test_a_wrong_result_fails(code, wrong):
    with pytest.raises(AssertionError, match="differs in 1 of"):
        check(GFX908, {code: wrong})
