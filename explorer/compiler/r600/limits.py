"""Valid code that LLVM cannot build for an old chip, found in optimised IR and given its line."""

import re
from collections.abc import Iterator
from dataclasses import replace

from explorer.compiler.ir import CALL, Function, Module, unescape
from explorer.compiler.r600.miscompiles import has_loop_with_two_entries
from explorer.compiler.r600.returning import can_return
from explorer.errors import Diagnostic
from explorer.hardware.processors import Target

DOUBLES = "double-precision arithmetic"
_ATOMIC = re.compile(r"^ *(%\S+) = (?:atomicrmw|cmpxchg) [a-z_ ]*ptr addrspace\(1\).*", re.M)
_R600_LIMITS = (
    (DOUBLES, r"^ *%\S+ = (?!load|phi|select|bitcast|getelementptr|alloca|\w+element|shuffle).*\bdouble\b.*"),
    ("an atomic operation on floats", r"^.* atomicrmw (?:volatile )?f.*"),
    (
        "an image or a sampler that is not one of the kernel's own arguments",
        r"^.*call .*@__r600_(?:sample|load|store)\(.*",
    ),
    ("printf", r"^.*call .*@printf\(.*"),
    ("a ballot or a vote across the wave", r"^.*call .*@llvm\.amdgcn\.ballot.*"),
    ("a builtin of later GPUs", r"^.*call .*@llvm\.amdgcn\.(?!ballot|(?:s|wave)\.barrier).*"),
)
_FLAT_ACCESS = re.compile(
    r"^.*\b(?:load|store|atomicrmw|cmpxchg|llvm\.mem\w+)\b.*\bptr (?!addrspace\().*", re.M
)
_INDIRECT_CALL = re.compile(r'^.*\bcall [^@"\n]*%[\w.]+\(.*', re.M)
_CAST_TO_FLAT = re.compile(r"addrspacecast \(?ptr addrspace\([35]\) .* to ptr(?! addrspace\()")


def limit_message(what: str, target: Target) -> str:
    return (
        f"LLVM cannot build {what} for {target.processor}. "
        "This limit is the compiler's: the source is valid, so try another GPU."
    )


def front_end_limits(errors: list[Diagnostic], target: Target) -> list[Diagnostic]:
    """The first error of each kind, reworded."""
    first: dict[str, Diagnostic] = {}
    for error in errors:
        if re.search(r"double|fp64", error.message):
            first.setdefault(DOUBLES, error)
        elif re.search(r"'half\d*'|fp16", error.message):
            first.setdefault("half-precision arithmetic", error)
    first = first or {f"this line ({errors[0].message})": errors[0]}
    return [replace(error, message=limit_message(what, target)) for what, error in first.items()]


def kernel_limits(module: Module, kernel: Function, target: Target, refuse_doubles: bool) -> list[Diagnostic]:
    """The first use of each thing that stops this kernel. Its calls must have been inlined.

    Doubles may be copied, unless `refuse_doubles`.
    """
    first: dict[str, str] = {}
    for what, instruction in _obstacles(module, kernel, target):
        first.setdefault(what, instruction)
    if refuse_doubles and (match := re.search(r".*\bdouble\b.*", kernel.body)):
        first.setdefault(DOUBLES, match[0])
    if "printf" in first:  # its floats are passed as doubles
        first.pop(DOUBLES, None)
    return [
        replace(module.diagnostic(limit_message(what, target), kernel, line), kind=what)
        for what, line in first.items()
    ]


def explain_crash(module: Module, kernel: Function, target: Target, messages: str) -> Diagnostic:
    """Where the back end gave up, if it says so; otherwise at the kernel."""
    refused = re.search(
        r"Cannot select: (?:intrinsic %(\S+)|.*? = (\w+))(?:.*?<stdin>:(\d+):(\d+))?", messages
    )
    if refused:
        what = f"the operation '{refused[1] or refused[2]}'"
    elif target.is_r600 and "= alloca " in kernel.body:
        what = "this kernel (one cause: private arrays must fit in about 120 registers)"
    else:
        what = "this kernel"
    error = module.diagnostic(limit_message(what, target), kernel)
    if refused and refused[3]:
        return replace(error, file=module.file_name, line=int(refused[3]), column=int(refused[4]))
    return error


def explain_optimiser_crash(module: Module, kernel: Function) -> Diagnostic:
    message = "LLVM's optimiser crashed on this kernel. The source is valid, so try another -O level."
    return module.diagnostic(message, kernel)


def _obstacles(module: Module, kernel: Function, target: Target) -> Iterator[tuple[str, str]]:
    if _CAST_TO_FLAT.search(kernel.body) and (access := _FLAT_ACCESS.search(kernel.body)):
        yield "a pointer that may lead to more than one of global, shared and private memory", access[0]
    if call := _INDIRECT_CALL.search(kernel.body):
        yield "a call through a function pointer", call[0]
    if not target.is_r600:
        return
    for what, pattern in _R600_LIMITS:
        if match := re.search(pattern, kernel.body, re.M):
            yield what, match[0]
    if has_loop_with_two_entries(kernel.body):  # LLVM would accept it, and build something else
        yield "a jump into the middle of a loop", ""
    for atomic in _ATOMIC.finditer(kernel.body):
        is_used = len(re.findall(rf"{re.escape(atomic[1])}(?![\w.])", kernel.body)) > 1
        if is_used and not can_return(atomic[0]):
            yield "this kind of global atomic operation, whose result is used,", atomic[0]
    defined = {function.symbol for function in module.functions}
    for call in CALL.finditer(kernel.body):
        if unescape(call[1]) in defined:
            yield "a recursive call", call[0]
