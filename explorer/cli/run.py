"""`gpu-explorer run`."""

import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from explorer.cli import options
from explorer.cli.terminal import print_json, progress_bar, show
from explorer.errors import InputError
from explorer.paths import write_atomically


def run(
    file: options.File,
    gpu: options.GpuName = None,
    *,
    changes: options.Changes,
    simulating: options.Simulating,
    as_json: options.Json = False,
    csv: Annotated[
        Path | None, Option(metavar="FILE", help="Write the counters here, as rocprofv3 does.")
    ] = None,
    trace: Annotated[
        Path | None, Option(metavar="FILE", help="Write the queues' timeline here, as JSON for Perfetto.")
    ] = None,
    outputs: Annotated[
        Path | None, Option(metavar="FOLDER", help="Write each buffer into this folder, as .npy.")
    ] = None,
    save: Annotated[
        Path | None, Option(metavar="FILE.toml", help="Write the launch here as an experiment to edit.")
    ] = None,
    plot: Annotated[bool, Option("--plot", help="Run the points of a lesson's plot too.")] = False,
    sanitize: options.Sanitize = False,
    strict: options.Strict = False,
) -> None:
    """Run a kernel on one GPU, and report its time, what bounds it and what to change.

    A lesson runs every variant, and shows them side by side. LESSON:VARIANT runs one.
    """
    # Imported here, so that --help and a mistyped option answer at once.
    from explorer.cli.report import report
    from explorer.cli.settings import configure
    from explorer.experiment import open_experiment, prepare, save_experiment
    from explorer.experiment.datafiles import npy_bytes
    from explorer.runs.run import simulate

    mode = simulating.mode
    if outputs and mode == "estimate":
        raise InputError("An estimate has no outputs to write.")
    if (csv or trace) and mode != "timed":
        raise InputError(f"{'--csv' if csv else '--trace'} needs a timed run.")
    opened = open_experiment(file)
    adjust = partial(configure, gpu=gpu, changes=changes)
    if plot and not (opened.lesson and opened.lesson.plot):
        raise InputError(f"--plot is for a lesson that has a plot, and {file} has none.")
    if opened.lesson:
        from explorer.cli.lesson_report import lesson_report, run_lesson

        files = {"--csv": csv, "--trace": trace, "--outputs": outputs, "--save": save}
        for_one = {**files, "An estimate": mode == "estimate"}
        if asked := next((name for name, is_given in for_one.items() if is_given), None):
            raise InputError(f"{asked} is for one run. Name a variant, as in {file}:1.")
        with progress_bar() as on_progress:
            ran = run_lesson(opened, gpu, plot, adjust, on_progress, sanitize=sanitize, **simulating.settings)
        if as_json:
            print_json(ran.as_dict())
        else:
            show(lesson_report(ran, file))
        raise Exit(max(ran.status, int(strict and bool(ran.hazards))))
    with progress_bar() as on_progress:
        experiment = adjust(opened)
        if save:
            if save.suffix.lower() != ".toml":
                raise InputError(f"--save writes an experiment, so its name ends in .toml, not {save.name}.")
            save_experiment(experiment, save)
        prepared = prepare(experiment, gpu)
        result = simulate(prepared, on_progress=on_progress, sanitize=sanitize, **simulating.settings)
        is_right = all(check.passed for check in result.checks) and not (strict and result.hazards)
    if as_json:
        print_json(result.as_dict())
    else:
        show(report(result))
    if csv:
        from explorer.analysis.counter_csv import counter_csv

        write_atomically(csv, counter_csv(result.simulation).encode())
    if trace:
        result.save_trace(trace)
    if outputs:
        for name, file_name in _file_names(result.outputs).items():
            write_atomically(outputs / f"{file_name}.npy", npy_bytes(result.outputs.glance(name)))
    raise Exit(0 if is_right else 1)


def _file_names(buffers: Iterable[str]) -> dict[str, str]:
    """A file name for each buffer. All stay in the folder and differ, even on a disk that ignores case."""
    names: dict[str, str] = {}
    for buffer in buffers:
        name = re.sub(r"[^-\w]", "_", buffer)[:60] or "_"
        while name.lower() in map(str.lower, names.values()):
            name += "_"
        names[buffer] = name
    return names
