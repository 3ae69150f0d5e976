"""Each version of OpenCL C: what builds, which macros are defined, and what is said of the rest."""

import re

import pytest

from explorer.compiler import Source, compile_source
from explorer.compiler.clang import run_clang
from explorer.compiler.diagnostics import HEADERS
from explorer.compiler.opencl import NEEDS_ALL_MATH
from explorer.errors import CompileError, CompilerLimitError, InputError
from explorer.hardware.processors import Target

VERSIONS = ["1.0", "1.1", "1.2", "2.0", "3.0"]
SCANS = [
    f"{form}_{op}" for form in ("reduce", "scan_inclusive", "scan_exclusive") for op in ("add", "min", "max")
]
SUB_GROUPS = (
    "get_sub_group_size(); get_max_sub_group_size(); get_num_sub_groups(); get_enqueued_num_sub_groups();"
    "get_sub_group_id(); get_sub_group_local_id(); sub_group_barrier(1); sub_group_all(1); sub_group_any(1);"
    "sub_group_barrier(1, memory_scope_sub_group); sub_group_broadcast(1.0f, 0);"
    + "".join(f"sub_group_{name}(1L);" for name in SCANS)
)


def atomics(pointer, names):
    operands = {"inc": "", "dec": "", "cmpxchg": ", 1, 2"}
    return "".join(f"atom_{name}(({pointer} *)0{operands.get(name, ', 1')});" for name in names.split())


def exactly(type_name, call):
    return f'_Static_assert(__builtin_types_compatible_p(__typeof__({call}), {type_name}), "");'


BASE, EXTENDED = "add sub xchg inc dec cmpxchg", "min max and or xor"
# What each macro promises, by Khronos's specifications of OpenCL C and its extensions, and by AMD's.
PROMISES = {
    "cl_clang_storage_class_specifiers": "extern constant int elsewhere;",
    "cl_khr_byte_addressable_store": "*(global char *)p = 1;",
    **{
        f"cl_khr_{space}_int32_{kind}_atomics": atomics(f"{space} int", names)
        for space in ("global", "local")
        for kind, names in (("base", BASE), ("extended", EXTENDED))
    },
    "cl_khr_int64_base_atomics": atomics("global long", BASE) + atomics("local ulong", BASE),
    "cl_khr_int64_extended_atomics": atomics("global long", EXTENDED) + atomics("local ulong", EXTENDED),
    "__IMAGE_SUPPORT__": "get_image_dim(plane); read_imagef(plane, sampler, (float2)0);",
    "__opencl_c_images": "read_imageui(plane, (int2)0);",
    "__opencl_c_read_write_images": "write_imagef(both, (int2)0, read_imagef(both, (int2)1));",
    **dict.fromkeys(
        ("cl_khr_3d_image_writes", "__opencl_c_3d_image_writes"), "write_imagei(volume, (int4)0, (int4)0);"
    ),
    "cl_khr_mipmap_image": "read_imagef(plane, sampler, (float2)0, (float)get_image_num_mip_levels(plane));",
    "cl_khr_fp16": exactly("half4", "sin((half4)M_PI_H)") + exactly("half", "M_SQRT1_2_H * HALF_MAX"),
    "cl_khr_fp64": exactly("double2", "tgamma((double2)DBL_MAX)"),
    "__opencl_c_fp64": exactly("double", "sqrt(M_PI)"),
    "__opencl_c_int64": exactly("long", "mul_hi(1L, 2L)"),
    "cl_amd_media_ops": "amd_pack((float4)0); amd_unpack3(1u); amd_bitalign(1u, 2u, 3u);",
    "cl_amd_media_ops2": "amd_bfe(1u, 2u, 3u); amd_mqsad(1ul, 2u, 3ul); amd_median3(1, 2, 3);",
    "__opencl_c_atomic_order_acq_rel": "atomic_work_item_fence(1, memory_order_acq_rel, 1);",
    "__opencl_c_atomic_order_seq_cst": "atomic_fetch_add((global atomic_int *)p, memory_order_seq_cst);",
    "__opencl_c_atomic_scope_device": "atomic_load_explicit((global atomic_int *)p, 0, memory_scope_device);",
    "__opencl_c_atomic_scope_all_devices": "work_group_barrier(2, memory_scope_all_devices);",
    "__opencl_c_generic_address_space": "int *q = p; to_global(q); to_local(q); to_private(q); get_fence(q);",
    "__opencl_c_program_scope_global_variables": "static global int count; count++;",
    "__opencl_c_work_group_collective_functions": "work_group_all(1); work_group_any(1);"
    "work_group_broadcast(1, 0);" + "".join(f"work_group_{name}(1L);" for name in SCANS),
    "cl_khr_subgroups": SUB_GROUPS,
    "__opencl_c_subgroups": SUB_GROUPS,
    "cl_khr_subgroup_extended_types": exactly("char8", "sub_group_broadcast((char8)1, 0)")
    + "".join(exactly("ushort", f"sub_group_{name}((ushort)1)") for name in SCANS),
    "cl_khr_subgroup_non_uniform_vote": "sub_group_elect();"
    + "".join(f"sub_group_non_uniform_{name}(1);" for name in ("all", "any", "all_equal")),
    "cl_khr_subgroup_ballot": "sub_group_non_uniform_broadcast((int2)1, 0); sub_group_broadcast_first(1);"
    "uint4 b = sub_group_ballot(1); sub_group_inverse_ballot(b); sub_group_ballot_bit_extract(b, 0);"
    + "".join(
        f"sub_group_ballot_{name}(b);"
        for name in ("bit_count", "inclusive_scan", "exclusive_scan", "find_lsb", "find_msb")
    )
    + "".join(f"get_sub_group_{name}_mask();" for name in ("eq", "ge", "gt", "le", "lt")),
    "cl_khr_subgroup_shuffle": "sub_group_shuffle(1, 0); sub_group_shuffle_xor(1, 0);",
    "cl_khr_subgroup_shuffle_relative": "sub_group_shuffle_up(1, 0); sub_group_shuffle_down(1, 0);",
}


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("processor", ["cypress", "gfx600", "gfx908", "gfx1100"])
def test_every_defined_macro_has_its_functions(build, processor, version):
    standard = f"-cl-std=CL{version}"
    flags = [*Target(processor).flags, "-x", "cl", standard, "-cl-no-stdinc", "-E", "-dM"]
    macros = run_clang([*flags, "-include", str(HEADERS / "opencl" / "builtins.h")], "").output
    defined = re.findall(r"#define (cl_\w+|__opencl_c_\w+|__IMAGE_SUPPORT__)", macros)
    assert "__opencl_c_int64" in defined and set(defined) <= set(PROMISES)
    pragmas = "".join(
        f"#pragma OPENCL EXTENSION {name} : enable\n" for name in defined if "cl_khr_fp" in name
    )
    uses = "\n".join(f"{{ {PROMISES[name]} }}" for name in defined)
    images = "read_only image2d_t plane, sampler_t sampler, write_only image3d_t volume"
    images += ", read_write image2d_t both" * ("__opencl_c_read_write_images" in defined)
    text = f"{pragmas}void unused(global int *p, {images}) {{\n{uses}\n}}\nkernel void k() {{}}"
    assert build(text, processor, [standard]).kernel("k")


@pytest.mark.parametrize("version", ["1.0", "1.1", "2.0", "3.0"])
@pytest.mark.parametrize("processor", ["cypress", "gfx908"])
def test_an_ordinary_kernel_is_the_same_in_every_version(build, processor, version):
    text = """kernel void k(global float4 *p, global int *count, local float *tile) {
        float whole;
        tile[get_local_id(0)] = modf(p[get_global_id(0)].x, &whole);
        barrier(CLK_LOCAL_MEM_FENCE);
        p[get_global_id(0)] = clamp(vload4(0, tile), 0.0f, whole);
        atomic_inc(count);
    }"""

    def mnemonics(*options):
        listing = build(text, processor, [*options, "-Wall", "-Werror"])
        return sorted(re.findall(r"(?m)^\t *([a-zA-Z]\w+)", listing.text))

    assert mnemonics(f"-cl-std=CL{version}") == mnemonics()


def test_a_kernel_may_define_what_its_version_lacks(build):
    text = 'uint NAME(uint x) { return x; } kernel void k(global uint *p) { printf("%u", NAME(*p)); }'
    assert build(text, options=["-cl-std=CL1.1", "-DNAME=popcount"]).kernel("k")
    assert build(text, options=["-DNAME=ctz"]).kernel("k")


ASK_FOR_2 = r"is not in OpenCL C 1\.2; add the compiler option -cl-std=CL2\.0"


@pytest.mark.parametrize(
    ("version", "statement", "message"),
    [
        ("1.1", "*p = popcount(*p);", r"'popcount' is not in OpenCL C 1\.1.*-cl-std=CL1\.2"),
        ("1.2", "*p = clz(1) + ctz(*p);", f"'ctz' {ASK_FOR_2}"),
        ("1.2", "p[get_global_linear_id()] = 1;", ASK_FOR_2),
        ("1.2", "work_group_barrier(CLK_LOCAL_MEM_FENCE);", ASK_FOR_2),
        ("1.2", "*p = sub_group_reduce_add(1);", ASK_FOR_2),
        ("1.2", "*p = work_group_scan_inclusive_max(1);", ASK_FOR_2),
        ("1.2", "local atomic_int n; atomic_fetch_add_explicit(&n, 1, memory_order_relaxed);", ASK_FOR_2),
        ("1.2", "*to_global(p) = 1;", ASK_FOR_2),
        ("1.2", "int *q = p;", r"With -cl-std=CL2\.0, a pointer"),
        ("1.2", "static int calls;", r"With -cl-std=CL2\.0, a variable"),
        *((version, "ndrange_t n = ndrange_1D(1);", "enqueue is not supported") for version in VERSIONS[2:]),
        ("2.0", "atomic_fetch_add((global atomic_float *)p, 1.0f);", "float_atomics is not supported"),
        ("3.0", "atomic_fetch_max_explicit((atomic_double *)p, 1, 0);", "float_atomics is not supported"),
        ("2.0", "*p = get_kernel_work_group_size(^{});", "enqueue is not supported"),
        (
            "2.0",
            "*p = sub_group_non_uniform_reduce_add(1);",
            "non_uniform_arithmetic, which is not supported",
        ),
        ("2.0", "*p = sub_group_shuffle(1, 0) + intel_sub_group_shuffle(1, 0);", "not supported"),
        ("3.0", "*p = work_group_reduce_add(1) + work_group_reduce_mul(1);", "not supported"),
    ],
)
def test_a_missing_feature_is_named(build, version, statement, message):
    with pytest.raises(CompileError, match=message) as caught:
        build(f"kernel void k(global int *p) {{\n{statement}\n}}", options=[f"-cl-std=CL{version}"])
    assert [error.line for error in caught.value.diagnostics] == [2]
    assert "did you mean" not in str(caught.value)


@pytest.mark.parametrize("version", VERSIONS[2:])
@pytest.mark.parametrize("processor", ["cypress", "gfx600", "gfx908"])
def test_pipes_are_refused(build, processor, version):
    text = "kernel void k(read_only pipe int in, global int *p) { read_pipe(in, p); }"
    with pytest.raises(CompileError, match="pipes are not supported") as caught:
        build(text, processor, [f"-cl-std=CL{version}"])
    assert type(caught.value) is CompileError


@pytest.mark.parametrize("version", VERSIONS[2:])
def test_terascale_has_no_sub_groups_and_takes_the_fallback(version):
    text = "kernel void k(global int *p) {\n#if GUARD\n*p = sub_group_reduce_add(1);\n#endif\n}"
    options = [f"-cl-std=CL{version}"]
    assert compile_source(Source(text), "cypress", [*options, "-DGUARD=cl_khr_subgroups"]).kernel("k")
    with pytest.raises(CompilerLimitError, match="sub-groups are not supported on cypress"):
        compile_source(Source(text), "cypress", [*options, "-DGUARD"])


@pytest.mark.parametrize("version", ["CL2.1", "CL2.2", "CLC++", "clc++2021"])
def test_another_version_is_refused_with_the_choices(build, version):
    with pytest.raises(InputError, match=r"not supported; the versions are CL1\.0, .*CL3\.0\.$"):
        build("kernel void k() {}", options=[f"-cl-std={version}"])


def test_options_as_other_compilers_take_them(build):
    text = "kernel void k(global int *p) { *p = ctz(*p); }"
    assert build(text, options=["-cl-std=cl2.0 -cl-no-subgroup-ifp"]).kernel("k")


def test_the_other_builtins_need_only_the_basic_math(build):
    """A name in a comment gets its builtin defined, which fails if that needs the math that is left out."""
    words = set(re.findall(r"\w+", " ".join(each.read_text() for each in (HEADERS / "opencl").glob("*.h"))))
    words |= {f"{speed}_{word}" for speed in ("half", "native") for word in words}
    apart = ("convert_", "mad_sat", "amd_pack")
    names = sorted(word for word in words if not NEEDS_ALL_MATH.match(word) and not word.startswith(apart))
    assert {"sqrt", "normalize", "native_sin", "half_sqrt", "__pixel"} <= set(names)
    assert build(f"// {' '.join(names)}\nkernel void k() {{}}", "gfx908", ["-cl-std=CL2.0"]).kernel("k")
