"""r600 text to a Program. Each clause is laid out behind the control-flow instruction that starts it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from explorer.compiler.listing import Signature
from explorer.isa.assembly import Assembly, Statement
from explorer.isa.lowering import Lowering, UnreadableError
from explorer.isa.microcode import EXEC, KEEP_F16_F64_DENORMALS
from explorer.isa.program import Action, Entry, Instruction, Program, Resources, Tally
from explorer.isa.r600.alu import AluClause
from explorer.isa.r600.control import FLOW, ControlStack
from explorer.isa.r600.gds import lower_gds
from explorer.isa.r600.images import lower_texture_fetch, lower_typed_write
from explorer.isa.r600.memory import lower_fetch, lower_write
from explorer.isa.r600.registers import ARGUMENTS, MAX_GPRS, NEXT_EXEC, VectorFile
from explorer.isa.r600.syntax import Bundle, Slot, SlotError, is_literals, split_clauses

_WAVE_SIZE = 64
_PROGRAM_RESOURCES, _LDS_ALLOCATION = 166100, 166120  # registers that `.AMDGPU.config` sets
_ALU_CLAUSES = ("ALU", "ALU_PUSH_BEFORE", "ALU_POP_AFTER")
_WORD_BYTES = 8
_GPR_NUMBER = re.compile(r"\bT\(?0*(\d{1,3})")


def read_r600(assembly: Assembly, signature: Signature) -> Program:
    if signature.symbol not in assembly.labels:
        raise assembly.refusal([(Statement(signature.symbol, 1, signature.line), "the kernel has no label")])
    start = assembly.labels[signature.symbol]
    later_kernels = [assembly.labels[label] for label in assembly.configs if assembly.labels[label] > start]
    statements = assembly.statements[start : min(later_kernels, default=None)]
    writes = assembly.configs.get(signature.symbol, [])
    config = dict(zip(writes[::2], writes[1::2], strict=False))
    named = [int(number) + 1 for each in statements for number in _GPR_NUMBER.findall(each.text)]
    gprs = min(max(config.get(_PROGRAM_RESOURCES, 0) & 0xFF, 2, *named), MAX_GPRS)

    reader = _Reader(assembly, signature, VectorFile(gprs))
    reader.read(statements)
    return Program(
        listing=assembly.listing,
        signature=signature,
        instructions=tuple(reader.instructions),
        resources=Resources(
            vgprs=gprs, lds_bytes=4 * config.get(_LDS_ALLOCATION, 0), scratch_bytes=4 * reader.has_returns
        ),
        entry=Entry(
            0, mode=KEEP_F16_F64_DENORMALS, scalars={"kernarg_segment_ptr": ARGUMENTS}, group_id_row=4
        ),
        vector_rows=reader.file.rows,
        constants=tuple(reader.lowering.constants),
        data=assembly.data,
        labels={},
        address_bits=32,
    )


class _Reader:
    def __init__(self, assembly: Assembly, signature: Signature, file: VectorFile) -> None:
        self.file, self._signature = file, signature
        self.lowering = Lowering(_WAVE_SIZE)
        self.instructions: list[Instruction] = []
        self.has_returns = False
        self._is_acknowledged = False  # the last atomic that returns
        self._assembly = assembly
        self._stack = ControlStack(self.lowering)
        self._problems: list[tuple[Statement, str]] = []
        self._clauses: dict[int, list[Statement]] = {}

    def read(self, statements: list[Statement]) -> None:
        control, self._clauses = split_clauses(statements)
        starts: dict[int, int] = {}  # control-flow address: instruction
        jumps = []
        for address, statement in enumerate(control):
            if statement.text == "PAD":
                continue
            awaited = self.instructions[-1].tally if self.instructions else None
            starts[address] = len(self.instructions)
            instruction = self._begin(statement.instruction(), address)
            instruction.starts_clause = True
            if awaited is not None and awaited != Tally.STORES:  # a fetch or GDS clause ends with its answers
                instruction.waits[awaited] = 0
            with self._noting_problems(statement):
                self._lower_control(instruction)
            if instruction.condition:
                jumps.append((statement, instruction))
        for statement, instruction in jumps:
            with self._noting_problems(statement):
                if _address_in(statement.text) not in starts:
                    raise UnreadableError("it jumps out of the program")
                instruction.target = starts[_address_in(statement.text)]
        if not self._problems and (not self.instructions or self.instructions[-1].action != Action.END):
            self._problems.append((control[-1] if control else Statement("", 1, 0), "CF_END should follow"))
        if self._problems:
            raise self._assembly.refusal(self._problems)

    @contextmanager
    def _noting_problems(self, statement: Statement) -> Iterator[None]:
        try:
            yield
        except UnreadableError as error:
            self._problems.append(
                (error.statement if isinstance(error, SlotError) else statement, str(error))
            )
        except (IndexError, OverflowError, ValueError):
            self._problems.append((statement, "its operands are malformed"))

    def _begin(self, instruction: Instruction, word_address: int) -> Instruction:
        instruction.address = word_address * _WORD_BYTES
        self.instructions.append(instruction)
        self.lowering.begin(instruction)
        return instruction

    def _lower_control(self, instruction: Instruction) -> None:
        name, text = instruction.mnemonic, instruction.text
        if name in FLOW:
            pops = re.search(r"POP:(\d+)", text)
            self._stack.lower(name, int(pops[1]) if pops else 0)
        elif "STORE_TYPED" in text:
            lower_typed_write(self.lowering, text, self._signature)
        elif name.startswith("MEM_RAT"):
            lower_write(self.lowering, text, self.file.returned)
            if "_RTN" in text:
                self.has_returns, self._is_acknowledged = True, False
        elif name == "WAIT_ACK":
            instruction.waits[Tally.STORES], self._is_acknowledged = 0, self.has_returns
        elif name == "CF_END":
            instruction.action, instruction.starts_clause = Action.END, False
        elif name not in (*_ALU_CLAUSES, "TEX", "VTX", "GDS"):
            raise UnreadableError(f"{name} is not supported")
        elif not self._clauses.get(address := _address_in(text)):
            raise UnreadableError(f"no clause starts at {address}")
        elif name in _ALU_CLAUSES:
            self._lower_alu_clause(name, text, address)
        else:
            for position, statement in enumerate(self._clauses[address]):
                self._begin(statement.instruction(), address + 2 * position)
                with self._noting_problems(statement):
                    if name == "GDS":
                        lower_gds(self.lowering, statement.text)
                    elif statement.text.startswith("TEX_"):
                        lower_texture_fetch(self.lowering, statement.text, self._signature)
                    else:
                        returned = self.file.returned if self._is_acknowledged else None
                        lower_fetch(self.lowering, statement.text, returned)

    def _lower_alu_clause(self, name: str, text: str, address: int) -> None:
        if name == "ALU_PUSH_BEFORE":
            self._stack.push()
        windows = {int(bank): int(first) for bank, first in re.findall(r"KC([01])\[CB0:(\d+)-", text)}
        clause = AluClause(self.lowering, self.file, windows, not self._assembly.listing.target.is_vliw4)
        bundles = self._bundles(self._clauses[address])
        if bundles and not bundles[-1].slots[-1].ends_bundle:
            self._problems.append(
                (bundles[-1].slots[-1].statement, "its clause ends without a * to end the bundle")
            )
        for bundle, following in zip(bundles, [*bundles[1:], None], strict=False):
            first = bundle.slots[0].statement
            source_line = next((line for slot in bundle.slots if (line := slot.statement.source_line)), 0)
            instruction = self._begin(
                Instruction("", bundle.slots[0].name, first.listing_line, source_line), address
            )
            instruction.leaves_alu, instruction.literals = following is None, tuple(bundle.literals)
            address += len(bundle.slots) + len(bundle.literals) // 2
            with self._noting_problems(first):
                clause.lower(bundle, following)
                for symbol in sorted(clause.symbols):
                    clause.symbols.remove(symbol)
                    if not self._assembly.is_data(symbol):
                        raise UnreadableError(f"'{symbol}' is not defined")
            instruction.text = " | ".join(instruction.slots.values())
        if clause.sets_exec:
            self.lowering.emit("s_mov_b64", EXEC, NEXT_EXEC)
        if name == "ALU_POP_AFTER":
            self._stack.pop(1)

    def _bundles(self, statements: list[Statement]) -> list[Bundle]:
        bundles: list[Bundle] = []
        for statement in statements:
            with self._noting_problems(statement):
                if is_literals(statement):
                    bundles[-1].literals += [word.strip() for word in statement.text.split(",")]
                    continue
                slot = Slot.parse(statement)
                if not bundles or bundles[-1].slots[-1].ends_bundle:
                    bundles.append(Bundle())
                bundles[-1].slots.append(slot)
        return bundles


def _address_in(text: str) -> int:
    return int(re.findall(r"@(\d+)", text)[0])
