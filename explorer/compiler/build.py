"""From a Source to a Listing, through the cache."""

import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from explorer.compiler.assembly.assembler import with_inline_assembly_checked
from explorer.compiler.assembly.sources import assemble
from explorer.compiler.back_end import generate
from explorer.compiler.cache import cache_key, load_listing, store_listing
from explorer.compiler.checked.instrument import generate_checked
from explorer.compiler.clang import scratch_error
from explorer.compiler.diagnostics import warnings_in
from explorer.compiler.front_end import Job, Translation
from explorer.compiler.halves import with_halves_rounded
from explorer.compiler.hip import translate_hip
from explorer.compiler.includes import is_self_contained
from explorer.compiler.listing import Listing
from explorer.compiler.opencl import translate_opencl, with_r600_global_offsets
from explorer.compiler.options import parse_options
from explorer.compiler.printf import lower_printf
from explorer.compiler.r600.limits import DOUBLES
from explorer.compiler.r600.signatures import with_signatures
from explorer.compiler.rewrite import (
    DEFAULT_GROUP_SIZE,
    LARGEST_GROUP_SIZE,
    with_everything_inlined,
    with_group_size,
    with_lines_only,
    without_functions,
)
from explorer.compiler.shaders import check_arguments, finished_signature
from explorer.compiler.signatures import kernel_names, read_signatures, shader_signatures
from explorer.compiler.source import Source, binary_format, text_format
from explorer.compiler.templates import template_instance
from explorer.compiler.tidy import tidy
from explorer.compiler.variables import read_variables, with_variables_kept
from explorer.errors import CompileError, CompilerLimitError, Diagnostic
from explorer.hardware.processors import Target

_FLOAT_LITERALS = ("-Xclang", "-cl-single-precision-constant")


def compile_source(
    source: Source,
    processor: str,
    options: Iterable[str] = (),
    group_size: int | None = None,
    kernel: str | None = None,
    global_offset: bool = False,
    checked: bool = False,
    stage: str = "",
) -> Listing:
    """Compiles every kernel in the source for one of LLVM's processors, such as cypress or gfx908.

    `group_size` is the launch's work-items a group. `kernel` matters only if it instantiates a template.
    With `global_offset`, OpenCL's ids add the `hidden_global_offset_*` arguments; HIP has no offsets.
    A `checked` listing is the sanitiser's, for a processor with flat addresses.
    With a `stage`, "vertex" or "pixel", only `kernel` is built, as that kind of shader.
    """
    target = Target(processor)
    parsed = parse_options(options, source.language, target)
    parsed = replace(parsed, level="-O3") if checked else parsed
    instance = template_instance(kernel) if source.language == "hip" else None
    most_threads = _most_threads(source, target, group_size)
    global_offset = global_offset and source.language == "opencl"
    if stage and source.language != "opencl":
        raise CompileError(Diagnostic("shaders are written in OpenCL C", source.name))
    # Copies of such a source in other folders share one entry.
    stands_alone = is_self_contained(parsed.directives + source.text) and not parsed.include_folders
    keyed = replace(source, folder=None) if stands_alone else source
    key = cache_key(
        keyed, target, parsed, instance, most_threads, global_offset, checked, stage and (stage, kernel)
    )
    if listing := load_listing(key):
        return listing
    if what := binary_format(source.text):
        raise CompileError(Diagnostic(f"this is {what}", source.name))
    included: tuple[Path, ...] = ()
    try:
        if source.language == "assembly":
            listing = assemble(source, target, parsed)
        else:
            with tempfile.TemporaryDirectory(prefix="gpu-explorer-", ignore_cleanup_errors=True) as scratch:
                job = Job(source, target, parsed, Path(scratch), most_threads, global_offset, checked)
                listing, included = _shader(job, stage, kernel) if stage else _compile(job, instance)
    except OSError as error:
        raise scratch_error(error.strerror) from error
    except CompileError as error:
        if what := text_format(source):
            raise CompileError(Diagnostic(f"this is {what}", source.name)) from error
        raise
    if listing.unbuilt and not listing.kernels:
        raise CompilerLimitError(
            *dict.fromkeys(error for errors in listing.unbuilt.values() for error in errors)
        )
    store_listing(key, listing, included)
    return listing


def _most_threads(source: Source, target: Target, group_size: int | None) -> int:
    """One of two sizes, so that a change of launch seldom needs another compile."""
    if source.language == "opencl":
        small = (group_size or 0) <= DEFAULT_GROUP_SIZE
    else:  # HIP allows the largest anyway; only the array behind emulated shuffles depends on it
        emulates = not target.has_shuffles and "shfl" in source.text
        small = emulates and (group_size or LARGEST_GROUP_SIZE) <= DEFAULT_GROUP_SIZE
    return DEFAULT_GROUP_SIZE if small else LARGEST_GROUP_SIZE


def _compile(job: Job, instance: str | None) -> tuple[Listing, tuple[Path, ...]]:
    is_hip = job.source.language == "hip"
    raised = job.options.level == "-O0" and (
        job.target.is_r600 or (job.has_generic_pointers and not job.target.has_flat_addresses)
    )
    if raised:
        job = replace(job, options=replace(job.options, level="-O1"))
    translation = translate_hip(job, instance) if is_hip else translate_opencl(job)
    listing = _listing(job, translation)
    if is_hip and any(error.kind == DOUBLES for errors in listing.unbuilt.values() for error in errors):
        listing = _with_float_literals(job, instance, listing)
    if raised:
        listing = _noted(
            listing, f"LLVM cannot build this for {job.target.processor} with -O0, so -O1 was used"
        )
    return listing, translation.includes.watched


def _shader(job: Job, stage: str, kernel: str | None) -> tuple[Listing, tuple[Path, ...]]:
    if job.options.level == "-O0":  # a varying's number must become a constant
        job = replace(job, options=replace(job.options, level="-O1"))
    translation, name = translate_opencl(job), job.source.name
    assert translation.module
    module, processor = translation.module, job.target.processor
    signature = Listing("", processor, name, shader_signatures(module, job.target.is_r600)).kernel(kernel)
    signature = replace(signature, stage=stage, required_group_size=(job.wave_size, 1, 1))
    check_arguments(signature, name)
    others = {each.symbol for each in module.kernels} - {signature.symbol}
    module = replace(module, text=with_halves_rounded(module.text, job.target))
    ir = with_everything_inlined(without_functions(with_lines_only(module), others))
    generated = generate(replace(job, shader=signature), ir, refuse_doubles=False)
    for errors in generated.unbuilt.values():
        raise CompilerLimitError(*errors)
    signature = finished_signature(signature, generated.optimised, generated.assembly, name)
    warnings = (*warnings_in(translation.diagnostics), *translation.notes)
    listing = Listing(tidy(generated.assembly, name), processor, name, (signature,), warnings=warnings)
    return listing, translation.includes.watched


def _with_float_literals(job: Job, instance: str | None, listing: Listing) -> Listing:
    """In C++ a literal such as 0.5 is a double, which r600 lacks. OpenCL's front end sees to this itself."""
    job = replace(job, options=replace(job.options, front_end=(*job.options.front_end, *_FLOAT_LITERALS)))
    try:
        retried = _listing(job, translate_hip(job, instance), refuse_doubles=True)
    except CompileError:
        return listing
    if not set(retried.unbuilt) < set(listing.unbuilt):
        return listing
    return _noted(
        retried, f"literals such as 0.5 were taken as floats: LLVM has no doubles for {listing.processor}"
    )


def _listing(job: Job, translation: Translation, refuse_doubles: bool = False) -> Listing:
    assert translation.module
    sized = with_group_size(translation.module.text, job.source.language, job.most_threads)
    described = module = replace(translation.module, text=sized)
    is_hip = job.source.language == "hip"
    if is_hip:
        module = replace(module, text=with_variables_kept(module))
    if not job.target.is_r600 and not job.checked:
        module = replace(module, text=lower_printf(module))
    module = replace(module, text=with_halves_rounded(module.text, job.target))
    if job.checked:
        generated, with_checks = generate_checked(job, module)
    else:
        generated = generate(job, with_lines_only(module), refuse_doubles)
    names = kernel_names(described) | translation.names
    text = with_inline_assembly_checked(
        tidy(generated.assembly, job.source.name), job.target, job.source.name
    )
    listing = Listing(
        text=with_checks(text) if job.checked else text,
        processor=job.target.processor,
        file_name=job.source.name,
        kernels=read_signatures(described, names, text, job.target.is_r600),
        variables=read_variables(described) if is_hip else (),
        warnings=(*warnings_in(translation.diagnostics), *translation.notes),
        templates=translation.templates,
        unbuilt=translation.unbuilt
        | {names[symbol]: tuple(errors) for symbol, errors in generated.unbuilt.items()},
    )
    if job.target.is_r600 and job.global_offset:
        listing = replace(listing, kernels=tuple(map(with_r600_global_offsets, listing.kernels)))
    return with_signatures(listing) if job.target.is_r600 else listing


def _noted(listing: Listing, message: str) -> Listing:
    return replace(
        listing, warnings=(*listing.warnings, Diagnostic(message, listing.file_name, severity="warning"))
    )
