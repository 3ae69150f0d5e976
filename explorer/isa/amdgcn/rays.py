"""RDNA's ray instructions: the test of one node, and the stack in LDS."""

from explorer.isa.amdgcn.images import address_rows, halves
from explorer.isa.amdgcn.operands import Context
from explorer.isa.amdgcn.syntax import Line
from explorer.isa.kinds import Kind
from explorer.isa.lowering import DWORD, UnreadableError
from explorer.isa.microcode import EXEC, Access, Place, Special
from explorer.isa.program import Tally

_NO_NODE, _EMPTY_STACK = DWORD, DWORD - 1
_INDEX_BITS = 18  # below the stack's first dword, in its address register
_ENTRY_SHIFT = 7  # a lane's entries are 128 bytes apart


def lower_intersection(context: Context, line: Line) -> None:
    register, address, descriptor = line.take(3)
    given = address_rows(context, address)
    if "64" not in line.name:
        given.insert(1, context.vector_constant(0))
    if line.has("a16"):
        narrow = halves(context, given[6:9], True)
        given[6:] = narrow[::2] + narrow[1::2] if context.target.has_ray_stack else narrow
    if len(given) < 12:
        raise UnreadableError("it should have a node, an extent, an origin, a direction and its inverse")
    ray = context.temporary(12)
    for part in range(12):
        context.copy(ray + part, given[part])
    result, words = context.vector_result(register, 4), context.scalar(descriptor, dwords=4)
    context.special(Special.RAY, result, ray, words, size=64, generation=context.target.generation)
    context.instruction.kind, context.instruction.tally = Kind.LOAD, Tally.VECTOR_MEMORY
    context.reads(EXEC, context.mask_type.dwords)


def lower_stack(context: Context, line: Line) -> None:
    """Pushes the last three children and gives the first, or else pops. The order is that of AMD's gpurt."""
    result, address, last_text, children_text = line.take(4)
    stack, last, children = context.vgpr(address), context.vgpr(last_text), context.vgpr(children_text, 4)
    compute, entries = context.compute, 8 << (line.number("offset") >> 12 & 3)
    base = compute("v_lshl_b32", compute("v_lshr_b32", stack, _INDEX_BITS), 2)
    index = compute("v_and_b32", stack, (1 << _INDEX_BITS) - 1)

    def both(first: Place, second: Place) -> Place:
        return compute("s_and_b64", first, second)

    def access(kind: Access, found: Place, data: Place, lanes: Place) -> None:
        place = compute("v_lshl_add_u32", compute("v_and_b32", index, entries - 1), _ENTRY_SHIFT, base)
        context.special(Special.LDS, found, data, data, place, mask=lanes, access=kind, size=4)

    # After a walk back up the tree, only the children behind the last one visited count.
    is_fresh = compute("v_cmp_eq_u32", last, _NO_NODE)
    is_last = [compute("v_cmp_eq_u32", children + child, last) for child in range(4)]
    may_take, node = is_fresh, compute("v_mov_b32", _NO_NODE)
    for each in is_last:
        may_take = compute("s_or_b64", may_take, each)
    for child in (3, 2, 1, 0):
        may_take = compute("s_andn2_b64", may_take, compute("s_andn2_b64", is_last[child], is_fresh))
        takes = both(both(may_take, EXEC), compute("v_cmp_ne_u32", children + child, _NO_NODE))
        if child:
            access(Access.STORE, node, children + child, takes)
            context.emit("v_add_u32", index, index, 1, mask=takes)
        else:
            context.copy(node, children, mask=takes)
    needs = both(compute("v_cmp_eq_u32", node, _NO_NODE), EXEC)
    pops = both(needs, compute("v_cmp_ne_u32", index, 0))
    context.emit("v_mov_b32", node, _EMPTY_STACK, mask=needs)
    context.emit("v_sub_u32", index, index, 1, mask=pops)
    access(Access.SWAP, node, context.vector_constant(_NO_NODE), pops)
    context.emit("v_lshl_or_b32", context.vector_result(address), base, _INDEX_BITS - 2, index)
    context.copy(context.vector_result(result), node)
    context.instruction.kind, context.instruction.tally = Kind.LDS, Tally.LDS
    context.reads(EXEC, context.mask_type.dwords)
