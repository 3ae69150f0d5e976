"""Numbers as the window writes them."""

import math


def _three_digits(value: float) -> str:
    rounded = float(f"{value:.3g}")
    return f"{rounded:.{max(2 - math.floor(math.log10(abs(rounded))), 0)}f}" if rounded else "0"


def _scaled(value: float, prefixes: tuple[str, ...]) -> tuple[float, str]:
    for prefix in prefixes[:-1]:
        if abs(value) < 999.5:
            return value, prefix
        value /= 1000
    return value, prefixes[-1]


def compact(count: float) -> str:
    """At most five characters, for axes and gutters: 12.3k."""
    value, prefix = _scaled(count, ("", "k", "M", "G", "T"))
    return f"{value:.3g}{prefix}"


def rate(per_second: float, unit: str = "B") -> str:
    value, prefix = _scaled(per_second / 1e9, ("G", "T", "P"))
    return f"{_three_digits(value) if value >= 1 else f'{value:.2g}'} {prefix}{unit}/s"


def counted(count: float, noun: str) -> str:
    return f"{count:,.10g} {noun}{'' if count == 1 else 's'}"


def gain(seconds: float, baseline_seconds: float) -> str:
    ratio = max(seconds, baseline_seconds) / min(seconds, baseline_seconds)
    if ratio < 1.005:
        return "as fast"
    return f"{_three_digits(ratio)}× {'faster' if seconds < baseline_seconds else 'slower'}"
