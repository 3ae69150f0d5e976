import subprocess
import sys

from explorer.engine.native import library


def test_damaged_machine_code_is_not_loaded(tmp_path, monkeypatch):
    library.build()
    originals = library.cache_folder("engine")
    monkeypatch.setenv("GPU_EXPLORER_CACHE", str(tmp_path))
    (tmp_path / "engine").mkdir()
    for path in originals.glob("*.o"):
        (tmp_path / "engine" / path.name).write_bytes(path.read_bytes())
    assert library.is_built()
    for path in (tmp_path / "engine").glob("core-*.o"):
        path.write_bytes(path.read_bytes()[:-100])
    assert not library.is_built()


def test_a_run_imports_neither_numba_nor_qt():
    program = (
        "import sys, explorer; explorer.run('saxpy', 'hd7970', parameters={'n': 256});"
        "print(*[name for name in ('numba', 'PySide6') if name in sys.modules])"
    )
    assert (
        subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout.strip() == b""
    )
