"""`explorer.compare`, `sweep`, `specs` and `diagram`. What each returns shows itself in a notebook."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from explorer.analysis.hive import ALONE, seat_of
from explorer.drawing.palette import PALETTES
from explorer.drawing.place import parse_place
from explorer.drawing.poster import Poster
from explorer.drawing.replay import still
from explorer.drawing.svg import to_svg
from explorer.engine import OnProgress
from explorer.errors import InputError, require_known
from explorer.experiment import DEFAULT_GPU
from explorer.experiment.edits import option_list, set_up
from explorer.experiment.files import Openable
from explorer.experiment.prepare import GpuChoice
from explorer.hardware import MAIN_GPUS, Gpu, load_gpu
from explorer.hardware.specs import SpecTable
from explorer.hardware.specs_rows import spec_table
from explorer.paths import write_atomically
from explorer.runs.compare import Comparison, compare_gpus, on_first_that_builds
from explorer.runs.result import Result
from explorer.runs.run import check_mode
from explorer.sweeping import Sweep, first_macros, make_plan, run_sweep
from explorer.sweeping.plan import MOST_POINTS

GpuName = str | PathLike[str] | Gpu


def compare(
    target: Openable,
    /,
    gpus: Sequence[GpuName] | GpuName = MAIN_GPUS,
    *,
    mode: str = "timed",
    max_cycles: int | None = None,
    check_lds: bool = True,
    on_progress: OnProgress | None = None,
    sanitize: bool = False,
    **launch: Any,
) -> Comparison:
    """Run on several GPUs at once. It takes `explorer.run`'s arguments. `comparison["mi100"]` is a result."""
    check_mode(mode)
    chosen = _listed(gpus)
    if not chosen:
        raise InputError("Name at least one GPU to compare.")
    experiment = on_first_that_builds(partial(set_up, target, **launch), chosen)
    return compare_gpus(
        experiment,
        chosen,
        on_progress,
        mode=mode,
        max_cycles=max_cycles,
        check_lds=check_lds,
        sanitize=sanitize,
    )


def sweep(
    target: Openable,
    /,
    vary: Mapping[str, Iterable[Any]],
    gpu: GpuChoice = None,
    *,
    mode: str = "timed",
    max_cycles: int | None = None,
    check_lds: bool = True,
    scheduler: str | None = None,
    jobs: int | None = None,
    on_progress: OnProgress | None = None,
    **launch: Any,
) -> Sweep:
    """Run every combination of the values in `vary`, such as `{"n": [256, 512], "gpu": ["mi100"]}`.

    A key is a parameter, an argument, `local_size`, `gpu`, a model key or `-DNAME`. `scheduler` is a Dask
    cluster's address. The rest are `explorer.run`'s arguments. Called again after an interrupt, it resumes.
    `{"source": FOLDER}` marks each kernel in a folder.
    """
    if not isinstance(vary, Mapping):
        raise InputError('vary must be a dict, such as {"n": [256, 512]}.')
    vary = {
        key: list(islice(each, MOST_POINTS + 1)) if isinstance(each, Iterator) else each
        for key, each in vary.items()
    }
    options = [*option_list(launch.pop("options", None)), *(f"-D{each}" for each in first_macros(vary))]
    experiment = set_up(target, gpu, options=options, **launch)
    plan = make_plan(experiment, gpu, vary, mode=mode, max_cycles=max_cycles, check_lds=check_lds)
    return run_sweep(plan, scheduler=scheduler, jobs=jobs, on_progress=on_progress)


def specs(*gpus: GpuName | Sequence[GpuName], baseline: GpuName | None = None) -> SpecTable:
    """GPUs' specifications side by side: by default, the four main ones."""
    return spec_table([name for each in gpus for name in _listed(each)], baseline)


def _listed(gpus: GpuName | Iterable[GpuName]) -> list[GpuName]:
    return [gpus] if isinstance(gpus, str | Gpu) or not isinstance(gpus, Iterable) else list(gpus)


@dataclass(frozen=True)
class Drawing:
    title: str
    svg: str = field(repr=False)

    def _repr_svg_(self) -> str:
        return self.svg

    def save(self, path: str | PathLike[str]) -> None:
        if Path(path).suffix.lower() != ".svg":
            raise InputError("A drawing is saved as .svg. `gpu-explorer export` writes the other formats.")
        write_atomically(Path(path), self.svg.encode())


def diagram(
    gpu: GpuName | Result = DEFAULT_GPU,
    zoom: str = "chip",
    *,
    cycle: int | None = None,
    theme: str = "light",
    size: tuple[int, int] = (1120, 630),
) -> Drawing:
    """A GPU's block diagram, or a result's run at `cycle`. `zoom` is like `hive`, `chip` or `cu5/simd2`."""
    require_known([theme], PALETTES, "theme")
    if not (np.shape(size) == (2,) and 640 <= size[0] < 10_000 and 360 <= size[1] < 10_000):
        raise InputError(f"size is a width and a height from (640, 360) to (9999, 9999), not {size}.")
    if cycle is not None and (not isinstance(gpu, Result) or cycle < 0):
        raise InputError("cycle counts from 0, in a run: give a result in place of the GPU.")
    model = gpu.gpu if isinstance(gpu, Result) else load_gpu(gpu)
    place = parse_place(zoom, model, seat_of(gpu.prepared.workload) if isinstance(gpu, Result) else ALONE)
    poster = Poster(model, place, PALETTES[theme], size)
    if isinstance(gpu, Result):
        workload = gpu.prepared.workload
        moment = still(workload, gpu.recording, place.cus(model), cycle, bool(place.hive))
        picture = poster.picture(moment, workload.dispatches[0].program.signature.name)
    else:
        picture = poster.picture()
    return Drawing(picture.title, to_svg(picture))
