"""`gpu-explorer export --access`: the pictures of one execution of a memory instruction."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from explorer.analysis.accesses import OnLine, most_telling, never_came, watch_for
from explorer.cli.terminal import progress_bar
from explorer.drawing.access import draw_access, draw_journey, draw_sets
from explorer.drawing.access.legs import followed_line, paced
from explorer.drawing.access.parts import can_open
from explorer.drawing.palette import Palette
from explorer.drawing.shapes import Draw, Size
from explorer.drawing.sheet import kernel_names, slide
from explorer.engine import Simulation, run_to_end
from explorer.engine.access import MemoryAccess
from explorer.errors import InputError
from explorer.experiment import Prepared
from explorer.gui.diagram import export as files
from explorer.gui.diagram.painting import to_image

_RESTING_SHARE = 0.2  # of a film, in which it shows the whole journey


@dataclass(frozen=True)
class Wanted:
    view: str  # access, journey or sets
    line: int | None  # None: the run's most telling access
    wave: int | None
    nth: int
    dispatch: int | None  # counted from 1
    level: str  # of the sets; empty for the most telling
    cycle: int | None  # of the journey
    frames: int  # of a film, or 0

    def __post_init__(self) -> None:
        if self.line is None and (self.wave is not None or self.nth or self.dispatch):
            raise InputError(
                "--wave, --nth and --dispatch choose among a line's accesses. Add --access LINE."
            )
        if self.view != "journey" and (self.frames or self.cycle is not None):
            raise InputError(f"--view {self.view} is one picture. A GIF and --cycle need --view journey.")
        if self.level and self.view != "sets":
            raise InputError("With an access, --level names the cache that --view sets opens.")


def save_access(
    prepared: Prepared,
    wanted: Wanted,
    output: Path,
    palette: Palette,
    page: Size,
    scale: float,
    max_cycles: int | None,
) -> None:
    access, workload = _catch(prepared, wanted, max_cycles), prepared.workload
    note = f"{workload.gpu.name} · {kernel_names(workload)}"
    if not wanted.frames:
        files.save_picture(slide(_drawing(access, wanted), palette, page, note), output, scale)
        return
    if not access.cycles:
        raise InputError("No lane of that access touches memory, so it has no journey.")
    shares, cycles = zip(*paced(access, None), strict=True)
    moments = np.interp(np.linspace(0, 1 / (1 - _RESTING_SHARE), wanted.frames), shares, cycles)
    draws = (partial(draw_journey, access, cycle=max(round(each), access.issued + 1)) for each in moments)
    files.ensure_application()
    files.save_film((to_image(slide(draw, palette, page, note), scale) for draw in draws), output)


def _catch(prepared: Prepared, wanted: Wanted, max_cycles: int | None) -> MemoryAccess:
    workload = prepared.workload
    if wanted.dispatch and wanted.dispatch > len(workload.dispatches):
        raise InputError(f"There is no dispatch {wanted.dispatch}: the run has {len(workload.dispatches)}.")
    with progress_bar() as on_progress:
        run = run_to_end(workload, on_progress, max_cycles=max_cycles, check_lds=False)
    dispatch = wanted.dispatch - 1 if wanted.dispatch else None
    choice = OnLine(wanted.line, wanted.wave, wanted.nth, dispatch) if wanted.line else most_telling(run, ())
    watch = watch_for(run, choice)
    if not (access := Simulation(workload, max_cycles=max_cycles, check_lds=False).watch(watch)):
        raise never_came(watch)
    return access.quoting(prepared.experiment.source.text)


def _drawing(access: MemoryAccess, wanted: Wanted) -> Draw:
    if wanted.view == "access":
        return partial(draw_access, access)
    if wanted.view == "journey":
        first, last = access.issued + 1, access.issued + access.cycles
        if wanted.cycle is not None and not first <= wanted.cycle <= last:
            raise InputError(
                f"That access is under way in cycles {first:,} to {last:,}, not {wanted.cycle:,}."
            )
        return partial(draw_journey, access, cycle=wanted.cycle)
    index = followed_line(access, None)
    levels = [] if index is None else [hop.level for hop in access.requests[index].hops if can_open(hop)]
    if not levels:
        raise InputError("That access looks in no cache. Leave out --view sets to see its lanes.")
    if wanted.level not in ("", *levels):
        raise InputError(f"--level takes one that this access looks in: {', '.join(levels)}.")
    return partial(draw_sets, access, level=wanted.level)
