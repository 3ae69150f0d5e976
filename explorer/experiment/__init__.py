"""What to run: buffers, dispatches and their files; the run, and its result."""

from explorer.experiment.expectations import Check
from explorer.experiment.filling import fill_launch
from explorer.experiment.model import (
    DEFAULT_GPU,
    Bookmark,
    Bounds,
    Buffer,
    ExpectedOutput,
    Experiment,
    Launch,
)
from explorer.experiment.opening import DEFAULT_EXAMPLE, examples, open_experiment
from explorer.experiment.preparation import Prepared, compile_experiment, prepare
from explorer.experiment.result import Result, WrongResultError
from explorer.experiment.running import run, simulate
from explorer.experiment.writing import experiment_text, save_experiment

__all__ = [
    "DEFAULT_EXAMPLE",
    "DEFAULT_GPU",
    "Bookmark",
    "Bounds",
    "Buffer",
    "Check",
    "ExpectedOutput",
    "Experiment",
    "Launch",
    "Prepared",
    "Result",
    "WrongResultError",
    "compile_experiment",
    "examples",
    "experiment_text",
    "fill_launch",
    "open_experiment",
    "prepare",
    "run",
    "save_experiment",
    "simulate",
]
