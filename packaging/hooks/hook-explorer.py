from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

from explorer.paths import PACKAGE
from explorer.programs import opencl, toolchain
from explorer.programs.hip.building import runtime_objects, standard_libraries
from explorer.programs.serving import unavailable

# Commands, panes and the public API are imported by name.
hiddenimports = [*collect_submodules("explorer", on_error="raise"), "font_source_sans_pro", "ziglang"]
hiddenimports += ["numba._devicearray"]  # which numba imports from C
datas = [
    *collect_data_files("explorer"),
    # These run in the Python of a user's program.
    *collect_data_files("explorer", include_py_files=True, includes=["bundled/resources/programs/python"]),
    *collect_data_files("font_source_sans_pro", includes=["files/*-Regular.ttf", "files/*-Semibold.ttf"]),
    # The icon font is found beside the package, which is never imported.
    *collect_data_files(
        "qtawesome", include_py_files=True, includes=["__init__.py", "fonts/materialdesignicons6-*"]
    ),
    *copy_metadata("gpu-explorer"),
    *copy_metadata("distributed", recursive=True),  # it warns of versions that it cannot find
]
if not unavailable():
    # What `exec` links, ready built: the app leaves out the sources of zig's C and C++ libraries.
    place = toolchain.READY_BUILT.relative_to(PACKAGE.parent)
    folders = (runtime_objects(), standard_libraries(lambda share, activity: None), opencl.library().parent)
    datas += [(str(folder), str(place / folder.name)) for folder in folders]
# The caches are keyed on a hash of the sources.
module_collection_mode = "pyz+py"
