"""Puts the real instructions in place of the stand-ins of `returning.py`, and numbers the clauses afresh."""

import re
from dataclasses import dataclass

from explorer.compiler.r600.returning import ATOMIC_ANSWERS, FIRST_TARGET, GDS_ANSWERS, MNEMONICS

RETURN_BUFFER = 4  # its number in a fetch

_KERNEL = re.compile(
    r"(\.long\t166100\n\t\.long\t)(\d+)(\n.*?^\.Lfunc_begin\d+:\n)(.*?)(?=^\.Lfunc_end)", re.M | re.S
)
_HEADING = re.compile(r"(?m)^\t(ALU|Fetch) clause starting at (\d+):\n")
_INSTRUCTION = re.compile(r"(?m)^\t *([A-Z].*)\n")
_STORE = re.compile(r"MEM_RAT STORE_TYPED RAT\((\d+)\) (T\d+), (T\d+)")
_STARTS_CLAUSE = re.compile(r"(?:ALU\w*|TEX|VTX) \d+,? @(\d+)")
_LOAD = re.compile(r"(?m)^\t *VTX_READ_32 (T\d+\.\w), \S+, (\d{5}), #3\n")
_LITERALS = re.compile(r"(?m)^\t?[-@\d]")
_GPRS = 0xFF  # of the register that gives a kernel's resources


@dataclass
class _Control:
    """A control-flow instruction, with the clause that it starts."""

    text: str
    heading: str = ""
    clause: str = ""
    notes: str = ""  # the labels and line directives before it
    old_address: int = -1

    @property
    def words(self) -> int:
        count = len(_INSTRUCTION.findall(self.clause))
        return count + len(_LITERALS.findall(self.clause)) if self.heading == "ALU" else 2 * count


def with_returning_clauses(assembly: str) -> str:
    return _KERNEL.sub(_in_kernel, assembly)


def _in_kernel(kernel: re.Match[str]) -> str:
    if not any(int(store[1]) >= FIRST_TARGET for store in _STORE.finditer(kernel[4])):
        return kernel[0]
    resources = int(kernel[2])
    named = [int(number) + 1 for number in re.findall(r"\bT(\d+)", kernel[4])]
    gprs = max(resources & _GPRS, 2, *named)
    controls = [new for old in _read(kernel[4]) for new in _replaced(old, f"T{gprs}")]
    if any(each.heading == "GDS" for each in controls):
        resources = resources & ~_GPRS | gprs + 1
    return f"{kernel[1]}{resources}{kernel[3]}{_written(controls)}"


def _read(code: str) -> list[_Control]:
    flow, *parts = _HEADING.split(code)
    clauses = {int(parts[at + 1]): (parts[at], parts[at + 2]) for at in range(0, len(parts), 3)}
    pieces = _INSTRUCTION.split(flow)
    controls = []
    for address, (notes, text) in enumerate(zip(pieces[::2], pieces[1::2], strict=False)):
        starts = _STARTS_CLAUSE.match(text)
        heading, clause = clauses[int(starts[1])] if starts else ("", "")
        controls.append(_Control(text, heading, clause, notes, address))
    return controls


def _replaced(old: _Control, spare: str) -> list[_Control]:
    """The GDS answers into a spare register, since the load's own may be in use until the load."""
    store, load = _STORE.match(old.text), _LOAD.search(old.clause)
    if load and int(load[2]) in ATOMIC_ANSWERS:
        old.clause = old.clause.replace(f"{load[2]}, #3", f"0, #{RETURN_BUFFER}")
    if store and int(store[1]) >= FIRST_TARGET:
        new = _update(MNEMONICS[int(store[1]) - FIRST_TARGET], store[2], store[3], spare)
    elif load and int(load[2]) in GDS_ANSWERS:
        before, _, after = old.clause.partition(load[0])
        new = [*_fetches(before), _alu("ALU", f"MOV * {load[1]}, {spare}.X,"), *_fetches(after)]
    else:
        return [old]
    new[0].notes, new[0].old_address = old.notes, old.old_address
    return new


def _update(mnemonic: str, data: str, index: str, spare: str) -> list[_Control]:
    if mnemonic.startswith("ATOMIC_"):
        return [_Control(f"MEM_RAT {mnemonic} {data}, {index}.X"), _Control("WAIT_ACK")]
    if mnemonic.endswith("_RET"):
        return [_gds(f"{mnemonic} {spare}.X, {data}.XY, 0")]
    # The lanes that want a place count themselves. No jump skips the GDS: a wave without any takes its turn.
    return [
        _alu("ALU_PUSH_BEFORE", f"PRED_SETNE_INT * ExecMask,PredicateBit (MASKED), {data}.Y, 0.0,"),
        _alu(
            "ALU",
            f"MBCNT_32LO_ACCUM_PREV_INT {spare}.X, MASK_LO,",
            f"MBCNT_32HI_INT {spare}.Y (MASKED), MASK_HI,",
            f"BCNT_ACCUM_PREV_INT {spare}.Z, MASK_LO,",
            f"BCNT_INT {spare}.W (MASKED), MASK_HI,",
            f"MOV * {spare}.Y, {data}.X,",
        ),
        _gds(f"{mnemonic} {spare}.W, {spare}.YZ, 0"),
        _alu("ALU_POP_AFTER", f"ADD_INT * {spare}.X, {spare}.X, {spare}.W,"),
    ]


def _alu(name: str, *lines: str) -> _Control:
    return _Control(
        f"{name} {len(lines) - 1}, @0, KC0[], KC1[]", "ALU", "".join(f"\t  {line}\n" for line in lines)
    )


def _fetches(clause: str) -> list[_Control]:
    count = len(_INSTRUCTION.findall(clause))
    return [_Control(f"TEX {count - 1} @0", "Fetch", clause)] if count else []


def _gds(line: str) -> _Control:
    return _Control("GDS 0 @0", "GDS", f"\t  {line}\n")


def _written(controls: list[_Control]) -> str:
    addresses = {each.old_address: address for address, each in enumerate(controls)}
    flow, clauses, free, place = [], [], len(controls), "\t.loc\t1 0 0\n"
    for each in controls:
        place = "".join(re.findall(r"\t\.loc\t.*\n", each.notes)[-1:]) or place
        if each.heading:
            free += free % 2 * (each.heading != "ALU")  # these instructions are aligned pairs of words
            text = re.sub(r"@\d+", f"@{free}", each.text)
            clauses.append(f"{place}\t{each.heading} clause starting at {free}:\n{each.clause}")
            free += each.words
        else:
            text = re.sub(r"@(\d+)", lambda target: f"@{addresses[int(target[1])]}", each.text)
        flow.append(f"{each.notes}\t{text}\n")
    return "".join(flow + clauses)
