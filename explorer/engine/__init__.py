"""Executes and times a workload. Arrays in, arrays out."""

from explorer.engine.native.library import build, is_built
from explorer.engine.simulation import Checkpoint, Simulation

__all__ = ["Checkpoint", "Simulation", "build", "is_built"]
