"""`gpu-explorer compare`."""

from functools import partial
from typing import Annotated

import typer

from explorer.cli import options
from explorer.cli.terminal import print_json, progress_bar, show


def compare(
    file: options.File,
    gpus: Annotated[
        list[str] | None,
        typer.Option("--gpu", "-g", metavar="GPU", help="Once for each GPU. By default, the four main ones."),
    ] = None,
    settings: options.Settings = None,
    source: options.SourceFile = None,
    kernel: options.Kernel = None,
    defines: options.Defines = None,
    compiler_options: options.CompilerOptions = None,
    mode: options.Mode = "timed",
    estimate: options.Estimate = False,
    max_cycles: options.MaxCycles = None,
    lds_check: options.LdsCheck = True,
    as_json: options.Json = False,
) -> None:
    """Run a kernel on all four GPUs, and set the results side by side."""
    # Imported here, so that --help and a mistyped option answer at once.
    from explorer.cli.comparison_table import comparison_table
    from explorer.cli.settings import configure
    from explorer.experiment.comparing import compare_gpus, on_first_that_builds
    from explorer.experiment.running import check_mode
    from explorer.hardware import MAIN_GPUS

    mode = "estimate" if estimate else mode
    check_mode(mode)
    chosen = gpus or list(MAIN_GPUS)
    configured = partial(
        configure,
        file,
        settings=settings,
        source=source,
        kernel=kernel,
        defines=defines,
        options=compiler_options,
    )
    with progress_bar() as on_progress:
        experiment = on_first_that_builds(configured, chosen)
        comparison = compare_gpus(
            experiment, chosen, mode=mode, max_cycles=max_cycles, check_lds=lds_check, on_progress=on_progress
        )
    if as_json:
        print_json(comparison.as_dict())
    else:
        show(comparison_table(comparison))
    raise typer.Exit(0 if comparison.is_right else 1)
