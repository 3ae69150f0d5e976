"""From a command's FILE, `--set` and the like to an experiment that is ready to prepare."""

import tomllib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from explorer.compiler import Signature, Source
from explorer.errors import InputError, did_you_mean
from explorer.experiment import Buffer, Experiment, fill_launch, open_experiment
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
    signature = first_signature(experiment, gpu) if len(experiment.dispatches) == 1 else None
    edits: dict[str, Any] = {}
    for key, value in values.items():
        edits |= _edit(key, value, experiment, signature)
    if signature is None:
        return replace(
            experiment,
            buffers={
                **experiment.buffers,
                **{key.removeprefix("buffers."): each for key, each in edits.items()},
            },
        )
    return fill_launch(experiment, signature, edits)


def parse_setting(setting: str) -> tuple[str, Any]:
    key, equals, text = (part.strip() for part in setting.partition("="))
    if not (key and equals and text):
        raise InputError(f"--set takes KEY=VALUE, as in --set n=4096, not '{setting}'.")
    try:
        return key, tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return key, text


def _edit(key: str, value: Any, experiment: Experiment, signature: Signature | None) -> dict[str, Any]:
    """A setting that is neither a parameter nor a model key, as an edit for `fill_launch`."""
    kinds = {argument.name: argument.kind for argument in signature.arguments} if signature else {}
    if key in experiment.buffers:
        return {f"buffers.{key}": _buffer(value, experiment.buffers[key])}
    if kinds.get(key) == "buffer":
        return {f"args.{key}": key, f"buffers.{key}": _buffer(value, None)}
    if key in kinds:
        return {f"args.{key}": value}
    if signature and key in SIZE_KEYS:
        return {key: value.split(",") if isinstance(value, str) and key != "dynamic_lds" else value}
    near = [*experiment.parameters, *experiment.buffers, *kinds]
    hint = did_you_mean(key, [*near, *SIZE_KEYS, *model_keys()]) or f" Try {', '.join(dict.fromkeys(near))}."
    raise InputError(f"--set: '{key}' is not a parameter, a model key or an argument.{hint}")


def _buffer(value: Any, declared: Buffer | None) -> Buffer:
    if isinstance(value, list):
        return Buffer(declared.type if declared else None, values=value)
    if not isinstance(value, str) or not Path(value).suffix[1:].isalpha():
        raise InputError(
            f"--set: a buffer takes a .npy or .csv file, or a list such as [1,2,3], not '{value}'."
        )
    return Buffer(declared.type if declared else None, file=Path(value).absolute())
