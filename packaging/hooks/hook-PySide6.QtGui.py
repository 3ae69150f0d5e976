"""PyInstaller's own hook takes every plugin, and with them Qt Quick, Qt PDF, GTK and more."""

from fnmatch import fnmatch
from pathlib import Path

from PyInstaller.utils.hooks.qt import add_qt6_dependencies

WANTED = {
    "platforms": ("*qxcb.*", "*qwayland*", "qwindows.*", "*qcocoa.*", "*qoffscreen.*"),
    "platformthemes": ("*qxdgdesktopportal.*",),
    "platforminputcontexts": ("*compose*", "*ibus*"),
    "wayland-shell-integration": ("*xdg-shell.*",),
    "wayland-decoration-client": ("*",),
    "iconengines": ("*qsvgicon.*",),
    "imageformats": ("*qsvg.*",),
}


def is_wanted(file: Path) -> bool:
    is_plugin = file.parent.parent.name == "plugins"
    return not is_plugin or any(fnmatch(file.name, name) for name in WANTED.get(file.parent.name, ()))


hiddenimports, every_binary, _translations = add_qt6_dependencies(__file__)
binaries = [(source, folder) for source, folder in every_binary if is_wanted(Path(source))]
