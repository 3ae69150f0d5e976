"""Run the program: host code runs only after a yes, and a click opens a launch with its real data."""

from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox

import explorer
from explorer.programs.hip.building import standard_libraries
from explorer.programs.serving import unavailable

pytestmark = pytest.mark.skipif(bool(unavailable()), reason="whole programs run only on Linux")
Answer = QMessageBox.StandardButton

PROGRAM = """#include <cstdio>
#include <cstdlib>
#include <unistd.h>
#include "size.h"
__global__ void fill(int *data) { int i = blockIdx.x * blockDim.x + threadIdx.x; data[i] = i; }
__global__ void scale(int *data, int by) { data[blockIdx.x * blockDim.x + threadIdx.x] *= by; }
int main(int, char **words) {
    FILE *mark = fopen("ran", "w");
    fprintf(mark, "%d", getpid());
    fclose(mark);
    int *data, last, by = 0;
    if (words[1]) by = atoi(words[1]); else { puts("By?"); fflush(stdout); scanf("%d", &by); }
    cudaMalloc(&data, 4 * N);
    fill<<<N / 64, 64>>>(data);
    scale<<<N / 128, 128>>>(data, by);
    cudaMemcpy(&last, data + N - 1, 4, cudaMemcpyDeviceToHost);
    printf("<b>last</b> %d\\n", last);
}
"""


@pytest.fixture
def app(open_window, tmp_path):
    standard_libraries(lambda share, activity: None)  # takes longer than a test waits
    (tmp_path / "size.h").write_text("#define N 512\n")
    (tmp_path / "home work.cu").write_text(PROGRAM)
    return open_window(tmp_path / "home work.cu")


def start(app, dialogs, arguments=""):
    dialogs.answer = Answer.Yes
    view = app.view("Program")
    view.arguments.setText(arguments)
    app.click(view.button)
    return view


def finish(app):
    app.wait(lambda: not app.session.program.is_running)


def test_host_code_waits_for_a_yes(app, dialogs, tmp_path):
    app.run()
    app.click(app.view("Source").banner.button)
    assert "runs its main() on this computer" in dialogs.questions.pop()
    assert not app.session.program.is_running and not (tmp_path / "ran").exists()


def test_a_click_opens_a_launch_whose_edits_and_data_can_be_saved(app, dialogs, tmp_path):
    app.edit("data[i] = i;", "data[i] = i + 1;")
    view = start(app, dialogs, "3")
    finish(app)
    assert view.page.toPlainText().endswith("<b>last</b> 1536\n")  # no second table pushes it out of sight
    assert [view.table.cell(row, 1).text for row in range(2)] == ["fill", "scale"]
    app.click(view.table.viewport(), pos=view.table.visualRect(view.table.model().index(1, 1)).center())
    result, expected = app.settle().session.run.result, 3 * np.arange(1, 513)
    np.testing.assert_array_equal(result.outputs["data"], expected)

    dialogs.files = [tmp_path / "kept.toml"]
    app.command("Save as an experiment…")
    assert "i + 1" in (tmp_path / "home work.cu").read_text()
    dialogs.answer = Answer.Discard
    app.command("New")
    assert not app.session.program.launches
    np.testing.assert_array_equal(explorer.run(tmp_path / "kept.toml").outputs["data"], expected)


def test_a_long_name_leaves_the_time_in_sight(app, dialogs):
    name = "fill" + "_and_more" * 20
    app.edit("void fill", f"void {name}")
    app.edit("fill<<<", f"{name}<<<")
    assert app.view("Program").table.isHidden()
    table = start(app, dialogs, "3").table
    finish(app)
    app.wait(lambda: table.viewport().width() > 0)
    assert table.visualRect(table.model().index(0, 2)).right() < table.viewport().width()
    assert name in table.cell(0, 1).tip


def test_a_program_reads_what_is_typed(app, dialogs):
    view = start(app, dialogs)
    app.wait(lambda: "By?" in view.page.toPlainText())
    app.qtbot.keyClicks(view.input, "2")
    app.qtbot.keyClick(view.input, Qt.Key.Key_Return)
    finish(app)
    assert "last</b> 1022" in view.page.toPlainText() and "status 0" in view.state.text()


def test_stopping_leaves_no_process(app, dialogs, tmp_path):
    view = start(app, dialogs)
    app.wait(lambda: "By?" in view.page.toPlainText())
    process = Path("/proc", (tmp_path / "ran").read_text())
    assert process.exists()
    app.click(view.button)
    finish(app)
    assert "stopped" in view.state.text() and not process.exists()


def test_arguments_with_an_open_quote_are_refused(app, dialogs):
    start(app, dialogs, "'3")
    assert "no closing quotation" in dialogs.warnings.pop()
