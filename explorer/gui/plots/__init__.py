"""Plots in the look of the app, on pyqtgraph."""
