"""What the inspector says about a block that does not change during a run: its name and its figures."""

from functools import cache
from typing import Any, NamedTuple

from explorer.analysis.hive import end_name
from explorer.drawing.blocks import Block
from explorer.drawing.layout.simd import slot_letters
from explorer.drawing.place import cu_word
from explorer.drawing.topics import topics
from explorer.hardware import LEVEL_TITLES, Gpu, format_size
from explorer.hardware.gpu import CACHE_LEVELS
from explorer.hardware.specs import BYTES, figure, format_number
from explorer.paths import RESOURCES
from explorer.textfiles import read_toml

OF_A_SIMD = ("simd", "vector", "matrix", "vgprs", "sequencer", "stream_core", "instruction")
OF_PER_CU = ("cu", "waves", "scalar", "sgprs", "lds", "address", "scheduler", "branch", "texture", "ray")
_CHANNELS = ("memory", "controller", "dram")
_PIPELINE = {
    "geometry": "Engine",
    "rasteriser": "Rasteriser",
    **dict.fromkeys(("back_end", "colour_cache", "depth_cache"), "Back end"),
}
_WORDS = {"array": "a shader array", "chip": "the whole chip", "bypass": "not cached"}


class Fact(NamedTuple):
    label: str
    text: str
    tip: str


def simds_of(gpu: Gpu, block: Block) -> range:
    """The SIMDs, numbered over the chip, of a block that belongs to one; else none."""
    each = {"wave_slot": gpu.cu.wave_slots, "vliw_slot": gpu.cu.vliw_slots}.get(block.topic, 0)
    if block.topic in (*OF_A_SIMD, "lane", "transcendental") or block.gauge == "simd_scalar":
        each = 1
    return range(block.span.start // each, block.span.start // each + 1) if each else range(0)


def whereabouts(gpu: Gpu, block: Block) -> str:
    """The block's position on the chip, such as `CU 5 · SIMD 2`."""
    topic, span = block.topic, block.span
    if block.joins:
        return " and ".join(map(end_name, block.joins))
    if topic == "cpu":
        return gpu.product.host_interface
    if topic.startswith("card"):
        return f"GPU {span.start}"
    if topic in ("ace", "dma", "fabric_link"):
        return _numbers("Link" if topic == "fabric_link" else "Engine", span)
    if topic in _PIPELINE:
        return _numbers(_PIPELINE[topic], span)
    if simds := simds_of(gpu, block):
        cu, simd = divmod(simds.start, gpu.cu.simds)
        within = f" · SIMD {simd}" if gpu.cu.simds > 1 else ""
        if topic == "wave_slot":
            within += f" · slot {span.start % gpu.cu.wave_slots}"
        elif topic == "vliw_slot":
            within += f" · {slot_letters(gpu)[span.start % gpu.cu.vliw_slots]}"
        return f"{cu_word(gpu)} {cu}{within}"
    level = block.level or topic
    if topic == "lds_bank":
        return f"{cu_word(gpu)} {span.start // gpu.lds.banks} · bank {span.start % gpu.lds.banks}"
    if topic == "wgp":
        return f"WGP {span.start}"
    if topic == "engine":
        return f"SE {gpu.topology.engine_of(span.start)} · {_numbers('CU', span)}"
    if level in OF_PER_CU:
        return f"{cu_word(gpu)} {span.start}"
    if level in _CHANNELS:
        return _numbers("Channel", span)
    if level in gpu.caches:
        shared_by = gpu.caches[level].shared_by
        prefix = f"{LEVEL_TITLES[level]} · " if block.level else ""
        if shared_by == "chip":
            return prefix + _numbers("Slice", span)
        sharers = gpu.topology.sharers(shared_by)
        return prefix + _numbers("CU", range(sharers[span.start].start, sharers[span[-1]].stop))
    return gpu.name


def _numbers(noun: str, span: range) -> str:
    return f"{noun} {span.start}" if len(span) == 1 else f"{noun}s {span.start} to {span[-1]}"


@cache
def _wording() -> dict[str, Any]:
    return read_toml(RESOURCES / "figures.toml")


def figures(gpu: Gpu, topic: str) -> list[Fact]:
    """The model's figures for a kind of block, each with its source. Those that do not apply are left out."""
    keys = (
        [f"{topic}.{leaf}" for leaf in _wording()["cache"]] if topic in CACHE_LEVELS else topics()[topic].keys
    )
    facts = []
    for key in keys:
        value = figure(gpu, key) if gpu.draws or not key.startswith("graphics.") else None
        if not value or (value == 1 and key.endswith((".slices", ".vliw_slots", ".sgpr_granule"))):
            continue
        section, *rest = key.split(".")
        wording = _wording()["cache" if section in CACHE_LEVELS else section]
        for name in rest:
            wording = wording[name]
        label, unit = wording
        if section in CACHE_LEVELS and section != topic:
            label = LEVEL_TITLES[section]
        source = gpu.provenance.get(key, "the model file")
        estimate = " (estimate)" * source.startswith("estimate")
        facts.append(Fact(label, _text(value, unit) + estimate, f"{key}\nSource: {source}"))
    return facts


def _text(value: object, unit: str) -> str:
    if isinstance(value, bool):
        return "yes"
    if not isinstance(value, int | float):
        return _WORDS.get(str(value), str(value))
    if unit == BYTES:
        return format_size(value)
    return f"{format_number(value)} {unit.removesuffix('s') if value == 1 and unit != 'ns' else unit}".strip()
