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
    with pytest.raises(CompileError, match=r"instantiate blas::fill<1, 2, 3>: .* like blas::fill<float>"):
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


LIBRARY_USERS = """#include <hipcub/hipcub.hpp>
__device__ float total(float x) { return hipcub::WarpReduce<float>().Sum(x); }
__device__ float total(int x) { return 1; }
struct Sorter { hipcub::BlockRadixSort<int, 64, 1> sort; __device__ void run() {} };
__global__ void good(float* y) { *y = total(2); } __global__ void direct(float* y) { hipcub::Sum sum; }
namespace more {
__global__ void through_a_helper(float* y) { *y = total(*y); }
__global__ void by_parameter(hipcub::KeyValuePair<int, int>* y) {}
}
__global__ void through_a_type() { Sorter().run(); }
template <class T> __global__ void generic(T* y) { *y = total(*y); }
template __global__ void generic<int>(int*);
template __global__ void generic<float>(float*);
"""


@pytest.mark.parametrize(("processor", "options"), [("cypress", []), ("gfx908", []), ("gfx1100", ["-O0"])])
def test_a_missing_library_stops_only_the_kernels_that_need_it(build, processor, options):
    listing = build(LIBRARY_USERS, processor, options)
    assert [kernel.name for kernel in listing.kernels] == ["good", "generic<int>"]
    lines = {"direct": 5, "through_a_helper": 2, "by_parameter": 8, "through_a_type": 4, "generic<float>": 2}
    for name, line in lines.items():
        with pytest.raises(CompileError, match="'hipcub' is not supported") as caught:
            listing.kernel(name)
        assert line in [error.line for error in caught.value.diagnostics]


def test_an_unsupported_call_stops_only_its_kernel_but_a_typo_stops_the_file(build):
    text = "__global__ void good(float* y) { *y = 1; }\n__global__ void bad(float* y) { *y = %s; }"
    for call in ("__fadd_rz(*y, 1)", "tex2Dgather<float4>(0, 1, 2).x", '0; asm volatile("bar.sync 0;")'):
        assert list(build(text % call).unbuilt) == ["bad"]
    with pytest.raises(CompileError, match="undeclared identifier 'z'"):
        build(text % "z")


def test_a_specialisation_that_needs_a_library_is_not_replaced_by_its_template(build):
    text = """#include <cub/cub.cuh>
    template <class T> struct Value { __device__ T get() { return 1; } };
    template <> struct Value<int> { __device__ int get() { return cub::LaneId(); } };
    __global__ void k(int* p) { *p = Value<int>().get(); }"""
    with pytest.raises(CompileError, match="'cub' is not supported"):
        build(text)


@pytest.mark.parametrize(
    "statement",
    [
        "*y = __fmul_rd(*y, 3)",
        "*y = erfinvf(*y)",
        "*y = j0f(*y)",
        "*y = __vadd4(1, 2)",
        "*y = __dp2a_lo(1, 2, 3)",
        "*y = htanh_approx(*y)",
        "y = (float*)malloc(4)",
        "__hip_fp8_e4m3 small",
        "this_grid().sync()",
        "sync(this_grid())",
        "cooperative_groups::this_multi_grid()",
        "cooperative_groups::memcpy_async(this_thread_block(), y, y, 4)",
        "this_thread_block().barrier_arrive()",
        "tiled_partition<128>(this_thread_block())",
        'asm("mov.u32 %0, %%laneid;" : "=r"(*y))',
        'asm("ex2.approx.f32 %0, %0;" : "+f"(*y))',
    ],
)
def test_what_is_missing_is_not_taken_for_a_typo(build, statement):
    text = "#include <hip/hip_cooperative_groups.h>\n#include <hip/hip_fp16.h>\n"
    with pytest.raises(CompileError) as caught:
        build(f"{text}using namespace cooperative_groups;\n__global__ void k(float* y) {{ {statement}; }}")
    first = caught.value.diagnostics[0]
    assert first.line == 4 and "not supported" in first.message and "did you mean" not in str(caught.value)


@pytest.mark.parametrize(
    ("typo", "meant"), [("__syncthread()", "__syncthreads"), ("threadidx.x", "threadIdx")]
)
def test_a_typo_keeps_its_suggestion(build, typo, meant):
    with pytest.raises(CompileError, match=f"did you mean '{meant}'"):
        build(f"__global__ void k() {{ {typo}; }}")


@pytest.mark.parametrize(
    ("text", "example"),
    [
        ("template <typename T, int UNROLL> __global__ void k(T* y) { *y = UNROLL; }", "k<float, 16>"),
        (
            "template <const uint N, bool EDGE, class T = int> static __global__ void k(T* y) {}",
            "k<16, true>",
        ),
        ("template <class T = int> __global__ void k(T* y) {}", "k<>"),
        (
            "template <class T, T V, class Index> __global__ void k(T* y, Index i) { y[i] = V; }",
            "k<int, 16, int>",
        ),
        (
            "namespace a { enum class Way { up }; template <Way W> __global__ void k() {} }",
            "a::k<a::Way::up>",
        ),
        (
            "struct Twice { __device__ int operator()(int x) { return 2 * x; } };\n"
            "template <class Op> __global__ void __launch_bounds__(64) k(int* y) { *y = Op()(*y); }",
            "k<Twice>",
        ),
    ],
)
def test_a_templates_hint_can_be_followed(build, text, example):
    with pytest.raises(InputError) as caught:
        build(text).kernel()
    assert str(caught.value).endswith(f"like {example}.")
    assert build(text, kernel=example).kernel(example).name == example
