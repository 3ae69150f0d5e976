"""Micro-ops that move data between lanes or registers, and matrix products."""

from explorer.engine.core.notices import give_notice
from explorer.engine.core.operands import enabled_lanes, long_scalar, row
from explorer.engine.native.bindings import apart, routine
from explorer.engine.native.primitives import fused_multiply_add, is_below, lowest_bit
from explorer.engine.native.records import U32, Span
from explorer.engine.state.code import MicroCode, Notice
from explorer.engine.state.system import Chip
from explorer.engine.state.waves import Wave


@routine
def gather(chip: Chip, wave: Wave, code: MicroCode) -> None:
    result, source, picks = row(chip, code, 0), row(chip, code, 2), row(chip, code, 3)
    readable, size = long_scalar(chip, code, 4)[0], wave.launch.wave_size
    found = 0
    for lane in range(size):
        pick = picks[lane]
        if pick < size and readable >> pick & 1:
            result[lane] = source[pick]
            found |= 1 << lane
        else:
            result[lane] = 0
    long_scalar(chip, code, 1)[0] = found & enabled_lanes(chip, wave, code)


@routine
def scatter(chip: Chip, wave: Wave, code: MicroCode) -> None:
    """Where lanes collide, the highest wins."""
    result, source, picks = row(chip, code, 0), row(chip, code, 1), row(chip, code, 2)
    lanes, size = enabled_lanes(chip, wave, code), wave.launch.wave_size
    for lane in range(size):
        result[lane] = 0
    for lane in range(size):
        if lanes >> lane & 1:
            result[picks[lane] & size - 1] = source[lane]


@routine
def move_indexed(chip: Chip, wave: Wave, code: MicroCode, reading: bool) -> None:
    """Past the registers' end, a read gives the first register and a write is dropped."""
    result, source, indices = row(chip, code, 0), row(chip, code, 1), row(chip, code, 2)
    lanes = enabled_lanes(chip, wave, code)
    for lane in range(code.size):
        inside = is_below(indices[lane], code.limit)
        if lanes >> lane & 1:
            if reading:
                result[lane] = source[(indices[lane] * code.offset if inside else 0) + lane]
            elif inside:
                result[indices[lane] * code.offset + lane] = source[lane]


@routine
def read_lane(chip: Chip, wave: Wave, code: MicroCode, first: bool) -> None:
    lane = lowest_bit(enabled_lanes(chip, wave, code)) if first else row(chip, code, 2)[0]
    row(chip, code, 0)[0] = row(chip, code, 1)[lane & wave.launch.wave_size - 1]


@routine
@apart
def multiply_matrices(chip: Chip, wave: Wave, code: MicroCode) -> None:
    a, b, c, table = row(chip, code, 1), row(chip, code, 2), row(chip, code, 3), row(chip, code, 4)
    outputs, depth, sums = code.size * wave.launch.wave_size, code.offset, chip.scratch.matrix_sums
    if code.generation == 11 and not _has_the_same_terms(a, b, depth, wave.launch.wave_size):
        _check_repeats(chip, wave, code, a, Notice.A_NOT_REPEATED)
        _check_repeats(chip, wave, code, b, Notice.B_NOT_REPEATED)
    for output in range(outputs):
        a_terms, b_terms, total = table + table[2 * output], table + table[2 * output + 1], c[output]
        if code.limit:
            for k in range(depth):
                total += a[a_terms[k]] * b[b_terms[k]]
        else:
            for k in range(depth):
                total = fused_multiply_add(a[a_terms[k]], b[b_terms[k]], total)
        sums[output] = total
    result = row(chip, code, 0)
    for output in range(outputs):
        result[output] = sums[output]


@routine
def _has_the_same_terms(a: Span[U32], b: Span[U32], depth: int, size: int) -> bool:
    """Whether every 16 lanes hold the first 16's terms. Their order may differ, as in rocWMMA."""
    for first in range(16, size, 16):
        unmatched = (1 << depth) - 1
        for term in range(depth):
            at, left = term * size + first, unmatched
            while left and not _is_same_term(a, b, at, lowest_bit(left) * size):
                left &= left - 1
            if not left:
                return False
            unmatched ^= left & -left
    return True


@routine
def _is_same_term(a: Span[U32], b: Span[U32], one: int, other: int) -> bool:
    differences = 0
    for lane in range(16):
        differences |= a[one + lane] ^ a[other + lane] | b[one + lane] ^ b[other + lane]
    return differences == 0


@routine
def _check_repeats(chip: Chip, wave: Wave, code: MicroCode, matrix: Span[U32], notice: int) -> None:
    """RDNA 3's WMMA needs every 16 lanes to hold the same values. There is a row for each term."""
    size = wave.launch.wave_size
    for term in range(code.offset):
        values = matrix + term * size
        for lane in range(16, size):
            if values[lane] != values[lane & 15]:
                give_notice(chip, wave, code, notice, lane, lane & 15)
                return
