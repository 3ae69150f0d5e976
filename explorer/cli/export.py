"""`gpu-explorer export`."""

import re
from dataclasses import replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from explorer.cli import options
from explorer.cli.terminal import console, plain, progress_bar
from explorer.errors import InputError, require_known

if TYPE_CHECKING:
    from explorer.drawing.shapes import Draw
    from explorer.engine.workload import Workload


class Theme(StrEnum):
    LIGHT = "light"
    DARK = "dark"


class Subject(StrEnum):
    CHIP = "chip"
    ACCESS = "access"
    JOURNEY = "journey"
    SETS = "sets"
    MEMORY = "memory"
    GRID = "grid"
    LANES = "lanes"
    BUNDLES = "bundles"
    MATRIX = "matrix"
    FRAME = "frame"


def export(
    output: Annotated[Path, Option("--output", "-o", help="The file to write: .svg, .pdf, .png or .gif.")],
    file: Annotated[
        str | None,
        Argument(
            metavar="[FILE]",
            help="An experiment, a kernel or an example to run. Without it the chip is idle.",
        ),
    ] = None,
    gpu: options.GpuName = None,
    view: Annotated[
        Subject,
        Option(case_sensitive=False, help="The block diagram, or the picture of the pane of that name."),
    ] = Subject.CHIP,
    dispatch: Annotated[
        int | None, Option(min=1, help="Which dispatch a view other than the chip shows, counted from 1.")
    ] = None,
    zoom: Annotated[
        str,
        Option(
            "--zoom",
            "--level",
            help="hive, chip, cu5 or cu5/simd2. For --view sets: l1, l2, memory and so on. "
            "For --view frame: an overlay, such as overdraw.",
        ),
    ] = "chip",
    cycle: Annotated[
        int | None, Option(min=0, help="The cycle to show. By default, a typical busy moment.")
    ] = None,
    access: Annotated[
        int | None,
        Option(
            min=1,
            metavar="LINE",
            help="Draw one access of this source line, by default the worst. "
            "--view journey and --view sets show more of it.",
        ),
    ] = None,
    wave: Annotated[int | None, Option(min=0, help="Whose access, counted from 0.")] = None,
    nth: Annotated[int, Option(min=0, help="Which of that wave's accesses on the line, from 0.")] = 0,
    theme: Annotated[Theme, Option(case_sensitive=False)] = Theme.DARK,
    size: Annotated[
        str, Option(metavar="WxH", help="The page. A larger one shows more detail.")
    ] = "1600x900",
    scale: Annotated[float, Option(help="Pixels for each unit of the page, in a PNG or a GIF.")] = 1,
    frames: Annotated[int, Option(min=2, max=400, help="The length of a GIF, at ten a second.")] = 48,
    *,
    changes: options.Changes,
    max_cycles: options.MaxCycles = None,
) -> None:
    """Draw a GPU's block diagram, idle or running a kernel, or a chart of the run. It needs no display."""
    from explorer.analysis.hive import seat_of
    from explorer.cli.settings import configure, parse_setting
    from explorer.drawing.palette import PALETTES
    from explorer.drawing.place import parse_place
    from explorer.drawing.poster import Poster
    from explorer.drawing.replay import film, record, still
    from explorer.drawing.sheet import kernel_names, slide
    from explorer.experiment import DEFAULT_GPU, prepare
    from explorer.gui.display import display_problem
    from explorer.hardware import load_gpu

    page, is_film = _page(size), output.suffix.lower() == ".gif"
    view = Subject.ACCESS if access and view is Subject.CHIP else view
    is_access = view in (Subject.ACCESS, Subject.JOURNEY, Subject.SETS)
    if not is_access and (access or wave is not None or nth):
        raise InputError("--wave and --nth need --access, and that goes with --view access, journey or sets.")
    if is_access and file is None:
        raise InputError("An access belongs to a run: name a FILE, such as the example saxpy.")
    if view is not Subject.CHIP and not is_access and (file is None or is_film or cycle is not None):
        raise InputError(
            f"--view {view} is one picture of a whole run. It needs a FILE, and takes no --cycle and no .gif."
        )
    if view is Subject.CHIP and dispatch is not None:
        raise InputError("--dispatch goes with a --view other than chip.")
    if view is Subject.MEMORY and zoom != "chip":
        raise InputError("The memory chart is of the whole chip, so it takes no --zoom.")
    if file is None and (is_film or cycle is not None):
        raise InputError(
            f"{'A GIF' if is_film else '--cycle'} shows a run: name a FILE, such as the example saxpy."
        )
    if file is None and replace(changes, settings=None) != options.Changes():
        raise InputError("--source, --kernel, -D and --option change a run, so they need a FILE.")
    if is_film and cycle is not None:
        raise InputError("A GIF shows the whole run, so it takes no --cycle.")
    if missing := display_problem({"QT_QPA_PLATFORM": "offscreen"}):
        raise InputError(f"Exports are drawn by the window's toolkit. {missing}")
    from explorer.gui.diagram import export as files
    from explorer.gui.diagram.painting import to_image

    files.check_format(output)
    files.check_scale(page, scale, frames if is_film else 1)
    if file is None:
        model = load_gpu(gpu or DEFAULT_GPU, dict(map(parse_setting, changes.settings or ())))
        picture = Poster(model, parse_place(zoom, model), PALETTES[theme], page).picture()
        files.save_picture(picture, output, scale)
    elif is_access:
        from explorer.cli.export_access import Wanted, save_access

        level = "" if zoom == "chip" else zoom.lower()
        wanted = Wanted(view.value, access, wave, nth, dispatch, level, cycle, frames * is_film)
        prepared = prepare(configure(file, gpu, changes), gpu)
        save_access(prepared, wanted, output, PALETTES[theme], page, scale, max_cycles)
    elif view is Subject.FRAME:
        workload = prepare(configure(file, gpu, changes), gpu).workload
        draw = _frame(workload, "picture" if zoom == "chip" else zoom.lower(), dispatch, max_cycles)
        note = f"{workload.gpu.name} · {kernel_names(workload)}"
        files.save_picture(slide(draw, PALETTES[theme], page, note), output, scale)
    elif view is not Subject.CHIP:
        workload = prepare(configure(file, gpu, changes), gpu).workload
        cu = parse_place(zoom, workload.gpu, seat_of(workload)).cu or 0
        if view is Subject.GRID or dispatch:  # the picture is of the GPU that runs it
            workload = replace(workload, shown=workload.dispatches[: dispatch or 1][-1].gpu)
        draw = _whole_run(workload, view, dispatch, cu, max_cycles)
        note = f"{workload.gpu.name} · {kernel_names(workload)}" + f" · dispatch {dispatch}" * bool(dispatch)
        note += seat_of(workload).words(" · {}")
        files.save_picture(slide(draw, PALETTES[theme], page, note), output, scale)
    else:
        workload = prepare(configure(file, gpu, changes), gpu).workload
        place = parse_place(zoom, workload.gpu, seat_of(workload))
        poster, name = Poster(workload.gpu, place, PALETTES[theme], page), Path(file).stem
        with progress_bar() as on_progress:
            recording = record(workload, max_cycles, on_progress)
        cus = place.cus(workload.gpu)
        if is_film:
            files.ensure_application()
            moments = film(workload, recording, cus, frames)
            files.save_film((to_image(poster.picture(moment, name), scale) for moment in moments), output)
        else:
            moment = still(workload, recording, cus, cycle, bool(place.hive))
            files.save_picture(poster.picture(moment, name), output, scale)
    console().print(plain(f"Wrote {output}"), soft_wrap=True)


def _whole_run(
    workload: "Workload", view: Subject, dispatch: int | None, cu: int, max_cycles: int | None
) -> "Draw":
    from explorer.analysis.findings.bound import format_seconds, headline
    from explorer.drawing.grid_map import GridRun, grid_map
    from explorer.drawing.memory_chart import memory_chart
    from explorer.drawing.simd.bundles import Bundles, bundle_grid, has_bundles
    from explorer.drawing.simd.masks import mask_history
    from explorer.drawing.simd.subjects import first_with_tiles, wave_on
    from explorer.drawing.simd.tiles import Pick, matrix_tiles
    from explorer.engine import run_to_end

    number = (dispatch or 1) - 1
    if number >= len(workload.dispatches):
        raise InputError(f"There is no dispatch {number + 1}: the run has {len(workload.dispatches)}.")
    if view is Subject.MATRIX:
        return partial(matrix_tiles, first_with_tiles(workload, dispatch and number), Pick())
    if view is Subject.LANES:
        life = wave_on(workload, cu, dispatch and number, max_cycles)
        return partial(mask_history, life, life.widest_branch, None)
    if view is Subject.BUNDLES and not has_bundles(workload.gpu):
        raise InputError(f"The {workload.gpu.short_name} has neither VLIW bundles nor dual issue.")
    with progress_bar() as on_progress:
        run = run_to_end(workload, on_progress, max_cycles=max_cycles, check_lds=False)
    if view is Subject.BUNDLES:
        bundles = Bundles(
            workload.gpu, workload.dispatches[number].program, run.profile(number)["executions"]
        )
        return partial(bundle_grid, bundles, bundles.hottest, None)
    if view is Subject.MEMORY and dispatch is None:
        return partial(memory_chart, run.activity(), headline(run).text)
    if view is Subject.MEMORY:
        # A draw's counters are its pixel shader's.
        activity = run.dispatch_activity(number + bool(workload.pixel_shader(number)))
        return partial(memory_chart, activity, format_seconds(activity.seconds))
    if not len(log := run.group_logs[number]):
        raise InputError(f"Dispatch {number + 1} ran no work-groups.")
    is_partial = len(log) < run.started_groups[number]
    return partial(
        grid_map, GridRun(workload.gpu, workload.dispatches[number], log, run.cycle, is_partial), cu
    )


def _frame(workload: "Workload", overlay: str, dispatch: int | None, max_cycles: int | None) -> "Draw":
    from explorer.analysis.pixels import canvas_of, surfaces
    from explorer.drawing.frame.chart import draw_frame
    from explorer.drawing.frame.overlays import Overlay
    from explorer.engine import run_to_end

    require_known([overlay], [each.name.lower() for each in Overlay], "overlay")
    if dispatch is not None:
        raise InputError("The frame is that of the whole run, so it takes no --dispatch.")
    if not (names := surfaces(workload)):
        raise InputError("This run has no draws and no compressed surface, so it has no frame.")
    if overlay == "compression":
        names = [*workload.compressed, *names]
    with progress_bar() as on_progress:
        run = run_to_end(workload, on_progress, max_cycles=max_cycles, check_lds=False)
    return partial(draw_frame, canvas_of(run, names[0]), Overlay[overlay.upper()], None)


def _page(size: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{3,4})[x×]([0-9]{3,4})", size.strip().lower())
    if not match or int(match[1]) < 640 or int(match[2]) < 360:
        raise InputError(f"--size takes a width and a height from 640x360 to 9999x9999, not '{size}'.")
    return int(match[1]), int(match[2])
