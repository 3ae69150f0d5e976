import csv

import explorer
from explorer.gui.state import run
from explorer.gui.sweep.dialog import SweepDialog


def test_the_dialog_sweeps_the_open_kernel_and_saves(app, dialogs, scale_file, tmp_path):
    app.command("Sweep…")
    dialog = app.window.findChild(SweepDialog)
    (first,) = dialog.axes.rows
    assert first.key.currentText() == "n"
    first.values.setText("1024, 1000")
    app.click(dialog.axes.add_button)
    assert dialog.status.text() == "8 points"
    app.click(dialog.start_button)
    app.settle()
    assert dialog.status.text().startswith("4 of 8 points failed")
    dialogs.files.append(tmp_path / "out.csv")
    app.click(dialog.save_button)
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines(True)))
    assert int(rows[2]["cycles"]) == explorer.run(scale_file, "mi100", parameters={"n": 1024}).cycles
    assert (tmp_path / "out.svg").is_file()

    first.key.setCurrentText("nothing")
    app.click(dialog.start_button)
    app.settle()
    assert "not something that a sweep can vary" in dialog.status.text()


def test_a_long_run_proposes_an_estimate(open_window, monkeypatch):
    monkeypatch.setattr(run, "LONG_SECONDS", 0)
    monkeypatch.setattr(run, "_SECONDS_TO_JUDGE", 0)
    app = open_window("sgemm")
    summary = app.window.summary
    app.session.start()
    app.wait(summary.offer.isVisible)
    app.click(summary.offer)
    app.settle()
    assert app.window.running.estimate.isChecked()
    assert "estimate" in summary.verdict.text().lower()
    assert not summary.offer.isVisible()
    assert not app.session.run.latest.buffers
    for title in ("Waves", "Counters", "Roofline", "Findings", "Buffers"):
        app.view(title)
    app.command("Estimate only")
    assert app.session.options.timed
