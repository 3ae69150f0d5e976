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
        ("2MB + 2 kib + 1 byte + 0x1b", 2**21 + 2048 + 1 + 27),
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


@pytest.mark.parametrize(
    ("text", "numpy"),
    [
        ("transpose(a) * 300 + b", lambda a, b: a.T * 300 + b),
        ("a[a * 7 - 500] - b[-1]", lambda a, b: a.flat[a * 7 - 500] - b[-1]),
        ("a[b, b + 1] + a[3, b]", lambda a, b: a[b, b + 1] + a[3, b]),
        (
            "where(a > 9, min(a, 99), max(a)) + sum(a * a)",
            lambda a, b: np.where(a > 9, a.clip(max=99), a.max()) + (a * a).sum(),
        ),
        ("bincount(a, 200)", lambda a, b: np.bincount(a.ravel())[:200]),
        ("bincount(a > 9, 2)", lambda a, b: np.bincount((a > 9).ravel())),
        ("cumsum(a[a > 99])", lambda a, b: a[a > 99].cumsum()),
        ("sort(b) @ a", lambda a, b: np.sort(b) @ a),
    ],
)
def test_arrays_larger_than_a_slab_give_what_numpy_does(text, numpy):
    a = np.random.RandomState(1).randint(0, 256, (300, 500), np.uint8)
    b = a[:, 0]
    expected = numpy(a.astype(np.int64), b.astype(np.int64))
    np.testing.assert_array_equal(evaluate(text, {"a": a, "b": b}).whole(), expected, strict=True)


@pytest.mark.parametrize(("text", "message"), [("1 // a", "divides by zero"), ("a[a + 1]", "index 4 is out")])
def test_an_array_fails_as_clearly_when_it_is_read(text, message):
    with pytest.raises(InputError, match=message):
        evaluate(text, {"a": np.arange(4)}).whole()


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
