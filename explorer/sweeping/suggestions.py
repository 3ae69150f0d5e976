"""What a kernel's sweep might vary, with values to start from."""

from collections.abc import Mapping

from explorer.experiment import Experiment
from explorer.hardware import MAIN_GPUS, Gpu, format_size, model_keys
from explorer.hardware.specs import figure
from explorer.sweeping.plan import GPU, macros

Suggestions = Mapping[str, str]  # by key: values with commas between, or nothing


def suggest(experiment: Experiment, gpu: Gpu) -> Suggestions:
    """The likeliest first."""
    found = {name: _around(value) for name, value in experiment.parameters.items()}
    if len(experiment.dispatches) == 1 and not experiment.dispatches[0].stage:
        (launch,) = experiment.dispatches
        is_flat = not isinstance(launch.global_size, list | tuple) or len(launch.global_size) == 1
        found["local_size"] = "64, 128, 256" if is_flat else "8x8, 16x8, 16x16"
        args = launch.args.items() if isinstance(launch.args, Mapping) else ()
        found = {name: _around(value) for name, value in args if isinstance(value, int | float)} | found
        found = dict(
            sorted(found.items(), key=lambda pair: pair[0] not in (*experiment.parameters, "local_size"))
        )
    found |= {f"-D{name}": "" for name in macros(experiment)}
    found[GPU] = ", ".join(MAIN_GPUS)
    for key in model_keys():
        if "." in key and isinstance(value := figure(gpu, key), int | float):
            found[key] = _around(value, is_size=key.endswith(".size"))
    return found


def _around(value: object, is_size: bool = False) -> str:
    if isinstance(value, bool):
        return "false, true"
    if not isinstance(value, int | float):
        return ""
    below = (value // 4, value // 2) if isinstance(value, int) else (value / 4, value / 2)
    values = dict.fromkeys(each for each in (*below, value, value * 2) if each or not value)
    return ", ".join(format_size(each) if is_size else str(each) for each in values)
