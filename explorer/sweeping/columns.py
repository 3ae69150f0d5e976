"""How a sweep's figures are titled and written for people. The CSV keeps plain numbers."""

from typing import Any

from explorer.analysis.findings import format_seconds
from explorer.hardware import LEVEL_TITLES
from explorer.hardware.specs import format_number

_SHARES = {f"{level}_hit_rate": f"{title} hits" for level, title in LEVEL_TITLES.items()}
_SHARES |= {"vector_busy": "ALUs busy", "uncertainty": "Uncertainty"}
_TITLES = {
    "gpu": "GPU",
    "seconds": "Time",
    "cycles": "Cycles",
    "bound": "Bound",
    "instructions": "Wave-instructions",
    "waves_per_cu": "Waves a CU",
    "memory_bandwidth": "Memory",
    **_SHARES,
}
BRIEF = ("seconds", "uncertainty", "bound", "waves_per_cu", "vector_busy", "memory_bandwidth", "l2_hit_rate")


def title(column: str) -> str:
    return _TITLES.get(column, column)


def text(column: str, value: Any) -> str:
    if value is None or isinstance(value, str):
        return (value or "").removesuffix("-bound")
    if column == "seconds":
        return format_seconds(value)
    if column == "memory_bandwidth":
        return f"{value / 1e9:,.0f} GB/s"
    return f"{value:.0%}" if column in _SHARES else format_number(value)


def scale(column: str, largest: float) -> tuple[float, str]:
    """What to multiply an axis's values by, and the unit that they then have."""
    if column == "seconds":
        return (1, "s") if largest >= 1 else (1e3, "ms") if largest >= 1e-3 else (1e6, "µs")
    if column == "memory_bandwidth":
        return 1e-9, "GB/s"
    return (100, "%") if column in _SHARES else (1e-6, "millions") if largest >= 1e6 else (1, "")
