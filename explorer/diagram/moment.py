"""What the diagram is asked to show: the state of a run at the time cursor."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from explorer.engine.activity import Activity
from explorer.engine.recording import Recording
from explorer.engine.snapshot import CuSnapshot
from explorer.isa.program import Program

FILM_FRAMES = 48


@dataclass(frozen=True)
class Moment:
    activity: Activity | None = None  # over a span that ends at the cursor
    snapshots: Mapping[int, CuSnapshot] = field(default_factory=dict)  # by CU
    programs: Sequence[Program] = ()  # by dispatch
    cycle: int = 0


def busy_span(recording: Recording) -> tuple[int, int]:
    """The cycles from the first wave's start to the run's end: the launch before them shows nothing."""
    edges, series = recording.series()
    resident = series.count("simd", "wave_cycles").sum(axis=-1).nonzero()[0]
    return int(edges[resident[0]]) if len(resident) else 0, recording.end


def frame_spans(recording: Recording, frames: int = FILM_FRAMES) -> list[tuple[int, int]]:
    start, end = busy_span(recording)
    return list(pairwise(sorted({start + (end - start) * frame // frames for frame in range(frames + 1)})))


def film(recording: Recording, frames: int = FILM_FRAMES) -> list[Moment]:
    """A whole run in equal steps, for an animated picture. Counters only: it holds no waves."""
    return [Moment(recording.between(start, end), cycle=end) for start, end in frame_spans(recording, frames)]
