"""From what the user names to an experiment: a bundled example, an experiment file or a bare kernel."""

from os import PathLike
from pathlib import Path

from explorer.compiler import Source
from explorer.errors import InputError, did_you_mean
from explorer.experiment.messages import describe
from explorer.experiment.model import Experiment
from explorer.experiment.reading import read_experiment
from explorer.paths import RESOURCES

EXAMPLES = RESOURCES / "examples"
DEFAULT_EXAMPLE = "saxpy"
_SUGGESTED_ORDER = ("saxpy", "stencil", "transpose", "reduction", "histogram", "sgemm", "mandelbrot")

Target = str | PathLike[str] | Source | Experiment


def example_names() -> list[str]:
    """In a suggested order."""
    return [*_SUGGESTED_ORDER, *sorted({path.stem for path in EXAMPLES.glob("*.toml")} - {*_SUGGESTED_ORDER})]


def examples() -> dict[str, Experiment]:
    return {name: read_experiment(EXAMPLES / f"{name}.toml") for name in example_names()}


def open_experiment(target: Target) -> Experiment:
    """A bare kernel gives an experiment with no dispatch."""
    if isinstance(target, Experiment):
        return target
    if isinstance(target, Source):
        return Experiment(target)
    if not isinstance(target, str | PathLike):
        raise InputError(
            f"Give a file's path, an example's name or an explorer.Source, not {describe(target)}."
        )
    if any(mark in str(target) for mark in "\n\0") or str(target).rstrip().endswith("}"):
        raise InputError("This looks like a kernel's text, not a path. Wrap it in explorer.Source(text).")
    path, names = Path(target), example_names()
    if not path.suffix and str(target).lower() in names:
        path = EXAMPLES / f"{str(target).lower()}.toml"
    elif not path.suffix:
        raise InputError(
            f"'{target}' is neither an example nor a kernel or experiment file."
            + (did_you_mean(str(target), names) or f" The examples are {', '.join(names)}.")
        )
    return read_experiment(path) if path.suffix.lower() == ".toml" else Experiment(Source.from_file(path))
