"""The `gpu-explorer` command."""

import errno
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from explorer.errors import InputError, did_you_mean
from explorer.textfiles import is_file
from explorer.version import VERSION

# Each is a typer function in the module of its name here, which is imported only when it is needed.
COMMANDS = (
    "run",
    "exec",
    "compare",
    "sweep",
    "examples",
    "lessons",
    "lecture",
    "specs",
    "export",
    "validate",
)

_HELP = """Run your own kernel on a simulated AMD GPU.

With no command, it opens the window: on a kernel, an experiment or an example, if you name one.

Exit status: 0 done; 1 the kernel failed to build, faulted or was wrong; 2 bad usage or a bad file.
"""
_INTERRUPTED = 130  # as shells report Ctrl-C


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit status."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # a Windows code page or the C locale lacks some characters
            stream.reconfigure(errors="replace")
    try:
        status = _dispatch(words)
        if sys.stdout:
            sys.stdout.flush()  # now, while a failure can be reported
        return status
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:  # as with `| head`
        _discard_output()
        return 1
    except Exception as error:
        from explorer.cli.terminal import show_failure

        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            _discard_output()
        return show_failure(error)


def _discard_output() -> None:
    """Without this, Python reports the same failure again when it flushes at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _dispatch(words: list[str]) -> int:
    try:
        if words and (words[0] in COMMANDS or words[0].startswith("-")):
            _run_command(words)
        return _open_window(words)
    except SystemExit as finished:
        return finished.code if isinstance(finished.code, int) else int(finished.code is not None)


def _run_command(words: list[str]) -> NoReturn:
    import typer

    from explorer.cli.options import with_groups_spread

    app = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    def show_version(wanted: bool) -> None:
        if wanted:
            print(f"gpu-explorer {VERSION}")
            raise typer.Exit

    @app.callback(help=_HELP)
    def options(
        version: bool = typer.Option(False, "--version", callback=show_version, help="Show the version."),
    ) -> None: ...

    if words[0] == "exec" and "--" in words:  # the parser drops one, and the command must see where it was
        words = [*words[: words.index("--")], "--", *words[words.index("--") :]]
    for name in words[:1] if words[0] in COMMANDS else COMMANDS:
        app.command(name)(with_groups_spread(getattr(import_module(f"explorer.cli.{name}"), name)))
    typer.main.get_command(app).main(words, prog_name="gpu-explorer")
    raise SystemExit


def _open_window(words: list[str]) -> int:
    if words and not Path(words[0]).suffix:
        from explorer.experiment.files import example_names, lesson_names
        from explorer.lessons.lectures import lecture_names

        names = [*example_names(), *lesson_names(), *lecture_names()]
        if words[0].lower().partition(":")[0] not in names:
            hint = did_you_mean(words[0], [*COMMANDS, *names]) or " See gpu-explorer --help."
            raise InputError(f"'{words[0]}' is not a command, an example or a kernel file.{hint}")
    elif words and not is_file(words[0]):
        raise InputError(f"There is no file {words[0]}.")
    if len(words) > 1:
        raise InputError(
            f"The window takes one file and no options. Did you mean: gpu-explorer run {' '.join(words)}"
        )
    from explorer import gui

    return gui.main(words[0] if words else None)
