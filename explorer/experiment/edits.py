"""Changing an experiment: by the arguments of `explorer.run`, by `--set` keys, or to fit a kernel."""

import shlex
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from explorer.compiler import Argument, Signature
from explorer.errors import InputError, describe, did_you_mean, located, require_known
from explorer.experiment.datafiles import read_array
from explorer.experiment.expressions import resolve_parameters, substitute, with_iteration
from explorer.experiment.files import Openable, open_experiment
from explorer.experiment.guess.arguments import Given
from explorer.experiment.guess.launch import Guesser
from explorer.experiment.guess.text import KernelText
from explorer.experiment.memory import NULL, buffer_at
from explorer.experiment.model import Buffer, Experiment, ImageSettings, Launch
from explorer.experiment.prepare import GpuChoice, first_signature, variable_names
from explorer.hardware import model_keys
from explorer.runtime.arguments import arguments_by_name
from explorer.runtime.images import Image
from explorer.textfiles import dotted, parse_toml

SIZE_KEYS = ("global_size", "local_size", "dynamic_lds")
_LARGEST_GROUP = 1024


def set_up(
    target: Openable,
    gpu: GpuChoice,
    *,
    kernel: str | None = None,
    options: Sequence[str] | str | None = None,
    overrides: Mapping[str, object] | None = None,
    symbols: Mapping[str, Any] | None = None,
    parameters: Mapping[str, Any] | None = None,
    **launch: Any,
) -> Experiment:
    """The experiment that these arguments of `run` describe. `launch` holds the sizes and `args`."""
    require_known(launch, (*SIZE_KEYS, "global_offset", "args"), "argument")
    check_kinds(kernel, overrides=overrides, symbols=symbols, parameters=parameters)
    experiment = open_experiment(target)
    with located(experiment.origin):
        resolve_parameters(experiment.parameters, parameters or {})
    experiment = replace(experiment, options=(*experiment.options, *option_list(options))).merged(
        parameters=parameters,
        overrides=dict(dotted(overrides or {})),
        symbols={name: symbol_contents(each) for name, each in (symbols or {}).items()},
    )
    is_guessed = not experiment.dispatches and all(
        launch.get(key) is None for key in ("global_size", "local_size", "args")
    )
    experiment = change_launch(experiment, gpu, kernel=kernel, **launch)
    if is_guessed:
        experiment = fill_launch(experiment, first_signature(experiment, gpu))
        warnings.warn("No launch was given, so its sizes and arguments are guesses.", stacklevel=3)
    return experiment


def check_kinds(kernel: object, **tables: object) -> None:
    for name, table in tables.items():
        if not isinstance(table, Mapping | None):
            raise InputError(f"{name} must be a dict, not {describe(table)}.")
    if not isinstance(kernel, str | None):
        raise InputError(f"kernel must be a name, not {describe(kernel)}.")


def change_launch(experiment: Experiment, gpu: GpuChoice, **changes: Any) -> Experiment:
    """Changes fields of the experiment's only `Launch`. A change of None is ignored."""
    changes = {key: value for key, value in changes.items() if value is not None}
    before, *others = experiment.dispatches or [Launch()]
    if before.stage and (key := next((each for each in changes if each != "args" or others), None)):
        raise InputError(f"{experiment.origin} draws, so it takes no {key}. Change its [[draw]] instead.")
    if others and changes:
        raise InputError(
            f"{experiment.origin} has several dispatches, so {next(iter(changes))} is ambiguous."
        )
    changed = replace(experiment, dispatches=(replace(before, **changes), *others))
    args = changes.get("args")
    if not before.args or not isinstance(args, Mapping | list | tuple):
        return changed
    if isinstance(args, Mapping):
        args = arguments_by_name(first_signature(changed, gpu), before.args) | dict(args)
    return _with_args(changed, _keyed(before.args), args)


def _with_args(experiment: Experiment, earlier: dict[Any, Any], args: Any) -> Experiment:
    """An array that replaces a named buffer becomes that buffer's contents, so `[expect]` still applies."""
    given = _keyed(args)
    buffers = dict(experiment.buffers)
    names: dict[int, str] = {}
    for position, (key, value) in enumerate(given.items() if len(earlier) == len(given) else ()):
        name = earlier.get(key, list(earlier.values())[position])
        if isinstance(value, Image) and isinstance(name, str) and name in buffers:
            buffers[name], value = replace(buffers[name], image=ImageSettings.of(value)), value.array
        if isinstance(value, np.ndarray) and isinstance(name, str) and name in buffers:
            given[key] = names.setdefault(id(value), name)
            buffers[given[key]] = _in_place_of(buffers[name], Buffer(values=value))
    launch = replace(experiment.dispatches[0], args=given if isinstance(args, Mapping) else [*given.values()])
    return replace(experiment, buffers=buffers, dispatches=(launch,))


def _in_place_of(old: Buffer, new: Buffer) -> Buffer:
    """New contents keep the buffer's placement and surface. Flat ones take a surface's shape too."""
    kept = ("placement", "gpu", "surface", "compressed", "address", "image")
    new = replace(new, **{key: getattr(old, key) for key in kept})
    if new.file and new.file.suffix.lower() == ".obj":
        return replace(new, part=old.part)
    if not old.surface:
        return new
    values = read_array(new.file) if new.file else new.values
    has_rows = values.ndim > 1 if isinstance(values, np.ndarray) else list in map(type, values)
    return new if has_rows else replace(new, shape=old.shape)


def _keyed(args: Sequence[Any] | Mapping[str, Any]) -> dict[Any, Any]:
    return dict(args) if isinstance(args, Mapping) else dict(enumerate(args))


def option_list(options: Sequence[str] | str | None) -> Sequence[str]:
    if isinstance(options, str):
        try:
            return shlex.split(options)
        except ValueError as error:
            raise InputError(f"options: {error}.") from error
    options = () if options is None else options
    if not isinstance(options, list | tuple) or not all(isinstance(each, str) for each in options):
        raise InputError(f'options must be a list of texts, such as ["-DTILE=16"], not {describe(options)}.')
    return options


def symbol_contents(value: Any) -> Buffer:
    if isinstance(value, Buffer):
        return value
    if isinstance(value, bytes | bytearray):
        return Buffer(values=np.frombuffer(value, np.uint8))
    if isinstance(value, np.void):
        return Buffer(values=np.asarray(value))
    return Buffer(values=value if isinstance(value, np.ndarray | list | tuple) else [value])


def parse_value(text: str) -> Any:
    """The text as a TOML value, or unchanged if it is not one."""
    try:
        return parse_toml(f"value = {text}")["value"]
    except InputError:
        return text


def with_settings(
    experiment: Experiment, gpu: GpuChoice, settings: Mapping[str, Any], guess: bool
) -> Experiment:
    """Applies `--set`: each key is a parameter, model key, variable, buffer, argument or size.

    With `guess`, whatever the user has not set is guessed again.
    """
    values = dict(settings)

    def take(keys: Iterable[str]) -> dict[str, Any]:
        return {key: values.pop(key) for key in keys if key in values}

    experiment = experiment.merged(parameters=take(experiment.parameters), overrides=take(model_keys()))
    if not guess and not values:
        return experiment
    variables = variable_names(experiment, gpu)
    declared = experiment.buffers
    symbols = {key: _contents(value, Buffer()) for key, value in take(variables).items()}
    buffers = {key: _contents(each, declared[key]) for key, each in take(declared).items()}
    experiment = experiment.merged(symbols=symbols, buffers=buffers)
    # With several dispatches, an argument's name or a size would be ambiguous.
    signature = first_signature(experiment, gpu) if len(experiment.dispatches) == 1 else None
    kinds = {argument.name: argument.kind for argument in signature.arguments} if signature else {}
    sizes = SIZE_KEYS if signature and not signature.stage else ()
    edits: dict[str, Any] = {}
    for key, value in values.items():
        if signature and kinds.get(key) in ("buffer", "image", "texture"):
            bound = _own_values(experiment, experiment.dispatches[0], signature).get(f"args.{key}")
            old = replace(experiment.buffers.get(str(bound), Buffer()), type=None)
            edits |= {f"args.{key}": key, f"buffers.{key}": _contents(value, old)}
        elif key in kinds:
            edits[f"args.{key}"] = value
        elif key in sizes:
            edits[key] = value.split(",") if isinstance(value, str) and key != "dynamic_lds" else value
        else:
            keys = dict.fromkeys([*experiment.parameters, *experiment.buffers, *variables, *kinds, *sizes])
            hint = did_you_mean(key, [*keys, *model_keys()]) or f" Try {', '.join(keys)}."
            raise InputError(f"'{key}' is not a parameter, a model key or an argument.{hint}")
    return fill_launch(experiment, signature, edits) if signature else experiment


def _contents(value: Any, old: Buffer) -> Buffer:
    """New contents for a buffer, from a file's name, a list or a single number."""
    if not isinstance(value, str | Path):
        return _in_place_of(old, Buffer(old.type, values=value if isinstance(value, list) else [value]))
    if not Path(value).suffix[1:].isalpha():
        raise InputError(
            f"An array takes a .npy, .csv or .png file, or a list such as [1,2,3], not '{value}'."
        )
    return _in_place_of(old, Buffer(old.type, file=Path(value).absolute()))


def fill_launch(
    experiment: Experiment, signature: Signature, edits: Mapping[str, Any] | None = None, dispatch: int = 0
) -> Experiment:
    """Fits a dispatch to a kernel, from `edits` first, then the dispatch's own values, then guesses.

    `edits` and the dispatch's `guessed` are keyed `global_size`, `local_size`, `dynamic_lds`, `args.NAME`
    and `buffers.NAME`. An edit of None asks for a guess again. Guesses adapt to the other values.
    """
    launches = list(experiment.dispatches or [Launch()])
    launch = launches[dispatch]
    if launch.stage:
        return _fit_shader(experiment, signature, edits or {}, dispatch)
    parameters = with_iteration(resolve_parameters(experiment.parameters, {}))
    keys = [*SIZE_KEYS, *(f"args.{argument.name}" for argument in signature.arguments)]
    require_known((key for key in edits or {} if not key.startswith("buffers.")), keys, "setting")
    values = {**_own_values(experiment, launch, signature), **(edits or {})}
    fixed = {key: value for key, value in values.items() if value is not None}

    options = [substitute(option, parameters) for option in experiment.options]
    text = KernelText(experiment.source, options, signature)
    # An OpenCL kernel is compiled again for a larger group.
    limit = _LARGEST_GROUP if experiment.source.language == "opencl" else signature.max_group_size
    guesses = Guesser(text, Given(signature, fixed, parameters), limit).guess()
    guesses.pop(f"buffers.{NULL}", None)
    values = guesses | fixed

    named = substitute(launch.kernel or "", parameters).replace(" ", "")
    launches[dispatch] = replace(
        launch,
        kernel=launch.kernel if named == signature.name.replace(" ", "") else signature.name,
        **{key: values[key] for key in SIZE_KEYS},
        args=_under("args.", values),
        guessed=frozenset(guesses.keys() - fixed.keys()),
    )
    others = experiment.buffers if len(launches) > 1 else {}  # another dispatch may use them
    return replace(experiment, dispatches=tuple(launches), buffers={**others, **_under("buffers.", values)})


def _fit_shader(
    experiment: Experiment, signature: Signature, edits: Mapping[str, Any], index: int
) -> Experiment:
    """Nothing is guessed, since no guess would draw the picture. A renamed argument keeps its value."""
    launches, names = list(experiment.dispatches), [argument.name for argument in signature.arguments]
    given = {key: value for key, value in edits.items() if value is not None}
    args, typed = launches[index].args, _under("args.", given)
    if isinstance(args, Mapping) or len(args) <= len(names) or typed:
        own = dict(args) if isinstance(args, Mapping) else dict(zip(names, args, strict=False))
        if len(own) == len(names):
            own = {new: own[old] for new, old in zip(names, own, strict=True) if old not in names} | own
        own |= typed
        args = {name: own[name] for name in names if name in own}
        if "$" in (launches[index].kernel or "") and len(args) == len(names):
            args = list(args.values())  # the shader of another repeat may have other names for them
        launches[index] = replace(launches[index], args=args)
    return replace(experiment, dispatches=tuple(launches)).merged(buffers=_under("buffers.", given))


def _under(prefix: str, values: Mapping[str, Any]) -> dict[str, Any]:
    return {key.removeprefix(prefix): value for key, value in values.items() if key.startswith(prefix)}


def _own_values(experiment: Experiment, launch: Launch, signature: Signature) -> dict[str, Any]:
    """The dispatch's values that were not guessed and that still suit the kernel."""
    names = [argument.name for argument in signature.arguments]
    args = launch.args if isinstance(launch.args, Mapping) else dict(zip(names, launch.args, strict=False))
    values: dict[str, Any] = {"global_size": launch.global_size, "local_size": launch.local_size}
    if launch.dynamic_lds or launch.global_size is not None:
        values["dynamic_lds"] = launch.dynamic_lds
    values |= {f"buffers.{name}": buffer for name, buffer in experiment.buffers.items()}
    for argument in signature.arguments:
        if argument.name in args and _suits(argument, args[argument.name], experiment):
            values[f"args.{argument.name}"] = args[argument.name]
    return {key: value for key, value in values.items() if key not in launch.guessed}


def _suits(argument: Argument, value: Any, experiment: Experiment) -> bool:
    """False if the argument has become another kind of thing since the value was set."""
    is_buffer = isinstance(value, str) and bool({value, buffer_at(value)} & {*experiment.buffers, NULL})
    if argument.kind in ("image", "texture"):
        return is_buffer or isinstance(value, np.ndarray | Image | tuple)
    if argument.kind == "buffer":
        return is_buffer or isinstance(value, np.ndarray | list)
    return not is_buffer or value in experiment.parameters
