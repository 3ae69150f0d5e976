"""The inside of a compute unit: a TeraScale SIMD engine, a GCN or CDNA CU, or an RDNA WGP."""

from explorer.drawing.blocks import Style
from explorer.drawing.geometry import Rect
from explorer.drawing.layout.shaders import cache, copies
from explorer.drawing.layout.simd import register_file, slot_letters
from explorer.drawing.layout.sketch import Sketch
from explorer.drawing.place import Zoom
from explorer.hardware import format_size

_FRONT_CACHES = ("instruction_cache", "scalar_cache")


def simd_engine(sketch: Sketch, cus: range) -> None:
    gpu, cu, gap = sketch.gpu, cus.start, sketch.gap(4)
    body, behind = sketch.area.columns([660, 46], sketch.gap(12))
    frame = sketch.frame("cu", body, cu, margin=6).headed(f"SIMD engine {cu}", gauge="slots_taken")
    core, path = frame.area.columns([560, 80], sketch.gap(10))
    *simds, lds = core.rows([*(236 / gpu.cu.simds for _ in range(gpu.cu.simds)), 58], sketch.gap(10))
    for simd, rect in enumerate(simds):
        number = cu * gpu.cu.simds + simd
        tile = frame.frame("simd", rect, number, margin=4, target=Zoom(cu, simd))
        tile.block.titles = ("Waves and lanes",)
        sequencer, cores, registers = tile.area.rows([44, 142, 38], gap)
        slots = tile.frame("sequencer", sequencer, number).headed("Sequencer: wave slots|Wave slots")
        _wave_slots(slots, slots.area, number, aspect=1)
        _stream_cores(tile, cores, number)
        register_file(tile, registers, number)
    _lds(frame, lds, cu)
    frame.link(simds[-1], lds, "traffic", "lds", cu)
    _memory_path(frame, path, cu, simds[0], _next_cache(sketch, behind, cus))


def _stream_cores(sketch: Sketch, rect: Rect, simd: int) -> None:
    gpu, letters = sketch.gpu, slot_letters(sketch.gpu)
    titles = f"{gpu.cu.simd_lanes} stream cores of {len(letters)} ALUs|Stream cores"
    frame = sketch.frame("vector", rect, simd).headed(titles, gauge="vector")
    for column in frame.area.columns(gpu.cu.simd_lanes, sketch.gap(4)):
        core = frame.frame("stream_core", column, simd, margin=1.5)
        for index, cell in enumerate(
            core.area.rows([1.5 if slot == "t" else 1 for slot in letters], sketch.gap(1))
        ):
            core.unit("vliw_slot", cell, simd * len(letters) + index, letters[index], gauge="vliw_alu")


def compute_unit(sketch: Sketch, cus: range) -> None:
    gpu, cu, gap = sketch.gpu, cus.start, sketch.gap(4)
    before, body, behind = sketch.area.columns([46, 610, 40], sketch.gap(12))
    frame = sketch.frame("cu", body, cu, margin=6).headed(f"Compute unit {cu}", gauge="slots_taken")
    scalars, core, path = frame.area.columns([62, 450, 66], sketch.gap(8))
    scheduler, _, simds, _, lds = core.rows([22, 4, 214, 10, 56])
    frame.unit("scheduler", scheduler, cu, "Instruction scheduler|Scheduler")
    for simd, rect in enumerate(simds.columns(gpu.cu.simds, gap)):
        _upright_simd(frame, rect, cu, simd)
        frame.link(rect, lds, "traffic", "lds", cu)
    _lds(frame, lds, cu)
    branch, scalar, registers = scalars.rows([1, 1.3, 1], gap)
    frame.unit("branch", branch, cu, "Branch and message|Branch")
    frame.unit("scalar", scalar, cu, "Scalar unit|Scalar")
    size = format_size(gpu.registers.sgprs * 4 * gpu.cu.simds) if gpu.registers.sgprs else ""
    frame.unit("sgprs", registers, cu, "Scalar registers|SGPRs", size, gauge="scalar_registers")
    levels = [level for level in _FRONT_CACHES if level in gpu.caches]
    for level, rect in zip(levels, before.rows(len(levels), gap), strict=True):
        cache(sketch, level, rect, copies(gpu, level, cus))
        sketch.link(body, rect, "traffic", level, copies(gpu, level, cus))
    _memory_path(frame, path, cu, simds, _next_cache(sketch, behind, cus))


def _upright_simd(sketch: Sketch, rect: Rect, cu: int, simd: int) -> None:
    gpu = sketch.gpu
    number = cu * gpu.cu.simds + simd
    tile = sketch.frame("simd", rect, number, margin=4, target=Zoom(cu, simd))
    tile = tile.headed(
        f"SIMD {simd}", f"{gpu.cu.wave_slots} wave slots|{gpu.cu.wave_slots} slots", "slots_taken"
    )
    weights = [32, 14, 66, 30 if gpu.matrix else 0, 42]
    slots, issuing, vector, matrix, registers = tile.area.rows(weights, sketch.gap(3))
    _wave_slots(tile, slots, number, aspect=1.2)
    tile.caption("instruction", issuing, number, gauge="mnemonic")
    _vector_alu(tile, vector, number)
    if gpu.matrix:
        tile.unit("matrix", matrix, number, "Matrix core|Matrix")
    register_file(tile, registers, number)


def work_group_processor(sketch: Sketch, cus: range) -> None:
    gpu, gap = sketch.gpu, sketch.gap(4)
    body, behind = sketch.area.columns([668, 40], sketch.gap(12))
    number = cus.start // gpu.cu.cus_per_wgp
    frame = sketch.frame("wgp", body, number, margin=5).headed(f"Work-group processor {number}|WGP {number}")
    upper, shared, lower = frame.area.rows([132, 44, 132 if len(cus) > 1 else 0], sketch.gap(8))
    levels = [level for level in _FRONT_CACHES if level in gpu.caches]
    parts = shared.columns([*(1 for _ in levels), *(7 / len(cus) for _ in cus)], gap)
    for level, rect in zip(levels, parts, strict=False):
        cache(frame, level, rect, copies(gpu, level, cus))
    next_cache = _next_cache(sketch, behind, cus)
    for cu, rect, lds in zip(cus, (upper, lower), parts[len(levels) :], strict=False):
        half = frame.frame("cu", rect, cu, margin=4).headed(f"Compute unit {cu}", gauge="slots_taken")
        simds, path = half.area.columns([540, 92], sketch.gap(10))
        for simd, part in enumerate(simds.columns(gpu.cu.simds, gap)):
            _wide_simd(half, part, cu, simd)
        _memory_path(half, path, cu, simds, next_cache)
        _lds(frame, lds, cu)
        frame.link(rect, lds, "traffic", "lds", cu)


def _wide_simd(sketch: Sketch, rect: Rect, cu: int, simd: int) -> None:
    gpu, gap = sketch.gpu, sketch.gap(2.5)
    number = cu * gpu.cu.simds + simd
    tile = sketch.frame("simd", rect, number, target=Zoom(cu, simd)).headed(f"SIMD {simd}", gauge="mnemonic")
    slots, units = tile.area.rows([14, 72], gap)
    _wave_slots(tile, slots, number, aspect=1)
    small, vector, registers = units.columns([62, 112, 76], gap)
    scalar, matrix = small.rows([1, 1 if gpu.matrix else 0], gap)
    tile.unit("scalar", scalar, number, "Scalar unit|Scalar", gauge="simd_scalar")
    if gpu.matrix:
        tile.unit("matrix", matrix, number, "AI accelerator|AI accel.|AI")
    _vector_alu(tile, vector, number)
    register_file(tile, registers, number)


def _wave_slots(sketch: Sketch, rect: Rect, simd: int, aspect: float) -> None:
    """Slots that the shader engine's limit leaves unused are dashed."""
    count = sketch.gpu.cu.wave_slots
    for slot, cell in enumerate(rect.grid(count, sketch.gap(1.5), aspect)):
        if slot < sketch.gpu.usable_wave_slots:
            sketch.unit("wave_slot", cell, simd * count + slot)
        else:
            sketch.add("wave_slot", Style.ABSENT, cell, span=simd * count + slot)


def _vector_alu(sketch: Sketch, rect: Rect, simd: int) -> None:
    lanes = sketch.gpu.cu.simd_lanes
    dual = " × 2" if sketch.gpu.issue.dual_issue else ""
    frame = sketch.frame("vector", rect, simd).headed("Vector ALU|VALU", f"{lanes}{dual} lanes", "vector")
    frame.unit("vector", frame.area, simd).lanes = lanes


def _lds(sketch: Sketch, rect: Rect, cu: int) -> None:
    lds = sketch.gpu.lds
    size = format_size(lds.size)
    frame = sketch.frame("lds", rect, cu).headed(
        "Local data share|LDS", f"{size} in {lds.banks} banks|{size}", "lds"
    )
    for bank, cell in enumerate(frame.area.columns(lds.banks, sketch.gap(1.5))):
        frame.unit("lds_bank", cell, cu * lds.banks + bank, str(bank))


def _next_cache(sketch: Sketch, rect: Rect, cus: range) -> Rect:
    level = sketch.gpu.data_levels[1]
    cache(sketch, level, rect, copies(sketch.gpu, level, cus))
    return rect


def _memory_path(sketch: Sketch, rect: Rect, cu: int, simds: Rect, next_cache: Rect) -> None:
    """From the SIMDs through the address unit and the first cache, and out to the next."""
    gpu, level = sketch.gpu, sketch.gpu.data_levels[0]
    rays, filters = gpu.rays, gpu.texture.samples_per_cycle
    weights = [0.7 if rays else 0, 0.7, 1, 1.5]
    ray, texture, address, first = rect.rows(weights, sketch.gap(3))
    if rays:
        sketch.unit("ray", ray, cu, "Ray accelerator|Ray")
    sketch.unit("texture", texture, cu, f"{filters:g} texture filters|Texture filters|Filters")
    sketch.unit("address", address, cu, "Load/store unit|Load/store")
    cache(sketch, level, first, cu)
    sketch.link(simds, address, "traffic", level, cu)
    sketch.link(first, next_cache, "traffic_below", level, cu)
