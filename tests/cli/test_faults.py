"""A command ends in a clear message whatever goes wrong, and a user's text stays text."""

import csv
import errno
import io
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import explorer
from explorer.cli import main
from explorer.compiler import Source, compile_source
from explorer.errors import CompileError

SWEEP = ("sweep", "saxpy", "--vary", "n=64,128", "-o")
MISCHIEF = r"""
title = "<script>\u001b[2J[red]"
[source]
text = 'kernel void k(global int *a, global int *b) { printf("\033[2J<script>"); *a = 1; *b = 2; }'
[parameters]
n = 1
[buffers]
"=1+1\u001b" = { count = 1 }
"../1+1\u001b" = { count = 1 }
"./.1+1\u001b" = { count = 1 }
[[dispatch]]
global_size = "n"
args = ["=1+1\u001b", "../1+1\u001b"]
[expect]
"=1+1\u001b" = { values = [0] }
"""


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("explorer.sweeping.journal.cache_folder", lambda _: tmp_path / "journals")


def raising(error):
    def fail(*_, **__):
        raise error

    return fail


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [
        (ZeroDivisionError("oops"), 70, ["Traceback", "ZeroDivisionError: oops", "a fault in GPU Explorer"]),
        (MemoryError(), 1, ["too little memory"]),
        (KeyboardInterrupt(), 130, []),
    ],
)
@pytest.mark.parametrize("command", [("run", "saxpy"), ("compare", "saxpy"), (*SWEEP, "s.csv")])
def test_an_exception_in_a_run(monkeypatch, capsys, command, error, status, words):
    monkeypatch.setattr("explorer.engine.Simulation.advance", raising(error))
    assert main([*command, "--set", "n=64"]) == status
    printed = "".join(capsys.readouterr())
    assert all(each in printed for each in words) and ("Traceback" in printed) == (status == 70)


def test_a_sweep_that_cannot_be_saved_is_not_lost_nor_resumed_from_damage(capsys):
    Path("file").touch()
    assert main([*SWEEP, "file/s.csv"]) == 2
    assert "file is a file, not a folder" in capsys.readouterr().err
    (journal,) = Path("journals").iterdir()
    journal.write_text(journal.read_text().replace('"cycles": ', '"cycles": 9', 1))
    assert main([*SWEEP, "s.csv"]) == 0
    assert "Resumed: 1 of 2" in capsys.readouterr().out
    cycles = [int(row["cycles"]) for row in csv.DictReader(io.StringIO(Path("s.csv").read_text()))]
    assert cycles == [explorer.run("saxpy", parameters={"n": n}).cycles for n in (64, 128)]


@pytest.fixture
def uncached(tmp_path, monkeypatch):
    monkeypatch.setattr("explorer.compiler.cache.cache_folder", lambda _: tmp_path / "listings")
    return Source("kernel void k(global int *a) { *a = 1; }")


def test_no_room_for_the_compiler(uncached, monkeypatch):
    monkeypatch.setattr(Path, "write_bytes", raising(OSError(errno.ENOSPC, "No space left on device")))
    with pytest.raises(explorer.ExplorerError, match="temporary files: No space left"):
        compile_source(uncached, "gfx600")


def test_a_compiler_crash(uncached):
    with pytest.raises(CompileError, match="the compiler crashed"):
        compile_source(Source(f"#pragma clang __debug crash\n{uncached.text}"), "gfx600")


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_stopped_compiler_is_not_retried_as_if_it_had_crashed(uncached, monkeypatch):
    started = []

    class StoppedOnce(subprocess.Popen):
        def __init__(self, command, **settings):
            super().__init__(command, **settings)
            started.append(command)
            if len(started) == 3:  # the back end, after the front end and the optimiser
                self.terminate()

    monkeypatch.setattr(subprocess, "Popen", StoppedOnce)
    with pytest.raises(explorer.ExplorerError, match="was stopped"):
        compile_source(uncached, "cypress")
    assert not Path("listings").exists()


def test_names_and_printed_text_stay_text(capsys):
    Path("e.toml").write_text(MISCHIEF)
    assert main(["run", "e.toml", "--outputs", "out"]) == 1
    assert main(["sweep", "e.toml", "--vary", "n=1,2"]) == 1
    printed = "".join(capsys.readouterr())
    assert "\x1b" not in printed and r"<script>\x1b[2J[red]" in printed
    assert sorted(np.load(path)[0] for path in Path("out").iterdir()) == [0, 1, 2]
    for row in csv.DictReader(io.StringIO(Path("e-sweep.csv").read_text())):
        assert row["error"].startswith("'=1+1")
    assert "<script>" in "".join(ElementTree.parse("e-sweep.svg").getroot().itertext())
    with pytest.raises(explorer.WrongResultError) as wrong:
        explorer.run("e.toml")
    page = wrong.value.result._repr_html_()
    assert "<script>" not in page and "&lt;script&gt;" in page


def test_a_models_names_stay_text():
    Path("m.toml").write_text('extends = "hd7970"\nshort_name = "=<b>|"\nmemory.kind = "@SUM(A1)"')
    table = explorer.specs("m.toml")
    cells = [cell for row in csv.reader(io.StringIO(table.to_csv())) for cell in row]
    assert "'=<b>|" in cells and "'@SUM(A1)" in cells
    assert r"=\<b\>\|" in table.to_markdown() and "=<b>" not in table._repr_html_()
