import subprocess

import pytest

from explorer.compiler import cache as cache_module
from explorer.compiler import front_end, precompiled
from explorer.compiler.clang import run_clang
from explorer.errors import CompileError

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


def test_a_source_with_no_headers_is_compiled_once_for_all_folders(build, tmp_path, monkeypatch):
    first = build("kernel void k() {}", folder=tmp_path / "one")
    monkeypatch.delattr(subprocess, "Popen")
    assert build("kernel void k() {}", folder=tmp_path / "two") == first


@pytest.mark.parametrize("directive", ["#include", "#import", "#incl\\\nude"])
def test_each_folder_has_its_own_headers(build, tmp_path, directive):
    for value in ("0x1000", "0x2000"):
        (folder := tmp_path / value).mkdir()
        (folder / "value.h").write_text(f"#define VALUE {value}")
        assert value in build(TEXT.replace("#include", directive), options=["-DEXTRA=0"], folder=folder).text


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


HIP = "__global__ void k(float4* p) { p[threadIdx.x] += make_float4(sinf(p->x), 1, 2, EXTRA); }"


@pytest.fixture
def build_hip(build):
    """As a new process would."""

    def build_hip(extra, *options):
        precompiled._header.cache_clear()
        return build(HIP, options=[f"-DEXTRA={extra}", *options])

    return build_hip


def test_hips_header_is_precompiled_once_and_changes_no_listing(build_hip, cache, monkeypatch):
    build_hip(1)
    runs = []
    monkeypatch.delattr(precompiled, "run_clang")
    monkeypatch.setattr(front_end, "run_clang", lambda *given: runs.append(given[0]) or run_clang(*given))
    quick = build_hip(2)
    plain = build_hip(2, "-Inowhere")
    assert ["-include-pch" in arguments for arguments in runs] == [True, False]
    assert quick == plain


def test_a_damaged_header_is_precompiled_again(build_hip, cache):
    build_hip(1)
    (entry,) = cache.with_name("headers").iterdir()
    entry.write_bytes(damaged := entry.read_bytes().replace(b"sinf", b"cosf"))
    assert build_hip(2).kernel().name == "k"
    assert entry.read_bytes() != damaged


def test_a_precompiled_header_adds_no_false_hint(build):
    with pytest.raises(CompileError, match=r"undeclared identifier 'z'$"):
        build("__global__ void k(float* y) { *y = z; }")
