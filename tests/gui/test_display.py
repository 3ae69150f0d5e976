import os
import subprocess
import sys

import pytest

from explorer import gui
from explorer.errors import ExplorerError
from explorer.gui import display

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")


@linux_only
def test_no_display_is_explained():
    assert "DISPLAY is not set" in display.display_problem({})


@linux_only
def test_missing_libraries_are_named_by_package(monkeypatch):
    absent = ("libxcb-cursor.so.0", "libxcb-shape.so.0")
    monkeypatch.setattr(display, "_loads", lambda library: library not in absent)
    problem = display.display_problem({"DISPLAY": ":0"})
    assert "apt install libxcb-cursor0 libxcb-shape0\n" in problem
    assert problem.endswith("dnf install xcb-util-cursor libxcb")


@pytest.mark.parametrize("environment", [{"QT_QPA_PLATFORM": "offscreen"}, {"WAYLAND_DISPLAY": "wayland-0"}])
def test_other_platforms_need_no_x11(monkeypatch, environment):
    monkeypatch.setattr(display, "_loads", lambda library: "xcb" not in library)
    assert display.display_problem(environment) is None


@linux_only
def test_a_malformed_display_name_is_explained(monkeypatch):
    if not display._loads("libxcb.so.1"):
        pytest.skip("libxcb is not installed")
    monkeypatch.setattr(display, "_loads", lambda library: True)
    assert "'nonsense' does not answer" in display.display_problem({"DISPLAY": "nonsense"})


def test_the_check_imports_no_qt():
    script = "import sys, explorer.gui.display as d; d.display_problem({}); print('PySide6' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


@linux_only
def test_main_refuses_clearly_with_no_display(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(ExplorerError, match="no display"):
        gui.main(None)


def test_the_window_opens_without_the_slow_imports(tmp_path):
    script = (
        "import os, sys; from explorer.gui.application import new_application, open_window\n"
        "application = new_application(); open_window(None)\n"
        "print(sorted({'numba', 'pyqtgraph', 'qtawesome'} & sys.modules.keys()), flush=True); os._exit(0)"
    )
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen", "GPU_EXPLORER_STATE": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", script], text=True, env=environment).strip() == "[]"
