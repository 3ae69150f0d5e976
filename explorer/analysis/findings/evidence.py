"""What the rules know about one dispatch, and what they say."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.analysis.findings.code import Code, Mask
from explorer.analysis.findings.remedies import Remedy, Trial
from explorer.engine.activity import Activity
from explorer.engine.causes import Cause
from explorer.engine.workload import Dispatch, Pointer, Workload
from explorer.hardware import Gpu, Occupancy, occupancy

_NAMED_LINES = 6


@dataclass(frozen=True)
class Finding:
    kind: str  # such as "bank conflicts"
    text: str
    line: int | None  # in the source; None if it is about the whole launch
    weight: float  # for ranking: `saving`, or else a rough guess at it
    title: str = ""  # such as "Uncoalesced load". A hazard has only its `text`
    detail: str = ""  # the evidence and the advice
    access: str = ""  # what shows it, if an access on its line does: "load", "store", "LDS" or "memory"
    saving: float | None = None  # the share of the run's time that is saved without it; None: not measured

    @property
    def saving_text(self) -> str:
        """Empty if it was not measured."""
        if self.saving is None:
            return ""
        share = (
            "under 1%" if self.saving < 0.01 else "over 99%" if self.saving > 0.99 else f"{self.saving:.0%}"
        )
        return f"Mending it would save {share} of the time"


@dataclass(frozen=True)
class Suspect:
    """What may cost time, and how to find out."""

    kind: str
    detail: str
    line: int | None
    remedy: Remedy
    weight: float = 0.0  # a guess at its share of the dispatch. 0: only a trial shows whether it is there
    title: str = ""  # by default, its kind
    access: str = ""
    measured_detail: Callable[[Trial, Trial], str] | None = None  # in place of `detail`
    is_fallback: bool = False  # it counts only if no other suspect with its title does
    least_saving: float = 0.0  # more than the usual least, if its advice has costs that the remedy lacks
    shortens_run: bool = True  # otherwise its advice gets more work done in the time, and it has no saving

    @property
    def heading(self) -> str:
        return self.title or self.kind[0].upper() + self.kind[1:]

    def finding(self, weight: float, saving: float | None = None, detail: str = "") -> Finding:
        title, detail = self.heading, detail or self.detail
        return Finding(self.kind, f"{title}: {detail}", self.line, weight, title, detail, self.access, saving)


@dataclass(frozen=True)
class Evidence:
    workload: Workload
    dispatch: Dispatch
    code: Code
    profile: NDArray[np.void]  # a row for each instruction
    cycles: float  # of this dispatch, without the launch's overhead
    activity: Activity  # of this dispatch; of the whole run, if dispatches overlap
    busy: dict[str, float]  # likewise, by unit
    side_by_side: int  # how many dispatches ran at once, on average
    group_log: NDArray[np.void] | None  # None unless it has every group
    guessed: frozenset[str]  # as `Launch.guessed`. No advice is about these
    language: str

    @property
    def gpu(self) -> Gpu:
        return self.workload.gpu

    @property
    def kernel_line(self) -> int | None:
        return self.dispatch.program.signature.line or None

    @property
    def waves(self) -> int:
        return self.dispatch.groups * self.dispatch.demand.waves

    @property
    def fit(self) -> Occupancy:
        return occupancy(self.gpu, self.dispatch.demand)

    @property
    def buffer_bytes(self) -> int:
        names = {each.buffer for each in self.dispatch.arguments if isinstance(each, Pointer)}
        return sum(self.workload.buffers[name].nbytes for name in names if name)

    def by_line(self, values: NDArray[Any]) -> NDArray[np.float64]:
        """A value for each instruction, summed for each source line. Line 0 is the unknown one."""
        return np.bincount(self.code.source_lines, values.astype(np.float64)).astype(np.float64)

    def worst_line(self, values: NDArray[Any]) -> int | None:
        totals = self.by_line(values)
        totals[0] = 0
        return int(totals.argmax()) or None

    def on_lines(self, where: Mask) -> str:
        """Such as "on lines 4, 7 and 9"."""
        lines = sorted(set(self.code.source_lines[where & (self.profile["executions"] > 0)].tolist()) - {0})
        if len(lines) < 2:
            return "here"
        if len(lines) > _NAMED_LINES:
            return f"on {len(lines)} lines"
        return f"on lines {', '.join(map(str, lines[:-1]))} and {lines[-1]}"

    def share_of_wave_time(self, *causes: Cause, where: Mask | None = None) -> float:
        stalls = self.profile["stalls"]
        chosen = stalls if where is None else stalls[where]
        return float(chosen[:, list(causes)].sum() / max(stalls.sum(), 1))


def group_size_promise(dispatch: Dispatch, language: str, guessed: frozenset[str]) -> str:
    """How the source can tell the compiler its groups' size."""
    is_known = "local_size" not in guessed
    if language == "hip":
        return f"__launch_bounds__({dispatch.group_size if is_known else 'N'})"
    sizes = ", ".join(map(str, dispatch.local_size)) if is_known else "X, Y, Z"
    return f"__attribute__((reqd_work_group_size({sizes})))"
