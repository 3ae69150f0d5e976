"""One SIMD's work, an instruction at a time: its pipeline, EXEC masks, VLIW bundles and matrix tiles."""
