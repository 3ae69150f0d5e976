"""What a sweep varies, checked before anything runs, and the experiment at each of its points."""

import itertools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from explorer.compiler import Source
from explorer.errors import CompileError, InputError, did_you_mean
from explorer.experiment import Experiment
from explorer.experiment.edits import SIZE_KEYS, parse_value, with_settings
from explorer.experiment.prepare import GpuChoice, choose_gpu, first_signature, variable_names
from explorer.hardware import Gpu, load_gpu, model_keys
from explorer.runs.run import check_mode
from explorer.sweeping import homework
from explorer.sweeping.homework import SOURCE
from explorer.textfiles import is_file

GPU = "gpu"
MOST_POINTS = 100_000
Point = tuple[int, ...]  # a position along each axis


@dataclass(frozen=True)
class Axis:
    key: str
    labels: tuple[int | float | str, ...]  # for the table
    values: tuple[Any, ...]
    is_homework: bool = False  # its values are kernels
    passed_over: tuple[str, ...] = ()  # the other files in their folder

    def text(self, position: int) -> str:
        value, label = self.values[position], self.labels[position]
        if self.is_homework:
            return str(label).replace("\n", "\\n")
        if isinstance(value, Gpu):
            return value.short_name if value.key == label else Path(str(label)).stem
        return f"{label:,}" if isinstance(label, int) and not isinstance(label, bool) else str(label)


@dataclass(frozen=True)
class Plan:
    experiment: Experiment
    gpu: Gpu  # unless an axis varies it
    axes: tuple[Axis, ...]
    mode: str = "timed"
    max_cycles: int | None = None
    check_lds: bool = True

    @property
    def points(self) -> list[Point]:
        return list(itertools.product(*(range(len(axis.values)) for axis in self.axes)))

    @property
    def homework(self) -> Axis | None:
        return next((axis for axis in self.axes if axis.is_homework), None)

    def texts(self, point: Point) -> dict[str, str]:
        return {axis.key: axis.text(at) for axis, at in zip(self.axes, point, strict=True)}

    def labels(self, point: Point) -> dict[str, Any]:
        return {axis.key: axis.labels[at] for axis, at in zip(self.axes, point, strict=True)}

    def at(self, point: Point) -> tuple[Experiment, Gpu]:
        values = {axis.key: axis.values[at] for axis, at in zip(self.axes, point, strict=True)}
        gpu = values.pop(GPU, self.gpu)
        student = values.pop(SOURCE) if self.homework else None
        defines = [f"{key}={values.pop(key)}" for key in list(values) if key.startswith("-D")]
        experiment = replace(self.experiment, options=(*self.experiment.options, *defines))
        guess = bool(defines) and any(launch.guessed for launch in experiment.dispatches)
        experiment = with_settings(experiment, gpu, values, guess)
        return homework.with_kernel_of(student, experiment, gpu) if student else experiment, gpu


def split_values(text: str) -> list[Any]:
    """The values in a text such as `1,2,4`. A comma inside brackets does not split."""
    words = (word.strip() for word in re.findall(r"(?:\[[^\]]*\]|[^,])+", text))
    return [parse_value(word) for word in words if word]


def first_macros(vary: Mapping[str, Iterable[Any]]) -> list[str]:
    """`NAME=VALUE` for each varied macro. Guessing a launch takes a build, which may need them."""
    varied = [_axis(key, values) for key, values in vary.items() if str(key).startswith("-D")]
    return [f"{axis.key[2:]}={axis.values[0]}" for axis in varied]


def own_keys(experiment: Experiment, gpu: GpuChoice) -> list[str]:
    """What can be varied, besides the GPU, its model keys and macros."""
    keys = [*experiment.parameters, *experiment.buffers]
    with suppress(CompileError):  # it may build only with a macro or a GPU that the sweep gives
        keys += variable_names(experiment, gpu)
        if len(experiment.dispatches) == 1:
            keys += [argument.name for argument in first_signature(experiment, gpu).arguments]
    has_one_grid = [each.stage for each in experiment.dispatches] == [""]
    return list(dict.fromkeys([*keys, *SIZE_KEYS * has_one_grid]))


def macros(experiment: Experiment) -> list[str]:
    """Those that the source leaves to `-D`, or that the options define."""
    tested = re.findall(
        r"(?m)^\s*#\s*(?:ifn?def|(?:el)?if\s+!?\s*(?:defined)?)\W*(\w+)", experiment.source.text
    )
    given = re.findall(r"-D\s*(\w+)", " ".join(experiment.options))
    return [name for name in dict.fromkeys([*tested, *given]) if name[0].isalpha()]


def make_plan(
    experiment: Experiment, gpu: GpuChoice, vary: Mapping[str, Iterable[Any]], **settings: Any
) -> Plan:
    """`settings` are a plan's `mode`, `max_cycles` and `check_lds`."""
    if not vary:
        raise InputError("A sweep needs something to vary: a key, and a list of its values.")
    check_mode(settings.get("mode", "timed"))
    stock = choose_gpu(replace(experiment, overrides={}), gpu)
    axes = tuple(
        (key == SOURCE and _homework_axis(values, experiment, stock))
        or _axis(_known_key(str(key), experiment, stock), values)
        for key, values in vary.items()
    )
    if any(axis.is_homework for axis in axes):
        experiment = homework.with_shared_headers(experiment)
    if (count := math.prod(len(axis.values) for axis in axes)) > MOST_POINTS:
        raise InputError(f"That is {count:,} points; a sweep has at most {MOST_POINTS:,}.")
    return Plan(experiment, stock, axes, **settings)


def _homework_axis(given: Any, experiment: Experiment, gpu: Gpu) -> Axis | None:
    """None if the values are for a parameter, a buffer or an argument that is called `source`."""
    if isinstance(given, str) and not (homework.is_folder(given) or is_file(given)):
        given = [word.strip() for word in given.split(",") if word.strip()]
    is_one = isinstance(given, str | PathLike | Source) or not isinstance(given, Iterable)
    values = [given] if is_one else list(itertools.islice(given, MOST_POINTS + 1))
    if not values or (not homework.names_kernels(values) and SOURCE in own_keys(experiment, gpu)):
        return None
    handed = homework.collect(values)
    return Axis(
        SOURCE, tuple(handed.kernels), tuple(handed.kernels.values()), True, tuple(handed.passed_over)
    )


def _known_key(key: str, experiment: Experiment, gpu: Gpu) -> str:
    if re.fullmatch(r"-D[A-Za-z_]\w*", key) or key in (GPU, *experiment.parameters, *model_keys()):
        return key
    if key in (own := own_keys(experiment, gpu)):
        return key
    if key in macros(experiment):
        return f"-D{key}"
    if key in SIZE_KEYS:
        raise InputError(f"With several dispatches, {key} is ambiguous. Vary a parameter that sets it.")
    hint = did_you_mean(key, [GPU, SOURCE, *own, *macros(experiment), *model_keys()])
    hint = hint or f" Try {', '.join([GPU, *own])}, a model key such as l2.size, or -D{key} for a macro."
    raise InputError(f"'{key}' is not something that a sweep can vary.{hint}")


def _axis(key: str, given: Iterable[Any]) -> Axis:
    if isinstance(given, str):
        given = split_values(given)
    if not isinstance(given, Iterable) or not (values := list(itertools.islice(given, MOST_POINTS + 1))):
        raise InputError(f"Give {key} a list of values to take.")
    if len(values) > MOST_POINTS:
        raise InputError(f"{key} has too many values; a sweep has at most {MOST_POINTS:,} points.")
    values = [each.tolist() if isinstance(each, np.generic | np.ndarray) else each for each in values]
    by_label = {_label(each): _value(key, each) for each in values}
    return Axis(key, tuple(by_label), tuple(by_label.values()))


def _label(value: Any) -> int | float | str:
    if isinstance(value, Sequence) and not isinstance(value, str):
        return "x".join(map(str, value))
    return value.key if isinstance(value, Gpu) else value if isinstance(value, int | float) else str(value)


def _value(key: str, value: Any) -> Any:
    if key == GPU:
        return load_gpu(value)
    if key.startswith("-D"):
        return int(value) if isinstance(value, bool) else value
    if key in SIZE_KEYS and isinstance(value, str) and re.fullmatch(r"\d+(x\d+)+", value):
        return [int(size) for size in value.split("x")]
    names_file = isinstance(value, str | Path) and Path(value).suffix and is_file(value)
    return Path(value).absolute() if names_file else value
