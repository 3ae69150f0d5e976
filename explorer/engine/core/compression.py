"""Delta colour compression, below L2. AMD's code is not published, so the sizes follow from one of our own.

Each 4 x 4 quarter of a block stores its first pixel, a width for each channel, and every other pixel's
difference from the one to its left, or in the first column from the one above.
"""

from explorer.engine.native.bindings import apart, routine
from explorer.engine.native.primitives import null_like, quotient
from explorer.engine.state.memory import BLOCK_BYTES, Compressed, Request, RequestKind
from explorer.engine.state.system import Chip

_HEADER_BITS = 32 + 4 * 4
_SECTORS = BLOCK_BYTES // 32


@routine
def compressed_at(chip: Chip, address: int) -> Compressed:
    for number in range(chip.system.compressed_count):
        surface = chip.system.compressed[number]
        if surface.start <= address < surface.start + 4 * surface.width * surface.height:
            return surface
    return null_like(chip.system.compressed[0])


@routine
def _sectors_of(chip: Chip, surface: Compressed, block: int) -> int:
    row, pitch = quotient(block, surface.width >> 3), 4 * surface.width
    corner, bits = (
        chip.system.memory + surface.start + 8 * row * pitch + 32 * (block - row * (surface.width >> 3)),
        0,
    )
    for quarter in range(4):
        bits += _HEADER_BITS
        for channel in range(4):
            values, spread = corner + (quarter >> 1) * 4 * pitch + (quarter & 1) * 16 + channel, 0
            for pixel in range(1, 16):
                place = (pixel >> 2) * pitch + 4 * (pixel & 3)
                step = (values[place] - values[place - (4 if pixel & 3 else pitch)] + 128 & 255) - 128
                spread |= step << 1 ^ step >> 63
            while spread:
                bits, spread = bits + 15, spread >> 1
    return min(bits + 255 >> 8, _SECTORS)


@routine
@apart
def shrink(chip: Chip, request: Request) -> bool:
    """A block is stored from its start. False if none of it lies in this line, which then need not move."""
    surface = compressed_at(chip, request.address)
    if not surface:
        return True
    offset, counters = request.address - surface.start, chip.compression
    block = offset >> 8
    if request.kind != RequestKind.READ:
        surface.keys[block] = _sectors_of(chip, surface, block)
    size = min(max(32 * surface.keys[block] - (offset & BLOCK_BYTES - 1), 0), request.size)
    counters.whole_bytes += request.size
    counters.stored_bytes += size
    request.size = size or request.size
    return size != 0


@routine
def in_blocks(surface: Compressed, address: int) -> int:
    """Where a pixel of the rows lies for the caches: in blocks of 8 x 8."""
    pixel = address - surface.start >> 2
    y = quotient(pixel, surface.width)
    x = pixel - y * surface.width
    return (
        surface.start
        + ((y >> 3) * (surface.width >> 3) + (x >> 3) << 8)
        + ((y & 7) << 5 | (x & 7) << 2)
        + (address & 3)
    )
