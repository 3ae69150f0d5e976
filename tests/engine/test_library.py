import subprocess
import sys
import threading

import pytest
from filelock import FileLock

from explorer import ExplorerError
from explorer.engine.native import child, library


@pytest.fixture
def compiled(tmp_path, monkeypatch):
    """An empty cache and a compiler that takes no time. Lists the parts that it was asked for."""
    parts = []
    monkeypatch.setenv("GPU_EXPLORER_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(library, "_unsaved_code", {})
    monkeypatch.setattr(library, "compile_in_child", lambda part, report: parts.append(part) or b"code")
    return parts


def test_a_cache_that_cannot_be_written_still_gives_an_engine(compiled, tmp_path):
    (tmp_path / "cache").write_text("a file where the folder should be")
    library.build()
    library.build()
    assert library.is_built()
    assert sorted(compiled) == ["core", "formulas"]


def test_a_second_instance_waits_for_the_first_and_compiles_nothing(compiled):
    library.build()
    compiled.clear()
    core = next(library.cache_folder("engine").glob("core-*.o"))
    content, polls = core.read_bytes(), threading.Semaphore(0)
    core.unlink()
    second = threading.Thread(target=library.build, args=[lambda share, caption: polls.release()])
    with FileLock(core.with_suffix(".lock")):
        second.start()
        assert polls.acquire(timeout=60) and polls.acquire(timeout=60)
        core.write_bytes(content)
    second.join()
    assert library.is_built()
    assert compiled == []


def test_a_compiler_that_dies_is_reported(monkeypatch):
    monkeypatch.setattr(sys, "frozen", True, raising=False)  # so Python itself gets the flag, and refuses it
    with pytest.raises(ExplorerError, match=f"(?s)could not be compiled.*{child.FROZEN_FLAG}"):
        child.compile_in_child("core", print)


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
