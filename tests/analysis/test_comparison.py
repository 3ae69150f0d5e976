import numpy as np

from explorer.analysis.comparison import disagreements, first_difference


def test_the_first_differing_index_is_named():
    expected = np.arange(6).reshape(2, 3)
    actual = expected + np.array([[0, 0, 0], [0, 1, 1]])
    assert first_difference(actual, expected).describe("c") == "c[1, 1] is 5, not 4; 2 of 6 elements differ"


def test_large_integers_are_compared_exactly():
    assert first_difference(np.array([2**62 + 1]), np.array([2**62])).index == (0,)


def test_floats_agree_within_rounding_and_nan_equals_nan():
    expected = np.float32([100, 0, 50, np.nan, np.inf])
    assert first_difference(np.float32([100.001, 1e-5, 50, np.nan, np.inf]), expected) is None
    assert first_difference(np.float32([100, 0, 50.1, np.nan, np.inf]), expected).index == (2,)
    assert first_difference(np.float32([100, np.nan, 50, np.nan, -np.inf]), expected).count == 2


def test_a_given_tolerance_replaces_the_default():
    assert first_difference(np.float32([1.00001]), np.float32([1]), rtol=1e-6)
    assert first_difference(np.int32([11]), np.int32([10]), atol=1) is None


def test_two_runs_are_compared_buffer_by_buffer():
    first = {"a": np.int32([1]), "b": np.int32([1]), "c": np.int32([1])}
    second = {"a": np.int32([1]), "b": np.int32([2]), "c": np.int32([1, 1])}
    assert disagreements(first, second) == [
        "b[0] is 2, not 1; 1 of 1 elements differ",
        "c differs in size or type",
    ]
