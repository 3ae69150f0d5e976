"""Estimates of 20 irregular launches, against their full runs. Exits with 1 if the target is missed."""

import sys
from pathlib import Path

import numpy as np

import explorer

SOURCE = Path(__file__).with_name("irregular.cl")
N = 1 << 24
RANDOM = np.random.default_rng(0)


def patched(usual: np.ndarray | int, start: float, end: float, unusual: np.ndarray | int) -> np.ndarray:
    """One kind of value from `start` to `end`, as shares of the grid, and another kind elsewhere."""
    positions = np.arange(N) / N
    return np.where((start <= positions) & (positions < end), unusual, usual).astype(np.int32)


def launches() -> list[tuple[str, str, str, np.ndarray]]:
    bins, anywhere, in_order = RANDOM.integers(0, 1 << 16, N), RANDOM.integers(0, N, N), np.arange(N)
    group = 256 / N
    return [
        ("half of a picture is black", "histogram", "hd7970", patched(bins, 0.5, 1, 0)),
        ("its first half is", "histogram", "mi100", patched(bins, 0, 0.5, 0)),
        ("a tenth of it is", "histogram", "hd7970", patched(bins, 0.6, 0.7, 0)),
        ("all but a fifth is", "histogram", "rx7900xtx", patched(0, 0.4, 0.6, bins)),
        ("gathers turn random late", "gather", "hd7970", patched(in_order, 0.75, 1, anywhere)),
        ("they start random", "gather", "mi100", patched(in_order, 0, 0.25, anywhere)),
        ("they are random for a twentieth", "gather", "hd5870", patched(in_order, 0.5, 0.55, anywhere)),
        ("they leave a small table", "gather", "hd7970", patched(bins // 16, 0.7, 1, anywhere)),
        ("they turn random half-way", "gather", "rx7900xtx", patched(in_order, 0.5, 1, anywhere)),
        ("ids are hashed late", "late_hash", "mi100", in_order),
        ("one group is long", "loop", "hd7970", patched(24, 0.5, 0.5 + group, 300_000)),
        ("the last group is", "loop", "mi100", patched(24, 1 - group, 1, 50_000)),
        ("one work-item is", "loop", "hd5870", patched(24, 0.25, 0.25 + 1 / N, 60_000)),
        ("one group is long by its id", "one_long_id", "rx7900xtx", in_order),
        ("a hundredth of the groups are long", "loop", "hd7970", patched(16, 0.8, 0.81, 2000)),
        ("loops grow along the grid", "loop", "mi100", in_order * 64 // N),
        ("loops have a heavy tail", "loop", "hd7970", (6 * (1 + RANDOM.pareto(1.5, N // 256))).repeat(256)),
        ("a third of the grid is idle", "loop", "hd5870", patched(30, 0, 1 / 3, 0)),
        ("bank conflicts begin late", "banks", "hd7970", patched(1, 0.8, 1, 32)),
        ("they come in a band", "banks", "mi100", patched(1, 0.3, 0.4, 32)),
    ]


def main() -> int:
    ratios, zeros = [], np.zeros(N, np.int32)
    for title, kernel, gpu, data in launches():
        args = [zeros.copy(), data.astype(np.int32), zeros]
        launch = {"kernel": kernel, "global_size": N, "local_size": 256, "args": args}
        guess, full = (explorer.run(SOURCE, gpu, mode=mode, **launch) for mode in ("estimate", "timed"))
        error, said = full.cycles / guess.cycles - 1, guess.estimate
        ratios.append(abs(error) / said.uncertainty if error else 0)
        print(
            f"{title} ({gpu}): the full run is {error:+.0%} away, said ± {said.uncertainty:.0%}, "
            f"from {said.timed_share:.0%} of it",
            flush=True,
        )
    within = sum(ratio <= 1 for ratio in ratios)
    print(f"{within} of 20 within what they said (at least 18); at worst {max(ratios):.1f} times it (3)")
    return int(within < 18 or max(ratios) > 3)


if __name__ == "__main__":
    sys.exit(main())
