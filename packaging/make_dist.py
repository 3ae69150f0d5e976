"""Builds the wheel, the stand-alone app and its archive into dist/. Any Python 3.11 can run this.

The app is frozen from the wheel, in an environment of its own, so that no development tool gets into it.
"""

import platform
import shutil
import subprocess
import sys
import tarfile
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
BUILD, DIST = ROOT / "build", ROOT / "dist"
APP = DIST / "gpu-explorer"
SYSTEM = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform)


def program_in(environment: Path, name: str) -> Path:
    return environment / "Scripts" / f"{name}.exe" if SYSTEM == "windows" else environment / "bin" / name


def new_environment(folder: Path) -> Path:
    """Returns its Python. One that is there already is kept."""
    if not program_in(folder, "pip").exists():
        venv.create(folder, with_pip=True, symlinks=SYSTEM != "windows")
    return program_in(folder, "python")


def pip(python: Path, *words: str | Path) -> None:
    subprocess.run([python, "-m", "pip", "--quiet", "--disable-pip-version-check", *words], check=True)


def build_wheel(python: Path) -> Path:
    pip(python, "wheel", "--no-deps", "--wheel-dir", DIST, ROOT)
    return next(DIST.glob("*.whl"))


def freeze(python: Path, wheel: Path) -> None:
    pip(python, "install", "--force-reinstall", "--no-deps", wheel)  # its version number may not have changed
    pip(python, "install", f"{wheel}[bundle]")
    options = ("--noconfirm", "--log-level=WARN", f"--distpath={DIST}", f"--workpath={BUILD}")
    # Not from the checkout, whose `explorer` would be found before the wheel's.
    subprocess.run([python, "-m", "PyInstaller", *options, HERE / "gpu-explorer.spec"], cwd=BUILD, check=True)


def furnish() -> None:
    """What a person finds beside the program."""
    work = BUILD / "gpu-explorer"
    if SYSTEM == "macos":  # the .app holds its own copy of the folder
        shutil.rmtree(APP)
        APP.mkdir()
        shutil.move(DIST / "GPU Explorer.app", APP)
    if SYSTEM == "linux":
        for path in (work / "gpu-explorer.png", *(HERE / "linux").iterdir()):
            shutil.copy(path, APP)
    for name in ("README.md", "LICENSE"):
        shutil.copy(ROOT / name, APP)
    shutil.copytree(ROOT / "docs", APP / "docs")
    shutil.copytree(work / "licences", APP / "licences")


def _anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def archive(version: str) -> Path:
    stem = DIST / f"gpu-explorer-{version}-{SYSTEM}-{platform.machine().lower()}"
    if SYSTEM == "windows":
        return Path(shutil.make_archive(str(stem), "zip", DIST, APP.name))
    # shutil's level, 9, is several times slower and hardly smaller.
    with tarfile.open(f"{stem}.tar.gz", "w:gz", compresslevel=6) as packed:
        packed.add(APP, APP.name, filter=_anonymous)
    return Path(f"{stem}.tar.gz")


def main() -> None:
    shutil.rmtree(DIST, ignore_errors=True)
    python = new_environment(BUILD / "venv")
    wheel = build_wheel(python)
    freeze(python, wheel)
    furnish()
    for product in (wheel, archive(version=wheel.name.split("-")[1])):
        print(f"{product.relative_to(ROOT)}: {product.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
