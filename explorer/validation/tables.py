"""The results as rows of text, for the terminal and for Markdown."""

from collections.abc import Sequence
from itertools import groupby

from explorer.hardware import load_gpu
from explorer.validation.rankings import rankings
from explorer.validation.scoring import TARGETS, Row, mean_errors

SUMMARY_COLUMNS = ("GPU", "rows", "count", "mean absolute error", "target")
RANKING_COLUMNS = ("GPU", "kernel", "tunings", "Spearman", "our pick is slower by", "mean absolute error")
_INTRODUCTION = """# Accuracy: every row

`gpu-explorer validate --markdown FILE` writes this page. Each table sets the simulator against published
measurements of a real card. The manual's accuracy page explains the method and the grades."""


def number(value: float | None) -> str:
    if value is None:
        return "–"
    return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"


def verdict(row: Row) -> str:
    """The error of a scored row, whether a bound holds, or why the row is not scored."""
    if row.measurement.group == "bound":
        return "bound holds" if row.holds_as_bound else "bound broken"
    return (
        f"unscored: {row.measurement.reason}" if row.measurement.group == "unscored" else f"{row.error:+.0%}"
    )


def summary(rows: Sequence[Row]) -> list[tuple[str, ...]]:
    return [
        (
            load_gpu(gpu).short_name,
            f"real kernels, {group}" if real else group,
            str(count),
            f"{error:.1%}",
            f"{TARGETS[group]:.0%}: {'met' if error <= TARGETS[group] else 'missed'}",
        )
        for real in (False, True)
        for (gpu, group), (count, error) in mean_errors(rows, real).items()
    ]


def ranking_summary(rows: Sequence[Row]) -> list[tuple[str, ...]]:
    return [
        (
            load_gpu(each.gpu).short_name,
            f"{each.kernel} ({each.group})",
            str(each.count),
            f"{each.correlation:.2f}",
            f"{each.regret:.1%}",
            f"{each.mean_error:.1%}",
        )
        for each in rankings(rows)
    ]


def families(rows: Sequence[Row]) -> list[tuple[str, list[str], list[Row]]]:
    """Each family's title, its notes (the cards and the sources), and its rows."""
    found = []
    for (gpu, family), members in groupby(rows, lambda row: (row.measurement.gpu, row.measurement.family)):
        listed = list(members)
        group = next(
            (row.measurement.group for row in listed if row.measurement.group != "unscored"), "unscored"
        )
        notes = [
            *dict.fromkeys(row.measurement.card for row in listed),
            *dict.fromkeys(row.measurement.source for row in listed),
        ]
        found.append((f"{load_gpu(gpu).short_name}: {family} ({group})", notes, listed))
    return found


def _markdown_table(columns: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    return "\n".join("| " + " | ".join(cells) + " |" for cells in (columns, ["---"] * len(columns), *lines))


def markdown(rows: Sequence[Row]) -> str:
    parts = [_INTRODUCTION, _markdown_table(SUMMARY_COLUMNS, summary(rows))]
    for title, notes, members in families(rows):
        lines = [
            (each.what, each.grade, number(each.measured), number(row.simulated), each.unit, verdict(row))
            for row in members
            for each in [row.measurement]
        ]
        table = _markdown_table(("", "grade", "measured", "simulated", "unit", "error"), lines)
        parts += [f"## {title}", "; ".join(notes), table]
    return "\n\n".join(parts) + "\n"
