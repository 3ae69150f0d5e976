"""HIP and CUDA-style source to IR. Host code is parsed only for the templates that it instantiates."""

import re
from contextlib import suppress
from dataclasses import replace

from explorer.compiler.bfloat16 import with_bfloat16_rounded
from explorer.compiler.clang import zig_folder
from explorer.compiler.diagnostics import HEADERS, errors_in, line_at
from explorer.compiler.dialect import Dialect, dialect_of
from explorer.compiler.front_end import Job, Translation, translate
from explorer.compiler.host_code import without_host_headers
from explorer.compiler.includes import find_headers
from explorer.compiler.ir import SYMBOL, unescape
from explorer.compiler.left_out import LeftOut
from explorer.compiler.rewrite import without_functions
from explorer.compiler.signatures import kernel_names
from explorer.compiler.source import code_only
from explorer.compiler.templates import template_kernels, template_uses
from explorer.compiler.unsupported import explained, is_unsupported, missing_headers
from explorer.errors import CompileError, Diagnostic

# The host is always 64-bit Linux, so that `long` and the standard headers are the same on every machine.
_FLAGS = (
    *("-x", "hip", "--cuda-device-only", "-nogpuinc", "-nogpulib", "-nostdinc", "-std=c++17"),
    *("-target", "x86_64-linux-musl", "-fno-builtin-printf", "-fuse-cuid=none"),
    *("-Wno-c++11-narrowing", "-Wno-register", "-Wno-unused-result"),
)
STANDARD_HEADERS = (
    "libcxx/include",
    "include",
    "libc/include/x86_64-linux-musl",
    "libc/include/generic-musl",
)
_LIBCXX_SETTINGS = (
    *("ABI_VERSION=1", "ABI_NAMESPACE=__1", "HAS_MUSL_LIBC", "HAS_VENDOR_AVAILABILITY_ANNOTATIONS=0"),
    *("HAS_THREADS", "HAS_MONOTONIC_CLOCK", "HAS_TERMINAL", "HAS_FILESYSTEM", "HAS_RANDOM_DEVICE"),
    *("HAS_LOCALIZATION", "HAS_UNICODE", "HAS_WIDE_CHARACTERS", "PSTL_BACKEND_SERIAL"),
    "HARDENING_MODE=_LIBCPP_HARDENING_MODE_NONE",
    "ASSERTION_SEMANTIC_DEFAULT=_LIBCPP_ASSERTION_SEMANTIC_IGNORE",
)
_INSTANCE = "__explorer_instance_"
_MOST_ROUNDS = 12


def translate_hip(job: Job, instance: str | None) -> Translation:
    source, dialect = job.source, dialect_of(job)
    lighter = without_host_headers(source.text)
    headers = find_headers(source.text, job.search_path, source.folder).values()
    if lighter != source.text and not any(map(template_kernels, [source.text, *headers])):
        # Only a template needs the host code, and <iostream> alone takes longer than all the rest.
        with suppress(CompileError):
            translation, _ = _translate(job, dialect, lighter, instance)
            if not translation.unbuilt:
                return translation
    translation, skipped = _translate(job, dialect, source.text, instance)
    message = "host code is never run, and was left out where it does not compile: {}"
    notes = (
        replace(error, message=message.format(error.message), severity="warning") for error in skipped[:1]
    )
    return replace(translation, notes=(*translation.notes, *notes))


def _translate(
    job: Job, dialect: Dialect, text: str, instance: str | None
) -> tuple[Translation, list[Diagnostic]]:
    """Declarations that do not compile are left out, round by round. Also gives the host's errors."""
    source = job.source
    flags = hip_flags(job, dialect)
    templates = template_kernels(source.text)
    left_out = LeftOut(job, {source.name: text})
    instances = [instance] if instance else []
    last_line = source.text.count("\n") + 2
    lacks_something = False  # a header or a feature; otherwise an error in device code stops the whole file
    for _ in range(_MOST_ROUNDS):
        texts = left_out.texts | {source.name: left_out.texts[source.name] + _instantiations(instances)}
        translation = translate(job, flags, "#include <hip/hip_runtime.h>\n", texts, precompile=True)
        if translation.module:
            return _finished(job, dialect, translation, instance, left_out), left_out.host_errors
        errors = [found for found in translation.diagnostics if found.severity == "error"]
        own = [error for error in errors if error.file != source.name or error.line <= last_line]
        refused = {instances[error.line - last_line - 1]: error for error in errors if error not in own}
        lacks_something |= bool(translation.includes.missing) or any(map(is_unsupported, own))
        had_host_errors = bool(left_out.host_errors)
        if left_out.leave_out_host_code(own):
            if not had_host_errors:  # the launches may go with the host code, so name their kernels here
                instances += template_uses(source.text, list(templates))
        elif instance and not own and instance in refused:
            name = instance.partition("<")[0].strip()
            if name in left_out.kernels:
                own = left_out.kernels[name]
                break
            cause, example = refused[instance].message, templates.get(name.split("::")[-1], instance)
            if _INSTANCE in cause:
                cause = "the arguments do not fit" + f"; name it like {example}" * (example != instance)
            raise CompileError(Diagnostic(f"cannot instantiate {instance}: {cause}", source.name))
        elif set(refused) - {instance}:
            instances = [name for name in instances if name == instance or name not in refused]
        elif not (lacks_something and left_out.leave_out_device_code(own)):
            break
    raise CompileError(*_reasons(job, translation, [*left_out.causes, *own]))


def _reasons(job: Job, translation: Translation, errors: list[Diagnostic]) -> tuple[Diagnostic, ...]:
    missing = missing_headers(translation.includes.missing, job.source, "error")
    return (*explained(errors_in(errors, job.source)), *missing)


def hip_flags(job: Job, dialect: Dialect) -> list[str]:
    target = job.target
    flags = [*_FLAGS, f"--offload-arch={target.nearest_amdgcn.processor}"]
    for folder in (HEADERS / "cuda", *(zig_folder() / "lib" / name for name in STANDARD_HEADERS)):
        flags += ["-isystem", str(folder)]
    flags += [f"-D_LIBCPP_{setting}" for setting in _LIBCXX_SETTINGS]
    flags += [f"-D__WAVE_SIZE={job.wave_size}", f"-D__MOST_THREADS={job.most_threads}"]
    if dialect.is_cuda:
        flags += ["-D__CUDACC__", "-D__CUDA_ARCH__=700"]
    if dialect.has_cuda_warps:
        flags.append("-D__CUDA_WARPS")
    if dialect.calls_device_library:
        flags.append("-D__DEVICE_LIBRARY")
    if dialect.libraries:
        # They pass on results that only some lanes have set. clang would take it that every lane has, and
        # drop the branch that keeps the others out.
        flags += ["-D__ROCM_LIBRARIES", "-Xclang", "-no-enable-noundef-analysis"]
    if "rocwmma" in dialect.libraries:  # our half is the compiler's own type, which it knows as float16_t
        flags += ["-D__ROCWMMA", "-DHIP_NO_HALF", "-isystem", str(HEADERS / "rocwmma")]
    return [*flags, "-D__R600__", "-U__AMDGCN__"] if target.is_r600 else flags


def _instantiations(instances: list[str]) -> str:
    """One line each, after a blank one. Their values tell which symbol each spelling stands for."""
    lines = (f"__device__ auto {_INSTANCE}{index} = &{name};\n" for index, name in enumerate(instances))
    return "\n\n" + "".join(lines) if instances else ""


def _finished(
    job: Job, dialect: Dialect, translation: Translation, instance: str | None, left_out: LeftOut
) -> Translation:
    source, module = job.source, translation.module
    assert module
    requested = re.search(rf"(?m)^@{_INSTANCE}0 = .* ptr {SYMBOL}", module.text)
    names = {unescape(requested[1]): instance} if instance and requested else {}
    lost = left_out.kernels_in(module)
    errors = left_out.kernels | {(kernel_names(module) | names)[symbol]: lost[symbol] for symbol in lost}
    templates = template_kernels(source.text)
    if len(module.kernels) == len(lost) and (errors or not templates):
        reasons = [error for found in errors.values() for error in found]
        if reasons := [*left_out.causes, *reasons] if reasons else left_out.host_errors:
            raise CompileError(*_reasons(job, translation, reasons))
    unbuilt = {name: _reasons(job, translation, [*left_out.causes, *found]) for name, found in errors.items()}
    text = re.sub(rf"(?m)^@(?:{_INSTANCE}|__hip_cuid).*\n", "", module.text)
    text = with_bfloat16_rounded(text, job.target)
    translation = replace(
        translation,
        module=replace(module, text=without_functions(text, lost) if lost else text),
        names=names,
        templates=tuple(templates.values()),
        unbuilt=unbuilt,
    )
    return replace(translation, notes=_notes(job, dialect, translation))


def _notes(job: Job, dialect: Dialect, translation: Translation) -> tuple[Diagnostic, ...]:
    source = job.source
    assert translation.module
    remark = (
        f"; {', '.join(translation.unbuilt)} cannot run"
        if translation.unbuilt
        else "; the kernels do not need it"
    )
    notes = missing_headers(translation.includes.missing, source, "warning", remark)
    if "__emulated_shuffle" in translation.module.text:
        message = f"shuffles are emulated through LDS: {job.target.processor} has no instruction for them"
        place = code_only(source.text).find("shfl")
        notes.append(
            Diagnostic(message, source.name, line_at(source.text, place) if place >= 0 else 0, 0, "warning")
        )
    if dialect.has_cuda_warps and job.wave_size == 64:
        message = "this is CUDA source, so warpSize is 32 and each wave holds two warps"
        notes.append(Diagnostic(message, source.name, dialect.warp_line, 0, "warning"))
    return tuple(notes)
