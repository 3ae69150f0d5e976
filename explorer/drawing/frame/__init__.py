"""A frame as it is drawn: its overlays, the way of its triangles, and one pixel."""
