"""Random programs agree with PoCL bit for bit."""

import functools

import pytest

from tests.languages.devices import GPUS
from tests.languages.random_programs import random_launch

launch_of = functools.cache(random_launch)


@pytest.mark.parametrize("gpu", GPUS)
@pytest.mark.parametrize("seed", range(6))
def test_agrees_with_pocl(seed, gpu):
    launch_of(seed).assert_agrees(gpu, mode="timed" if seed == 0 else "functional")
