"""The licences of whatever went into the bundle, found from the files themselves."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.metadata import Distribution, distribution, distributions
from pathlib import Path

# Qt's wheels and the icon font come without their licences' texts. Debian and Ubuntu keep them here.
COMMON_TEXTS = Path(os.environ.get("COMMON_LICENCES", "/usr/share/common-licenses"))
_MISSING_TEXTS = {
    "pyside6_essentials": ("LGPL-3", "GPL-3"),
    "shiboken6": ("LGPL-3", "GPL-3"),
    "qtawesome": ("Apache-2.0",),
}
_LICENCE_FILE = re.compile(r"(licen[cs]e|copying|copyright|notice)(?!.*\.(py|pyc|h|c)$)", re.I)
_PREFACE = """\
GPU Explorer is under the MIT licence. It is bundled with the software below, each under its own
licence, whose text is in the folder of the same name.

Qt and PySide6 are used, unchanged, under the GNU LGPL version 3. They are separate files in
_internal/PySide6, which you may replace. Their source, with the notices of the code that they
contain, is at https://download.qt.io/official_releases/.
The Material Design Icons font, from QtAwesome, is under the Apache License 2.0. The Zig compiler
holds clang and LLVM, under the Apache License 2.0 with LLVM Exceptions (see ziglang's libcxx folder).

"""


@dataclass(frozen=True)
class Component:
    name: str
    version: str
    texts: dict[str, Path]  # by the name to keep each under


def gather_licences(sources: Iterable[str], folder: Path) -> None:
    """`sources` are the bundled files' places on this machine."""
    bundled = {Path(source).resolve() for source in sources}
    components = [_python(), *_packages(bundled), *_system_libraries(bundled)]
    shutil.rmtree(folder, ignore_errors=True)
    for component in components:
        if not component.texts:
            print(f"WARNING: found no licence text for {component.name}", file=sys.stderr)
        for name, text in component.texts.items():
            (folder / component.name / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(text, folder / component.name / name)
    index = sorted((f"{each.name} {each.version}\n" for each in components), key=str.lower)
    (folder / "README.txt").write_text(_PREFACE + "".join(index), encoding="utf-8")


def _python() -> Component:
    folders = (Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix))
    texts = {path.name: path for folder in folders for path in folder.glob("LICENSE*.txt")}
    return Component("Python", sys.version.split()[0], texts)


def _packages(bundled: set[Path]) -> Iterator[Component]:
    yield _package(distribution("pyinstaller"))  # its loader is the program itself
    for package in distributions():
        is_bundled = any(Path(file.locate()).resolve() in bundled for file in package.files or ())
        if is_bundled and package.name != "pyinstaller":
            yield _package(package)


def _package(package: Distribution) -> Component:
    texts = {
        "/".join(part for part in file.parts[1:] if part != "licenses"): Path(file.locate())
        for file in package.files or ()
        if _LICENCE_FILE.match(file.name) and file.parts[0] != ".."
    }
    common = (COMMON_TEXTS / name for name in _MISSING_TEXTS.get(package.name.lower().replace("-", "_"), ()))
    texts |= {f"{path.name}.txt": path for path in common if path.is_file()}
    return Component(package.name, package.version, texts)


def _system_libraries(bundled: set[Path]) -> Iterator[Component]:
    """Only Linux builds take any, and only Debian's package manager is asked about them."""
    libraries = [path for path in bundled if ".so" in path.name and path.is_relative_to("/usr/lib")]
    if libraries and not shutil.which("dpkg-query"):
        print("WARNING: add the licences of", *libraries, file=sys.stderr)
    elif libraries:
        # The database may know a file under /lib or /usr/lib.
        owners = _dpkg("--search", *(f"*/{path.name}" for path in libraries))
        for owner in {line.partition(": ")[0] for line in owners.splitlines()}:
            name, version = _dpkg("--show", "--showformat=${Package} ${Version}", owner).split()
            text = Path("/usr/share/doc", name, "copyright")
            yield Component(name, version, {text.name: text} if text.is_file() else {})


def _dpkg(*words: str) -> str:
    return subprocess.run(["dpkg-query", *words], capture_output=True, text=True, check=False).stdout
