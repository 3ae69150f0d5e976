"""`gpu-explorer exec`."""

import shlex
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from explorer.cli import options
from explorer.cli.terminal import console, figure_table, plain, progress_bar
from explorer.errors import InputError
from explorer.escaping import printable
from explorer.limits import MAX_CAPTURE_MIB, MAX_HIVE

if TYPE_CHECKING:
    from explorer.programs.session import Session

_MOST_ROWS = 20


def exec(
    words: Annotated[
        list[str],
        Argument(
            metavar="FILE... [-- ARGS] | -- COMMAND",
            help="A HIP or CUDA program's source files, and its arguments; or a command that uses a GPU.",
        ),
    ],
    gpu: options.GpuName = None,
    hive: Annotated[
        int, Option(metavar="N", min=1, max=MAX_HIVE, help="Give a HIP or CUDA program this many GPUs.")
    ] = 1,
    mode: Annotated[
        str, Option(metavar="NAME", help="timed, or functional for the results alone.")
    ] = "timed",
    only: Annotated[
        list[str] | None,
        Option(metavar="LAUNCHES", help="Time and capture only these: a kernel's name, 3, 3-5 or 3-."),
    ] = None,
    capture: Annotated[
        Path | None, Option(metavar="FOLDER", help="Save each launch here, as an experiment with its data.")
    ] = None,
    capture_limit: Annotated[
        int, Option(metavar="MIB", min=1, help="The most data to capture.")
    ] = MAX_CAPTURE_MIB,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a model key, such as l2.size.")
    ] = None,
    defines: Annotated[list[str] | None, Option("-D", metavar="NAME=VALUE", help="Define a macro.")] = None,
    includes: Annotated[
        list[Path] | None, Option("-I", metavar="FOLDER", help="Look for headers here.")
    ] = None,
    compiler_options: Annotated[
        list[str] | None,
        Option("--option", metavar="OPTION", help="Another option for the compiler, as in --option=-O1."),
    ] = None,
    max_cycles: options.MaxCycles = None,
    lds_check: Annotated[bool, Option(help="Report LDS races, unwritten LDS and missed barriers.")] = True,
    sanitize: options.Sanitize = False,
    strict: options.Strict = False,
    end_with_parent: Annotated[bool, Option("--end-with-parent", hidden=True)] = False,
    no_table: Annotated[bool, Option("--no-table", hidden=True)] = False,  # the window draws its own
) -> None:
    """Run a whole program, with the simulated GPU as its GPU. Its host code runs on this computer.

    The program keeps its standard output and its exit status. Its launches are reported on standard error.
    """
    # Imported here, so that --help and a mistyped option answer at once.
    from explorer.cli.settings import parse_setting
    from explorer.experiment import DEFAULT_GPU
    from explorer.programs.capture import Capture
    from explorer.programs.launches import Choice
    from explorer.programs.serving import run_command, tie_to_parent, unavailable
    from explorer.programs.session import Session
    from explorer.runs.device import Device
    from explorer.runs.run import cycle_budget

    if reason := unavailable():
        raise InputError(reason)
    if end_with_parent:  # the window's programs must not outlive it, even if it crashes
        tie_to_parent()
    files, rest = _files_and_rest(words)
    flags = [*(f"-D{each}" for each in defines or ()), *(f"-I{each.absolute()}" for each in includes or ())]
    flags += compiler_options or ()
    if flags and not files:
        raise InputError("-D, -I and --option are for source files. A command compiles its own kernels.")
    if hive > 1 and not files:
        raise InputError("--hive is for HIP and CUDA source files. OpenCL and Triton have one GPU.")
    overrides, choice = dict(map(parse_setting, settings or ())), Choice(only or ())
    with progress_bar() as on_progress:
        device = Device(
            gpu,
            mode=mode,
            overrides=overrides,
            check_lds=lds_check,
            sanitize=sanitize,
            on_progress=on_progress,
        )
    session = Session(device, _say, choice, cycle_budget(max_cycles), hive)
    if capture:
        chip = {"gpu": gpu or DEFAULT_GPU, "overrides": overrides}
        session.capture = Capture(capture, capture_limit << 20, chip, session.warn)
    try:
        status = _run_program(session, files, flags, rest) if files else run_command(session, rest)
    except KeyboardInterrupt:
        _say("interrupted, so the program was ended too.")
        raise
    finally:
        if not no_table:
            _report(session)
    if not no_table:
        _report_overlap(session)
    if not (session.count or status):
        _say("the program launched no kernel.")
    raise Exit(status or int(strict and bool(session.hazards or session.faults)))


def _files_and_rest(words: list[str]) -> tuple[list[Path], list[str]]:
    from explorer.programs.hip.building import SUFFIXES

    before, rest = (
        (words[: words.index("--")], words[words.index("--") + 1 :]) if "--" in words else (words, [])
    )
    if other := next((each for each in before if Path(each).suffix.lower() not in SUFFIXES), None):
        command = "python " * other.endswith(".py") + shlex.join(before)
        advice = (
            f"To run a command, put -- before it: gpu-explorer exec -- {command}"
            if other == before[0]
            else "The program's own arguments come after --."
        )
        raise InputError(f"{other} is not a program's source file ({', '.join(SUFFIXES)}). {advice}")
    if not (before or rest):
        raise InputError("Name a program's source files, or a command after --.")
    return [*map(Path, dict.fromkeys(before))], rest


def _run_program(session: "Session", files: list[Path], flags: list[str], arguments: list[str]) -> int:
    from explorer.programs.hip.building import build_program
    from explorer.programs.hip.runtime import Runtime
    from explorer.programs.serving import interruptible, run_command

    with interruptible(), tempfile.TemporaryDirectory(prefix="gpu-explorer-") as scratch:
        with progress_bar() as draw:

            def on_progress(share: float, activity: str) -> None:
                draw(share, activity)
                if not sys.stderr.isatty():  # a log would otherwise show minutes of silence
                    session.warn(f"{activity[0].lower()}{activity[1:]}: {share // 0.2 * 20:.0f}%")

            executable, units = build_program(files, flags, session.device, Path(scratch), on_progress)
        return run_command(session, [str(executable), *arguments], partial(Runtime, units))


def _say(message: str) -> None:
    print(f"gpu-explorer: {printable(message)}", file=sys.stderr, flush=True)


def _report_overlap(session: "Session") -> None:
    from explorer.analysis.findings import format_seconds

    with session.lock:
        together, apart = session.timeline.seconds, session.timeline.serial_seconds
    if abs(together - apart) > 0.01 * apart:
        line = f"Launches and copies overlap: {format_seconds(together)} in all"
        console(stderr=True).print(plain(f"{line}, against {format_seconds(apart)} one after another"))


def _report(session: "Session") -> None:
    from explorer.analysis.findings import format_seconds
    from explorer.programs.launches import COLUMNS

    rows, screen = list(session.rows.values()), console(stderr=True)
    if not rows:
        return
    for word in session.choice.unused:
        _say(f"--only {word} fitted no launch.")
    total = sum(row.seconds or 0.0 for row in rows)
    is_hive = len(session.devices) > 1
    where = f"{len(session.devices)} × " if is_hive else "the "
    launches = f"{session.count:,} launch{'es' * (session.count > 1)} on {where}{session.gpu.short_name}"
    screen.print(plain(f"\n{launches}" + (f", {format_seconds(total)} timed" if total else ""), "bold"))
    table = figure_table((COLUMNS[0], *["GPU"] * is_hive, *COLUMNS[1:]), ())
    for column in table.columns:
        column.justify = "right" if str(column.header) in ("Count", "Time") else "left"
    ranked = sorted(rows, key=lambda row: (not row.fault, -(row.seconds or 0.0)))
    for row in sorted(ranked[:_MOST_ROWS], key=lambda row: row.number):
        number, *cells = row.cells
        table.add_row(*map(plain, (number, *[str(row.gpu)] * is_hive, *cells)))
    with screen.capture() as drawn:
        screen.print(table)
    print(*(line.rstrip() for line in drawn.get().splitlines()), sep="\n", file=sys.stderr)
    if rest := ranked[_MOST_ROWS:]:
        screen.print(f"and {sum(row.count for row in rest):,} shorter launches")
    if session.capture and (saved := session.capture.rows):
        slowest = max(saved, key=lambda row: (bool(row.fault), row.seconds or 0.0))
        path = session.capture.folder / slowest.experiment
        shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
        screen.print(plain(f"Captured {len(saved):,}. To watch one: gpu-explorer {shown}"), soft_wrap=True)
