import sys

import pytest

from explorer.compiler import clang
from explorer.errors import CompileError, CompilerLimitError


def opencl(statement):
    return f"kernel void k(global int* p, global float* f) {{\n  int i = get_local_id(0);\n  {statement}\n}}"


def hip(statement):
    return f"__global__ void k(int* p, float* f, double* d) {{\n  int i = threadIdx.x;\n  {statement}\n}}"


@pytest.mark.parametrize(
    ("text", "what"),
    [
        (opencl("double d = f[i]; f[i] = d * d;"), "double"),
        (opencl("f[i] = convert_double2(vload2(i, f)).x;"), "double"),
        (opencl('printf("%f", f[i]);'), "printf"),
        (hip("d[i] *= 0.3;"), "double"),
        (hip("d[i] = 0.1; f[i] = f[i] * 0.3 + 0.1;"), "double"),
        (hip("d[i] = sin(d[i]);"), "double"),
        (hip('printf("%f", f[i]);'), "printf"),
        (hip("p[i] = __ballot(p[i]);"), "ballot"),
        (hip("atomicAdd(f, f[i]);"), "floats"),
        (hip("p[i] = atomicAdd((unsigned long long *)d, 1ull);"), "result is used"),
        (hip("__shared__ int s[64]; s[i] = i; __syncthreads(); p[i] = (f[i] > 0 ? s : p)[p[0]];"), "pointer"),
    ],
)
def test_r600_limits_name_the_line_and_the_compiler(build, text, what):
    with pytest.raises(CompilerLimitError, match=f"{what}.*limit is the compiler's") as caught:
        build(text, "cypress")
    assert [diagnostic.line for diagnostic in caught.value.diagnostics] == [3]


def test_a_limit_spares_the_files_other_kernels(build):
    too_large = "int a[400]; for (int j = 0; j < 400; j++) a[p[j]] = j; p[i] = a[p[i]];"
    kernels = {"fine": "atomic_inc(p);", "prints": 'printf("%d", i);', "spills": too_large}
    listing = build(
        "\n".join(opencl(body).replace(" k(", f" {name}(") for name, body in kernels.items()), "cypress"
    )
    assert listing.kernel("fine").symbol == "fine"
    for name, reason in (("prints", "printf"), ("spills", "private arrays")):
        with pytest.raises(CompilerLimitError, match=reason):
            listing.kernel(name)


def test_a_crash_of_the_optimiser_spares_the_files_other_kernels(build):
    text = """static uint keep(uint2 *p) { if (p->y & 3) *p = convert_uint2(*p); return p->y; }
        kernel void crashes(global uint *p) { uint2 v = (uint2)(p[0], p[1]); p[2] = keep(&v); }
        kernel void fine(global uint *p) { p[0] = 1; }"""
    listing = build(text, options=["-O1"])
    assert listing.kernel("fine").name == "fine"
    with pytest.raises(CompilerLimitError, match="optimiser crashed") as caught:
        listing.kernel("crashes")
    assert caught.value.diagnostics[0].line == 2


@pytest.mark.parametrize("processor", ["cypress", "gfx908"])
def test_an_undefined_function_spares_the_files_other_kernels(build, processor):
    text = """__device__ int missing(int);
        __device__ __noinline__ int helper(int x) { return missing(x) + 1; }
        __global__ void needs(int *p) { p[0] = helper(p[1]); }
        __global__ void fine(int *p) { p[0] = 1; }"""
    listing = build(text, processor)
    assert listing.kernel("fine").name == "fine"
    with pytest.raises(CompileError, match="'missing' is declared but never defined") as caught:
        listing.kernel("needs")
    assert caught.value.diagnostics[0].line == 2


@pytest.mark.parametrize(
    ("statement", "options"),
    [
        ("p[i] = 1; barrier(CLK_LOCAL_MEM_FENCE);", []),
        ("uint a[8] = {0}; a[p[0]] = i; a[p[1]]++; p[i] = a[p[2]];", []),
        ("p[2 * i] = i; p[2 * i + 1] = get_group_id(0);", []),
        ("float2 a = vload2(0, f) * vload2(i, f); ((global float4*)f)[i] = (float4)(0, 1, a);", []),
        ("p[i] = i;", ["-O0"]),
    ],
)
def test_r600_workarounds_give_a_finished_listing(build, statement, options):
    text = build(opencl(statement), "cypress", options).text
    assert "CF_END" in text
    assert "RETURN" not in text


def test_too_much_lds(build):
    with pytest.raises(CompileError, match=r"local memory .* exceeds limit") as caught:
        build(opencl("local int s[20000]; s[p[0]] = i; barrier(1); p[i] = s[i];"), "gfx600")
    assert caught.value.diagnostics[0].line == 1


RUNAWAY = "#define A0 1+\n" + "".join(f"#define A{n + 1} A{n} A{n}\n" for n in range(40)) + "int x = A40 1;"


def test_time_limit(build, monkeypatch):
    monkeypatch.setattr(clang, "MAX_SECONDS", 0.1)
    with pytest.raises(CompileError, match=r"limit of 0\.1 seconds"):
        build(RUNAWAY)


def test_output_limit(build, monkeypatch):
    monkeypatch.setattr(clang, "MAX_OUTPUT_BYTES", 2**20)
    with pytest.raises(CompileError, match="limit of 1 MiB of output"):
        build(".rept 100000\ns_endpgm\n.endr\n.amdhsa_kernel k\n.end_amdhsa_kernel")


@pytest.mark.skipif(sys.platform != "linux", reason="memory is limited only on Linux")
def test_memory_limit(build, monkeypatch):
    monkeypatch.setattr(clang, "MAX_MEMORY_BYTES", 400 * 2**20)
    with pytest.raises(CompileError, match="limit of 400 MiB of memory"):
        build("constant int a[100000000] = {[0 ... 99999999] = 1};")


@pytest.mark.parametrize(
    "text",
    [
        '#include "{}"\nkernel void k() {{}}',
        'constant char a[] = {{\n#embed "{}"\n}}; kernel void k() {{}}',
        '#include "{}"\n__global__ void k() {{}}',
        'kernel void k() {{ __asm(".incbin \\"{}\\""); }}',
        '.include "{}"\ns_endpgm',
    ],
)
def test_private_files_stay_out_of_messages(build, tmp_path, text):
    (tmp_path / "notes").write_text("swordfish x;")
    (tmp_path / "kernels").mkdir()
    with pytest.raises(CompileError, match="may not") as caught:
        build(text.format((tmp_path / "notes").as_posix()), folder=tmp_path / "kernels")
    assert "swordfish" not in str(caught.value)
