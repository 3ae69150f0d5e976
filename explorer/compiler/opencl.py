"""OpenCL C to IR."""

import re
from dataclasses import replace

from explorer.compiler.clang import run_clang
from explorer.compiler.diagnostics import HEADERS, errors_in
from explorer.compiler.front_end import Job, Translation, identifiers, translate
from explorer.compiler.includes import is_self_contained, not_found, with_forward_slashes
from explorer.compiler.ir import Module
from explorer.compiler.listing import Signature
from explorer.compiler.opencl_features import check_supported, missing_features, with_version_advice
from explorer.compiler.r600.limits import front_end_limits
from explorer.errors import CompileError, CompilerLimitError

_LIBRARY = HEADERS / "opencl" / "builtins.h"
_FLAGS = (
    *("-x", "cl", "-cl-std=CL1.2", "-cl-no-stdinc", "-nostdinc"),
    *(
        "-Xclang",
        "-cl-ext=+cl_khr_3d_image_writes,+__opencl_c_images,+__opencl_c_3d_image_writes,+__opencl_c_read_write_images",
    ),
    # Vendors' compilers accept these, and so kernels in the wild have them.
    "-Wno-error=incompatible-pointer-types",
    "-Wno-error=int-conversion",
    "-Wno-error=implicit-int",
)
# How the names of the builtins start that need more of resources/include/math/ than basic.h.
NEEDS_ALL_MATH = re.compile(
    r"(half_)?(a?(sin|cos|tan)|exp|log|pow|rootn|cbrt|hypot|erf|[lt]gamma|fmod|rem)|read_image|sample_image"
)


def translate_opencl(job: Job) -> Translation:
    translation = _translate(job)
    if translation.includes.missing:
        raise CompileError(*not_found(translation.includes.missing, job.source, "error"))
    if translation.module:
        check_supported(translation.module, job)
        return replace(translation, module=_with_work_group_memory(translation.module, job))
    if missing := missing_features(translation.diagnostics, job):
        raise missing
    if job.target.is_r600:
        # If another chip takes the source, the fault is not the user's.
        elsewhere = _translate(replace(job, target=job.target.nearest_amdgcn))
        if elsewhere.module:
            errors = errors_in(translation.diagnostics, job.source)
            raise CompilerLimitError(*front_end_limits(errors, job.target))
        translation = elsewhere
    raise CompileError(*with_version_advice(errors_in(translation.diagnostics, job.source), job))


def with_r600_global_offsets(kernel: Signature) -> Signature:
    """LLVM gives them no place on r600. opencl/work_items.h reads them from the end of the segment."""
    end = kernel.argument_bytes
    offsets = {f"hidden_global_offset_{axis}": (end + 4 * index, 4) for index, axis in enumerate("xyz")}
    return replace(kernel, argument_bytes=end + 12, hidden=kernel.hidden | offsets)


def _translate(job: Job) -> Translation:
    flags = [*_FLAGS, *job.target.flags]
    names = _names_used(job, flags)
    names |= {name.removesuffix("_explicit") for name in names}
    if any(name.startswith("convert_") for name in names):
        names.add("convert_")
    macros = [
        *["__ONLY_BASIC_MATH"] * (not any(map(NEEDS_ALL_MATH.match, names))),
        f"__WAVE_SIZE {job.wave_size}",
        *["__HAS_GLOBAL_OFFSET"] * job.global_offset,
        *["__CHECKED"] * job.checked,
        *(f"__USES_{name} ," for name in sorted(names)),
    ]
    prelude = "".join(f"#define {macro}\n" for macro in macros)
    return translate(job, flags, f'{prelude}#include "{_LIBRARY.as_posix()}"\n')


def _with_work_group_memory(module: Module, job: Job) -> Module:
    """Defines the LDS that opencl/work_groups.h declares."""
    slots = job.most_threads if job.target.is_r600 else job.most_threads // job.wave_size
    definition = (
        f"@__work_group_slots = internal addrspace(3) global [{slots} x i64] undef, align 8\n"
        "define internal ptr addrspace(3) @__work_group_memory() alwaysinline {\n"
        "  ret ptr addrspace(3) @__work_group_slots\n}"
    )
    return replace(module, text=re.sub(r"(?m)^declare .*@__work_group_memory\(.*", definition, module.text))


def _names_used(job: Job, flags: list[str]) -> set[str]:
    """The library defines only the builtins that are named, as all of them take seconds to parse."""
    text = job.options.directives + with_forward_slashes(job.source.text)
    if is_self_contained(text):
        return identifiers(text)
    arguments = [*flags, *job.options.front_end, *job.header_flags(), "-E", "-P", "-dD"]
    return identifiers(text) | identifiers(run_clang(arguments, text, job.folder).output)
