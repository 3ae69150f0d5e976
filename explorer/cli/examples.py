"""`gpu-explorer examples`."""

from rich.table import Table

from explorer.cli import options
from explorer.cli.terminal import plain, print_json, show


def examples(as_json: options.Json = False) -> None:
    """List the bundled examples."""
    from explorer import experiment  # here, so that --help answers at once

    bundled = experiment.examples()
    if as_json:
        fields = ("title", "description", "parameters")
        print_json(
            {
                name: {key: getattr(each, key) for key in fields} | {"path": str(each.path)}
                for name, each in bundled.items()
            }
        )
        return
    grid = Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True)
    for name, example in bundled.items():
        parameters = ", ".join(f"{key} = {value}" for key, value in example.parameters.items())
        grid.add_row(plain(name, "bold cyan"), plain(example.description))
        grid.add_row("", plain(parameters, "dim"))
    show(grid)
    show(
        f"\nRun one with `gpu-explorer run {experiment.DEFAULT_EXAMPLE} --gpu mi100`; --set changes a "
        "parameter.\n`gpu-explorer lessons` lists the lessons.",
    )
