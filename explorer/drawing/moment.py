"""What the diagram is asked to show: the state of a run at the time cursor."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from explorer.analysis.hive import ALONE, Seat
from explorer.engine.activity import Activity
from explorer.engine.clock_log import ClockLog
from explorer.engine.inspection import CuSnapshot
from explorer.isa.program import Program


@dataclass(frozen=True)
class Moment:
    activity: Activity | None = None  # over a span that ends at the cursor
    snapshots: Mapping[int, CuSnapshot] = field(default_factory=dict)  # by CU
    programs: Sequence[Program] = ()  # by dispatch
    cycle: int = 0
    wave: int | None = None  # the selected one
    clock: ClockLog | None = None  # the run's, which says how long its cycles took
    seat: Seat = ALONE  # of the GPU that it describes
