"""What went wrong in a run, in the terms of the user's source."""

from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np

from explorer.engine.setup.batch import Batch
from explorer.engine.setup.encoding import gds_bytes
from explorer.engine.setup.storage import Table, index_of
from explorer.engine.state.code import Notice
from explorer.engine.state.system import Fault
from explorer.engine.workload import Dispatch, Pointer
from explorer.errors import Diagnostic, KernelFaultError
from explorer.isa.microcode import Access

BUDGET_USED_UP, LDS_CHECK = "cycle budget", "LDS check"  # kinds of diagnostic
TRAP = "trap"
_NULL_REACH = 1 << 20
_MISSED_BARRIER_ADVICE = (
    "OpenCL and HIP leave that undefined, but AMD's chips do not wait for a work-item that has returned, as "
    "after 'if (i >= n) return;'. To run as they would, switch the LDS check off: check_lds=False in Python, "
    "--no-lds-check in a command, or Run > Check LDS accesses in the window"
)
_NOT_REPEATED = (
    "lane {0} of this WMMA's matrix %s differs from lane {1}. RDNA 3 needs lanes 0 to 15 repeated in each "
    "further 16 lanes, so a real GPU's result is undefined. This run used lanes 0 to 15 alone"
)
_NOTICES = {
    Notice.STALE: "stale read: this load got {0:#x} from a cache near its CU, though memory holds "
    "{1:#x} by now. Another CU has written there. Read it with an atomic load, or put an acquire fence "
    "before the load",
    Notice.OUTSIDE_IMAGE: "this writes a texel outside its image, at x = {0} and y = {1}. "
    "The write is dropped",
    Notice.TOO_FEW_COORDINATES: "the image has {1} dimensions, but this gives {0}, so the rest are 0. "
    'Say which kind of image it is, as in kind = "1d"',
    Notice.OVERWRITTEN: "race: lanes {0} and {1} of one wave store different values at one address, and only "
    "one is kept. Use an atomic, or give each work-item its own element",
    Notice.BEYOND_M0: "this reaches byte {0} of LDS, but M0 is {1}. This chip takes M0 as the size of LDS: "
    "beyond it, writes are dropped and reads give 0. Put 's_mov_b32 m0, -1' before the access",
    Notice.A_NOT_REPEATED: _NOT_REPEATED % "A",
    Notice.B_NOT_REPEATED: _NOT_REPEATED % "B",
    Notice.UNBOUND_BUFFER: "this descriptor is unbound, so writes are dropped and reads give 0: its last "
    "dword, {0:#x}, has the data format 0. A raw buffer has 0x20000 there before RDNA, and 0x31004000 on "
    "RDNA 3",
    Notice.EMPTY_RECORDS: "every access through this descriptor is out of range, so writes are dropped "
    "and reads give 0: its stride is 0, and its last dword, {0:#x}, has OOB_SELECT 0, which checks offsets "
    "against the stride. On RDNA a raw buffer needs OOB_SELECT 3, as in 0x31004000",
}


def _coordinates(values: Any, dimensions: int) -> str:
    shown = [str(int(value)) for value in values][:dimensions]
    return shown[0] if dimensions == 1 else f"({', '.join(shown)})"


def work_item_name(dispatch: Dispatch, group: Any, number: int) -> str:
    """`group` is its group's position, and `number` counts the lanes of that group's waves."""
    if dispatch.stage:
        return f"lane {number} of the {dispatch.stage} shader's wave {int(group[0])}"
    local = np.array(np.unravel_index(min(number, dispatch.group_size - 1), dispatch.local_size, order="F"))
    ids = (np.array(group) * dispatch.local_size + local).tolist()
    with_offsets = map(sum, zip_longest(ids, dispatch.global_offset, fillvalue=0))
    global_id, group_id, local_id = (
        _coordinates(values, dispatch.dimensions) for values in (with_offsets, group, local)
    )
    return f"work-item {global_id} (local id {local_id} in group {group_id})"


def _work_item(batch: Batch, dispatch: Dispatch, wave: Any, lane: int) -> str:
    group = batch.pool.groups[index_of(batch.pool.groups, wave["group"])]["position"]
    return work_item_name(dispatch, group, int(wave["number_in_group"]) * dispatch.demand.wave_size + lane)


def _first_active_lane(wave: Any) -> int:
    mask = int.from_bytes(wave["scalars"][:8], "little")
    return max((mask & -mask).bit_length() - 1, 0)


def stray_access(batch: Batch, address: int) -> str:
    if (nearest := batch.space.nearest(address)) is None:
        through = "through a null pointer" if 0 <= address < _NULL_REACH else "which is in no buffer"
        return f"address {address % (1 << 64):#x}, {through}"
    title, index, count = buffer_element(batch, address)
    if not batch.space.regions["end"][nearest.regions.start]:  # it is hidden from this launch
        return f"index {index} of {title}, which is on a GPU to which this one has no peer access"
    return f"index {index} of {title}, which is out of bounds: it has {count} elements"


def buffer_element(batch: Batch, address: int) -> tuple[str, int, int]:
    """The nearest buffer's title, the address's index in it, and how many elements it has."""
    allocation = batch.space.nearest(address)
    assert allocation
    name = next((name for name, place in batch.buffers.items() if place is allocation), None)
    # The size that the kernel's pointer has, so that the index is the one in the source.
    sizes = (
        max(argument.element_size, 1)
        for dispatch in batch.workload.dispatches
        for argument, value in zip(dispatch.program.signature.arguments, dispatch.arguments, strict=True)
        if name and isinstance(value, Pointer) and value.buffer == name
    )
    size, title = next(sizes, allocation.element_size), f"buffer '{name}'" if name else allocation.title
    return title, (address - allocation.address) // size, allocation.size // size


def fault_error(system: Any, batch: Batch) -> KernelFaultError:
    fault, address = Fault(system["fault"]), int(system["fault_address"])
    if fault == Fault.TOO_MANY_REQUESTS:
        return KernelFaultError(Diagnostic("more memory requests are in flight than the simulator can hold"))
    if fault == Fault.GRID_TOO_LARGE:
        return _grid_error(batch, int(system["fault_pc"]))
    if fault == Fault.OUTSIDE_INDICES:
        vertex = batch.workload.dispatches[system["fault_pc"]]
        assert vertex.draw and vertex.draw.indices
        size = batch.workload.buffers[vertex.draw.indices].size
        message = f"this shader's draw reads index {address:,} of '{vertex.draw.indices}', which has {size:,}"
        return KernelFaultError(vertex.program.locate(0, message))
    wave = batch.pool.waves[index_of(batch.pool.waves, system["fault_wave"])]
    dispatch = batch.workload.dispatches[index_of(batch.table, wave["launch"])]
    lane = int(system["fault_lane"])
    who = _work_item(batch, dispatch, wave, lane if lane >= 0 else _first_active_lane(wave))
    access = Access(system["fault_access"])
    is_write = access in (Access.STORE, Access.MASKED_OR)
    does = "reads" if access.is_load else "writes" if is_write else "updates"
    offset = address - (1 << 32) if address >> 31 == 1 else address
    messages = {
        Fault.OUTSIDE_BUFFER: f"{who} {does} {stray_access(batch, address)}",
        Fault.OUTSIDE_LDS: f"{who} {does} byte {offset} (dword index {offset // 4}) of LDS, "
        f"which is out of bounds: its group has {dispatch.demand.lds_bytes} bytes of local memory",
        Fault.OUTSIDE_GDS: f"{who} {does} byte {offset} of the GDS, "
        f"which has {gds_bytes(batch.workload.gpu)} bytes",
        Fault.TURN_NEVER_COMES: f"{who} waits here for an earlier wave of its group to make its ordered "
        "append, but that wave waits at a barrier for this one",
        Fault.TURN_AFTER_LAST: f"{who} makes an ordered append after its wave's last one. "
        "A wave has one turn, so the append cannot be in a loop or on both sides of a branch",
        Fault.OUTSIDE_SCRATCH: f"{who} {does} byte {offset} of its private memory, which is out of bounds: "
        f"it has {dispatch.program.resources.scratch_bytes} bytes",
        Fault.BARRIER_MISSED: f"{who} never reaches this barrier, though others in its group do. "
        + _MISSED_BARRIER_ADVICE,
        Fault.BAD_IMAGE: f"{who} {does} an image whose descriptor is null or damaged, or has a type or a "
        "format that is not simulated",
        Fault.NOT_A_SHADER: f"{who} exports or interpolates what only another kind of shader has",
        Fault.BAD_JUMP: f"{who} jumps to {address % (1 << 64):#x}, where no instruction starts",
        Fault.TRAP: f"{who} hit a trap: a failed assertion, unreachable code, or a missing s_endpgm",
    }
    located = dispatch.program.locate(int(system["fault_pc"]), messages[fault])
    return KernelFaultError(replace(located, kind=TRAP) if fault == Fault.TRAP else located)


def _grid_error(batch: Batch, number: int) -> KernelFaultError:
    dispatch, start = batch.workload.dispatches[number], batch.table["physical_counts"][number]
    assert dispatch.indirect
    grid = tuple(batch.space.memory[start : start + 12].view("<u4").tolist())
    message = (
        f"buffer '{dispatch.indirect.buffer}' asks for {grid} groups of this kernel, "
        f"but its global size allows at most {dispatch.grid}"
    )
    return KernelFaultError(dispatch.program.locate(0, message))


def endless_error(reason: str, wave: Any, batch: Batch) -> KernelFaultError:
    """`wave` is one that is still running, or None if the run had not begun."""
    advice = "If the kernel only needs longer, raise the cycle budget (max_cycles)"
    if wave is None:
        return KernelFaultError(Diagnostic(f"{reason}. {advice}", kind=BUDGET_USED_UP))
    number = index_of(batch.table, wave["launch"])
    dispatch = batch.workload.dispatches[number]
    who = _work_item(batch, dispatch, wave, _first_active_lane(wave))
    message = f"{reason}, and {who} is still running here, so the kernel may never end. {advice}"
    if stale := np.flatnonzero(batch.steps[number]["notice"]["kind"] == Notice.STALE).tolist():
        line = dispatch.program.locate(stale[0], "").line
        message = (
            f"{reason}, and {who} is still running here. Line {line} reads a stale value from a cache, "
            "so a loop that waits for it to change never ends"
        )
    located = dispatch.program.locate(index_of(batch.steps[number], wave["step"]), message)
    return KernelFaultError(replace(located, kind=BUDGET_USED_UP))


def _notes(notes: Table) -> list[tuple[int, ...]]:
    """Each instruction that has a `Note`, with the note's kind and its two numbers."""
    return [
        (pc, *notes[["kind", "first", "second"]][pc].item()) for pc in np.flatnonzero(notes["kind"]).tolist()
    ]


def run_warnings(batch: Batch) -> list[Diagnostic]:
    """One for each source line and kind of trouble."""
    found: dict[tuple[int | str, ...], Diagnostic] = {}
    for steps, dispatch in zip(batch.steps, batch.workload.dispatches, strict=True):
        locate = dispatch.program.locate
        for pc, _, address, partner in _notes(steps["race"]):
            line, other = locate(pc, "").line, locate(partner, "").line
            message = (
                f"LDS race: this line and line {other} touch byte {address} of "
                "local memory from different waves, and one writes it, with no barrier between them"
            )
            found.setdefault(
                (min(line, other), max(line, other)), replace(locate(pc, message, "warning"), kind=LDS_CHECK)
            )
        for pc, _, address, _ in _notes(steps["unwritten"]):
            message = f"this reads byte {address} of LDS, which is still unwritten"
            found.setdefault((locate(pc, "").line,), replace(locate(pc, message, "warning"), kind=LDS_CHECK))
        for pc, kind, *details in _notes(steps["notice"]):
            notice = Notice(kind)
            warning = locate(pc, _NOTICES[notice].format(*details), "warning")
            if notice in (Notice.OVERWRITTEN, Notice.STALE):
                warning = replace(warning, kind=LDS_CHECK)
            found.setdefault((warning.line, notice.name), warning)
    return list(found.values())
