"""A Triton driver. It leans on Triton's internals, which is why the version is pinned."""

import linecache
import math
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import triton
from triton.backends.compiler import GPUTarget
from triton.backends.driver import DriverBase, decompose_descriptor, expand_signature
from triton.runtime import _allocation
from triton.runtime.cache import get_cache_manager

from . import gpu

_LONGEST_FILE_STEM = 150  # in Triton's cache
_loading = threading.local()


def _flat(name: str, kind: Any, value: Any = None) -> Iterator[tuple[str, str, Any]]:
    """An argument as the kernel takes it: with tuples and descriptors spread out, and without constants."""
    if isinstance(kind, str) and kind.startswith("tensordesc"):
        kind = tuple(expand_signature([kind], None, "tensordesc"))
        value = None if value is None else decompose_descriptor(value)
    if isinstance(kind, tuple):
        for index, each in enumerate(kind):
            yield from _flat(f"{name}_{index}", each, None if value is None else value[index])
    elif kind != "constexpr":
        yield name, kind, value


class Launcher:
    def __init__(self, source: Any, metadata: Any) -> None:
        self._source, self._metadata = source, metadata
        self._signature = [
            (name if isinstance(name, str) else f"arg{name}", kind) for name, kind in source.signature.items()
        ]
        _loading.launcher = self

    def load(self) -> dict[str, int]:
        """Triton offers a code object, but the simulator reads the text that lies beside it in the cache."""
        name = f"{self._source.name[:_LONGEST_FILE_STEM]}.amdgcn"
        if not (path := get_cache_manager(self._metadata.hash).get_file(name)):
            raise RuntimeError(f"Triton's cache lacks {name}. Is TRITON_STORE_BINARY_ONLY set?")
        function = getattr(getattr(self._source, "fn", None), "fn", None)
        file = function.__code__.co_filename if function else ""
        return gpu.ask(
            "load",
            assembly=Path(path).read_text(),
            file=file,
            python="".join(linecache.getlines(file)),
            parameters=[each[:2] for name, kind in self._signature for each in _flat(name, kind)],
        )

    def __call__(self, x, y, z, stream, kernel, packed, about, on_enter, on_exit, *arguments) -> None:
        metadata, groups = self._metadata, x * y * z
        if on_enter is not None:
            on_enter(about)
        if groups:
            values = [
                gpu.pointer(name, value)
                if kind.startswith("*")
                else float(value)
                if "f" in kind
                else int(value)
                for (title, whole), given in zip(self._signature, arguments, strict=True)
                for name, kind, value in _flat(title, whole, given)
            ]
            size, alignment = groups * metadata.global_scratch_size, metadata.global_scratch_align
            scratch = _allocation._allocator.get()(size, alignment, stream) if size else None
            gpu.seconds += gpu.ask(
                "launch",
                kernel=kernel,
                grid=[int(x), int(y), int(z)],
                threads=metadata.num_warps * metadata.warp_size,
                lds=metadata.shared,
                values=[*values, gpu.pointer("scratch", scratch), None],  # the last is the profiler's scratch
            )["seconds"]
        if on_exit is not None:
            on_exit(about)


class Utilities:
    def get_device_properties(self, device: Any = 0) -> dict[str, Any]:
        return dict(gpu.description()["properties"])

    def load_binary(self, name: str, code: bytes, shared: int, device: int) -> tuple[int, ...]:
        """Triton calls it just after it has made the kernel's launcher."""
        loaded = _loading.launcher.load()
        return loaded["kernel"], loaded["kernel"], loaded["registers"], loaded["spills"], loaded["threads"]

    def unload_module(self, module: int) -> None:
        """The collector calls it at any moment, even within a call. Kernels go when the process ends."""


class Driver(DriverBase):
    utils, launcher_cls = Utilities(), Launcher

    @classmethod
    def is_active(cls) -> bool:
        return True

    def map_python_to_cpp_type(self, kind: str) -> str:
        from triton.backends.amd.driver import ty_to_cpp

        return ty_to_cpp(kind)

    def get_current_target(self) -> GPUTarget:
        description = gpu.description()
        if description["refusal"]:
            raise RuntimeError(description["refusal"])
        return GPUTarget("hip", description["properties"]["arch"], description["properties"]["warpSize"])

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cpu")

    def get_current_device(self) -> int:
        return 0

    def set_current_device(self, device: Any) -> None:
        """There is only one."""

    def get_current_stream(self, device: Any = 0) -> int:
        return 0

    def get_device_interface(self) -> Any:
        return gpu

    def get_benchmarker(self) -> Callable[..., Any]:
        """For `@autotune`. Where launches are not timed, it takes the first configuration that fits."""
        return lambda call, *, quantiles=None, **_: _summary(_milliseconds(call), quantiles, "mean")

    def get_empty_cache_for_benchmark(self) -> None:
        return None

    def clear_cache(self, cache: None) -> None:
        gpu.ask("cool")


def _milliseconds(call: Callable[[], Any], is_cold: bool = True) -> float:
    """Of one call, since the next would take just as long. It leaves no trace in an outer measurement."""
    if is_cold:
        gpu.ask("cool")
    start = gpu.seconds
    try:
        call()
        return (gpu.seconds - start) * 1e3
    finally:
        gpu.seconds = start
        gpu.ask("cool")


def _summary(time: float, quantiles: list[float] | None, return_mode: str) -> float | list[float]:
    if quantiles is not None:
        return [time] * len(quantiles) if len(quantiles) != 1 else time
    return [time] if return_mode == "all" else time


def _bench(call, grad_to_none, quantiles, return_mode: str, is_cold: bool) -> float | list[float]:
    for tensor in grad_to_none or ():
        tensor.grad = None
    if not (time := _milliseconds(call, is_cold)):
        gpu.ask(
            "warn", text="do_bench gives nan where no Triton kernel is timed. torch itself runs on the CPU."
        )
    return _summary(time or math.nan, quantiles, return_mode)


def do_bench(fn, warmup=25, rep=100, grad_to_none=None, quantiles=None, return_mode="mean"):
    return _bench(fn, grad_to_none, quantiles, return_mode, is_cold=True)


def do_bench_cudagraph(fn, rep=20, grad_to_none=None, quantiles=None, return_mode="mean"):
    """Triton's own does not clear the caches between calls."""
    fn()
    return _bench(fn, grad_to_none, quantiles, return_mode, is_cold=False)


def install() -> None:
    triton.runtime.driver._default = Driver()
    triton.testing.do_bench, triton.testing.do_bench_cudagraph = do_bench, do_bench_cudagraph
