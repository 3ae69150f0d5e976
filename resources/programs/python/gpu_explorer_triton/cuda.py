"""Lets a Triton program say `device="cuda"`: such tensors are made on the CPU instead."""

import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any
from weakref import WeakSet

import torch
from torch.autograd.function import BackwardCFunction
from torch.overrides import TorchFunctionMode

from . import gpu

_IS_CUDA = torch.Tensor.is_cuda.__get__
_on_gpu: WeakSet[torch.UntypedStorage] = WeakSet()  # what the program has put there by name


def _on_cpu(value: Any) -> Any:
    is_cuda = isinstance(value, str | torch.device) and str(value).partition(":")[0] == "cuda"
    return "cpu" if is_cuda else value


def _is_the_program(depth: int) -> bool:
    """Whether the caller's caller is outside torch, which must go on believing that it has no GPU."""
    return sys._getframe(depth + 1).f_globals.get("__name__", "").partition(".")[0] != "torch"


class _CudaIsCpu(TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        if function == _IS_CUDA:
            return _is_the_program(1)
        if function is torch.device:
            return function(*args, **kwargs)
        if function is torch.Tensor.cuda:
            return _moved(args[0], args[0])
        if function is torch.Tensor.cpu and _is_the_program(1):
            return args[0].clone()  # a later kernel must not change it
        is_moved = _on_cpu(device := kwargs.get("device")) is not device or type(device) is int
        if is_moved:
            kwargs["device"] = "cpu"
        if function in (torch.Tensor.to, torch._C._nn._parse_to):
            given, args = args, tuple(map(_on_cpu, args))
            is_moved |= any(new is not old for new, old in zip(args, given, strict=True))
        result = function(*args, **kwargs)
        if is_moved and isinstance(result, torch.Tensor):
            return _moved(args[0] if function is torch.Tensor.to else None, result)
        return result


def _moved(tensor: torch.Tensor | None, result: torch.Tensor) -> torch.Tensor:
    """A move to the GPU makes a copy, and programs keep the original to check their kernels against."""
    if result is tensor and tensor.untyped_storage() not in _on_gpu:
        result = tensor.clone()
    _on_gpu.add(result.untyped_storage())
    return result


def _for_the_program(original: Callable[..., Any], ours: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args, **kwargs: (ours if _is_the_program(1) else original)(*args, **kwargs)


def _properties(device: Any = None) -> SimpleNamespace:
    return SimpleNamespace(**gpu.description()["torch"])


def install() -> None:
    answers = {
        "is_available": lambda: True,
        "device_count": lambda: 1,
        "current_device": lambda: 0,
        "set_device": lambda device: None,
        "synchronize": gpu.synchronize,
        "get_device_properties": _properties,
        "get_device_name": lambda device=None: _properties().name,
        "get_device_capability": lambda device=None: (_properties().major, _properties().minor),
    }
    for name, ours in answers.items():
        setattr(torch.cuda, name, _for_the_program(getattr(torch.cuda, name), ours))
    torch.cuda.Event = gpu.Event
    torch.cuda.device.__enter__ = torch.cuda.device.__exit__ = lambda *_: None
    torch.cuda.device.__init__ = lambda self, device: None
    torch.cpu.set_stream = lambda stream: None  # programs ask for it as `getattr(torch, device.type)`
    _CudaIsCpu().__enter__()
    # torch sets a mode aside while it serves a call, and so for the whole of `backward`.
    backward = BackwardCFunction.apply
    BackwardCFunction.apply = lambda self, *args: _within_mode(backward, self, *args)


def _within_mode(function: Callable[..., Any], *args: Any) -> Any:
    with _CudaIsCpu():
        return function(*args)
