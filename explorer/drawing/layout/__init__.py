"""From a GPU's description to the geometry of its picture, at any size and zoom level."""

from explorer.drawing.blocks import Block, Metrics, Scene, Style
from explorer.drawing.geometry import Rect
from explorer.drawing.labels import settle_labels
from explorer.drawing.layout import cdna, compute_unit, gcn, hive, rdna, terascale
from explorer.drawing.layout.simd import simd_detail
from explorer.drawing.layout.sketch import Sketch
from explorer.drawing.place import Zoom
from explorer.hardware import Gpu

_CHIPS = {"terascale": terascale.chip, "gcn": gcn.chip, "cdna": cdna.chip, "rdna": rdna.chip}
_BASE_WIDTH, _BASE_HEIGHT = 720, 350  # the size in which the layouts' weights and gaps are written
_SQUAREST, _WIDEST = 1.25, 2.9


def lay_out(gpu: Gpu, place: Zoom, bounds: Rect, density: float = 1) -> Scene:
    """`bounds` is in device pixels, of which `density` make a logical one."""
    width, height = min(bounds.w, round(bounds.h * _WIDEST)), min(bounds.h, round(bounds.w / _SQUAREST))
    area = Rect(bounds.x + (bounds.w - width) // 2, bounds.y + (bounds.h - height) // 2, width, height)
    metrics = Metrics(min(width / _BASE_WIDTH, height / _BASE_HEIGHT) / density, density, place != Zoom())
    sketch = Sketch(gpu, metrics, Block("", Style.FRAME, bounds), area, [], {})
    if place.hive:
        hive.hive(sketch, place.hive)
    elif place.cu is None:
        _CHIPS[gpu.chip.family](sketch)
    elif place.simd is not None:
        simd_detail(sketch, place.cu * gpu.cu.simds + place.simd)
    elif gpu.is_vliw:
        compute_unit.simd_engine(sketch, place.cus(gpu))
    elif gpu.cu.cus_per_wgp > 1:
        compute_unit.work_group_processor(sketch, place.cus(gpu))
    else:
        compute_unit.compute_unit(sketch, place.cus(gpu))
    settle_labels(sketch.block, metrics)
    return Scene(gpu, place, metrics, sketch.block, sketch.links)
