"""The window on an experiment that draws."""

import numpy as np
import pytest
from PySide6.QtWidgets import QComboBox

import explorer
from explorer.gui.state.recovery import Recovery
from explorer.gui.widgets.field import Field
from tests.graphics.two_draws import EXPERIMENT, SOURCE, write

TOP_RIGHT, BOTTOM_LEFT = (31, 63), (0, 0)  # outside and inside the second draw's triangle
TITLES = (
    *("Registers", "Waves", "Lanes", "Bundles", "Access", "Journey", "Sets"),
    *("Grid", "Occupancy", "Roofline", "Memory", "Stalls", "Findings"),
)
KERNEL = "__kernel void invert(__global uint *pixels) { pixels[get_global_id(0)] ^= 0xFF; }\n"


@pytest.fixture
def drawing(open_window, tmp_path):
    return open_window(write(tmp_path))


def show(app, launch):
    app.session.selection.select_dispatch(launch)
    return app.settle()


def colour(app, place):
    return app.run().result.outputs["frame"][place].tolist()


def test_the_form_edits_arguments_and_state_and_saves_them(drawing, dialogs, tmp_path):
    form = drawing.view("Launch")
    steps = form.findChildren(QComboBox, "dispatch")[-1]
    assert [steps.itemText(n) for n in (0, 3)] == ["Draw 1, vertex: place", "Draw 2, pixel: green"]
    assert not form.findChildren(Field, "global_size")
    assert not drawing.session.document.is_modified
    assert not any(each.guessed for each in drawing.session.document.experiment.dispatches)
    show(drawing, 1).fill("args.gain", 0.2)
    show(drawing, 3).fill("draw.blend", "add").fill("repeat", 2).fill("draw.depth_test", "always")
    assert colour(drawing, BOTTOM_LEFT) == [51, 255, 0, 255]
    assert drawing.session.run.result.counters["Draws"] == 3
    drawing.fill("draw.count", "table")
    assert "count goes with indirect" in drawing.field("draw.count").toolTip()
    drawing.session.document.save_experiment(tmp_path / "kept.toml", "hd7970")
    kept = explorer.run(tmp_path / "kept.toml")
    assert (kept.outputs["frame"][BOTTOM_LEFT].tolist(), kept.counters["Draws"]) == ([51, 255, 0, 255], 3)


def test_no_value_is_guessed_or_lost_as_the_source_changes(drawing):
    drawing.edit("gain", "strength")
    assert show(drawing, 1).field("args.strength").text() == "gain"
    drawing.edit(", float strength) {", ") { float strength = 0.4f;")
    assert colour(drawing, TOP_RIGHT) == [102, 0, 0, 255]
    drawing.edit(") { float strength = 0.4f;", ", float strength, float extra) {")
    assert "extra" in drawing.problems[0][2]
    assert (drawing.field("args.strength").text(), drawing.field("args.extra").text()) == ("gain", "")
    drawing.fill("args.extra", 1)
    assert colour(drawing, TOP_RIGHT) == [255, 0, 0, 255]


def test_draws_are_added_removed_and_recovered_whole(drawing, open_window):
    show(drawing, 1).press("Add a draw", "Launch")
    show(drawing, 3).press("Remove this draw", "Launch")
    show(drawing, 2).fill("draw.cull", "front")
    launches = drawing.session.document.experiment.dispatches
    assert [each.kernel for each in launches] == ["place", "tinted"] * 2
    recovery = drawing.session.findChild(Recovery)
    assert recovery.write()
    recovery._lock.unlock()  # as after a crash
    assert open_window().session.document.experiment.dispatches == launches


def test_the_mi100_declines_and_the_others_draw(drawing):
    drawing.choose_gpu("mi100")
    assert "has no graphics pipeline" in drawing.problems[0][2]
    assert colour(drawing.choose_gpu("hd5870"), BOTTOM_LEFT) == [0, 255, 0, 255]
    assert not drawing.problems


def test_a_file_of_shaders_says_what_it_needs(open_window, tmp_path):
    write(tmp_path)
    assert "[[draw]]" in open_window(tmp_path / "shaders.cl").problems[0][2]


def test_each_shader_has_a_listing_a_profile_and_breakpoints(drawing):
    run, session = drawing.run(), drawing.session
    assert {2, 8} <= set(drawing.view("Source").editor.heat)
    isa = show(drawing, 1).view("ISA")
    assert isa.editor.isReadOnly() and "cannot be edited" in isa.banner.message.text()
    assert "tinted:" in isa.editor.text and isa.editor.heat
    assert isa.editor.viewportMargins().left() > 0  # the gutter, with the profile
    line = run.programs[1].instructions[3].listing_line
    isa.editor.toggle_breakpoint(line)
    assert not show(drawing, 0).view("ISA").editor.breakpoints
    session.selection.select_cu(int(run.latest.group_logs[1]["cu"][0]))
    drawing.seek(0).session.debugger.go_to_breakpoint(1)
    drawing.settle()
    assert (session.selection.dispatch, session.selection.listing_line) == (1, line)
    assert isa.editor.breakpoints == {line}
    session.debugger.step_instruction(-1)
    assert session.selection.listing_line == run.programs[1].instructions[2].listing_line


def test_a_kernels_listing_can_be_edited_beside_draws(open_window, tmp_path):
    text = EXPERIMENT + '[[dispatch]]\nkernel = "invert"\nglobal_size = 2048\nargs = ["frame"]\n'
    app = show(open_window(write(tmp_path, text, SOURCE + KERNEL)), 4)
    assert colour(app.edit("0xff,", "0xff0000,", "ISA"), TOP_RIGHT) == [255, 0, 255, 255]


@pytest.mark.parametrize("gpu", ["hd5870", "rx7900xtx"])
def test_every_pane_shows_the_run_and_seeking_back_undoes_it(drawing, gpu):
    run, session = drawing.choose_gpu(gpu).run(), drawing.session
    wave = run.latest.group_logs[1][0]
    session.selection.select_cu(int(wave["cu"]))
    drawing.seek(int(wave["start"])).session.debugger.step_instruction(1)
    for title in TITLES:
        assert not drawing.view(title).grab().isNull()
    assert drawing.view("Buffers").array.shape == (32, 64, 4)
    assert not np.any(drawing.view("Buffers").array)
    assert not drawing.problems
