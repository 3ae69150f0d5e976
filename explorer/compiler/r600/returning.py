"""Global atomics whose result is used, and the GDS, for which LLVM has no instructions.

Each becomes two stand-ins that LLVM keeps in order: a typed store of its operands, to a target whose number
says what is meant, and a volatile load from far beyond the kernel's arguments. `returning_clauses.py` puts
the real instructions in their place in the listing.
"""

import re
from itertools import cycle

from explorer.compiler.ir import LOCAL, at_location_of, split_list

_ATOMICS = {
    **{name: name.upper() for name in ("add", "sub", "and", "or", "xor")},
    **{"min": "MIN_INT", "max": "MAX_INT", "umin": "MIN_UINT", "umax": "MAX_UINT"},
    **{"uinc_wrap": "INC_UINT", "udec_wrap": "DEC_UINT", "xchg": "XCHG_INT", "cmpxchg": "CMPXCHG_INT"},
}
_GDS = {
    **{name: f"{name.upper()}_RET" for name in ("add", "sub", "and", "or", "xor")},
    **{"min": "MIN_UINT_RET", "max": "MAX_UINT_RET", "xchg": "XCHG_RET", "ordered": "ATOMIC_ORDERED_ALLOC"},
}
MNEMONICS = (
    *(f"ATOMIC_{name}_RTN" for name in _ATOMICS.values()),
    *(f"GDS_{name}" for name in _GDS.values()),
)
FIRST_TARGET = 4096  # far above the images'
# Each load has an offset of its own, or LLVM would add it once for several and leave it out of their text.
ATOMIC_ANSWERS, GDS_ANSWERS = range(0x4000, 0x6000, 4), range(0x6000, 0x8000, 4)

_ATOMIC = re.compile(
    rf"^  ({LOCAL}) = (?:atomicrmw (?:volatile )?(\w+)|cmpxchg(?: weak)?(?: volatile)?) "
    r"(ptr addrspace\(1\) .*)",
    re.M,
)
_GDS_CALL = re.compile(rf"^  (?:({LOCAL}) = )?(?:tail )?call [^@\n]*@__r600_gds_(\w+)\((.*)", re.M)
_DWORD = re.compile(r'(i32 .+?)(?: syncscope\("[^"]*"\))?(?: (?:monotonic|acquire|release|acq_rel|seq_cst))*')


def with_gds_stand_ins(ir: str) -> str:
    offsets = cycle(GDS_ANSWERS)

    def stand_ins(call: re.Match[str]) -> str:
        name, result = f"%gds.{call.start()}", call[1] or ""
        address, value = (each.replace(" noundef", "") for each in split_list(call[3]))
        lines = [
            *_vector(name, {0: address, 1: value}),
            _store(name, name, f"GDS_{_GDS[call[2]]}"),
            *(_load(result, name, next(offsets)) if _is_used(result, call) else ()),
        ]
        return at_location_of(call, lines)

    return _GDS_CALL.sub(stand_ins, ir)


def with_atomic_stand_ins(ir: str) -> str:
    offsets = cycle(ATOMIC_ANSWERS)

    def stand_ins(atomic: re.Match[str]) -> str:
        if not can_return(atomic[0]) or not _is_used(atomic[1], atomic):
            return atomic[0]
        name, operation = f"%atomic.{atomic.start()}", atomic[2] or "cmpxchg"
        pointer, *operands = split_list(atomic[3])
        *compared, value = (match[1] for each in operands if (match := _DWORD.fullmatch(each)))
        lines = [
            f"{name}.address = ptrtoint {pointer} to i32",
            f"{name}.dword = lshr i32 {name}.address, 2",
            *_vector(f"{name}.index", {0: f"i32 {name}.dword"}),
            *_vector(name, {0: value, **dict(enumerate(compared, 3))}),
            _store(name, f"{name}.index", f"ATOMIC_{_ATOMICS[operation]}_RTN"),
            *_load(f"{name}.old" if compared else atomic[1], name, next(offsets)),
        ]
        if compared:
            lines += [
                f"{name}.swapped = icmp eq {compared[0]}, {name}.old",
                f"{name}.half = insertvalue {{ i32, i1 }} poison, i32 {name}.old, 0",
                f"{atomic[1]} = insertvalue {{ i32, i1 }} {name}.half, i1 {name}.swapped, 1",
            ]
        return at_location_of(atomic, lines)

    return _ATOMIC.sub(stand_ins, ir)


def can_return(instruction: str) -> bool:
    """Whether a global atomic has a form that returns its old value."""
    atomic = _ATOMIC.match(instruction)
    return bool(
        atomic and (atomic[2] or "cmpxchg") in _ATOMICS and _DWORD.fullmatch(split_list(atomic[3])[1])
    )


def _is_used(result: str, definition: re.Match[str]) -> bool:
    text = definition.string
    start, end = text.rfind("\ndefine ", 0, definition.start()) + 1, text.find("\n}\n", definition.end())
    return bool(result) and len(re.findall(rf"{re.escape(result)}(?![\w.])", text[start:end])) > 1


def _vector(name: str, lanes: dict[int, str]) -> list[str]:
    names = ["poison", *(f"{name}.{lane}" for lane in list(lanes)[:-1]), name]
    return [
        f"{after} = insertelement <4 x i32> {before}, {value}, i32 {lane}"
        for before, after, (lane, value) in zip(names, names[1:], lanes.items(), strict=False)
    ]


def _store(data: str, index: str, mnemonic: str) -> str:
    target = FIRST_TARGET + MNEMONICS.index(mnemonic)
    return f"call void @llvm.r600.rat.store.typed(<4 x i32> {data}, <4 x i32> {index}, i32 {target})"


def _load(result: str, name: str, offset: int) -> list[str]:
    """LLVM would make no fetch of a constant address, so the offset is added to a register."""
    return [
        f"{name}.base = call i32 @llvm.r600.read.tgid.z()",
        f"{name}.sum = add i32 {name}.base, {offset}",
        f"{name}.pointer = inttoptr i32 {name}.sum to ptr addrspace(7)",
        f"{result} = load volatile i32, ptr addrspace(7) {name}.pointer, align 4",
    ]
