"""An access whose shape repeats takes a short way, which must miss nothing."""

import numpy as np
import pytest

from explorer.errors import KernelFaultError

SHAPES = {
    "rows": "i",
    "splats": "i / 16",
    "backwards": "1023 - i",
    "eight wide": "i / 8 * 24 % 1000 + i % 8",
    "a shape for each group": "i * (1 + i / 64) % 1021",
    "one lane astray": "i + (i % 192 == 77)",
}


@pytest.mark.parametrize("mode", ["timed", "functional"])
@pytest.mark.parametrize("shape", SHAPES)
def test_loads_equal_numpys_under_changing_masks(run, gpu, mode, shape):
    text = f"""__kernel void k(__global int *out, __global const int *in) {{
        __local int tile[1025];
        int i = get_global_id(0);
        for (int k = get_local_id(0); k < 1025; k += 64) tile[k] = 3 * in[k];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i % 64 < 64 - i / 256 * 13) out[i] = in[{SHAPES[shape]}] + tile[{SHAPES[shape]}];
    }}"""
    i, values = np.arange(1024), np.random.default_rng(1).integers(1, 1 << 20, 1025, np.int32)
    result = run(text, gpu, 1024, 64, [np.zeros(1024, np.int32), values], mode=mode)
    wanted = 4 * values[eval(SHAPES[shape].replace("/", "//"))]
    np.testing.assert_array_equal(result.outputs["out"], np.where(i % 64 < 64 - i // 256 * 13, wanted, 0))
    assert not result.hazards


@pytest.mark.parametrize(("index", "item", "outside"), [("i + 1", 1023, 1024), ("1022 - i", 1023, -1)])
def test_a_known_shape_is_still_held_to_the_bounds(run, gpu, index, item, outside):
    text = f"__kernel void k(__global int *out) {{ int i = get_global_id(0); out[{index}] = i; }}"
    with pytest.raises(KernelFaultError, match=f"work-item {item} .* writes index {outside} of"):
        run(text, gpu, 1024, 64, [np.zeros(1024, np.int32)])


HAZARDS = {
    "a write meets the last turn's reads": (
        "for (int k = 0; k < n; k++) { tile[i] = k; BARRIER; sum += tile[255 - i]; }",
        "LDS race",
    ),
    "a read meets atomics": (
        "tile[i] = 0; BARRIER; atomic_inc(&tile[i % 7]); sum = tile[i % 5];",
        "LDS race",
    ),
    "reads alone reach what nothing wrote": (
        "if (i != 200) tile[i] = i; BARRIER; sum = tile[255 - i];",
        "reads byte 800 of LDS",
    ),
    "atomics alone reach what nothing wrote": (
        "if (i != 9) tile[i] = 0; BARRIER; sum = atomic_inc(&tile[i % 64]);",
        "reads byte 36 of LDS",
    ),
}


@pytest.mark.parametrize("mode", ["timed", "functional"])
@pytest.mark.parametrize("case", HAZARDS)
def test_the_lds_check_sees_through_it(run, gpu, mode, case):
    body, message = HAZARDS[case]
    text = f"""__kernel void k(__global int *out, int n) {{
        __local volatile int tile[256];
        int i = get_local_id(0), sum = 0;
        {body.replace("BARRIER", "barrier(CLK_LOCAL_MEM_FENCE)")}
        out[i] = sum;
    }}"""
    result = run(text, gpu, 256, 256, [np.zeros(256, np.int32), 5], mode=mode)
    assert any(message in hazard.message for hazard in result.hazards)
