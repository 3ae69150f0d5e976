"""Work-items that return before a barrier: a fault under the LDS check, and as on the cards without it."""

import re

import numpy as np
import pytest

import explorer
from explorer.errors import KernelFaultError
from explorer.hardware import MAIN_GPUS

EARLY_RETURN = """__global__ void pairs(int *out, const int *in, int n) {
    __shared__ int tile[256];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    tile[threadIdx.x] = in[i];
    __syncthreads();
    out[i] = tile[threadIdx.x] + tile[threadIdx.x / 2];
}"""


@pytest.mark.parametrize("gpu", MAIN_GPUS)
@pytest.mark.parametrize("n", [384, 500], ids=["whole waves", "some lanes"])
@pytest.mark.parametrize("mode", ["timed", "functional"])
def test_the_fault_says_how_to_run_on(gpu, n, mode):
    values = np.arange(n, dtype=np.int32) ** 2
    source = explorer.Source(EARLY_RETURN, language="hip")
    launch = {"global_size": 512, "local_size": 256, "args": [np.zeros_like(values), values, n], "mode": mode}
    with pytest.raises(KernelFaultError) as caught:
        explorer.run(source, gpu, **launch)
    (fault,) = caught.value.diagnostics
    assert fault.line == 6 and int(re.match(r"work-item (\d+)", fault.message)[1]) >= n
    assert "check_lds=False" in fault.message

    out = explorer.run(source, gpu, **launch, check_lds=False).outputs["out"]
    group, local = np.divmod(np.arange(n), 256)
    np.testing.assert_array_equal(out, values + values[256 * group + local // 2])
