"""How many waves of each kernel a GPU held over time, from when its work-groups started and ended."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from explorer.engine.totals import Finished
from explorer.engine.workload import Dispatch


def layer_name(dispatch: Dispatch) -> str:
    """Shaders are counted by stage, since the draws have colours of their own."""
    return f"{dispatch.stage} waves" if dispatch.stage else dispatch.program.signature.name


class Residency:
    """A group's waves all count until its last one ends."""

    def __init__(self, cycles: NDArray[np.int64], changes: NDArray[np.float64]) -> None:
        """At each of `cycles`, in any order, so many waves come or go."""
        self._cycles, positions = np.unique(np.append(cycles, 0), return_inverse=True)
        waves = np.cumsum(np.bincount(positions, np.append(changes, 0)))
        self.peak = float(waves.max())
        self._wave_cycles = np.append(0, np.cumsum(waves[:-1] * np.diff(self._cycles)))

    def mean_waves(self, edges: ArrayLike) -> NDArray[np.float64]:
        """On the whole GPU, between each of these cycles and the next."""
        cycles = np.asarray(edges, np.float64)
        totals = np.interp(cycles, self._cycles, self._wave_cycles)
        means: NDArray[np.float64] = np.diff(totals) / np.maximum(np.diff(cycles), 1e-9)
        return means


def residency_by_kernel(run: Finished) -> dict[int, dict[str, Residency]]:
    """By GPU, and then by `layer_name`."""
    events: dict[tuple[int, str], list[tuple[NDArray[np.int64], NDArray[np.float64]]]] = {}
    for number, (dispatch, log) in enumerate(zip(run.workload.dispatches, run.group_logs, strict=True)):
        own = events.setdefault((dispatch.gpu, layer_name(dispatch)), [])
        if dispatch.stage:
            own.append(_shader_events(run, number))
            continue
        waves = np.full(len(log), _groups_per_row(dispatch, log) * dispatch.demand.waves)
        own += [(log["start"], waves), (log["end"], -waves)]
    found: dict[int, dict[str, Residency]] = {gpu: {} for gpu in range(run.workload.hive)}
    for (gpu, kernel), pairs in events.items():
        cycles, changes = (np.concatenate(each) for each in zip(*pairs, strict=True))
        found[gpu][kernel] = Residency(cycles, changes)
    return found


def _shader_events(run: Finished, number: int) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Its log has room for a guessed number of waves. The time of any beyond those is spread evenly."""
    log, profile, room = run.group_logs[number], run.profile(number), run.workload.dispatches[number].groups
    waves = int(profile["executions"][np.argmax(profile["executions"] > 0)])  # each runs the first one
    weight = min(waves, room) / max(len(log), 1)
    cycles, changes = [log["start"], log["end"]], [np.full(len(log), weight), np.full(len(log), -weight)]
    if waves > room:
        start, end = int(log["start"].max()), int(run.command_log["end"][number])
        rest = max(profile["stalls"].sum() - weight * (log["end"] - log["start"]).sum(), 0) / (end - start)
        cycles.append(np.array([start, end]))
        changes.append(np.array([rest, -rest]))
    return np.concatenate(cycles), np.concatenate(changes)


def _groups_per_row(dispatch: Dispatch, log: NDArray[np.void]) -> float:
    """The log of a large run has only every nth group."""
    if dispatch.stage:
        return 1.0
    if not dispatch.indirect:
        return dispatch.groups / max(len(log), 1)
    if len(log) < 2:
        return 1.0
    # The real grid is not kept, but the second row is that of group n.
    width, height = int(log["x"].max()) + 1, int(log["y"].max()) + 1
    return float(log["x"][1] + width * (log["y"][1] + height * log["z"][1]))
