"""From a command's FILE, `--set` and the like to an experiment that is ready to prepare."""

import tomllib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from explorer.compiler import Signature, Source
from explorer.errors import InputError, did_you_mean
from explorer.experiment import Buffer, Experiment, compile_experiment, fill_launch, open_experiment
from explorer.experiment.filling import SIZE_KEYS
from explorer.experiment.preparation import GpuChoice, first_signature
from explorer.experiment.running import change_launch
from explorer.hardware import model_keys


def configure(
    file: str,
    gpu: GpuChoice,
    settings: Sequence[str] | None = None,
    *,
    source: Path | None = None,
    kernel: str | None = None,
    defines: Sequence[str] | None = None,
    options: Sequence[str] | None = None,
) -> Experiment:
    """A bare kernel's launch is guessed, from its signature on this GPU."""
    experiment = open_experiment(file)
    is_bare = not experiment.dispatches
    values = dict(map(parse_setting, settings or ()))
    parameters = {key: values.pop(key) for key in experiment.parameters if key in values}
    overrides = {key: values.pop(key) for key in model_keys() if key in values}
    experiment = replace(
        experiment,
        source=Source.from_file(source) if source else experiment.source,
        parameters={**experiment.parameters, **parameters},
        overrides={**experiment.overrides, **overrides},
        options=(*experiment.options, *(f"-D{each}" for each in defines or ()), *(options or ())),
    )
    experiment = change_launch(experiment, gpu, kernel=kernel)
    if not is_bare and not values:
        return experiment
    variables = [each.name for each in compile_experiment(experiment, gpu).variables]
    symbols = {key: _contents(values.pop(key), None) for key in variables if key in values}
    buffers = {
        key: _contents(values.pop(key), each.type)
        for key, each in experiment.buffers.items()
        if key in values
    }
    experiment = replace(
        experiment, symbols={**experiment.symbols, **symbols}, buffers={**experiment.buffers, **buffers}
    )
    # With several dispatches, an argument's name or a size would be ambiguous.
    signature = first_signature(experiment, gpu) if len(experiment.dispatches) == 1 else None
    edits: dict[str, Any] = {}
    for key, value in values.items():
        edits |= _edit(key, value, signature, [*experiment.parameters, *experiment.buffers, *variables])
    return fill_launch(experiment, signature, edits) if signature else experiment


def parse_setting(setting: str) -> tuple[str, Any]:
    key, equals, text = (part.strip() for part in setting.partition("="))
    if not (key and equals and text):
        raise InputError(f"--set takes KEY=VALUE, as in --set n=4096, not '{setting}'.")
    try:
        return key, tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return key, text


def _edit(key: str, value: Any, signature: Signature | None, other_keys: list[str]) -> dict[str, Any]:
    """A setting of an argument or a size, as an edit for `fill_launch`."""
    kinds = {argument.name: argument.kind for argument in signature.arguments} if signature else {}
    if kinds.get(key) == "buffer":
        return {f"args.{key}": key, f"buffers.{key}": _contents(value, None)}
    if key in kinds:
        return {f"args.{key}": value}
    if signature and key in SIZE_KEYS:
        return {key: value.split(",") if isinstance(value, str) and key != "dynamic_lds" else value}
    keys = list(dict.fromkeys([*other_keys, *kinds, *(SIZE_KEYS if signature else ())]))
    hint = did_you_mean(key, [*keys, *model_keys()]) or f" Try {', '.join(keys)}."
    raise InputError(f"--set: '{key}' is not a parameter, a model key or an argument.{hint}")


def _contents(value: Any, type_name: str | None) -> Buffer:
    """A file's name, a list or a single number."""
    if not isinstance(value, str):
        return Buffer(type_name, values=value if isinstance(value, list) else [value])
    if not Path(value).suffix[1:].isalpha():
        raise InputError(
            f"--set: an array takes a .npy or .csv file, or a list such as [1,2,3], not '{value}'."
        )
    return Buffer(type_name, file=Path(value).absolute())
