import pytest

from explorer.errors import CompileError, InputError

TEMPLATE = """
namespace blas {
template <class T, unsigned N = 4> __global__ void __launch_bounds__(128) fill(T* p) { p[threadIdx.x] = N; }
}
"""
PROGRAM = """#include <iostream>
#include <vector>
#include <opencv2/core.hpp>
#include "helpers.h"
namespace {
struct Picture { cv::Mat pixels; };
void show(const Picture& picture) {
#define SCALE 3 /* a macro in
                   host code */
    std::cout << "}" << '{' << picture.pixels;
}
}
extern "C" {
__global__ void scale(float* p) { p[threadIdx.x] *= SCALE + twice(1); }
}
int main() {
    std::vector<float> host(4);
    dim3 blockDim(4);
    scale<<<1, blockDim>>>(host.data());
    show({});
}
"""


def test_a_program_opens_although_its_host_code_cannot_compile(build, tmp_path):
    (tmp_path / "helpers.h").write_text(
        "void check() { unknown(); }\n__device__ int twice(int x) { return 2 * x; }"
    )
    listing = build(PROGRAM, folder=tmp_path)
    assert (listing.kernel().name, listing.kernel().line) == ("scale", 14)
    assert "0x40a00000" in listing.text  # 5.0f
    assert [(warning.line, "opencv2/core.hpp" in warning.message) for warning in listing.warnings] == [
        (3, True)
    ]


def test_host_code_instantiates_templates(build):
    host = """
    template <class T> void run() { constexpr unsigned n = 2 * 8; blas::fill<T, n><<<1, 64>>>(nullptr); }
    void other() { run<float>(); }
    void third() { hipLaunchKernelGGL(HIP_KERNEL_NAME(blas::fill<int, 2>), 1, 64, 0, 0, nullptr); }
    template <class T> void lost() { Missing m; blas::fill<T, 3><<<1, 64>>>(m.data); }
    int main() { Missing m; blas::fill<short, 8><<<1, 64>>>(m.data); }
    """
    listing = build(TEMPLATE + host)
    assert {kernel.name for kernel in listing.kernels} == {
        "blas::fill<float, 16>",
        "blas::fill<int, 2>",
        "blas::fill<short, 8>",
    }
    assert listing.kernel("fill<int,2>").max_group_size == 128
    assert "Missing" in listing.warnings[0].message


def test_a_kernel_name_instantiates_a_template(build):
    with pytest.raises(InputError, match="fill is a template"):
        build(TEMPLATE).kernel()
    listing = build(TEMPLATE, kernel="blas::fill<double>")
    assert listing.kernel("blas::fill<double>").arguments[0].element == "float64"
    assert listing.kernel("fill") is listing.kernel()
    assert not listing.variables
    with pytest.raises(CompileError, match="cannot instantiate blas::fill<1, 2, 3>"):
        build(TEMPLATE, kernel="blas::fill<1, 2, 3>")
    with pytest.raises(InputError, match="not a kernel's name"):
        build(TEMPLATE, kernel="fill<int>; int x = y<1>")


@pytest.mark.parametrize(
    ("text", "kernel", "line", "message"),
    [
        ("int main() { oops(); }\n__global__ void k(int* p) {\n p[0] = q; }", None, 3, "'q'"),
        ("#define KERNEL __global__\nKERNEL void k(int* p) {\n p[0] = q; }", None, 3, "'q'"),
        ("struct S {\n flaot x; };\n__global__ void k(S s, float* p) { *p = s.x; }", None, 2, "flaot"),
        ("template <class T> __global__ void k(T* p) {\n p->x = 1; }", "k<int>", 2, "not a structure"),
        ("__global__ void k(float* p) {\n atomicOr(p, 1.f); }", None, 2, "atomic"),
        ("__device__ int f(int);\n__global__ void k(int* p) { *p = f(1); }", None, 2, "'f' is declared but"),
        (
            '#include "gone.h"\n__global__ void k(int* p) { *p = f(1); }',
            None,
            2,
            r"(?s)'f'.*'gone.h' file not",
        ),
    ],
)
def test_errors_in_what_kernels_need_are_reported(build, text, kernel, line, message):
    with pytest.raises(CompileError, match=message) as caught:
        build(text, kernel=kernel)
    assert caught.value.diagnostics[0].line == line


def test_the_sources_folder_does_not_hide_standard_headers(build, tmp_path):
    (tmp_path / "math.h").write_text("#define MINE 0x1200")
    (tmp_path / "helper.h").write_text("#define HELPER 0x34")
    text = '#include "math.h"\n#include <helper.h>\n'
    text += "__global__ void k(int* p) { *p = MINE + HELPER + (M_PI < 3); }"
    assert "0x1234" in build(text, folder=tmp_path).text


def test_overloads_are_told_apart(build):
    listing = build("__global__ void k(int* p) {}\n__global__ void k(const float*, int) {}")
    assert [kernel.name for kernel in listing.kernels] == ["k(int*)", "k(const float*, int)"]


def test_struct_fields_and_variables(build):
    listing = build("""
    #include <hip/hip_fp16.h>
    struct Base { bool on; };
    struct Settings : Base { static const int unstored = 1; const half* input; float3 v; int2 pairs[2]; };
    __constant__ float weights[8];
    namespace stats { __device__ unsigned long long total = 5; }
    __device__ const int fixed[2] = {1, 2};
    __global__ void k(Settings s, float4* out) { out->x = weights[1] + fixed[s.on]; }
    """)
    settings, out = listing.kernel().arguments
    assert [(f.name, f.offset, f.element, f.count, f.is_pointer) for f in settings.fields] == [
        ("on", 0, "bool", 1, False),
        ("input", 8, "float16", 1, True),
        ("v", 16, "float32", 3, False),
        ("pairs", 32, "int32", 4, False),
    ]
    assert (out.type_name, out.element, out.element_size) == ("float4*", "float32", 16)
    assert [(v.name, v.element, v.size, v.initialised, v.line) for v in listing.variables] == [
        ("weights", "float32", 32, False, 5),
        ("stats::total", "uint64", 8, True, 6),
    ]


@pytest.mark.parametrize(("processor", "emulated"), [("cypress", True), ("gfx600", True), ("gfx908", False)])
def test_emulated_shuffles_are_labelled(build, processor, emulated):
    listing = build(
        "__global__ void k(int* p) {\n p[threadIdx.x] = __shfl_xor(p[threadIdx.x], 1); }", processor
    )
    assert [warning.line for warning in listing.warnings if "emulated" in warning.message] == [2] * emulated
    assert ("ds_bpermute" in listing.text) != emulated
