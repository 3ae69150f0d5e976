"""Regenerates the pictures of docs/slow-motion.md from real runs. It needs no display."""

from pathlib import Path

from PIL import Image

from explorer import cli
from explorer.paths import RESOURCES

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"
MATRIX_CORES = str(RESOURCES / "lessons" / "matrix-cores.toml")
EXPORTS = {
    "simd": ["mandelbrot", "--gpu", "hd7970", "--zoom", "cu16/simd0", "--size", "1280x800"],
    "lanes": ["mandelbrot", "--gpu", "hd7970", "--view", "lanes", "--size", "1280x720"],
    "bundles": ["mandelbrot", "--gpu", "hd5870", "--view", "bundles", "--size", "1280x720"],
    "matrix": [
        MATRIX_CORES,
        "--set",
        "valu=0",
        "--set",
        "format=1",
        "--view",
        "matrix",
        "--size",
        "1280x900",
    ],
}

if __name__ == "__main__":
    for name, words in EXPORTS.items():
        path = IMAGES / f"{name}.png"
        if cli.main(["export", *words, "-o", str(path)]):
            raise SystemExit(1)
        Image.open(path).quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
            path, optimize=True
        )
