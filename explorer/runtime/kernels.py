"""A source's kernels for one GPU, and the dispatches that launch them."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any

from explorer.compiler import Listing, Source, compile_source
from explorer.compiler.shader_names import check_is_kernel
from explorer.engine.workload import Dispatch
from explorer.errors import InputError, located
from explorer.hardware import Gpu
from explorer.isa import Program, read_program
from explorer.runtime.arguments import Binder, pack_arguments
from explorer.runtime.sizes import (
    check_group,
    check_offsets,
    check_sizes,
    choose_local_size,
    read_size,
    three,
)
from explorer.sanitizing import Sanitizer


class Kernels:
    """A listing may depend on the group's size and on a template's arguments, so each is made on demand."""

    def __init__(
        self, source: Source, gpu: Gpu, options: Sequence[str], edited: Listing | None = None
    ) -> None:
        self.source, self.gpu, self.options, self._edited = source, gpu, options, edited
        self._listings: dict[tuple[str | None, int | None, bool, str], Listing] = {}
        self._programs: dict[tuple[str, str], Program] = {}

    @cached_property
    def sanitizer(self) -> Sanitizer:
        return Sanitizer(self.source, self.gpu, self.options)

    def listing(
        self,
        kernel: str | None = None,
        local_size: tuple[int, ...] | None = None,
        has_offset: bool = False,
        stage: str = "",
    ) -> Listing:
        size = math.prod(local_size) if local_size else None
        if (key := (kernel, size, has_offset, stage)) not in self._listings:
            if stage and not self.gpu.draws:
                raise InputError(f"The {self.gpu.short_name} has no graphics pipeline, so it cannot draw.")
            if not stage:
                check_is_kernel(self.source, kernel)
            self._listings[key] = (None if stage else self._edited) or compile_source(
                self.source,
                self.gpu.chip.processor,
                options=self.options,
                kernel=kernel,
                group_size=size,
                global_offset=has_offset,
                stage=stage,
            )
        return self._listings[key]

    def shader(self, binder: Binder, stage: str, name: str | None, args: Any, items: int) -> Dispatch:
        """`items` is a guess at its vertices or pixels."""
        listing = self.listing(name, stage=stage)
        signature = listing.kernel(name)
        program = self.program(listing, signature.name)
        wave = program.resources.wave_size
        arguments = pack_arguments(signature, args, binder, listing.target)
        return Dispatch(program, (-(-max(items, 1) // wave) * wave, 1, 1), (wave, 1, 1), arguments)

    def program(self, listing: Listing, kernel: str) -> Program:
        if (key := (listing.text, kernel)) not in self._programs:
            self._programs[key] = read_program(listing, kernel)
        return self._programs[key]

    def dispatch(
        self,
        binder: Binder,
        kernel: str | None,
        global_size: Any,
        local_size: Any,
        global_offset: Any,
        args: Sequence[Any] | Mapping[str, Any],
        dynamic_lds: Any,
    ) -> Dispatch:
        if global_size is None:
            raise InputError("global_size is missing: give the number of work-items in each dimension.")
        positive = partial(binder.integer, least=1)
        totals = read_size("global_size", global_size, positive)
        if local_size is None:
            sizes = choose_local_size(totals, self.listing(kernel).kernel(kernel))
        else:
            sizes = read_size("local_size", local_size, positive)
        check_sizes(totals, sizes, self.gpu)
        listing = self.listing(kernel, sizes, global_offset is not None)
        signature = listing.kernel(kernel)
        check_group(sizes, signature)
        offsets = () if global_offset is None else read_size("global_offset", global_offset, binder.integer)
        if any(offsets):
            if self.source.language == "hip":
                raise InputError("HIP and CUDA have no global_offset. Pass the offset as an argument.")
            check_offsets(offsets, totals, listing, signature)
        arguments = pack_arguments(signature, args, binder, listing.target)
        with located("dynamic_lds"):
            dynamic_lds = binder.integer(dynamic_lds)
        return Dispatch(
            self.program(listing, signature.name),
            three(totals),
            three(sizes),
            arguments,
            dynamic_lds,
            len(totals),
            global_offset=offsets,
        )
