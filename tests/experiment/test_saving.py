"""The one way in which anything is saved."""

import errno
import os
import pickle
import sys

import pytest

from explorer import ExplorerError
from explorer.paths import write_atomically

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions, links and pipes")


@posix
def test_a_save_goes_through_a_link_and_keeps_permissions(tmp_path):
    real, link = tmp_path / "real.cl", tmp_path / "link.cl"
    real.write_text("old")
    real.chmod(0o640)
    link.symlink_to(real.name)
    write_atomically(link, b"new")
    assert link.is_symlink() and real.read_text() == "new"
    assert real.stat().st_mode & 0o777 == 0o640
    assert sorted(tmp_path.iterdir()) == [link, real]


def test_a_new_file_gets_its_folder_and_the_usual_permissions(tmp_path):
    (tmp_path / "usual").touch()
    write_atomically(tmp_path / "a" / "b" / "new", b"1")
    assert (tmp_path / "a/b/new").stat().st_mode == (tmp_path / "usual").stat().st_mode


@posix
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_atomically(pipe, b"through")
    assert os.read(reader, 99) == b"through" and pipe.is_fifo()
    os.close(reader)


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch, failure):
    def fail(_):
        raise failure

    (path := tmp_path / "mine.cl").write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises((ExplorerError, KeyboardInterrupt)) as caught:
        write_atomically(path, b"new")
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]
    if isinstance(failure, OSError):
        assert (
            str(pickle.loads(pickle.dumps(caught.value))) == f"Cannot write {path}: No space left on device."
        )


def test_what_is_in_the_way_is_named(tmp_path, monkeypatch):
    (file := tmp_path / "file").write_text("old")
    with pytest.raises(ExplorerError, match="it is a folder"):
        write_atomically(tmp_path, b"")
    with pytest.raises(ExplorerError, match="file is a file, not a folder"):
        write_atomically(file / "deep" / "er", b"")
    monkeypatch.setattr(os, "access", lambda *_: False)  # permissions do not bind root
    with pytest.raises(ExplorerError, match="file: it is read-only"):
        write_atomically(file, b"")
    assert file.read_text() == "old"
