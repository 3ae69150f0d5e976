"""One experiment over every combination of some settings, into a table and a plot."""

from explorer.sweeping.plan import Plan, first_macros, make_plan, split_values
from explorer.sweeping.running import run_sweep
from explorer.sweeping.table import Sweep

__all__ = ["Plan", "Sweep", "first_macros", "make_plan", "run_sweep", "split_values"]
