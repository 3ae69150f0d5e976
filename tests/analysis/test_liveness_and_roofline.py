import numpy as np
import pytest

import explorer
from explorer.analysis.liveness import live_registers
from explorer.analysis.roofline import roofline_point
from explorer.compiler import Source, compile_source, edit_listing
from explorer.hardware import MAIN_GPUS
from explorer.isa import read_program

POLYNOMIAL = """__kernel void polynomial(__global float *y, __global const float *x)
{
    float value = x[get_global_id(0)];
    y[get_global_id(0)] = ((value * 3.0f + 2.5f) * value + 1.5f) * value;
}"""


def test_a_value_lives_from_its_write_to_its_last_read_and_round_a_loop():
    listing = compile_source(Source(POLYNOMIAL), "gfx908")
    code = """
        v_mov_b32 v1, 0
        v_mov_b32 v2, 1
    again:
        v_add_u32 v1, v1, v2
        v_mov_b32 v0, v1
        s_cbranch_scc1 again
        v_mov_b32 v1, v0
        s_endpgm
    """
    program = read_program(edit_listing(listing, listing.text.replace("s_endpgm", code, 1)))
    assert live_registers(program)[-7:] == [0, 1, 2, 2, 3, 1, 0]


@pytest.mark.parametrize("gpu", MAIN_GPUS)
def test_the_roofline_counts_a_multiply_add_as_two(gpu):
    x = np.ones(4096, np.float32)
    result = explorer.run(Source(POLYNOMIAL), gpu=gpu, global_size=x.shape, args=[np.zeros_like(x), x])
    point = roofline_point(result.simulation)
    assert (point.operations, point.kind) == (5 * x.size, "fp32")
    assert x.nbytes <= point.memory_bytes < 3 * x.nbytes
    assert point.rate < point.roof
