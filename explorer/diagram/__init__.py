"""A GPU's description as blocks, links and pictures. `explorer.diagram(gpu)` draws one."""

import sys
from types import ModuleType
from typing import Any

import explorer


class _Callable(ModuleType):
    """Importing this package makes it `explorer.diagram`, in place of the function of that name."""

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return explorer.__getattr__("diagram")(*arguments, **keywords)


sys.modules[__name__].__class__ = _Callable
