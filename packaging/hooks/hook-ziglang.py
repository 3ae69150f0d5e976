"""Only clang, and the headers that HIP programs include."""

from PyInstaller.utils.hooks import copy_metadata

from explorer.compiler.clang import zig_folder, zig_program
from explorer.compiler.hip import STANDARD_HEADERS

binaries = [(str(zig_program()), "ziglang")]
datas = [(str(zig_folder() / "lib" / name), f"ziglang/lib/{name}") for name in STANDARD_HEADERS]
datas += copy_metadata("ziglang")
