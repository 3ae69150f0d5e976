"""The ways to colour a surface's pixels, each with its verdict and its legend."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.analysis.pixels import Canvas, depth_buffer
from explorer.drawing.access.parts import idle_colour
from explorer.drawing.access.words import counted
from explorer.drawing.bitmaps import heat
from explorer.drawing.palette import Palette
from explorer.drawing.sheet import Swatch
from explorer.engine.state.graphics import MAX_LOGGED_PIXELS
from explorer.hardware import format_size

Colours = NDArray[np.uint8]  # the last axis is red, green and blue
HELPER_DOT = "#12151c"
_OVERDRAW_STEPS = {"once": 1, "twice": 2, "3 times": 3, "4 times": 4, "5 to 8": 5, "more": 9}
_DARKEST = 0.2  # of the heat scale: below it, a pixel would pass for an empty one
_SHADES = 32  # of a continuous scale


class Overlay(Enum):
    """The value is the name of the pane's page."""

    PICTURE = "Picture"
    OVERDRAW = "Overdraw"
    QUADS = "Quads"
    ENGINES = "Engines"
    WAVES = "Waves"
    DEPTH = "Depth"
    COMPRESSION = "Compression"


MEANINGS = {
    Overlay.PICTURE: "What the target holds at the cursor.",
    Overlay.OVERDRAW: "How often each pixel was shaded. Without blending, only the last time shows.",
    Overlay.QUADS: "Pixels are shaded in quads of 2 × 2. A lane outside the triangle runs as a helper.",
    Overlay.ENGINES: "Each rasteriser owns squares of the screen, and feeds the CUs of its shader engine.",
    Overlay.WAVES: "Each patch of colour is one wave: the quads that a rasteriser packed together.",
    Overlay.DEPTH: "The depth buffer. A pixel that fails the test against it is dropped.",
    Overlay.COMPRESSION: "What each block of 8 × 8 pixels takes below L2. The delta code is our own.",
}


@dataclass(frozen=True, eq=False)
class Layer:
    colours: Colours
    verdict: list[str]  # longest first
    swatches: Sequence[Swatch] = ()


def layer_of(canvas: Canvas, overlay: Overlay, palette: Palette) -> Layer:
    if lack := _lack(canvas, overlay):
        return Layer(true_colours(canvas.values) // 2 + _rgb(palette.surface) // 2, lack)
    if overlay is Overlay.PICTURE:
        return _picture(canvas)
    if overlay is Overlay.DEPTH:
        return _depth(canvas, palette)
    if overlay is Overlay.COMPRESSION:
        return _compression(canvas, palette)
    assert canvas.log is not None
    return _OF_THE_LOG[overlay](canvas, canvas.log, palette)


def _lack(canvas: Canvas, overlay: Overlay) -> list[str]:
    """Why this surface has no such overlay."""
    name, gpu = canvas.name, canvas.workload.gpu
    if overlay is Overlay.COMPRESSION and canvas.keys is None:
        if not gpu.graphics.compresses:
            return [f"The {gpu.short_name} has no delta colour compression", "No compression on this GPU"]
        return [f"{name} is not compressed: give its buffer compressed = true", "It is not compressed"]
    if overlay is Overlay.DEPTH and canvas.depths is None:
        return [f"{name} has no depth buffer", "No depth buffer"]
    if overlay in _OF_THE_LOG and not canvas.draws:
        return [f"No draw writes {name}", "No draw writes it"]
    if overlay in _OF_THE_LOG and canvas.log is None:
        return [f"No record is kept of a target of over {MAX_LOGGED_PIXELS:,} pixels", "It is too large"]
    return []


def _rgb(colour: str) -> Colours:
    return np.frombuffer(bytes.fromhex(colour[1:]), np.uint8)


def as_hex(colour: Colours) -> str:
    return f"#{colour.tobytes().hex()}"


def true_colours(values: NDArray[Any]) -> Colours:
    """One float for each pixel is drawn in greys. Other pixels of four bytes are taken as RGBA."""
    if values.dtype.kind == "f" and values.shape[2:] == (4,):
        return np.asarray(np.clip(np.nan_to_num(values[..., :3]), 0, 1) * 255 + 0.5, np.uint8)
    if values.dtype.kind == "f" and values.ndim == 2:
        finite = np.nan_to_num(values, posinf=0, neginf=0).astype(np.float64)
        greys = 255 * (finite - finite.min()) / (np.ptp(finite) or 1)
        return np.repeat(greys.astype(np.uint8)[..., None], 3, axis=2)
    return np.ascontiguousarray(values).view(np.uint8).reshape(*values.shape[:2], 4)[..., :3]


def _scale(steps: int) -> Colours:
    return heat(np.linspace(_DARKEST, 1, steps))


def _painted(classes: NDArray[Any], scale: Colours, palette: Palette) -> Colours:
    """Class 0 is an empty pixel."""
    colours: Colours = np.vstack([_rgb(idle_colour(palette)), scale]).take(classes, axis=0)
    return colours


def _empty(label: str, palette: Palette) -> Swatch:
    return Swatch(label, idle_colour(palette), palette.border)


def _picture(canvas: Canvas) -> Layer:
    size = f"{canvas.width} × {canvas.height}"
    verdict = [f"{canvas.name}, {size}", size]
    if canvas.log is not None and canvas.log["covered"].any():
        reached = np.count_nonzero(canvas.log["written" if canvas.values.ndim > 2 else "covered"])
        share = f"{reached / canvas.log.size:.0%}"
        verdict[:0] = [f"Triangles have filled {share} of the {size} pixels", f"{share} of {size} filled"]
    return Layer(true_colours(canvas.values), verdict)


def _overdraw(canvas: Canvas, log: NDArray[np.void], palette: Palette) -> Layer:
    """A draw that has only depth shades nothing, so there the triangles over each pixel count."""
    what = "shaded" if canvas.values.ndim > 2 else "covered"
    counts, scale = log[what], _scale(len(_OVERDRAW_STEPS))
    steps = list(_OVERDRAW_STEPS.values())
    classes = np.searchsorted(steps, np.arange(steps[-1] + 1), "right").take(counts, mode="clip")
    verdict = [f"No pixel has been {what}"]
    if pixels := np.count_nonzero(counts):
        mean = f"{counts.sum() / pixels:.2f} times"
        verdict = [f"A drawn pixel is {what} {mean} on average, and {counts.max():,} at most"]
        verdict += [f"A drawn pixel is {what} {mean}", f"{what.capitalize()} {mean}"]
    swatches = [Swatch(label, as_hex(fill)) for label, fill in zip(_OVERDRAW_STEPS, scale, strict=True)]
    legend = [Swatch(f"{what.capitalize()}:"), _empty("never", palette), *swatches]
    return Layer(_painted(classes, scale, palette), verdict, legend)


def _by_quad(counts: NDArray[Any]) -> NDArray[np.int32]:
    even = np.pad(counts.astype(np.int32), [(0, side % 2) for side in counts.shape])
    sums: NDArray[np.int32] = even[::2, ::2] + even[::2, 1::2] + even[1::2, ::2] + even[1::2, 1::2]
    return sums


def _enlarged(cells: NDArray[Any], side: int, canvas: Canvas) -> NDArray[Any]:
    return cells.repeat(side, axis=0).repeat(side, axis=1)[: canvas.height, : canvas.width]


def _quads(canvas: Canvas, log: NDArray[np.void], palette: Palette) -> Layer:
    shaded, helped, scale = _by_quad(log["shaded"]), _by_quad(log["helped"]), _scale(4)
    lanes = np.maximum(shaded + helped, 1)
    classes = np.where(shaded > 0, 1 + np.minimum((8 * helped + lanes) // (2 * lanes), 3), 0)
    verdict = ["No quad has been shaded"]
    if shaded.any():
        share = f"{helped.sum() / (shaded.sum() + helped.sum()):.0%}"
        verdict = [f"{share} of the pixel shader's lanes are only helpers", f"{share} of lanes are helpers"]
    tip = "The mean over all the triangles that were shaded in this quad."
    swatches = [Swatch(f"{4 - step} of 4", as_hex(fill), tip=tip) for step, fill in enumerate(scale)]
    legend = [Swatch("A quad's lanes in use:"), *swatches, _empty("not shaded", palette)]
    legend.append(Swatch("Enlarged, a dot marks a helper."))
    return Layer(_enlarged(_painted(classes, scale, palette), 2, canvas), verdict, legend)


def _in_relief(colours: Colours, canvas: Canvas, is_drawn: NDArray[np.bool_]) -> Colours:
    """Darker where the picture is, so that its shapes still show."""
    light = true_colours(canvas.values)[..., 1] // 3 + np.uint16(171)
    return (colours * np.where(is_drawn, light, np.uint16(256))[..., None] >> 8).astype(np.uint8)


def _engines(canvas: Canvas, log: NDArray[np.void], palette: Palette) -> Layer:
    engines, is_drawn = canvas.workload.gpu.topology.engines, log["written"] > 0
    owners = np.repeat(np.arange(len(engines)), [len(cus) for cus in engines])
    classes = np.where(is_drawn, 1 + owners.take(log["cu"]), 0)
    fills = [palette.series[number % len(palette.series)] for number in range(len(engines))]
    counts = np.bincount(classes.ravel(), minlength=len(engines) + 1)[1:]
    shares, verdict = counts / max(counts.sum(), 1), ["No pixel has been written"]
    if counts.any():
        used = f"{np.count_nonzero(counts)} of {counted(len(engines), 'shader engine')}"
        verdict = [f"{used} drew these pixels; the busiest has {shares.max():.0%}", f"{used} drew them"]
    tip = "Its share of the written pixels."
    swatches = [Swatch(f"SE {n}: {shares[n]:.0%}", fill, tip=tip) for n, fill in enumerate(fills)]
    colours = _painted(classes, np.array([_rgb(fill) for fill in fills]), palette)
    return Layer(_in_relief(colours, canvas, is_drawn), verdict, swatches)


def _waves(canvas: Canvas, log: NDArray[np.void], palette: Palette) -> Layer:
    is_drawn, fills = log["written"] > 0, np.array([_rgb(fill) for fill in palette.series[:7]])
    waves = log["dispatch"].astype(np.uint32) << 21 ^ log["wave"].astype(np.uint32)
    # Waves start in turn on the rasterisers, so their numbers are scrambled to part neighbours.
    mixed = waves * np.uint32(0x9E3779B1)
    scrambled = (mixed ^ mixed >> 15) * np.uint32(0x85EBCA6B) >> 16
    scale = np.vstack([fills, fills // 3 * 2])
    colours = _painted(np.where(is_drawn, 1 + scrambled % len(scale), 0), scale, palette)
    verdict = ["No pixel has been written"]
    if count := len(np.unique(waves[is_drawn])):
        each = f"{np.count_nonzero(is_drawn) / count:.0f} each"
        verdict = [f"{counted(count, 'wave')} wrote the pixels that show, {each}", counted(count, "wave")]
    legend = [Swatch("Colours only tell the waves apart."), _empty("not written", palette)]
    return Layer(colours, verdict, legend)


def _depth(canvas: Canvas, palette: Palette) -> Layer:
    depths = canvas.depths
    assert depths is not None
    draws = (each.draw for each in canvas.workload.dispatches if each.draw)
    clears = np.array([*{each.clear_depth for each in draws} - {None}], np.float32)
    is_drawn = np.isfinite(depths) & ~np.isin(depths, clears)
    is_drawn &= depths != canvas.workload.buffers[depth_buffer(canvas.workload, canvas.name) or ""]
    scale, cleared = _scale(_SHADES)[::-1], _empty("no depth written", palette)
    if not is_drawn.any():
        return Layer(_painted(is_drawn.astype(int), scale, palette), ["No depth has been written"], [cleared])
    low, high = (float(pick(depths[is_drawn])) for pick in (np.min, np.max))
    shares = (np.where(is_drawn, depths, low).astype(np.float64) - low) / (high - low or 1)
    classes = np.where(is_drawn, 1 + (shares * (_SHADES - 1) + 0.5).astype(int), 0)
    marks = {f"{low + (high - low) * n / (_SHADES - 1):.3f}": scale[n] for n in (0, 10, 21, _SHADES - 1)}
    swatches = [Swatch(label, as_hex(fill if high > low else scale[0])) for label, fill in marks.items()]
    verdict = [f"Depths run from {low:.3f} to {high:.3f}"]
    return Layer(_painted(classes, scale, palette), verdict, [Swatch("Depth:"), *swatches, cleared])


def _compression(canvas: Canvas, palette: Palette) -> Layer:
    sectors, scale = canvas.sectors, _scale(8)
    assert sectors is not None
    share = f"{sectors.mean() / 8:.0%}"
    sizes = f"{format_size(32 * int(sectors.sum()))} of {format_size(256 * sectors.size)}"
    verdict = [f"The blocks compress to {share}: {sizes}", f"It compresses to {share}"]
    swatches = [Swatch(str(32 * size), as_hex(fill)) for size, fill in enumerate(scale, 1)]
    legend = [Swatch("Bytes for a block of 256:"), _empty("0, cleared", palette), *swatches]
    return Layer(_enlarged(_painted(sectors, scale, palette), 8, canvas), verdict, legend)


_OF_THE_LOG: dict[Overlay, Callable[[Canvas, NDArray[np.void], Palette], Layer]] = {
    Overlay.OVERDRAW: _overdraw,
    Overlay.QUADS: _quads,
    Overlay.ENGINES: _engines,
    Overlay.WAVES: _waves,
}
