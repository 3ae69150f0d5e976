import re

import pytest

from explorer.compiler import Source, clang, compile_source, shown_lines
from explorer.errors import CompileError, InputError

PROCESSORS = ["cypress", "gfx600", "gfx908", "gfx1100"]
SIBLINGS = ["juniper", "redwood", "cayman", "gfx601", "gfx1010", "gfx1030"]
SCALE = """float twice(float x) {
    return x + x;
}
kernel void scale(global float* y) {
    size_t i = get_global_id(0);
    y[i] = twice(sqrt(y[i])) * 0.3;
}
"""
MIXED = """
typedef float real;
typedef struct { char c; float3 v; short grid[3][2]; struct { uint q; } inner; } Shape;
kernel void k(global real* y, char c, Shape s, constant float4* x, local int* scratch, float3 v, long n) {
    y[0] = s.v.y + x[0].x + v.z + c + n;
}
"""


@pytest.mark.parametrize("processor", PROCESSORS + SIBLINGS)
def test_instructions_point_at_the_users_lines(build, processor):
    listing = build(SCALE, processor, name="größe 1.cl")
    shown = shown_lines(listing, listing.kernel())
    lines = listing.text.split("\n")
    assert all(line.text.split() == lines[line.number - 1].partition(";")[0].split() for line in shown)
    assert not any(re.match(r"\s*\.(?!LBB)", line.text) for line in shown)
    assert {line.source_line for line in shown if re.search("sqrt", line.text, re.I)} == {6}
    assert {2, 5, 6} <= {line.source_line for line in shown} <= set(range(8))
    assert re.findall(r'\.file\s+\d+ "(.*)"', listing.text) == ["größe 1.cl"]


# Each argument is aligned to its own size (OpenCL 1.2, section 6.1.5); r600 counts from byte 36.
@pytest.mark.parametrize(
    ("processor", "offsets"),
    [("gfx908", [0, 8, 16, 64, 72, 80, 96]), ("cypress", [36, 40, 52, 100, 104, 116, 132])],
)
def test_signature(build, processor, offsets):
    kernel = build(MIXED, processor).kernel("k")
    assert kernel.line == 4
    assert [argument.offset for argument in kernel.arguments] == offsets
    assert [
        (a.name, a.kind, a.type_name, a.element, a.element_size, a.read_only) for a in kernel.arguments
    ] == [
        ("y", "buffer", "real*", "float32", 4, False),
        ("c", "value", "char", "int8", 1, False),
        ("s", "value", "Shape", "uint8", 48, False),
        ("x", "buffer", "float4*", "float32", 16, True),
        ("scratch", "local", "int*", "int32", 4, False),
        ("v", "value", "float3", "float32", 16, False),
        ("n", "value", "long", "int64", 8, False),
    ]
    shape = kernel.arguments[2]
    assert shape.by_reference == (processor == "cypress")
    assert [(field.name, field.offset, field.element, field.count) for field in shape.fields] == [
        ("c", 0, "int8", 1),
        ("v", 16, "float32", 3),
        ("grid", 32, "int16", 6),
        ("inner.q", 44, "uint32", 1),
    ]


@pytest.mark.parametrize("processor", ["cypress", "gfx1100"])
def test_group_sizes(build, processor):
    text = "kernel void any_size() {} __attribute__((reqd_work_group_size(8, 4, 2))) kernel void fixed() {}"
    assert build(text, processor, group_size=64).kernel("any_size").max_group_size == 256
    large = build(text, processor, group_size=512)
    assert large.kernel("any_size").max_group_size == 1024
    assert (large.kernel("fixed").required_group_size, large.kernel("fixed").max_group_size) == (
        (8, 4, 2),
        64,
    )
    with pytest.raises(InputError, match="any_size, fixed"):
        large.kernel()
    with pytest.raises(InputError, match="Did you mean 'fixed'"):
        large.kernel("fixd")


@pytest.mark.parametrize("processor", ["cypress", "gfx908"])
@pytest.mark.parametrize(
    ("text", "line", "column", "message"),
    [
        ("kernel void k(global int* p) {\n /* é */ p[0] = q;\n}", 2, 17, "undeclared identifier 'q'"),
        ("int f(int);\nkernel void k(global int* p) {\n p[0] = f(1);\n}", 3, 9, "'f' is declared but never"),
        ('\n#include "absent.h"\nkernel void k() {}', 2, 10, "'absent.h' file not found"),
        ('kernel void k() {\n __asm("");\n __asm("mov.u32 r, 1;");\n}', 3, 2, "inline assembly"),
    ],
)
def test_errors_have_the_users_place(build, processor, text, line, column, message):
    with pytest.raises(CompileError, match=message) as caught:
        build(text, processor, name="mine.cl")
    first = caught.value.diagnostics[0]
    assert type(caught.value) is CompileError
    assert (first.file, first.line, first.column) == ("mine.cl", line, column)


def test_warnings_are_kept(build):
    (warning,) = build("kernel void k(global int* p) {\n p[0] = 1 / 0;\n}").warnings
    assert (warning.line, warning.severity) == (2, "warning")


def test_macros_do_not_reach_our_headers_but_may_name_builtins(build):
    text = "#define TO(T) convert_##T\nkernel void k(global float* p) { p[0] = F(p[1]) + TO(int)(p[x]); }"
    assert "v_floor_f32" in build(text, options=["-Dx=2", "-Ddimension=", "-DF=floor"]).text


def test_wave64_applies_only_where_there_is_a_choice(build):
    assert ".wavefront_size: 64" in build(SCALE, "gfx1100", ["-mwavefrontsize64"]).text
    assert build(SCALE, "cypress", ["-mwavefrontsize64"]) == build(SCALE, "cypress")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("k.cl", "kernel void k(global int *x) { *x = sizeof(WORD); }"),
        ("k.hip", "__global__ void k(int *x) { *x = sizeof(WORD); }"),
    ],
)
def test_the_compiler_started_without_its_driver_gives_the_same_listing(name, text, tmp_path, monkeypatch):
    folder = tmp_path / "a $b ü"
    folder.mkdir()
    (folder / "word.h").write_text("#define WORD long")
    source = Source(f'#include "word.h"\n{text}', name=name, folder=folder)
    listings = []
    for alone in (False, True):
        monkeypatch.setenv("GPU_EXPLORER_CACHE", str(tmp_path / str(alone)))
        monkeypatch.setattr(clang, "DRIVER_HANGS_ON_A_CRASH", alone)
        listings.append(compile_source(source, "gfx908").text)
    assert listings[0] == listings[1]
