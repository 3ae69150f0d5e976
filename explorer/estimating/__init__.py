"""Estimates for launches too large to run whole: time a part on the whole chip, and extrapolate."""

from explorer.estimating.estimate import estimate
from explorer.estimating.outcome import Estimate

__all__ = ["Estimate", "estimate"]
