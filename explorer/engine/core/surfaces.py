"""Counts how a wave's store falls on a surface's compression blocks: 8 x 8 pixels of 4 bytes."""

from explorer.engine.core.compression import compressed_at, in_blocks
from explorer.engine.core.graphics.pacing import send
from explorer.engine.native.bindings import apart, routine
from explorer.engine.native.primitives import lowest_bit, quotient
from explorer.engine.state.memory import BLOCK_BYTES, Region, RequestKind
from explorer.engine.state.system import Chip
from explorer.engine.state.waves import Wave


@routine
@apart
def count_blocks(chip: Chip, wave: Wave, region: Region, lanes: int, size: int) -> None:
    """At the physical addresses in `chip.scratch.addresses`."""
    width, blocks, pixels = region.surface_width, chip.scratch.surface_blocks, chip.scratch.surface_pixels
    count = 0
    while lanes:
        offset = chip.scratch.addresses[lowest_bit(lanes)] - region.to_physical - region.start
        lanes &= lanes - 1
        if not 0 <= offset < region.end - region.start:
            continue
        for pixel in range(offset >> 2, offset + size + 3 >> 2):
            y = quotient(pixel, width)
            x = pixel - y * width
            block, position = (y >> 3) * width + (x >> 3), 0
            while position < count and blocks[position] != block:
                position += 1
            if position == count:
                blocks[count], pixels[count] = block, 0
                count += 1
            if size >= 4:
                pixels[position] |= 1 << (8 * (y & 7) + (x & 7))
    counters = wave.cu.counters
    for position in range(count):
        if pixels[position] == -1:
            counters.whole_blocks += 1
        else:
            counters.partial_blocks += 1
            if chip.system.compressed_count:
                _read_block(chip, region, blocks[position])


@routine
def _read_block(chip: Chip, region: Region, place: int) -> None:
    """To compress a block again, the rest of it is needed."""
    surface = compressed_at(chip, region.start + region.to_physical)
    if surface:
        row, line = quotient(place, surface.width), 1 << chip.l2[0].line_shift
        start = surface.start + (row * (surface.width >> 3) + place - row * surface.width) * BLOCK_BYTES
        chip.compression.partial_reads += 1
        for part in range(quotient(BLOCK_BYTES, line)):
            send(chip, chip.l2, start + part * line, line, RequestKind.READ, chip.unawaited)


@routine
@apart
def move_into_blocks(chip: Chip, region: Region, lanes: int) -> None:
    """If the surface is compressed."""
    surface = compressed_at(chip, region.start + region.to_physical)
    while surface and lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        if region.start <= chip.scratch.addresses[lane] - region.to_physical < region.end:
            chip.scratch.addresses[lane] = in_blocks(surface, chip.scratch.addresses[lane])
