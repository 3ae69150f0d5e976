# Run through make_dist.py, which installs the wheel that this freezes.
import sys
from fnmatch import fnmatch
from pathlib import Path

import explorer

sys.path.insert(0, SPECPATH)
from icon import draw_icon
from licences import gather_licences

HERE, WORK = Path(SPECPATH), Path(workpath)

UNUSED_QT = ("Designer", "Help", "Network", "Qml", "Quick", "QuickWidgets", "Sql", "UiTools", "Xml")
UNUSED_MODULES = (
    *(f"PySide6.Qt{name}" for name in UNUSED_QT),
    *("pyqtgraph.opengl", "pyqtgraph.examples", "PIL._avif", "PIL._imagingtk", "PIL._webp"),
    *("numba.cuda", "numba.tests", "numba.pycc", "numba.np.ufunc.tbbpool", "numba.np.ufunc.omppool"),
    *("tkinter", "sqlite3", "readline", "curses", "setuptools", "pkg_resources", "qtawesome", "qtpy"),
)
# Every Linux desktop has these, and its own copies match its fonts, settings and drivers.
DESKTOP_LIBRARIES = (
    *("libX*.so.?", "libfontconfig.*", "libfreetype.*", "libexpat.*", "libpng16.*", "libbrotli*.so.1"),
    *("libglib-2.*", "libgthread-2.*", "libpcre2-8.*", "libdbus-1.*", "libsystemd.*", "libcap.*"),
    *("libgcrypt.*", "libgpg-error.*", "liblz4.*", "libbsd.*", "libmd.*", "libstdc++.*", "libgcc_s.*"),
)
UNUSED_FILES = (*DESKTOP_LIBRARIES, "*/translations/*", "*opengl32sw.dll", "*/direct_url.json")


def used(entries):
    return [entry for entry in entries if not any(fnmatch(entry[0], name) for name in UNUSED_FILES)]


analysis = Analysis([str(HERE / "launch.py")], hookspath=[str(HERE / "hooks")], excludes=list(UNUSED_MODULES))
files = used([*analysis.binaries, *analysis.datas])
gather_licences([source for _, source, _ in (*analysis.pure, *files)], WORK / "licences")
icon = draw_icon(WORK / "gpu-explorer.png")
modules = PYZ(analysis.pure)


def program(name, console):
    own_icon = str(icon) if sys.platform == "win32" else None
    return EXE(modules, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=own_icon)


programs = [program("gpu-explorer", console=sys.platform != "darwin")]
if sys.platform == "win32":  # there, a program either always has a console or never
    programs.append(program("GPU Explorer", console=False))
folder = COLLECT(*programs, files, name="gpu-explorer")

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="GPU Explorer.app",
        icon=str(icon),
        bundle_identifier="gpu-explorer",
        version=explorer.__version__,
        info_plist={"NSHighResolutionCapable": True},
    )
