"""IR to assembly."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from explorer.compiler.clang import Outcome, run_clang
from explorer.compiler.diagnostics import errors_in, parse_messages
from explorer.compiler.front_end import Job
from explorer.compiler.ir import Module, unescape
from explorer.compiler.limits import CALL, kernel_limits, limit_message
from explorer.compiler.retarget import (
    has_dynamic_lds,
    to_r600,
    with_dynamic_lds_at,
    with_global_pointers,
    with_volatile_hidden,
    with_volatile_restored,
)
from explorer.compiler.rewrite import with_everything_inlined, without_functions
from explorer.compiler.target import Target
from explorer.errors import CompileError, CompilerLimitError, Diagnostic

_NO_PASSES = ("-Xclang", "-disable-llvm-passes")
_FILE_DIRECTIVE = re.compile(r"^.*\basm\b.*\.(?:incbin|include)\b.*", re.M | re.I)
_FIXED_LDS = ("-mllvm", "-disable-promote-alloca-to-lds")
_R600_LDS_DWORDS = re.compile(r"\.long\t166120\n\t\.long\t(\d+)\n.*?\.type\t([^,]+),@function", re.S)
# Each avoids a crash in LLVM's r600 back end. They are tried in turn, as each costs speed.
_R600_RETRIES = (
    "-disable-promote-alloca-to-vector",
    "-amdgpu-load-store-vectorizer=0",
    "-enable-misched=0",
)


@dataclass(frozen=True)
class Generated:
    assembly: str
    unbuilt: dict[str, list[Diagnostic]] = field(default_factory=dict)  # by symbol


def generate(job: Job, ir: str, refuse_doubles: bool) -> Generated:
    """Kernels that meet a known limit of LLVM's are left out, so that the file's others still run."""
    target = job.target
    if match := _FILE_DIRECTIVE.search(ir):
        place = Module(ir, job.source.name).debug_node(match[0])
        message = "inline assembly may not read files"
        raise CompileError(Diagnostic(message, job.source.name, int(place.get("line", 0))))
    module = _optimise(job, ir)
    ir, unbuilt = module.text, {}
    if not target.has_flat_addresses:
        limits = {
            kernel.symbol: kernel_limits(module, kernel, target, refuse_doubles) for kernel in module.kernels
        }
        unbuilt = {symbol: found for symbol, found in limits.items() if found}
        if unbuilt and len(unbuilt) == len(limits):
            return Generated("", unbuilt)
        ir = without_functions(ir, unbuilt)
        if job.source.language == "hip":
            ir = with_global_pointers(ir)
    _check_calls(Module(ir, job.source.name))
    if not target.is_r600:
        return Generated(_checked(job, _clang(job, target, ir, _NO_PASSES)), unbuilt)
    ir = to_r600(ir) if job.source.language == "hip" else ir
    if has_dynamic_lds(ir):  # a first pass tells how much static LDS it must follow
        job = replace(job, options=replace(job.options, back_end=(*job.options.back_end, *_FIXED_LDS)))
        static = _R600_LDS_DWORDS.findall(_generate_r600(job, ir, module))
        ir = with_dynamic_lds_at(ir, {symbol: 4 * int(dwords) for dwords, symbol in static})
    return Generated(_generate_r600(job, ir, module), unbuilt)


def _optimise(job: Job, ir: str) -> Module:
    target = job.target
    lacks_flat = job.source.language == "hip" and not target.has_flat_addresses
    if target.is_r600 or lacks_flat:
        ir = with_everything_inlined(ir)
    if lacks_flat:
        ir, target = with_volatile_hidden(ir), target.nearest_amdgcn
    ir = _checked(job, _clang(job, target, ir, ["-emit-llvm", "-mllvm", "-amdgpu-internalize-symbols"]))
    return Module(with_volatile_restored(ir) if lacks_flat else ir, job.source.name)


def _clang(job: Job, target: Target, ir: str, flags: Sequence[str]) -> Outcome:
    options = job.options
    return run_clang([*target.flags, "-x", "ir", "-S", options.level, *options.back_end, *flags], ir)


def _checked(job: Job, outcome: Outcome) -> str:
    if outcome.succeeded:
        return outcome.output
    if match := re.search(r"Cannot select: (?:intrinsic %(\S+))?", outcome.messages):
        what = match[1] or "an operation in this source"
        raise CompilerLimitError(Diagnostic(limit_message(what, job.target), job.source.name))
    raise CompileError(*errors_in(parse_messages(outcome.messages, job.source), job.source))


def _check_calls(module: Module) -> None:
    """LLVM would leave an undefined function to a linker, and there is none."""
    defined = {function.symbol for function in module.functions}
    errors: dict[str, Diagnostic] = {}
    for function in module.functions:
        for call in CALL.finditer(function.body):
            symbol = unescape(call[1])
            if symbol not in defined and not symbol.startswith("llvm.") and " asm " not in call[0]:
                declaration = re.search(rf"(?m)^declare .*@{re.escape(call[1])}\(", module.text)
                name = module.debug_node(declaration[0] if declaration else "").get("name", symbol)
                message = f"'{name}' is declared but never defined"
                errors.setdefault(symbol, module.diagnostic(message, function, call[0]))
    if errors:
        raise CompileError(*errors.values())


def _generate_r600(job: Job, ir: str, module: Module) -> str:
    kernels = len(Module(ir, job.source.name).kernels)
    for retries in ((), *((flag,) for flag in _R600_RETRIES), _R600_RETRIES):
        flags = [*_NO_PASSES, *(word for flag in retries for word in ("-mllvm", flag))]
        outcome = _clang(job, job.target, ir, flags)
        if outcome.succeeded and outcome.output.count("\tCF_END") < kernels:
            # LLVM leaves a kernel that ends in a barrier unfinished, unless something follows it.
            padded = re.sub(r"(?m)^(?=  ret void)", '  call void asm sideeffect "", ""()\n', ir)
            outcome = _clang(job, job.target, padded, flags)
        if outcome.succeeded and outcome.output.count("\tCF_END") >= kernels:
            return outcome.output
    raise CompilerLimitError(_explain_r600_failure(job, module, outcome))


def _explain_r600_failure(job: Job, module: Module, outcome: Outcome) -> Diagnostic:
    named = [kernel for kernel in module.kernels if re.search(rf"\b{kernel.symbol}\b", outcome.messages)]
    kernel = (named or module.kernels)[0]
    if re.search(r"= alloca ", kernel.body):
        what = "this kernel (private arrays must fit in about 120 registers)"
    elif match := re.search(r"Cannot select: .*? = (\w+)", outcome.messages):
        what = f"this kernel's '{match[1]}' operation"
    else:
        what = "this kernel"
    return module.diagnostic(limit_message(what, job.target), kernel)
