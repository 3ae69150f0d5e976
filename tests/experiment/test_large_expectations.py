from dataclasses import replace

import pytest

import explorer
from explorer.experiment import open_experiment


def test_a_large_output_is_checked_to_its_last_element():
    n = (1 << 20) + 256
    saxpy = open_experiment("saxpy")
    assert explorer.run(saxpy, parameters={"n": n}, mode="functional").checks[0].passed
    short = replace(saxpy, source=explorer.Source(saxpy.source.text.replace("i < n", "i < n - 1")))
    with pytest.raises(explorer.WrongResultError, match=rf"y\[{n - 1}\]"):
        explorer.run(short, parameters={"n": n}, mode="functional")
