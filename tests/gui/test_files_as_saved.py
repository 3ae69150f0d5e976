"""Files from other editors and systems open, and saving changes only what the user did."""

import codecs

import pytest
from PySide6.QtWidgets import QFileDialog, QMessageBox

from explorer.gui.state.preferences import Preferences

Answer = QMessageBox.StandardButton
KERNEL = "// Größe:\N{NO-BREAK SPACE}1 µs\r\n__kernel void k(__global int *out) { *out = 1000; }\r\n"


@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
def test_saving_keeps_line_endings_the_byte_order_mark_and_every_letter(open_window, tmp_path, mark):
    (kernel := tmp_path / "k.cl").write_bytes(before := mark + KERNEL.encode())
    app = open_window(kernel)
    assert not app.window.isWindowModified()
    app.edit("1000", "7").command("Save")
    assert kernel.read_bytes() == before.replace(b"1000", b"7")


@pytest.mark.parametrize("encoding", ["utf-16", "latin-1"])
def test_another_encoding_is_converted_only_if_the_user_agrees(open_window, dialogs, tmp_path, encoding):
    (kernel := tmp_path / "k.cl").write_bytes(KERNEL.encode(encoding))
    app = open_window(kernel).edit("1000", "7").command("Save")
    assert "not in UTF-8" in dialogs.questions.pop()
    assert kernel.read_bytes() == KERNEL.encode(encoding) and app.window.isWindowModified()
    dialogs.answer = Answer.Save
    app.command("Save")
    assert kernel.read_bytes() == KERNEL.replace("1000", "7").encode()


def test_an_experiments_comments_are_not_dropped_unasked(open_window, dialogs, scale_file):
    scale_file.write_text(before := "# Homework 3\n" + scale_file.read_text())
    open_window(scale_file).fill("args.factor", 5).command("Save")
    assert "drops its comments" in dialogs.questions.pop()
    assert scale_file.read_text() == before


def test_an_odd_path_opens_saves_and_is_remembered(app, dialogs, monkeypatch, tmp_path):
    (folder := tmp_path / "Übung 1 #&% 日本").mkdir()
    (kernel := folder / "a [b].CL").write_bytes(KERNEL.encode())
    asked = []
    monkeypatch.setattr(
        QFileDialog, "getOpenFileName", lambda *args, **_: asked.append(args) or (str(kernel), "")
    )
    app.command("Open…")
    assert {"*.CL", "*.TOML"} <= set(asked[0][3].replace(")", " ").split())
    assert app.edit("1000", "7").run().result.outputs["out"][0] == 7
    dialogs.files = [folder / "COPY.CL", folder / "launch.v2"]
    app.command("Save the source as…").command("Save as an experiment…").window.close()
    assert {path.name for path in folder.iterdir()} == {"a [b].CL", "COPY.CL", "launch.v2.toml"}
    assert Preferences.load().last == str(folder / "launch.v2.toml")
