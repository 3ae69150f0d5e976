import numpy as np
import pytest

import explorer
from explorer.errors import InputError

SQUARES = "__kernel void k(__global int *out, __global int *x) { int i = get_global_id(0); out[i] = %s; }"
EXPERIMENT = """
source = "k.cl"
[buffers]
out = { count = 128 }
x = { count = 128, fill = "iota" }
[[dispatch]]
global_size = [128]
local_size = [64]
args = ["out", "x"]
[expect]
"""


@pytest.fixture
def run_expecting(tmp_path):
    """The kernel squares its input, but is wrong from element 100 on unless told to be right."""

    def run(expectation, right=False, **keys):
        (tmp_path / "k.cl").write_text(SQUARES % ("x[i] * x[i]" + " + (i >= 100)" * (not right)))
        (tmp_path / "right.cl").write_text(SQUARES % "i * i")
        np.save(tmp_path / "squares.npy", np.arange(128) ** 2)
        (tmp_path / "e.toml").write_text(EXPERIMENT + expectation)
        return explorer.run(tmp_path / "e.toml", gpu="hd7970", **keys)

    return run


@pytest.mark.parametrize(
    "expected",
    [
        'file = "squares.npy"',
        'expression = "x * i"',
        'reference = "right.cl"',
        f"values = {[i * i for i in range(128)]}",
    ],
    ids=lambda text: text.split()[0],
)
def test_a_mismatch_shows_the_first_differing_index(run_expecting, expected):
    assert [check.passed for check in run_expecting(f"out = {{ {expected} }}", right=True).checks] == [True]
    with pytest.raises(
        explorer.WrongResultError, match=r"out\[100\] is 10001, not 10000; 28 of 128"
    ) as caught:
        run_expecting(f"out = {{ {expected} }}")
    assert caught.value.result.outputs["out"][100] == 10001


def test_bounds_on_counters(run_expecting):
    assert run_expecting("SQ_WAVES = { min = 2, max = 2 }").checks[0].passed
    with pytest.raises(explorer.WrongResultError, match="SQ_WAVES is 2, but should be at most 1"):
        run_expecting("SQ_WAVES = { max = 1 }")
    assert run_expecting("cycles = { max = 1 }", mode="functional").checks == []


@pytest.mark.parametrize(
    ("expectation", "message"),
    [
        ("SQ_WAVE = { max = 1 }", "e.toml: expect.SQ_WAVE: .*Did you mean 'SQ_WAVES'"),
        ("outt = { values = [1] }", "Did you mean 'out'"),
        ("out = { values = [1] }", "out has 128 elements, but .* 1"),
    ],
)
def test_a_bad_expectation_is_refused(run_expecting, expectation, message):
    with pytest.raises(InputError, match=message):
        run_expecting(expectation)


def test_an_array_can_stand_in_for_an_experiments_buffer(run_expecting):
    result = run_expecting('out = { expression = "x * x" }', right=True, args={"x": np.full(128, 3, "i4")})
    assert result.outputs["out"].tolist() == [9] * 128
