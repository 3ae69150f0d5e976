"""Tries what make_dist.py built as a user would: elsewhere, with an empty PATH and a new home.

    python packaging/check.py [app] [wheel] [git]

`git` installs the checkout's last commit from its URL. On Linux the window needs Xvfb and xdotool.
"""

import argparse
import array
import json
import platform
import shutil
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from check_window import check_window
from make_dist import DIST, ROOT, SYSTEM, new_environment, pip, program_in
from user import User, require

COUNT = 512
KERNELS = {
    "mine.cl": """
        kernel void squares(global int *out) { int i = get_global_id(0); out[i] = i * i + 7; }
    """,
    "mine.hip": """
        #include <hip/hip_runtime.h>
        #include <algorithm>
        #include <cstdint>
        __global__ void squares(int32_t *out) {
            int i = blockIdx.x * blockDim.x + threadIdx.x;
            out[i] = std::max(i, 0) * i + 7;
        }
    """,
}
MAIN = """
    #include <iostream>
    #include <numeric>
    int main() {
        int32_t *out;
        hipMallocManaged(&out, 4 * COUNT);
        squares<<<COUNT / 64, 64>>>(out);
        hipDeviceSynchronize();
        std::cout << std::accumulate(out, out + COUNT, 0) << std::endl;
    }
"""
LAUNCH = ("--set", f"global_size={COUNT}", "--set", "local_size=64")
SIGNATURES = {"png": b"\x89PNG", "pdf": b"%PDF", "gif": b"GIF89a"}


def unpack_app(place: Path) -> Path:
    shutil.unpack_archive(next(DIST.glob(f"gpu-explorer-*-{SYSTEM}-*")), place)
    inside = {"windows": "gpu-explorer.exe", "macos": "GPU Explorer.app/Contents/MacOS/gpu-explorer"}
    return place / "gpu-explorer" / inside.get(SYSTEM, "gpu-explorer")


def install(requirement: str | Path, place: Path) -> Path:
    pip(new_environment(place), "install", requirement)
    return program_in(place, "gpu-explorer")


INSTALLERS = {
    "app": unpack_app,
    "wheel": lambda place: install(next(DIST.glob("*.whl")), place),
    "git": lambda place: install(f"git+{ROOT.as_uri()}", place),
}


def check_kernels(user: User) -> None:
    for name in KERNELS:
        for gpu in ("hd5870", "hd7970", "mi100", "rx7900xtx"):
            outputs = user.folder / f"{name}-{gpu}"
            report = json.loads(user.run("run", name, "--gpu", gpu, *LAUNCH, "--json", "--outputs", outputs))
            values = array.array("i", (outputs / "out.npy").read_bytes().split(b"\n", 1)[1])
            require(list(values[:COUNT]) == [i * i + 7 for i in range(COUNT)], f"{name} is right on {gpu}")
            require(report["cycles"] > 0, f"{name} took time on {gpu}")


def check_exports(user: User) -> None:
    for suffix in ("svg", *SIGNATURES):
        user.run("export", "mine.cl", "--gpu", "mi100", "--frames", "2", "-o", f"chip.{suffix}")
    words = " ".join(ElementTree.parse(user.folder / "chip.svg").getroot().itertext())
    require("MI100" in words, "the SVG names the GPU")
    for suffix, signature in SIGNATURES.items():
        require((user.folder / f"chip.{suffix}").read_bytes().startswith(signature), f"it wrote a {suffix}")


def check_other_commands(user: User) -> None:
    for expected, *words in (
        ("RX 7900 XTX", "compare", "mine.cl"),
        ("sweep.csv", "sweep", "saxpy", "--vary", "n=1024,2048", "-o", "sweep.csv"),
        ("mandelbrot", "examples"),
        ("lds-banks", "lessons"),
        ("EXEC", "run", "exec-mask"),
        ("HBM2", "specs"),
        ("--gpu", "validate", "--help"),
    ):
        require(expected in user.run(*words), f"`{words[0]}` prints '{expected}'")


def check_programs(user: User) -> None:
    total = sum(i * i + 7 for i in range(COUNT))
    (user.folder / "whole.hip").write_text(KERNELS["mine.hip"] + MAIN.replace("COUNT", str(COUNT)))
    require(user.run("exec", "whole.hip") == f"{total}\n", "a HIP program prints the right sum")
    client = (sys.executable, Path(__file__).resolve().with_name("opencl_client.py"), "mine.cl", str(COUNT))
    require(user.run("exec", "--", *client) == f"{total}\n", "an OpenCL program prints the right sum")


def files_under(folder: Path, pattern: str = "*") -> dict[Path, int]:
    return {path: path.lstat().st_mtime_ns for path in folder.rglob(pattern)}


def check(kind: str, scratch: Path) -> None:
    place = scratch / "Programme für alle"
    program = INSTALLERS[kind](place)
    installed = files_under(place)
    first, second = (User(program, scratch / "home", scratch / name) for name in ("work", "más work"))
    for user in (first, second):
        for name, text in KERNELS.items():
            (user.folder / name).write_text(text)
    check_kernels(first)
    engine = files_under(first.home, "*.o")
    require(bool(engine), "the engine is cached in the home folder")
    check_exports(second)
    check_other_commands(second)
    if kind == "app" and (SYSTEM, platform.machine()) == ("linux", "x86_64"):
        check_programs(second)  # the others would first spend minutes on the C++ library
    check_window(second, KERNELS["mine.cl"].replace("7", "8"))
    require(files_under(first.home, "*.o") == engine, "the engine is compiled once, whatever the folder")
    require(files_under(place) == installed, "nothing is written where the app is installed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kinds", nargs="*", choices=[*INSTALLERS, "all"], default="all")
    kinds = parser.parse_args().kinds
    for kind in INSTALLERS if "all" in kinds else kinds:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            check(kind, Path(scratch))
        print(f"{kind}: ran kernels on four GPUs, exported, ran the other commands and opened the window")


if __name__ == "__main__":
    main()
