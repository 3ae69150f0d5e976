import numpy as np
import pytest


@pytest.fixture(autouse=True)
def edge_values_are_no_warning():
    with np.errstate(all="ignore"):
        yield
