"""`gpu-explorer validate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich.table import Table
from typer import Option

from explorer.cli import options
from explorer.cli.terminal import console, plain, print_json, progress_bar
from explorer.errors import InputError
from explorer.paths import write_atomically

if TYPE_CHECKING:
    from explorer.validation.scoring import Row

_BAR_CELLS, _ERROR_PER_CELL = 10, 0.05


def validate(
    gpus: Annotated[list[str] | None, Option("--gpu", help="Only this GPU; may be repeated.")] = None,
    family: Annotated[str, Option(help="Only the families whose name holds this text.")] = "",
    plot: Annotated[Path | None, Option(help="Also draw the errors into this SVG file.")] = None,
    markdown: Annotated[Path | None, Option(help="Also write the tables to this Markdown file.")] = None,
    as_json: options.Json = False,
    ranking: Annotated[
        bool,
        Option("--ranking", help="Rank the tunings of two real kernels instead. It takes half an hour."),
    ] = False,
) -> None:
    """Set the simulator against measurements of real cards. All of it takes a few minutes."""
    from explorer import engine
    from explorer.hardware import load_gpu
    from explorer.validation import measurements, rankings, scoring, tables
    from explorer.validation.plot import error_plot

    keys = {load_gpu(gpu).key for gpu in gpus or ()}
    known = rankings.tunings() if ranking else measurements.measurements()
    published = [each for each in known if not keys or each.gpu in keys]
    chosen = [each for each in published if family.lower() in each.family.lower()]
    if not chosen:
        names = ", ".join(dict.fromkeys(each.family for each in published))
        raise InputError(
            f"No family matches '{family}'. There are: {names}." if names else "That GPU has no measurements."
        )
    if plot and plot.suffix.lower() != ".svg":
        raise InputError(f"The plot is an SVG file, so {plot} should end in .svg.")
    with progress_bar() as report:
        engine.build(report)
        rows = scoring.simulate_all(chosen, report)
    if as_json:
        print_json([vars(row.measurement) | {"simulated": row.simulated, "error": row.error} for row in rows])
    else:
        _print_tables(rows, ranking)
    for path, render in ((plot, error_plot), (markdown, tables.markdown)):
        if path:
            write_atomically(path, render(rows).encode())


def _bar(error: float) -> str:
    """Left of the mark, the simulation gives less than the card; each cell is 5%."""
    cells = "█" * min(round(abs(error) / _ERROR_PER_CELL), _BAR_CELLS)
    left, right = (cells, "") if error < 0 else ("", cells)
    return f"{left:>{_BAR_CELLS}}│{right}"


def _print_tables(rows: "list[Row]", ranking: bool) -> None:
    from explorer.validation import scoring, tables

    screen = console()
    for title, notes, members in tables.families(rows):
        screen.print(plain(title, "bold"), plain("; ".join(notes), "dim"), sep="\n")
        table = Table("", "measured", "simulated", "", "error", box=None, header_style="dim")
        table.columns[1].justify = table.columns[2].justify = "right"
        for row in members:
            each, verdict = row.measurement, tables.verdict(row)
            if each.group in scoring.TARGETS:
                verdict = f"{verdict:>5} {_bar(row.error or 0)}"
            cells = (
                each.what,
                tables.number(each.measured),
                tables.number(row.simulated),
                each.unit,
                verdict,
            )
            table.add_row(*map(plain, cells))
        screen.print(table, "")
    overview = Table(*(tables.RANKING_COLUMNS if ranking else tables.SUMMARY_COLUMNS), box=None)
    for line in tables.ranking_summary(rows) if ranking else tables.summary(rows):
        overview.add_row(*line)
    screen.print(overview)
