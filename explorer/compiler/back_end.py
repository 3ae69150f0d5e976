"""IR to assembly."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from explorer.compiler.bit_tests import NO_PEEPHOLE, SHOW_COMPARES, tests_a_bit_both_ways
from explorer.compiler.clang import Outcome, run_clang
from explorer.compiler.diagnostics import errors_in, parse_messages
from explorer.compiler.divisions import TRIAL_FLAGS, has_divisions, marked_for_trial, with_exact_divisions
from explorer.compiler.front_end import Job
from explorer.compiler.ir import Function, Module
from explorer.compiler.r600.images import with_fetches_named, with_resource_numbers
from explorer.compiler.r600.late_miscompiles import without_late_r600_miscompiles
from explorer.compiler.r600.limits import explain_crash, explain_optimiser_crash, kernel_limits
from explorer.compiler.r600.literals import has_lost_literals, has_tables
from explorer.compiler.r600.miscompiles import r600_copy_flags, r600_precautions, without_r600_miscompiles
from explorer.compiler.r600.retarget import (
    has_dynamic_lds,
    to_r600,
    with_dynamic_lds_at,
    with_global_pointers,
    with_r600_symbols,
    with_volatile_hidden,
    with_volatile_restored,
)
from explorer.compiler.r600.retries import R600_RETRIES
from explorer.compiler.r600.returning import with_atomic_stand_ins, with_gds_stand_ins
from explorer.compiler.r600.returning_clauses import with_returning_clauses
from explorer.compiler.r600.sad import emit_with_sad, with_sad_stand_ins
from explorer.compiler.rewrite import with_everything_inlined, with_widening_hidden, without_functions
from explorer.compiler.shaders import as_shader, check_shader, with_exports_named
from explorer.compiler.structurizer import pause_flags, paused_ir, resume_flags, with_hoisting_blocked
from explorer.compiler.undefined import without_undefined_calls
from explorer.errors import CompileError, Diagnostic
from explorer.hardware.processors import Target

_NO_PASSES = ("-Xclang", "-disable-llvm-passes")
# An instruction made from two lines gets the first. Otherwise it gets none, or the kernel's opening brace.
_KEEP_LINES = ("-mllvm", "-pick-merged-source-locations")
_INFER_ADDRESS_SPACES = ("-mllvm", "-assume-default-is-flat-addrspace")  # r600 does not, unless told
_SHOW_MACHINE_CODE = ("-mllvm", "-print-after=r600cf")
_FOR_SHADERS = ("-target", "amdgcn--")  # HSA has kernels only
_FIXED_LDS = ("-mllvm", "-disable-promote-alloca-to-lds")
_CRASHED = re.compile(r"Cannot select|command failed")
_R600_LDS_DWORDS = re.compile(r"\.long\t166120\n\t\.long\t(\d+)\n.*?\.type\t([^,]+),@function", re.S)


@dataclass(frozen=True)
class Generated:
    assembly: str
    unbuilt: dict[str, list[Diagnostic]] = field(default_factory=dict)  # by symbol
    optimised: str = ""  # the IR that it was made from


class _Crash(Exception):
    def __init__(self, culprits: dict[str, list[Diagnostic]]) -> None:
        self.culprits = culprits


def generate(job: Job, ir: str, refuse_doubles: bool) -> Generated:
    """Kernels that are beyond LLVM are left out, so that the file's others still run."""
    crashed: dict[str, list[Diagnostic]] = {}
    while True:
        for flags in ((), *R600_RETRIES * job.target.is_r600):
            try:
                generated = _attempt(job, ir, flags, set(crashed), refuse_doubles)
            except _Crash as crash:
                culprits = crash.culprits
            else:
                return replace(generated, unbuilt=crashed | generated.unbuilt)
        crashed |= culprits


def _attempt(
    job: Job, ir: str, flags: tuple[str, ...], left_out: set[str], refuse_doubles: bool
) -> Generated:
    target, is_hip = job.target, job.source.language == "hip"
    if target.is_r600 and not flags:  # every retry includes them
        flags = r600_precautions(ir)
    module = _optimise(job, without_functions(ir, left_out), flags)
    if target.is_r600:
        text = with_sad_stand_ins(with_gds_stand_ins(with_resource_numbers(module.text)))
        module = Module(text, job.source.name)
    kernels = module.kernels
    if job.shader and kernels:
        check_shader(module, job.shader.stage)
    unbuilt = {}
    if not target.has_flat_addresses:
        limits = {kernel.symbol: kernel_limits(module, kernel, target, refuse_doubles) for kernel in kernels}
        unbuilt = {symbol: found for symbol, found in limits.items() if found}
    if len(unbuilt) == len(kernels):
        return Generated("", unbuilt)
    module = Module(without_functions(module.text, unbuilt), job.source.name)
    module, incomplete = without_undefined_calls(module, bool(job.shader))
    unbuilt |= incomplete
    lacks_flat = job.has_generic_pointers and not target.has_flat_addresses
    ir = _with_divisions_mended(job, with_global_pointers(module.text) if lacks_flat else module.text)
    if flags:
        ir = with_widening_hidden(ir)
    if target.is_r600:
        ir, flags = with_atomic_stand_ins(without_r600_miscompiles(ir)), flags + r600_copy_flags(ir)
    if is_hip and target.is_r600:
        ir = to_r600(ir)
        if has_dynamic_lds(ir):  # a first pass tells how much static LDS it must follow
            flags += _FIXED_LDS
            static = _R600_LDS_DWORDS.findall(_emit(job, module, ir, flags))
            ir = with_dynamic_lds_at(ir, {symbol: 4 * int(dwords) for dwords, symbol in static})
    elif lacks_flat and target.is_r600:
        ir = with_r600_symbols(ir)
    if not target.is_r600:
        return Generated(_emit(job, module, ir, flags), unbuilt, module.text)
    assembly = emit_with_sad(ir, partial(_emit, job, module, flags=flags))
    return Generated(with_returning_clauses(assembly), unbuilt, module.text)


def _optimise(job: Job, ir: str, flags: tuple[str, ...]) -> Module:
    target = job.target
    lacks_flat = job.has_generic_pointers and not target.has_flat_addresses
    if target.is_r600:  # its slots are filled from scalar code, and some vectors crash it
        flags += ("-fno-slp-vectorize", "-fno-vectorize")
    if target.is_r600 or lacks_flat:
        ir = with_everything_inlined(ir)
    if lacks_flat:
        ir = with_volatile_hidden(ir)
    if job.source.language == "hip":
        target = target.nearest_amdgcn
    elif lacks_flat and target.is_r600:
        flags += _INFER_ADDRESS_SPACES
    flags = ("-emit-llvm", "-mllvm", "-amdgpu-internalize-symbols", *flags)
    optimise = partial(_clang, job, target, flags=flags)
    if not (outcome := optimise(ir)).succeeded:
        module = Module(ir, job.source.name)
        if _CRASHED.search(outcome.messages) and module.kernels:
            culprits = _culprits(module, ir, optimise, outcome)
            raise _Crash({each.symbol: [explain_optimiser_crash(module, each)] for each in culprits})
        raise _refusal(job, outcome)
    return Module(with_volatile_restored(outcome.output) if lacks_flat else outcome.output, job.source.name)


def _with_divisions_mended(job: Job, ir: str) -> str:
    if not has_divisions(ir, job.options.level):
        return ir
    flags = (*_NO_PASSES, *TRIAL_FLAGS, "-O1")
    trial = _clang(job, job.target.nearest_amdgcn, marked_for_trial(ir), flags)
    if not trial.succeeded:
        raise _refusal(job, trial)
    return with_exact_divisions(ir, trial.output, job.target.is_r600, job.options.level)


def _emit(job: Job, module: Module, ir: str, flags: tuple[str, ...]) -> str:
    """`module` is `ir` as the optimiser left it."""

    def is_unfinished(outcome: Outcome) -> bool:
        return job.target.is_r600 and outcome.output.count("\tCF_END") < len(module.kernels)

    flags += _SHOW_MACHINE_CODE * (
        job.target.is_vliw4 or (job.target.is_r600 and (has_tables(ir) or bool(job.shader)))
    )
    outcome = _select_instructions(job, ir, flags)
    if outcome.succeeded and is_unfinished(outcome):
        # LLVM does not finish an r600 kernel that ends in a barrier, unless something follows it.
        ir = re.sub(r"(?m)^(?=  ret void)", '  call void asm sideeffect "", ""()\n', ir)
        outcome = _select_instructions(job, ir, flags)
    if outcome.succeeded and not is_unfinished(outcome):
        assembly = _with_store_widths(outcome)
        return with_fetches_named(with_exports_named(assembly, outcome.messages) if job.shader else assembly)
    if job.target.is_r600 or _CRASHED.search(outcome.messages):
        culprits = _culprits(module, ir, partial(_select_instructions, job, flags=flags), outcome)
        raise _Crash(
            {each.symbol: [explain_crash(module, each, job.target, said)] for each, said in culprits.items()}
        )
    raise _refusal(job, outcome)


def _select_instructions(job: Job, ir: str, flags: tuple[str, ...]) -> Outcome:
    """Runs the back end. Where it would go wrong, it is paused half way and its IR is mended."""
    target, flags = job.target, (*_NO_PASSES, *flags)
    if job.shader and " amdgpu_kernel " in ir:
        ir, flags = as_shader(ir, job.shader, target), flags + _FOR_SHADERS * (not target.is_r600)
    if " label %" in ir or target.is_r600:
        paused = _clang(job, target, ir, (*flags, *pause_flags(target)))
        if not paused.succeeded:
            return paused
        halfway = paused_ir(paused.output)
        mended = without_late_r600_miscompiles(halfway) if target.is_r600 else halfway
        if (mended := with_hoisting_blocked(mended)) != halfway:
            ir, flags = mended, (*flags, *resume_flags(target))
    outcome = _clang(job, target, ir, flags)
    may_be_wrong = "\ts_bitcmp" in outcome.output
    if may_be_wrong and tests_a_bit_both_ways(_clang(job, target, ir, flags + SHOW_COMPARES).messages):
        outcome = _clang(job, target, ir, flags + NO_PEEPHOLE)
    return replace(outcome, succeeded=False) if has_lost_literals(outcome.messages) else outcome


def _with_store_widths(outcome: Outcome) -> str:
    """Cayman's 64-bit and 128-bit stores print alike; the machine code that LLVM logged tells them apart."""
    widths = iter(re.findall(r"RAT_STORE_DWORD(64|128)", outcome.messages))
    suffixes = {"64": ".XY", "128": ".XYZW", None: ""}
    return re.sub(
        r"STORE_DWORD T\d+(?=,)", lambda store: store[0] + suffixes[next(widths, None)], outcome.output
    )


def _culprits(
    module: Module, ir: str, build: Callable[[str], Outcome], outcome: Outcome
) -> dict[Function, str]:
    """The kernels that fail alone, with LLVM's messages; all of them, if that does not tell."""
    symbols = {kernel.symbol for kernel in module.kernels}
    failures = {}
    for kernel in module.kernels if len(symbols) > 1 else ():
        if not (alone := build(without_functions(ir, symbols - {kernel.symbol}))).succeeded:
            failures[kernel] = alone.messages
    return failures or dict.fromkeys(module.kernels, outcome.messages)


def _clang(job: Job, target: Target, ir: str, flags: tuple[str, ...]) -> Outcome:
    options = job.options
    return run_clang(
        [*target.flags, "-x", "ir", "-S", options.level, *options.back_end, *_KEEP_LINES, *flags], ir
    )


def _refusal(job: Job, outcome: Outcome) -> CompileError:
    return CompileError(*errors_in(parse_messages(outcome.messages, job.source), job.source))
