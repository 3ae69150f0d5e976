"""Gauges that read single waves. A block's span is the chip-wide index of its CU, SIMD or slot."""

from collections.abc import Callable

from explorer.drawing.blocks import Block
from explorer.drawing.layout.simd import slot_letters
from explorer.drawing.meters import Issued, Waves
from explorer.drawing.reading import DARK, FULL, Reading
from explorer.engine.inspection import WaveSnapshot
from explorer.hardware import Gpu

Gauge = Callable[[Waves, Block, Gpu], Reading]
_FADED = FULL // 2  # an instruction that has already left


def wave_in(waves: Waves, block: Block, gpu: Gpu) -> WaveSnapshot | None:
    simd, slot = divmod(block.span.start, gpu.cu.wave_slots)
    return waves.on(simd).get(slot)


def _wave_slot(waves: Waves, block: Block, gpu: Gpu) -> Reading:
    wave = wave_in(waves, block, gpu)
    if not wave:
        return DARK
    return Reading(FULL, cause=wave.cause, selected=wave.wave == waves.selected)


def one_line(text: str) -> str:
    return " ".join(text.split())


def _brightness(issued: Issued) -> int:
    return _FADED if issued.cycles_ago else FULL


def _mnemonic(waves: Waves, block: Block, _: Gpu) -> Reading:
    issued = waves.issued(block.span.start)
    return Reading(_brightness(issued), (issued.instruction.mnemonic + "…",)) if issued else DARK


def _vliw_alu(waves: Waves, block: Block, gpu: Gpu) -> Reading:
    simd, index = divmod(block.span.start, gpu.cu.vliw_slots)
    issued = waves.bundle(simd)
    is_filled = issued and slot_letters(gpu)[index] in issued.instruction.slots
    return Reading(_brightness(issued)) if issued and is_filled else DARK


def _allocation(waves: Waves, block: Block, gpu: Gpu) -> Reading:
    resident = waves.on(block.span.start).values()
    return Reading(parts=tuple((wave.vgprs / gpu.registers.vgprs, wave.cause) for wave in resident))


def _vgprs_taken(waves: Waves, block: Block, gpu: Gpu) -> Reading:
    if not waves.knows(block.span.start):
        return DARK
    taken, total = sum(wave.vgprs for wave in waves.on(block.span.start).values()), gpu.registers.vgprs
    return Reading(notes=(f"{taken} of {total} allocated", f"{taken} of {total}", f"{taken / total:.0%}"))


def _slots_taken(waves: Waves, block: Block, gpu: Gpu) -> Reading:
    each = gpu.cu.simds if block.topic == "cu" else 1
    simds = range(block.span.start * each, block.span.stop * each)
    if not waves.knows(simds.start):
        return DARK
    count = f"{sum(len(waves.on(simd)) for simd in simds)} of {each * gpu.usable_wave_slots}"
    return Reading(notes=(f"{count} slots taken", f"{count} slots", count))


WAVE_GAUGES: dict[str, Gauge] = {
    "wave_slot": _wave_slot,
    "mnemonic": _mnemonic,
    "vliw_alu": _vliw_alu,
    "vgprs": _allocation,
    "vgprs_taken": _vgprs_taken,
    "slots_taken": _slots_taken,
}
