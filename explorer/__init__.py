"""Run your own kernel on a simulated AMD GPU. Start with `explorer.run`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from explorer.errors import ExplorerError
from explorer.version import VERSION

if TYPE_CHECKING:
    from explorer.compiler import Source
    from explorer.engine.workload import Local
    from explorer.notebook import compare, diagram, specs, sweep
    from explorer.runs.device import Device
    from explorer.runs.result import Result, WrongResultError
    from explorer.runs.run import run
    from explorer.runtime.images import Image, Sampler
    from explorer.runtime.scenes import Instance, scene

__version__ = VERSION
__all__ = [
    "Device",
    "ExplorerError",
    "Image",
    "Instance",
    "Local",
    "Result",
    "Sampler",
    "Source",
    "WrongResultError",
    "compare",
    "diagram",
    "run",
    "scene",
    "specs",
    "sweep",
]

# Imported on first use, so that importing the package or any one part of it stays quick.
_HOMES = {
    "Device": "explorer.runs.device",
    "Local": "explorer.engine.workload",
    "Result": "explorer.runs.result",
    "Source": "explorer.compiler",
    "WrongResultError": "explorer.runs.result",
    "run": "explorer.runs.run",
    **dict.fromkeys(("Image", "Sampler"), "explorer.runtime.images"),
    **dict.fromkeys(("Instance", "scene"), "explorer.runtime.scenes"),
    **dict.fromkeys(("compare", "diagram", "specs", "sweep"), "explorer.notebook"),
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'explorer' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
