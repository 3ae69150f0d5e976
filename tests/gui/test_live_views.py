"""A kernel is opened, Run is pressed, and the views show that run's numbers."""

import numpy as np
import pyqtgraph as pg
import pytest

import explorer
from explorer.gui import theme
from explorer.gui.timeline.rows import EMPTY
from explorer.hardware import MAIN_GPUS

N = 8192


@pytest.mark.parametrize("gpu", MAIN_GPUS)
def test_the_diagram_waves_and_plots_show_the_run(app, scale_file, gpu):
    app.choose_gpu(gpu)
    diagram = app.view("Chip").diagram
    idle = diagram.grab().toImage()
    run = app.run()
    headless = explorer.run(scale_file, gpu=gpu)
    assert np.array_equal(run.result.outputs["out"], np.arange(N) * 3 + 1000)
    assert app.window.toolbar.reading.text() == f"cycle {headless.cycles:,}"
    assert app.window.summary.figure.text() == headless.headline.text.split(",")[0]

    app.click(app.view("Chip").rest_bar.averages)
    shown = diagram.canvas.moment.activity
    waves = N // run.programs[0].resources.wave_size
    assert shown.count("cu", "waves").sum() == waves
    assert shown.count("simd", "instructions").sum() == headless.instructions
    assert diagram.grab().toImage() != idle

    rows = app.view("Waves").timeline.scene.rows
    issues = np.concatenate([row.issues for row in rows])
    assert len(set(issues["wave"])) == shown.count("cu", "waves")[0]
    taking_turns = [each for each in run.programs[0].instructions if each.idle_turns >= 0]
    assert len(issues) == len(set(issues["wave"])) * len(taking_turns) > 0

    # The area under the memory plot's read curve is the bytes read: at least the input buffer.
    card = app.view("Bandwidth").cards["memory"]
    edges, share = [item for item in card.plot.area.addedItems if isinstance(item, pg.PlotCurveItem)][
        -1
    ].getData()
    plotted = (np.diff(edges) * share).sum() * run.gpu.peak_bytes_per_cycle("memory")
    assert plotted == pytest.approx(shown.count("memory", "read_bytes").sum())
    assert 4 * N <= plotted < 3 * 4 * N

    caches = app.view("Caches")
    for level, rate in headless.hit_rates.items():
        assert caches.cards[level].reading.text() in (f"{rate:.0%} hits", "<1% hits")


def test_the_timeline_has_a_state_for_each_resident_wave(app):
    run = app.run()
    rows = app.view("Waves").timeline.scene.rows
    cycles = np.arange(run.result.cycles + 1)
    occupied = sum(int((row.states(cycles) != EMPTY).sum()) for row in rows)
    counted = run.latest.totals.count("simd", "wave_cycles")[:4].sum()
    assert 0.5 * counted < occupied <= counted + 4 * len(rows)


def test_another_cu_is_traced_by_replay(app):
    totals = app.run().latest.totals
    waves = app.view("Waves")
    waves.cu.setValue(5)
    app.settle()
    issues = np.concatenate([row.issues for row in waves.timeline.scene.rows])
    assert len(issues) == totals.count("simd", "instructions")[20:24].sum() > 0
    assert app.view("Chip").diagram.canvas.watched_cu == 5


def test_buffers_fill_in_as_the_kernel_writes(app):
    run = app.run()
    buffers = app.view("Buffers")
    assert buffers.table.cell(1, 2).text == str(18 * 3 + 1000)
    written = []
    for cycle in np.linspace(0, run.result.cycles - 1, 24):
        app.seek(cycle)
        written.append(np.count_nonzero(buffers.array))
    assert written == sorted(written)
    assert written[0] == 0 and written[-1] == N and len(set(written)) > 2


def test_the_gutter_counts_each_lines_work(app):
    app.fill("args.n", "n - 32")
    app.run()
    source = app.view("Source")
    source.measure.setCurrentText("Active lanes")
    assert source.editor.heat[4].figure == "100%"
    source.measure.setCurrentText("Stall cycles")
    waits_for_memory = {line for line, heat in source.editor.heat.items() if "vector memory" in heat.tip()}
    assert waits_for_memory == {4, 6}  # the load and the store, not the lines where waves stand waiting
    isa = app.view("ISA")
    isa.measure.setCurrentText("Executions")
    assert {heat.figure for heat in isa.editor.heat.values()} == {str(N // 64)}


def test_no_view_is_an_unexplained_blank(app):
    needs_a_run = {"Findings", "Waves", "Bandwidth", "Caches", "Stalls", "Counters", "Registers", "Printed"}
    needs_a_run |= {
        "Memory",
        "Grid",
        "Access",
        "Journey",
        "Sets",
        "Lanes",
        "Power",
        "Rays",
        "Queues",
        "Frame",
    }
    titles = list(app.window.workspace.pages)
    assert {title for title in titles if "Press Run" in app.view(title).explanation} == needs_a_run
    app.run()
    theme.apply("light")
    empty = {"Registers", "Printed", "Bundles", "Matrix", "Program", "Rays", "Frame"}
    assert {title for title in titles if app.view(title).explanation} == empty
    app.command("Functional only").run()
    explained = {title for title in titles if "no timing" in app.view(title).explanation}
    assert explained == needs_a_run - {"Findings", "Printed", "Rays", "Frame"}
    assert app.view("Buffers").array[5] == 1015


def test_counters_occupancy_and_roofline(app):
    app.edit("int *out", "float *out").edit("value * factor + 1000", "fma((float)value, 0.5f, 3.0f)")
    run = app.run()
    table = app.view("Counters").table
    rows = {table.cell(row, 0).text: table.cell(row, 1).text for row in range(table.model().rowCount())}
    assert rows["SQ_WAVES"] == str(N // 64)
    assert app.view("Occupancy").verdict.text().startswith("32 of 40 waves per CU, limited by work-groups.")
    assert run.latest.roofline.operations == 2 * N
    assert "FLOPs per byte" in app.view("Roofline").heading.text()


def test_printf_has_a_pane(app):
    app.edit("if (i < n)", 'if (i == 7) printf("%d squared is %d\\n", i, value * value); else').run()
    app.click(app.view("Findings").cards[0])
    assert app.settle().window.workspace.view("Printed").page.toPlainText() == "7 squared is 49\n"


def test_rows_of_four_bytes_are_drawn_in_colour(app, tmp_path):
    np.save(tmp_path / "in.npy", np.tile(np.array([200, 100, 50, 0], np.uint8), (64, 128, 1)))
    buffers = app.fill("args.in.contents", "in.npy").view("Buffers")
    buffers.name.setCurrentText("in")
    buffers.form.setCurrentText("Image")
    picture = app.settle().view("Buffers").image.grab().toImage()
    assert picture.pixelColor(picture.width() // 2 - 50, picture.height() // 2).name() == "#c86432"


def test_counters_are_found_by_name_or_meaning(app, qtbot):
    app.run()
    view = app.view("Counters")
    qtbot.keyClicks(view.search, "sq_ WAVES launched")
    assert (view.table.model().rowCount(), view.table.cell(0, 0).text) == (1, "SQ_WAVES")
    qtbot.keyClicks(view.search, "!")
    assert view.table.model().rowCount() == 0


def test_no_result_of_one_gpu_is_shown_for_another(app):
    app.run()
    source, isa, stalls = app.view("Source"), app.view("ISA"), app.view("Stalls")
    assert source.editor.heat and isa.editor.heat and stalls.causes.bars
    app.session.choose_gpu("mi100")
    assert not (isa.editor.heat or app.window.summary.bars.bars) and stalls.explanation
    assert not app.window.workspace.show_view("Source").editor.heat
    assert app.settle().session.run.gpu.key == "mi100" and source.editor.heat


def test_bandwidth_has_a_plot_for_the_link_that_a_buffer_crosses(open_window, scale_file):
    scale_file.write_text(
        scale_file.read_text().replace('fill = "iota"', 'fill = "iota", placement = "host"')
    )
    app = open_window(scale_file).choose_gpu("mi100")
    app.run()
    cards = app.view("Bandwidth").cards
    assert cards["peer_link"].plot.remark == "No traffic" != cards["host_link"].plot.remark
