import numpy as np
import pytest

from explorer.errors import InputError
from explorer.experiment.expressions import evaluate, evaluate_integer, resolve_parameters, substitute


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("(n + 255) / 256 * 256", 1024),
        ("round_up(n, 256)", 1024),
        ("ceil_div(n, 256)", 4),
        ("1 << 20", 1048576),
        ("2 MiB / 4", 524288),
        ("min(n, 7) + max(1, 2, 3)", 10),
        ("1e3", 1000),
        ("n % 7 - -1", 7),
    ],
)
def test_sizes_use_integer_arithmetic(text, value):
    assert evaluate_integer(text, {"n": 1000}) == value


def test_division_is_true_where_a_float_is_wanted():
    assert evaluate("1 / n + 0.5f", {"n": 4}) == 0.75


def test_arrays_are_indexed_flat_or_by_axis():
    names = {"a": np.arange(6).reshape(2, 3)}
    assert evaluate("a[4] + a[1, 2]", names) == 9


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("size", "'size' is not defined. Did you mean 'sizes'"),
        ("sqr(4)", "Did you mean 'sqrt'"),
        ("1 / 0", "divides by zero"),
        ("2.5", "not a whole number"),
        ("1 +", "not a valid expression"),
        ("sizes.real", "not allowed"),
        ("[1, 2]", "not allowed"),
        ("'text'", "not allowed"),
        ("open('notes.txt')", "no function 'open'"),
        ("9 ** 9 ** 9", "too large"),
        ("1 << 100000", "too large"),
        ("-" * 100 + "1", "nested"),
        ("1 + " * 1000 + "1", "at most"),
        ("(-1) ** 0.5", "not a single real number"),
        ("sqrt(1, 2)", "does not take these arguments"),
    ],
)
def test_bad_expressions_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        evaluate_integer(text, {"sizes": 3})


def test_an_outer_product_past_the_limit_is_refused():
    column = np.zeros((1 << 16, 1))
    with pytest.raises(InputError, match="more than"):
        evaluate("a + transpose(a)", {"a": column})


def test_parameters_follow_those_before_them():
    assert resolve_parameters({"n": 8, "half": "n / 2"}, {"n": 100}) == {"n": 100, "half": 50}
    with pytest.raises(InputError, match=r"no parameter 'hlf'\. Did you mean 'half'"):
        resolve_parameters({"half": 1}, {"hlf": 2})


def test_options_take_values_only_where_asked():
    assert substitute("-DT=${tile * 2} -DI={1,2}", {"tile": 8}) == "-DT=16 -DI={1,2}"
