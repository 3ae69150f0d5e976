"""What the property tests of files share."""

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st


def seeded(examples):
    """The same examples in every run, however slow the machine is. Each overwrites the last one's files."""
    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
    )


@st.composite
def damaged(draw, data, scraps=()):
    """The bytes cut short, or with a stretch replaced by noise or by one of the `scraps`."""
    start = draw(st.sampled_from(range(len(data))))
    if draw(st.integers(0, 3)) == 0:
        return data[:start]
    new = draw(st.one_of(st.binary(max_size=4), *map(st.just, scraps)))
    return data[:start] + new + data[start + draw(st.integers(0, 8)) :]


@st.composite
def as_saved(draw, text):
    """The text's bytes, as one editor or another saves them."""
    text = text.rstrip("\n") + draw(st.sampled_from(["", "\n", "\n\n"]))
    text = text.replace("\n", draw(st.sampled_from(["\n", "\r\n", "\r"])))
    return text.encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])))
