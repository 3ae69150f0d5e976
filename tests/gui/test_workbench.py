"""Findings, the baseline, the comparison, what-if, the tour and bookmarks."""

import threading

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QWidget

import explorer
from explorer.analysis.findings.bench import Bench
from explorer.gui import theme
from explorer.gui.state.preferences import Preferences
from explorer.gui.view import Area
from explorer.hardware import load_gpu

NAIVE = """__kernel void transpose(__global float *out, __global const float *in, int n)
{
    int x = get_global_id(0), y = get_global_id(1);
    float value = in[y * n + x];
    out[x * n + y] = value;
}
"""
TILED = """__kernel void transpose(__global float *out, __global const float *in, int n)
{
    __local float tile[16][16];
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * 16, top = get_group_id(1) * 16;
    tile[y][x] = in[(top + y) * n + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    float value = tile[x][y];
    out[(left + y) * n + top + x] = value;
}
"""


def findings(app):
    return {card.heading.lower(): card for card in app.view("Findings").cards}


def figures(app):
    compare = app.view("Compare")
    app.click(compare.pages.buttons["Figures"])
    table = compare.figures
    names = [
        table.model().headerData(row, Qt.Orientation.Vertical) for row in range(table.model().rowCount())
    ]
    return {name: [table.cell(row, gpu).text for gpu in range(4)] for row, name in enumerate(names)}


def test_findings_are_measured_in_the_background_and_only_when_shown(open_window, monkeypatch):
    threads, compare = set(), Bench.compare

    def noting(bench, remedy):
        threads.add(threading.current_thread())
        return compare(bench, remedy)

    monkeypatch.setattr(Bench, "compare", noting)
    app = open_window().paste(NAIVE)
    app.window.workspace.toggle_maximised(Area.CENTRE)
    app.run()
    assert not threads
    app.window.workspace.toggle_maximised(Area.CENTRE)
    assert "uncoalesced store" in findings(app)
    assert threads and threading.main_thread() not in threads


def test_from_a_naive_transpose_to_a_padded_tile(open_window):
    app = open_window().paste(NAIVE)
    run = app.run()
    card = findings(app)["uncoalesced store"]
    (stated,) = run.review().costs
    assert f"save {stated.saving:.0%} of the time" in " ".join(
        each.text() for each in card.findChildren(QLabel)
    )
    app.click(card)
    assert card.place == "line 5" and app.view("Source").editor.line == 5
    app.command("Pin as the baseline")

    app.paste(TILED).run()
    assert findings(app)["harmless here: lds bank conflicts"].place == "line 8"
    assert "uncoalesced store" not in findings(app)

    padded = app.edit("[16][16]", "[16][17]").run()
    assert list(findings(app)) == ["nothing stands out"]
    assert np.array_equal(padded.result.outputs["out"], run.prepared.workload.buffers["in"].T)
    assert f"{run.result.seconds / padded.result.seconds:.2f}× faster" in app.window.summary.against.text()

    table = figures(app.command("Compare the four GPUs"))
    assert table["Outputs"] == ["the reference", "agree", "agree", "agree"]
    assert all(cell.endswith("× faster") for cell in table["Against baseline"]), table


def test_a_gpu_that_cannot_build_the_kernel_leaves_the_others_to_compare(app):
    app.edit("value * factor", "(int)(value * 0.37 * sqrt((double)factor))").command("Compare the four GPUs")
    table = figures(app)
    assert table["Time"][0] == "does not run"
    assert table["Outputs"] == ["–", "the reference", "agree", "agree"]
    compare = app.view("Compare")
    app.click(compare.pages.buttons["Listings"])
    assert ["f64" in editor.text for editor in compare.listings.editors] == [False, True, True, True]


def test_overrides_reach_every_gpu_as_they_do_in_python(app, scale_file):
    table = figures(app.fill("l2.latency", 900, "What if").command("Compare the four GPUs"))
    changed = explorer.compare(scale_file, overrides={"l2.latency": 900})
    for title, entries in changed.rows().items():
        assert table[title] == [each.text for each in entries]
    assert table["What if"] == ["changed"] * 4
    stock = explorer.compare(scale_file)
    assert all(a.cycles != b.cycles for a, b in zip(changed.results, stock.results, strict=True))


def test_a_gpu_that_refuses_the_overrides_leaves_the_others_to_compare(app):
    app.choose_gpu("rx7900xtx").fill("l0.size", "64 KiB", "What if").command("Compare the four GPUs")
    assert [text == "does not run" for text in figures(app)["Time"]] == [True, True, True, False]


def test_the_race_is_on_one_clock(app, scale_file):
    app.command("Compare the four GPUs")
    comparison, tracks = app.session.comparison, app.view("Compare").race.tracks
    seconds = [explorer.run(scale_file, gpu=each.gpu).seconds for each in comparison.entrants]
    between = np.mean(sorted(seconds)[:2])
    comparison.clock.step_to(between * 1e9)
    assert ["µs" in track.standing.text() for track in tracks] == [each < between for each in seconds]


def test_outputs_that_differ_are_reported(app):
    app.paste("__global__ void width(int *out) { out[blockIdx.x * blockDim.x + threadIdx.x] = warpSize; }")
    app.fill("global_size", 256).command("Compare the four GPUs")
    assert figures(app)["Outputs"] == ["the reference", "agree", "agree", "differ"]


def test_what_if_redraws_runs_against_stock_and_saves_a_model(app, dialogs, scale_file, tmp_path):
    app.fill("chip.compute_units", 2, "What if").fill("l2.size", "1.5 MiB", "What if")
    assert app.view("Chip").diagram.gpu.chip.compute_units == 2
    app.fill("l1.size", 100, "What if")
    assert app.field("l1.size", "What if").property("role") == "refused"
    view = app.view("What if")
    app.click(view.race)
    app.settle()
    changed, stock = app.session.run.result, explorer.run(scale_file, gpu="hd7970")
    assert (
        f"{changed.seconds / stock.seconds:.2f}× slower than the stock chip"
        in app.window.summary.against.text()
    )
    dialogs.files = [tmp_path / "small.toml"]
    app.click(view.save_button)
    assert load_gpu(tmp_path / "small.toml").l2.size == 1536 * 1024
    assert explorer.run(scale_file, gpu=tmp_path / "small.toml").cycles == changed.cycles
    assert app.choose_gpu("mi100").session.gpu == load_gpu("mi100")
    assert app.choose_gpu("hd7970").session.gpu.chip.compute_units == 2


def test_the_first_launch_is_sparse_and_its_tour_ends_at_a_waves_lanes(open_window, scale_file):
    app = open_window(scale_file, Preferences())
    assert {view.title for view in app.window.workspace.showing()} == {"Source", "Chip", "Findings"}
    tour = app.window.tour
    tour.start()
    while tour.next.text() != "Done":
        app.click(tour.next)
        app.settle()
        assert app.window.rect().contains(tour.geometry())
    wave = app.session.replay.frame.wave
    assert app.window.workspace.view("Chip").diagram.place == f"cu0/simd{wave.simd}"
    app.click(tour.next)
    assert not tour.isVisible()


def test_bookmarks_are_saved_with_the_experiment(app, open_window, scale_file):
    cycle = app.choose_gpu("mi100").run().result.cycles - 300
    app.seek(cycle).view("Chip").diagram.set_place("cu3")
    app.view("Stalls")
    app.window.bookmarks.add("The tail")
    app.choose_gpu("hd5870").command("Save")
    again = open_window(scale_file).command("The tail")
    assert (again.session.gpu.key, again.session.playback.cycle) == ("mi100", cycle)
    assert again.window.workspace.view("Chip").diagram.place == "cu3"
    assert "Stalls" in {view.title for view in again.window.workspace.showing()}


def test_the_lecture_layout_is_full_screen_with_large_text(app, monkeypatch):
    room = app.window.screen().size()  # the text grows with the screen, and the tests' is small
    monkeypatch.setattr("explorer.gui.commands.viewing.LECTURE_PAGE", (room.width() / 2, room.height() / 2))
    editor = app.view("Source").editor
    size = editor.font().pixelSize()
    app.command("Lecture")
    assert app.window.isFullScreen() and editor.font().pixelSize() == 2 * size
    app.command("Leave the Lecture layout")
    assert not app.window.isFullScreen() and theme.text_scale() == 1


@pytest.mark.parametrize("name", ["out.npy", "out.csv"])
def test_a_buffer_is_saved(app, tmp_path, name):
    app.run()
    app.view("Buffers").save(tmp_path / name)
    app.settle()
    saved = np.load(tmp_path / name) if name.endswith("npy") else np.loadtxt(tmp_path / name)
    assert np.array_equal(saved, np.arange(8192) * 3 + 1000)


def test_the_toolbar_makes_room_for_another_gpus_name_and_gives_it_back(app):
    toolbar = app.window.toolbar

    def showing():
        return [part.isVisible() for part in toolbar.findChildren(QWidget)]

    before = showing()
    app.session.choose_gpu("hd7970ghz")
    assert app.settle() and toolbar.switcher.width() >= toolbar.switcher.sizeHint().width()
    app.choose_gpu("hd7970")
    assert showing() == before
