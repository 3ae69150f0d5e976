"""The Access and Journey panes, reached as a user reaches them."""

import re
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from explorer.drawing.access.parts import Opened
from explorer.drawing.palette import DARK
from explorer.drawing.shapes import Text
from explorer.gui.editor.gutter import Gutter

TUTORIAL = (Path(__file__).parents[2] / "docs" / "tutorial.md").read_text(encoding="utf-8")
NAIVE, TILED = re.findall(r"```c\n(.*?)```", TUTORIAL, re.DOTALL)
LOAD, STORE = 5, 6  # lines of NAIVE
STRIDES = """__kernel void strides(__global float *out, __global const float *in, int n)
{
    float sum = 0;
    for (int k = 1; k <= n; k++)
        sum += in[get_global_id(0) * k];
    out[get_global_id(0)] = sum;
}
"""


@pytest.fixture
def transposing(open_window, tmp_path):
    (tmp_path / "naive.cl").write_text(NAIVE)
    app = open_window(tmp_path / "naive.cl").choose_gpu("hd7970")
    app.run()
    return app


def words(view):
    return [shape.text for shape in view.pane.picture.shapes if isinstance(shape, Text)]


def in_front(app):
    return [view.title for view in app.window.workspace.showing()]


def click_finding(app, heading):
    app.click(next(card for card in app.view("Findings").cards if card.heading.startswith(heading)))
    return app.settle()


def click_mark(app, pane, line):
    editor = app.view(pane).editor
    editor.reveal(line)
    gutter = editor.findChild(Gutter)
    box = next(box for block, box in editor.visible_blocks() if block.blockNumber() + 1 == line)
    app.click(gutter, pos=QPoint(gutter.width() - 6, round(box.center().y())))
    return app.settle()


def test_findings_open_the_pictures_that_explain_the_transpose(transposing):
    app = click_finding(transposing, "Uncoalesced store")
    assert "Access" in in_front(app)
    view = app.view("Access")
    # A wave is four rows of a 16 x 16 group, so it writes 16 bytes into each of 16 rows.
    assert words(view)[0] == "64 lanes write 16 cache lines where 4 would do: 75% of the bytes are wasted"
    assert "out[x * n + y]" in view.code.text()
    app.paste(TILED).run()
    assert "out[x * n + y]" not in view.code.text()
    click_finding(app, "Harmless here: LDS bank conflicts")
    assert "16 passes where 2 would do" in words(view)[0]
    app.edit("PAD 0", "PAD 2").run()
    assert "tile[x][y]" in view.code.text()  # the line stays selected through the edit
    assert words(view)[0].startswith("No conflict")


def test_marks_in_the_source_and_the_isa_open_their_access(transposing):
    app, accesses = transposing, transposing.session.accesses
    editor = app.view("Source").editor
    assert editor.access_lines == {LOAD, STORE}
    editor.setFocus()
    editor.go_to(STORE)
    assert "Access" not in in_front(app.settle())  # moving through the text takes no pane away
    click_mark(app, "Source", LOAD)
    assert "Access" in in_front(app) and accesses.shown.buffer == "in"
    editor.go_to(STORE)
    assert app.settle() and accesses.shown.buffer == "out"
    listing = app.view("ISA").editor.text.split("\n")
    click_mark(app, "ISA", next(n for n, text in enumerate(listing, 1) if "buffer_load_dword" in text))
    assert accesses.shown.instruction.mnemonic == "buffer_load_dword"
    app.view("Source")
    app.qtbot.keyClick(editor, Qt.Key.Key_Return)
    assert not editor.access_lines  # the lines may have moved


def test_a_double_click_in_the_timeline_opens_that_very_execution(transposing):
    app = transposing
    timeline = app.view("Waves").timeline
    instructions = app.session.run.programs[0].instructions
    row = timeline.scene.rows[0]
    issue = [each for each in row.issues if instructions[each["pc"]].mnemonic == "buffer_load_dword"][-1]
    for later in (1, 150):  # on the load, and on the wait for it
        app.view("Chip")
        timeline.show_cycles(issue["cycle"] + later - 20, 40)
        geometry = timeline.measure()
        point = QPoint(
            round(geometry.x(issue["cycle"] + later)), round(geometry.tops[0] + geometry.pitch / 2)
        )
        app.qtbot.mouseDClick(timeline.viewport(), Qt.MouseButton.LeftButton, pos=point)
        shown = app.settle().session.accesses.shown
        assert "Access" in in_front(app)
        assert (shown.serial, shown.issued, shown.pc) == (issue["wave"], issue["cycle"], issue["pc"])


@pytest.mark.parametrize("gpu", ["hd5870", "rx7900xtx"])
def test_stepping_by_execution_and_wave(open_window, tmp_path, gpu):
    (tmp_path / "strides.cl").write_text(STRIDES.replace("    for", '    _Pragma("nounroll") for'))
    (tmp_path / "strides.toml").write_text(
        'source = "strides.cl"\n[buffers]\nout = { count = 256 }\nin = { count = 1024 }\n'
        '[[dispatch]]\nglobal_size = [256]\nlocal_size = [128]\nargs = ["out", "in", 3]\n'
    )
    app = open_window(tmp_path / "strides.toml").choose_gpu(gpu)
    app.run()
    click_mark(app, "Source", 5)
    accesses, remarks = app.session.accesses, []
    app.session.remarked.connect(remarks.append)

    def shows(wave, k):
        lanes = accesses.shown.lanes
        return np.array_equal(accesses.shown.addresses, (wave * lanes + np.arange(lanes)) * k * 4)

    wave = accesses.shown.wave
    assert shows(wave, 3)
    app.press("This wave's next", "Access")
    assert shows(wave, 3) and "no later access" in remarks[-1]
    assert app.press("This wave's last", "Access") and shows(wave, 2)
    assert app.press("This wave's last", "Access") and shows(wave, 1)
    assert app.press("This wave's next", "Access") and shows(wave, 2)
    assert app.press("The wave before" if wave else "The next wave", "Access")
    assert shows(wave - 1 if wave else 1, 1)
    assert app.press("The execution that wasted most", "Access") and shows(wave, 3)


def test_a_line_with_several_accesses_lists_them(app):
    app.edit("value * factor + 1000", "in[i / 2] + value").run()
    view = click_mark(app, "Source", 6).view("Access")
    buffers = []
    for index in range(view.instruction.count()):
        view.instruction.activated.emit(index)
        buffers.append(app.settle().session.accesses.shown.buffer)
        assert view.instruction.currentIndex() == index
    assert buffers[-2:] == ["in", "out"]


def click_spot(app, view, wanted):
    spot = next(spot for spot in view.pane.picture.spots if wanted(spot))
    app.click(view.pane, pos=QPoint(*map(int, spot.rect.centre)))
    return app.settle()


def test_a_line_leads_to_its_journey_and_a_cache_there_to_its_sets(transposing):
    app, accesses = click_mark(transposing, "Source", LOAD), transposing.session.accesses
    click_spot(app, app.view("Access"), lambda spot: spot.value == 1)
    assert "Journey" in in_front(app) and accesses.request == 1
    hop = accesses.shown.requests[1].hops[1]
    assert f"L2 slice {hop.instance}" in words(app.view("Journey"))
    click_spot(app, app.view("Journey"), lambda spot: spot.value == Opened("l2", 1))
    assert "Sets" in in_front(app) and f"Set {hop.set}" in words(app.view("Sets"))
    for title in ("Access", "Journey", "Sets"):
        assert app.view(title).slide(DARK).title == "Line 5: float value = in[y * n + x];"


def test_following_walks_the_cursor_to_the_answer(transposing):
    app, accesses = click_mark(transposing, "Source", LOAD), transposing.session.accesses
    playback, access, cycles = app.session.playback, accesses.shown, []
    view = app.view("Journey")
    playback.moved.connect(lambda: cycles.append(playback.cycle))
    app.click(view.follower)
    app.wait(lambda: len(cycles) > 2)
    app.click(view.follower)  # a pause, after which it goes on from there
    assert not accesses.is_following and playback.cycle < access.issued + access.cycles
    accesses.go_to(access.issued + access.cycles - 2)
    app.click(view.follower)
    app.wait(lambda: not accesses.is_following)
    assert cycles == sorted(cycles) and (cycles[0], cycles[-1]) == (
        access.issued + 1,
        access.issued + access.cycles,
    )
    assert app.session.selection.wave == access.serial


@pytest.mark.parametrize("gpu", ["hd5870", "hd7970", "rx7900xtx"])
def test_a_register_is_pending_until_its_data_is_back(app, gpu):
    app.choose_gpu(gpu).run()
    accesses = click_mark(app, "Source", 4).session.accesses
    access, table = accesses.shown, app.view("Registers").table.model()
    (place,) = access.instruction.writes

    def lane_5(cycle):
        accesses.go_to(cycle)
        app.settle()
        return table.index(place.index, 5).data()

    end = access.issued + access.cycles
    assert lane_5(access.issued + 1) == lane_5(end - 1) == "pending"
    assert lane_5(end) == str(access.wave * access.lanes + 5)
