import numpy as np
import pytest

import explorer

SOURCE = """kernel void chain(global float *out, float a) {
    int i = get_global_id(0);
    float x = i;
    _Pragma("unroll") for (int n = 0; n < 200; n++) x = x * x + a;
    out[i] = x;
}"""


@pytest.mark.parametrize("gpu", ["hd5870", "hd7970"])
def test_the_wait_for_a_busy_alu_goes_to_the_line_that_keeps_it_busy(gpu):
    items, source = 1 << 16, explorer.Source(SOURCE, language="opencl")
    result = explorer.run(source, gpu, global_size=items, local_size=256, args=[np.zeros(items, "f"), 0.1])
    waits = dict(zip(result.lines["line"], result.lines["unit_busy_cycles"], strict=True))
    assert waits[4] > 0.9 * sum(waits.values())  # it has 200 of about 210 vector instructions
    assert result.lines["wave_cycles"].sum() == result.simulation.profile()["stalls"].sum()
