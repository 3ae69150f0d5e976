import subprocess

import pytest

from explorer.compiler import cache as cache_module

TEXT = '#include "value.h"\nkernel void k(global int* p) { *p = VALUE + EXTRA; }'


@pytest.fixture
def project(build, tmp_path):
    folder = tmp_path / "my $ kernels é"
    (folder / "inc").mkdir(parents=True)
    (folder / "inc" / "value.h").write_text("#define VALUE 0x1000")
    return folder, lambda extra=0: build(TEXT, options=["-Iinc", f"-DEXTRA={extra}"], folder=folder)


def test_a_hit_starts_no_process(project, monkeypatch):
    _, build = project
    first = build()
    monkeypatch.delattr(subprocess, "Popen")
    assert build() == first


def test_options_and_included_files_are_part_of_the_key(project):
    folder, build = project
    assert "0x1000" in build().text
    assert "0x1001" in build(1).text
    (folder / "inc" / "value.h").write_text("#define VALUE 0x2000")
    assert "0x2000" in build().text
    (folder / "value.h").write_text("#define VALUE 0x3000")
    assert "0x3000" in build().text


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b"0x1", b"0x7")]
)
def test_a_damaged_entry_is_rebuilt(project, cache, damage):
    _, build = project
    first = build()
    (entry,) = cache.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert build() == first


def test_an_unwritable_cache_is_no_error(project, cache):
    cache.parent.write_text("a file is in the way")
    assert project[1]().kernel().name == "k"


def test_old_entries_are_dropped(project, cache, monkeypatch):
    monkeypatch.setattr(cache_module, "MOST_ENTRIES", 2)
    for extra in range(3):
        project[1](extra)
    assert len(list(cache.iterdir())) == 2
