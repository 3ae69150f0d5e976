"""HIP and CUDA-style source to IR. Host code is parsed only for the templates that it instantiates."""

import re
from contextlib import suppress
from dataclasses import replace

from explorer.compiler.clang import zig_folder
from explorer.compiler.diagnostics import HEADERS, errors_in, line_at
from explorer.compiler.front_end import Job, Translation, translate
from explorer.compiler.host_code import (
    declarations,
    template_kernels,
    template_uses,
    without,
    without_host_headers,
)
from explorer.compiler.includes import not_found, with_forward_slashes
from explorer.compiler.ir import SYMBOL, unescape
from explorer.compiler.source import Source, code_only
from explorer.errors import CompileError, Diagnostic, InputError
from explorer.textfiles import is_file, read_text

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
_MASKED_CALL = r"\b__(?:shfl\w*|ballot|any|all|match_any|reduce_\w+)_sync\b"
_CUDA_WARP_CALL = re.compile(rf"{_MASKED_CALL}|\btiled_partition\b")
_MASK_ARGUMENT = re.compile(rf"{_MASKED_CALL}\s*\(([^,]*),")
_WIDE_VALUE = re.compile(r"0x0*[1-9a-f][0-9a-f]{8,}|~0ul|-1u?l|\bUL+ONG_MAX|\bUINT64_MAX", re.I)
_TEMPLATE_NAME = re.compile(r"[\w:]+\s*<[\w\s:<>,+*/()&.-]*>")
_INSTANCE = "__explorer_instance_"
_MOST_ROUNDS = 12


def template_instance(kernel: str | None) -> str | None:
    """`kernel`, if it asks for a template to be instantiated."""
    if kernel is None or not kernel.rstrip().endswith(">"):
        return None
    if not _TEMPLATE_NAME.fullmatch(kernel.strip()):
        raise InputError(f"'{kernel}' is not a kernel's name. A template is named like gemm<float, 16>.")
    return " ".join(kernel.split())


def translate_hip(job: Job, instance: str | None) -> Translation:
    source = job.source
    lighter = without_host_headers(source.text)
    if lighter != source.text and not template_kernels(source.text):
        # Only a template needs the host code, and <iostream> alone takes longer than all the rest.
        with suppress(CompileError):
            return _translate(job, lighter, instance)[0]
    translation, skipped = _translate(job, source.text, instance)
    message = "host code is never run, and was left out where it does not compile: {}"
    notes = (
        replace(error, message=message.format(error.message), severity="warning") for error in skipped[:1]
    )
    return replace(translation, notes=(*translation.notes, *notes))


def _translate(job: Job, text: str, instance: str | None) -> tuple[Translation, list[Diagnostic]]:
    """The host's declarations that do not compile are left out, round by round. Also gives their errors."""
    source = job.source
    flags = _flags(job)
    templates = template_kernels(source.text)
    texts = {source.name: text}
    instances = [instance] if instance else []
    skipped: list[Diagnostic] = []
    causes: list[Diagnostic] = []  # errors in types and constants, which a kernel may need
    last_line = source.text.count("\n") + 2
    for _ in range(_MOST_ROUNDS):
        texts_now = texts | {source.name: texts[source.name] + _instantiations(instances)}
        translation = translate(job, flags, "#include <hip/hip_runtime.h>\n", texts_now)
        if translation.module:
            return _finished(job, translation, instance, templates, skipped), skipped
        errors = [found for found in translation.diagnostics if found.severity == "error"]
        own = [error for error in errors if error.file != source.name or error.line <= last_line]
        host_errors = _leave_out_host_code(job, texts, own, causes)
        refused = {instances[error.line - last_line - 1]: error for error in errors if error not in own}
        if host_errors:
            if not skipped:  # the launches may go with the host code, so name their kernels here
                instances += template_uses(source.text, templates)
            skipped += host_errors
        elif not own and instance in refused:
            raise CompileError(
                Diagnostic(f"cannot instantiate {instance}: {refused[instance].message}", source.name)
            )
        elif refused:
            instances = [name for name in instances if name == instance or name not in refused]
            if own and set(refused) == {instance}:
                break
        else:
            break
    missing = not_found(translation.includes.missing, source, "error")
    raise CompileError(*errors_in([*causes, *own], source), *missing)


def _flags(job: Job) -> list[str]:
    target = job.target
    flags = [*_FLAGS, f"--offload-arch={target.nearest_amdgcn.processor}"]
    for folder in (HEADERS / "cuda", *(zig_folder() / "lib" / name for name in STANDARD_HEADERS)):
        flags += ["-isystem", str(folder)]
    flags += [f"-D_LIBCPP_{setting}" for setting in _LIBCXX_SETTINGS]
    warp_size = 32 if _cuda_warp_call(job.source) else _wave_size(job)
    flags += [
        f"-D__WAVE_SIZE={_wave_size(job)}",
        f"-D__WARP_SIZE={warp_size}",
        f"-D__MOST_THREADS={job.most_threads}",
    ]
    if _is_cuda(job.source):
        flags += ["-D__CUDACC__", "-D__CUDA_ARCH__=700"]
    return [*flags, "-D__R600__", "-U__AMDGCN__"] if target.is_r600 else flags


def _wave_size(job: Job) -> int:
    modes = [option for option in job.options.back_end if "wavefrontsize" in option]
    return 32 if job.target.has_wave32 and modes[-1:] != ["-mwavefrontsize64"] else 64


def _is_cuda(source: Source) -> bool:
    code = code_only(source.text)
    if re.search(r"\bhip[A-Z_/]|\b_*HIP", code) or '"hip/' in source.text:
        return False
    return bool(
        source.name.lower().endswith((".cu", ".cuh"))
        or "cuda" in code.lower()
        or _CUDA_WARP_CALL.search(code)
    )


def _cuda_warp_call(source: Source) -> re.Match[str] | None:
    """The first call that shows the source to count on CUDA's warps of 32 lanes."""
    code = code_only(source.text)
    return _CUDA_WARP_CALL.search(code) if _is_cuda(source) and not _has_wide_mask(code) else None


def _has_wide_mask(code: str) -> bool:
    """Whether a warp call's mask, or what a name in it was set to, has more than 32 bits."""
    masks = set(_MASK_ARGUMENT.findall(code))
    for name in {name for mask in masks for name in re.findall(r"\b[A-Za-z_]\w*", mask)}:
        masks.update(re.findall(rf"#\s*define\s+{name}\b(.*)", code))
        masks.update(re.findall(rf"\b{name}\s*[={{]([^;]*)", code))
    return any(map(_WIDE_VALUE.search, masks))


def _instantiations(instances: list[str]) -> str:
    """One line each, after a blank one. Their values tell which symbol each spelling stands for."""
    lines = (f"__device__ auto {_INSTANCE}{index} = &{name};\n" for index, name in enumerate(instances))
    return "\n\n" + "".join(lines) if instances else ""


def _leave_out_host_code(
    job: Job, texts: dict[str, str], errors: list[Diagnostic], causes: list[Diagnostic]
) -> list[Diagnostic]:
    """Blanks, in `texts`, each host declaration that holds an error, and returns the first error of each."""
    handled = []
    for file in dict.fromkeys(error.file for error in errors):
        if file not in texts and not is_file(job.folder / file):
            continue
        text = texts[file] if file in texts else with_forward_slashes(read_text(job.folder / file))
        for declaration in declarations(text):
            inside = [error for error in errors if error.file == file and error.line in declaration.lines]
            if inside and not declaration.on_device:
                text = texts[file] = without(text, declaration)
                handled.append(inside[0])
                if not declaration.is_function:
                    causes.append(inside[0])
    return handled


def _finished(
    job: Job, translation: Translation, instance: str | None, templates: list[str], skipped: list[Diagnostic]
) -> Translation:
    source, module = job.source, translation.module
    assert module
    if skipped and not module.kernels and not templates:
        raise CompileError(
            *errors_in(skipped, source), *not_found(translation.includes.missing, source, "error")
        )
    notes = not_found(translation.includes.missing, source, "warning", "; the kernels do not need it")
    if "__emulated_shuffle" in module.text:
        message = f"shuffles are emulated through LDS: {job.target.processor} has no instruction for them"
        notes.append(_note(message, source, re.search(r"shfl", code_only(source.text))))
    if _wave_size(job) == 64 and (call := _cuda_warp_call(source)):
        notes.append(
            _note("this is CUDA source, so warpSize is 32 and each wave holds two warps", source, call)
        )
    requested = re.search(rf"(?m)^@{_INSTANCE}0 = .* ptr {SYMBOL}", module.text)
    return replace(
        translation,
        module=replace(module, text=re.sub(rf"(?m)^@(?:{_INSTANCE}|__hip_cuid).*\n", "", module.text)),
        notes=tuple(notes),
        names={unescape(requested[1]): instance} if instance and requested else {},
        templates=tuple(templates),
    )


def _note(message: str, source: Source, place: re.Match[str] | None) -> Diagnostic:
    return Diagnostic(message, source.name, line_at(source.text, place.start()) if place else 0, 0, "warning")
