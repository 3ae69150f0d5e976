"""A result as a notebook shows it."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from explorer.analysis.draws import draw_lines
from explorer.analysis.figures import Figures
from explorer.analysis.findings import Finding, Headline
from explorer.analysis.findings.bound import busy_shares, working_activity
from explorer.analysis.hive import seat_of
from explorer.engine.workload import Workload
from explorer.estimating import Estimate
from explorer.hardware import LEVEL_TITLES
from explorer.markup import ACCENT, BAD, GOOD, Html, bar, faint, heading, page, paragraph, table, tag
from explorer.runs.expect import Check

UNIT_TITLES = {
    "vector": "Vector ALUs",
    "matrix": "Matrix units",
    "scalar": "Scalar units",
    "address": "Load/store units",
    "texture": "Texture filters",
    "ray": "Ray accelerators",
    "vertices": "Vertex intake",
    "geometry": "Triangle set-up",
    "raster": "Rasterisers",
    "back_end": "Colour back ends",
    "depth": "Depth back ends",
}
_HOT_LINES = 5


def hardware_words(workload: Workload) -> str:
    return f"{'the' if workload.hive == 1 else f'a hive of {workload.hive} ×'} {workload.gpu.name}"


def result_page(
    title: str,
    figures: Figures,
    timing: Iterable[Html],
    findings: Sequence[Finding],
    remark: str,
    printed: str,
    checks: Sequence[Check],
) -> Html:
    parts = [paragraph(tag("b", title), f" on {hardware_words(figures.run.workload)}"), *timing]
    if not figures.run.timed:
        parts.append(paragraph(f"A functional run, not timed: {figures['instructions']:,} wave-instructions"))
    if drawn := draw_lines(figures):
        parts += [heading("Draws"), *map(paragraph, drawn)]
    if findings:
        parts.append(heading("Findings"))
    for each in findings:
        notes = filter(None, (f"line {each.line}" * bool(each.line), each.saving_text.lower()))
        parts.append(paragraph(each.text, "  ", faint(" · ".join(notes))))
    if remark:
        parts.append(paragraph(remark))
    if printed:
        parts += [heading("Printed"), paragraph(printed, style="font-family:monospace")]
    parts += [
        paragraph(f"{'✓' if each.passed else '✗'} {each.text}", style=f"color:{GOOD if each.passed else BAD}")
        for each in checks
    ]
    return page(*parts)


def timing(figures: Figures, time_text: str, headline: Headline, lines: NDArray[np.void]) -> Iterator[Html]:
    """The part of the page that only a timed run has."""
    fit = figures.occupancy
    time = tag("span", time_text, style=f"font-size:24px;font-weight:600;color:{ACCENT}")
    yield paragraph(
        time,
        " on a guessed launch," * headline.is_guessed,
        "   ",
        tag("b", headline.bound),
        f": {headline.detail}",
    )
    yield paragraph(
        faint(
            f"{figures.cycles:,} cycles · {figures['instructions']:,} wave-instructions · "
            f"{fit.waves_per_cu:g} of {fit.max_waves_per_cu} waves per CU, limited by {fit.limiter}"
        )
    )
    if isinstance(figures.run, Estimate):
        yield paragraph(f"{figures.run.basis} It has no outputs.")
    busy = busy_shares(working_activity(figures.run))
    units = [
        (UNIT_TITLES.get(unit) or LEVEL_TITLES[unit], share) for unit, share in busy.items() if share >= 0.005
    ]
    total = max(sum(figures.stalls.values()), 1)
    stalls = sorted(
        ((cause, cycles / total) for cause, cycles in figures.stalls.items()), key=lambda pair: -pair[1]
    )
    whose = seat_of(figures.run.workload).words(", on {}")
    panels = (
        tag(
            "div",
            table((title + whose, "", ""), [(name, bar(share), f"{share:.0%}") for name, share in shares]),
        )
        for title, shares in (
            ("Busy", units),
            ("The waves' time", [each for each in stalls if each[1] >= 0.01]),
        )
    )
    yield tag("div", *panels, style="display:flex;flex-wrap:wrap;gap:0 32px;margin-top:8px")
    total = max(int(lines["wave_cycles"].sum()), 1)  # of the whole hive, as the lines are
    lines = lines[lines["line"] > 0]
    hot = [(row, row["wave_cycles"] / total) for row in lines[(-lines["wave_cycles"]).argsort()[:_HOT_LINES]]]
    rows = [
        (faint(str(row["line"])), tag("code", row["text"][:80]), bar(share), f"{share:.0%}")
        for row, share in hot
        if share >= 0.01
    ]
    if rows:
        yield table(("Line", "Where the waves spend it", "", ""), rows, names=2)
