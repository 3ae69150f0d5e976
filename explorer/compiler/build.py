"""From a Source to a Listing, through the cache."""

import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from explorer.compiler.back_end import generate
from explorer.compiler.cache import cache_key, load_listing, store_listing
from explorer.compiler.diagnostics import warnings_in
from explorer.compiler.front_end import Job
from explorer.compiler.listing import Listing
from explorer.compiler.opencl import translate_opencl
from explorer.compiler.options import parse_options
from explorer.compiler.rewrite import DEFAULT_GROUP_SIZE, with_large_groups, with_lines_only
from explorer.compiler.signatures import read_signatures
from explorer.compiler.source import Source
from explorer.compiler.target import Target
from explorer.compiler.tidy import tidy
from explorer.errors import CompilerLimitError


def compile_source(
    source: Source,
    processor: str,
    options: Iterable[str] = (),
    group_size: int | None = None,
    kernel: str | None = None,
) -> Listing:
    """Compiles every kernel in the source for one of LLVM's processors, such as cypress or gfx908."""
    target = Target(processor)
    parsed = parse_options(options, source.language, target)
    large_groups = source.language == "opencl" and (group_size or 0) > DEFAULT_GROUP_SIZE
    key = cache_key(source, target, parsed, large_groups)
    listing = load_listing(key)
    if listing is None:
        with tempfile.TemporaryDirectory(prefix="gpu-explorer-") as scratch:
            job = Job(source, target, parsed, Path(scratch))
            translation = translate_opencl(job)
            module = translation.module
            assert module
            if large_groups:
                module = replace(module, text=with_large_groups(module.text))
            generated = generate(job, with_lines_only(module))
            if not generated.assembly:
                raise CompilerLimitError(*(d for found in generated.unbuilt.values() for d in found))
            text = tidy(generated.assembly, source.name)
            kernels = tuple(read_signatures(module, text, target.is_r600))
            listing = Listing(
                text, processor, source.name, kernels, (), tuple(warnings_in(translation.diagnostics))
            )
        store_listing(key, listing, translation.includes.watched)
    return listing
