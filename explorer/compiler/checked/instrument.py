"""Puts the checks into unoptimised IR, where arrays, `volatile` and atomics are still as the user wrote them.

Everything is inlined first, so that most pointers can be traced to their arrays without running the kernel.
A pointer into LDS carries its array's number instead, and the engine turns it into an offset at each access.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace

from explorer.compiler.back_end import Generated, generate
from explorer.compiler.checked.bounds import GAP, candidates, check_inner_indices, check_private, is_exact
from explorer.compiler.checked.instructions import LOCAL, VARIABLE, Instruction, Types, Value, typed
from explorer.compiler.checked.pointers import SYSTEM, UNKNOWN, Pointers
from explorer.compiler.checked.shared import FLAGGED_BARRIER, SharedChecks
from explorer.compiler.checked.sites import ARRAY_SHIFT, Array, Checks
from explorer.compiler.checked.unset import UnsetValues
from explorer.compiler.checked.writer import FAIL_IF, MARKER, Writer
from explorer.compiler.clang import run_clang
from explorer.compiler.front_end import Job
from explorer.compiler.ir import FUNCTION, Function, Module, unescape
from explorer.compiler.rewrite import with_everything_inlined, with_lines_only
from explorer.errors import CompileError, Diagnostic

_MOST_ARRAYS = 1 << 32 - ARRAY_SHIFT
_HELPER = re.compile(
    r"(?m)^define (?!.* amdgpu_kernel )(?:(?:dso_local|hidden|protected|internal|linkonce\w*|weak\w*) )*"
)
_CHECK = re.compile(rf"\t;;#ASMSTART\n\t{MARKER}(.*)\n\t;;#ASMEND\n")


def generate_checked(job: Job, module: Module) -> tuple[Generated, Callable[[str], str]]:
    """Labels stand for the checks, so that LLVM's assembler takes the text. The function puts them back."""
    module, checks = _inlined(job, module), Checks()
    text = _instrumented(module, checks, job.source.language == "opencl")
    generated = generate(job, with_lines_only(replace(module, text=text)), refuse_doubles=False)
    operands: list[str] = []

    def as_label(check: re.Match[str]) -> str:
        operands.append(check[1])
        return f".Lcheck{len(operands) - 1}:\n"

    def with_checks(listing: str) -> str:
        text = re.sub(r"(?m)^\.Lcheck(\d+):", lambda label: f"\tcheck {operands[int(label[1])]}", listing)
        return text + checks.line()

    return replace(generated, assembly=_CHECK.sub(as_label, generated.assembly)), with_checks


def _inlined(job: Job, module: Module) -> Module:
    def prepared(match: re.Match[str]) -> str:
        described = module.debug_node(match[1])
        if described and not module.is_ours(described):
            return match[0]
        text = re.sub(r"(?m)^ +#dbg_.*\n|,? !dbg !\d+", "", match[0])
        if job.source.language != "opencl":
            return text
        return re.sub(
            r"(?m)^(?=  call void @llvm.amdgcn.s.barrier)", f"  call void @{FLAGGED_BARRIER}()\n", text
        )

    text = with_everything_inlined(FUNCTION.sub(prepared, module.text))
    # What is printed is the timed run's business. Without flags, LLVM assumes nothing of an index.
    text = re.sub(r"call (?:noundef )?i32 \(ptr[^.]*\.\.\.\) @printf\(.*", "add i32 0, 0", text)
    text = re.sub(r"getelementptr (?:inbounds |nusw |nuw )+", "getelementptr ", text)
    text = _HELPER.sub("define internal ", text)  # so that none is left once it is inlined
    text = re.sub(r"(?m)^(define internal .*?) comdat(?:\([^)]*\))?", r"\1", text)
    text += f"\ndeclare void @{FLAGGED_BARRIER}() convergent\n"
    flags = [*job.target.flags, "-x", "ir", "-S", "-emit-llvm", "-O0", *job.options.back_end]
    outcome = run_clang(flags, text)
    if not outcome.succeeded:
        raise CompileError(Diagnostic(f"LLVM cannot inline its functions: {outcome.messages}"))
    plain: dict[str, str] = {}
    text = re.sub(
        r'%"[^"\n]*"(?=[ ,)\]>\n])',
        lambda name: plain.setdefault(name[0], f"%named.{len(plain)}"),
        outcome.output,
    )
    return replace(module, text=text)


def _instrumented(module: Module, checks: Checks, is_opencl: bool) -> str:
    types = Types(module.text)
    arrays = _local_variables(module, types, checks)
    used_arrays: dict[str, set[int]] = {}
    used_sites: dict[str, set[int]] = {}

    def rewrite(match: re.Match[str]) -> str:
        function = Function(match[1], unescape(match[2]), match[3])
        body = [Instruction.parse(line) for line in function.body.splitlines()]
        given, own = _parameters(function, checks)
        writer = Writer(module, types, checks, body, Pointers(body, given))
        _write_body(writer, arrays | own, is_opencl)
        starts = arrays | {name: own[root] for name, root in given.items() if root in own}
        used = used_arrays[function.symbol] = set(own.values())
        used_sites[function.symbol] = set(writer.sites.values())

        def as_start(name: re.Match[str]) -> str:
            if name[0] not in starts:
                return name[0]
            used.add(starts[name[0]])
            return f"inttoptr (i32 {2 * starts[name[0]] + 1 << ARRAY_SHIFT - 1} to ptr addrspace(3))"

        text = re.sub(r"[@%][\w.$-]+", as_start, "\n".join(writer.lines))
        return f"{function.header}\n{text}\n}}\n"

    text = FUNCTION.sub(rewrite, module.text)
    if len(checks.arrays) > _MOST_ARRAYS:
        raise CompileError(Diagnostic(f"it has more than {_MOST_ARRAYS - 1:,} local arrays"))
    helpers = [each.symbol for each in module.functions if not each.is_kernel]
    for kernel in module.kernels:
        for table, used in ((checks.kernel_arrays, used_arrays), (checks.kernel_sites, used_sites)):
            table[kernel.symbol] = sorted(set().union(*(used[each] for each in (kernel.symbol, *helpers))))
    return text + FAIL_IF


def _local_variables(module: Module, types: Types, checks: Checks) -> dict[str, int]:
    """Their numbers, by symbol."""
    numbers = {}
    for found in VARIABLE.finditer(module.text):
        if int(found[3]) == LOCAL:
            kind = types.variables[found[1]]
            shape, element_size = types.shape(kind)
            name = module.node(module.debug_node(found[4]).get("var")).get("name", found[1][1:])
            numbers[found[1]] = len(checks.arrays)
            checks.arrays.append(
                Array(name, 0 if "external" in found[2] else types.size(kind), element_size, shape)
            )
    return numbers


def _parameters(function: Function, checks: Checks) -> tuple[dict[str, str], dict[str, int]]:
    """The root of each, by register; and the numbers of those roots that are local arrays."""
    roots, arrays = {}, {}
    for position, text in enumerate(function.parameters):
        if text == "...":
            break
        parameter = typed(text)
        if not function.is_kernel or not parameter.type.startswith("ptr"):
            roots[parameter.name] = UNKNOWN
        else:
            roots[parameter.name] = SYSTEM if "byref(" in text else f"#{position}"
            if parameter.space == LOCAL:
                arrays[f"#{position}"] = len(checks.arrays)
                checks.arrays.append(Array("", argument=position))
    return roots, arrays


def _write_body(writer: Writer, arrays: Mapping[str, int], is_opencl: bool) -> None:
    shared, unset, pointers = SharedChecks(writer, arrays, is_opencl), UnsetValues(writer), writer.pointers
    accessed = [access.pointer for each in writer.body for access in each.accesses]
    padded = {
        alloca for each in accessed if not is_exact(writer, each) for alloca in candidates(writer, each)
    }
    unborn: list[str] = []
    for instruction in writer.body:
        if instruction.opcode == "alloca":
            kind = pointers.allocas[instruction.result]
            wide = f"{{ {kind}, [{GAP} x i8] }}" if instruction.result in padded else kind
            writer.lines.append(instruction.text.replace(f"alloca {kind}", f"alloca {wide}"))
            unset.allocate(instruction.result)
            unborn.append(instruction.result)
            continue
        if instruction.callee.startswith("llvm.lifetime.start"):
            unborn += pointers.private(instruction.operands[-1])
        while unborn and instruction.opcode not in ("", "addrspacecast"):
            # An undefined value would let the optimiser delete the code that uses it, checks and all.
            alloca = unborn.pop()
            size = writer.types.size(pointers.allocas[alloca])
            writer.add(
                f"call void @llvm.memset.p5.i32(ptr addrspace(5) {alloca}, i8 0, i32 {size}, i1 false)"
            )
            unset.begin_life(alloca)
        if instruction.callee.startswith("llvm.lifetime") or "#dbg_" in instruction.text:
            continue
        writer.turn_to(instruction)
        shared.note_ordering(instruction)
        unset.check_uses(instruction)
        text, offsets = _checked_accesses(writer, shared, instruction, arrays)
        if instruction.callee != FLAGGED_BARRIER:
            writer.lines.append(text)
        unset.follow(instruction, offsets)


def _checked_accesses(
    writer: Writer, shared: SharedChecks, instruction: Instruction, arrays: Mapping[str, int]
) -> tuple[str, dict[int, Value]]:
    """The instruction with its checked pointers; and the offsets of its private accesses, by position."""
    moved: dict[int, Value] = {}
    offsets = {}
    for access in instruction.accesses:
        pointer = access.pointer
        check_inner_indices(writer, access, _name(writer, pointer, arrays))
        if offset := check_private(writer, instruction, access):
            offsets[access.position] = offset
            if not writer.pointers.is_start_of_alloca(pointer):
                step = f"getelementptr i8, ptr addrspace(5) {writer.pointers.private(pointer)[0]}, {offset}"
                pointer = writer.compute("ptr addrspace(5)", step)
                if pointer.type != access.pointer.type:
                    pointer = writer.compute("ptr", f"addrspacecast {pointer} to ptr")
            moved[access.position] = pointer
        else:
            moved[access.position] = shared.check(instruction, access, moved.get(1))
    return instruction.with_operands(moved), offsets


def _name(writer: Writer, pointer: Value, arrays: Mapping[str, int]) -> str:
    """Of the one variable that it points into, or nothing."""
    root, *others = writer.pointers.roots(pointer) or [""]
    return "" if others else writer.names.get(root) or writer.checks.arrays[arrays.get(root, 0)].name
