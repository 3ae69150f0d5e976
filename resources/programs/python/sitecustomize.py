"""Python runs this as it starts under `gpu-explorer exec`. It does nothing until Triton is imported.

These files run in the program's own Python, which need not have GPU Explorer installed.
"""

import sys
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec


class AfterImport:
    """Fits Triton to the simulated GPU once it is loaded, and torch once both are."""

    def __init__(self) -> None:
        self._waiting, self._loaded = {"triton", "torch"}, set()

    def find_spec(self, name, path=None, target=None):
        if name not in self._waiting:
            return None
        self._waiting.remove(name)
        try:
            spec = find_spec(name)
        finally:
            self._waiting.add(name)  # the program may only be asking whether it is there
        if spec and spec.origin and spec.loader:
            load = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (load(module), self._fit(name))
        return spec

    def _fit(self, name: str) -> None:
        self._waiting.discard(name)
        self._loaded.add(name)
        if name == "triton":
            import_module("gpu_explorer_triton.driver").install()
        if self._loaded == {"triton", "torch"}:
            import_module("gpu_explorer_triton.cuda").install()


sys.meta_path.insert(0, AfterImport())

# This file hides any other of its name.
_elsewhere = [each for each in sys.path if each != __file__.rpartition("/")[0]]
if hidden := PathFinder.find_spec(__name__, _elsewhere):
    hidden.loader.exec_module(module_from_spec(hidden))
