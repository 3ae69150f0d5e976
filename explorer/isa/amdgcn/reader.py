"""amdgcn text to a Program."""

import re
from dataclasses import replace
from itertools import accumulate

from explorer.compiler.listing import Signature
from explorer.isa.amdgcn.descriptor import Descriptor, shader_fields
from explorer.isa.amdgcn.families import lower
from explorer.isa.amdgcn.hazards import missing_waits
from explorer.isa.amdgcn.operands import REGISTER, Context
from explorer.isa.amdgcn.syntax import Line
from explorer.isa.assembly import Assembly, Statement
from explorer.isa.lowering import UnreadableError
from explorer.isa.program import Action, Instruction, Program

_NEVER_FALLS_THROUGH = (
    "s_endpgm",
    "s_branch",
    "s_setpc_b64",
    "s_trap",
)  # a trap ends the run, so its handler is dead
_NAME = re.compile(r"[\w.$]+")


def read_amdgcn(assembly: Assembly, signature: Signature) -> Program:
    target = assembly.listing.target
    heading = Statement(signature.symbol, 1, signature.line)
    fields = (
        shader_fields(signature, target) if signature.stage else assembly.descriptors.get(signature.symbol)
    )
    if fields is None or signature.symbol not in assembly.labels:
        raise assembly.refusal([(heading, "the kernel needs both a label and an .amdhsa_kernel descriptor")])
    kept = _reachable(assembly, signature.symbol)
    statements = [assembly.statements[index] for index in kept]
    position = {index: pc for pc, index in enumerate(kept)} | {len(assembly.statements): len(kept)}
    label_pcs = {label: position[index] for label, index in assembly.labels.items() if index in position}
    parsed = [[Line.parse(half) for half in each.text.split("::", 1) if half.strip()] for each in statements]
    addresses = [0, *accumulate(lines[0].size(target) if lines else 0 for lines in parsed)]

    try:
        descriptor = Descriptor(fields, assembly.assigned, target)
        resources = descriptor.resources(_highest_registers(statements))
        entry = descriptor.entry(label_pcs[signature.symbol])
    except UnreadableError as error:
        raise assembly.refusal([(heading, str(error))]) from None
    vgprs = max(resources.vgprs, entry.local_id_rows)
    rows = vgprs + resources.accumulation_vgprs
    context = Context(target, resources.wave_size, vgprs, rows, assembly.assigned)
    data = assembly.data
    instructions, problems = [], []
    for pc, (statement, lines) in enumerate(zip(statements, parsed, strict=True)):
        instruction = statement.instruction()
        instruction.address, context.next_address = addresses[pc : pc + 2]
        context.begin(instruction)
        context.branch_label, context.symbols = "", set()
        try:
            lower(context, lines)
            for symbol in context.symbols:
                if (name := symbol.removesuffix("@got")) not in label_pcs and name not in data:
                    raise UnreadableError(f"'{name}' is not defined")
            if context.branch_label:
                if context.branch_label not in label_pcs:
                    raise UnreadableError(f"there is no label '{context.branch_label}'")
                instruction.target = label_pcs[context.branch_label]
        except UnreadableError as error:
            problems.append((statement, str(error)))
        except (IndexError, OverflowError, TypeError, ValueError):
            problems.append((statement, "its operands are malformed"))
        instructions.append(instruction)
    if problems:
        raise assembly.refusal(problems)
    if _can_run_off_the_end(instructions):
        instructions.append(Instruction("(end of the listing)", "", 0, 0, addresses[-1], action=Action.TRAP))

    labels = {label: addresses[pc] for label, pc in label_pcs.items()}
    program = Program(
        assembly.listing,
        signature,
        tuple(instructions),
        resources,
        entry,
        rows,
        tuple(context.constants),
        data,
        labels,
        64,
    )
    if not assembly.listing.from_assembly:
        return program
    hazards = missing_waits(instructions, entry.instruction)
    return replace(program, warnings=tuple(program.locate(pc, message, "warning") for pc, message in hazards))


def _can_run_off_the_end(instructions: list[Instruction]) -> bool:
    if not instructions or instructions[-1].mnemonic not in _NEVER_FALLS_THROUGH:
        return True
    return any(instruction.target == len(instructions) for instruction in instructions)


def _reachable(assembly: Assembly, entry: str) -> list[int]:
    """The statements of the kernel and of whatever it may call, in the listing's order."""
    kept: set[int] = set()
    seen, names = set(), [(entry, True)]  # with whether control goes there, even if it labels data
    while names:
        name, is_code = names.pop()
        if (name, is_code) in seen:
            continue
        seen.add((name, is_code))
        names += [(each, False) for each in assembly.data_symbols.get(name, [])]
        if name not in assembly.labels or (assembly.is_data(name) and not is_code):
            continue
        for index in range(assembly.labels[name], len(assembly.statements)):
            if index in kept:
                break
            kept.add(index)
            words = _NAME.findall(assembly.statements[index].text)
            named = [word for word in words if word in assembly.labels or word in assembly.data_symbols]
            names += [(word, "branch" in words[0]) for word in named]
            if words and words[0] in _NEVER_FALLS_THROUGH:
                break
    return sorted(kept)


def _highest_registers(statements: list[Statement]) -> dict[str, int]:
    counts = {"v": 0, "s": 0, "a": 0}
    for file, single, first, last in REGISTER.findall("\n".join(statement.text for statement in statements)):
        counts[file] = max(counts[file], min(int(single or last or first) + 1, 256))
    return counts
