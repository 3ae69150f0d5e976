import re
from pathlib import Path

import pytest

from explorer.compiler import edit_listing, shown_lines
from explorer.errors import CompileError

TWICE = (Path(__file__).parent / "twice.s").read_text()


def instructions(listing):
    return [(line.source_line, line.text.strip()) for line in shown_lines(listing, listing.kernel())]


def test_macros_and_symbols_are_expanded_and_keep_their_lines(build):
    listing = build(TWICE, name="twice.s")
    assert listing.from_assembly
    assert instructions(listing) == [
        (0, "twice:"),
        (11, "s_load_dwordx2 s[0:1], s[4:5], 0x0"),
        (12, "v_lshlrev_b32_e32 v0, 2, v0"),
        (13, "s_waitcnt lgkmcnt(0)"),
        (14, "global_load_dword v1, v0, s[0:1]"),
        (15, "s_waitcnt vmcnt(0)"),
        (18, "v_add_f32_e32 v1, v1, v1"),
        (19, "global_store_dword v0, v1, s[0:1]"),
        (20, "s_endpgm"),
    ]
    assert re.search(r"\.amdhsa_next_free_vgpr 2\n", listing.text)
    (data,) = listing.kernel("twice").arguments
    assert (data.name, data.kind, data.element, data.offset, data.size) == ("data", "buffer", "float32", 0, 8)


@pytest.mark.parametrize(
    ("text", "processor", "line", "message"),
    [
        (TWICE, "gfx1100", 2, "is for gfx908, and the chosen GPU is gfx1100"),
        (TWICE, "cypress", 2, "is for gfx908"),
        (TWICE.replace("V_ADD_F32", "v_ad_f32"), "gfx908", 18, "invalid instruction"),
        (TWICE.replace("wait_for vmcnt", "wait_for nothing"), "gfx908", 15, "counter"),
        (TWICE.partition(".rodata")[0], "gfx908", 0, "no kernel descriptor"),
        (TWICE.partition(".amdgpu_metadata")[0], "gfx908", 11, "not in the .amdgpu_metadata"),
        (TWICE.replace("    .sgpr_count: 6\n", ""), "gfx908", 47, "metadata"),
        ("k:\n\tCF_END\n", "gfx908", 0, "r600 assembly"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_bad_assembly(build, text, processor, line, message):
    with pytest.raises(CompileError, match=message) as caught:
        build(text, processor)
    assert caught.value.diagnostics[0].line == line


@pytest.mark.parametrize("processor", ["gfx600", "gfx908", "gfx1100"])
def test_hip_assembly_takes_its_types_from_the_mangled_name(build, processor):
    text = """
    struct Pair { int a, b; };
    __constant__ float bias[4];
    template <int N> __global__ void k(uint2* out, const _Float16* in, float scale, Pair pair) {
        out[threadIdx.x].x = float(in[threadIdx.x] * in[N]) * scale + pair.b + bias[1];
    }"""
    compiled = build(text, processor, kernel="k<3>")
    assembled = build(compiled.text, processor)
    kernel = assembled.kernel("k<3>")
    assert [(a.offset, a.element, a.element_size, a.read_only, a.typed) for a in kernel.arguments] == [
        (0, "uint32", 8, False, True),
        (8, "float16", 2, True, True),
        (16, "float32", 4, False, True),
        (20, "uint64", 8, False, False),
    ]
    assert [text for _, text in instructions(assembled)] == [text for _, text in instructions(compiled)]
    assert [(variable.name, variable.size, variable.initialised) for variable in assembled.variables] == [
        ("bias", 16, False)
    ]


@pytest.mark.parametrize(
    ("processor", "old", "new"),
    [
        ("cypress", "XOR_INT", "AND_INT"),
        *((name, "v_xor_b32", "v_and_b32") for name in ("gfx600", "gfx908", "gfx1100")),
    ],
)
def test_an_edited_listing_keeps_its_signature(build, processor, old, new):
    compiled = build("kernel void k(global int* p, int n) { p[get_local_id(0)] ^= n; }", processor)
    text = compiled.text.replace(old, new)
    edited = edit_listing(compiled, text)
    assert edited.kernel().arguments == compiled.kernel().arguments
    (line,) = [number for number, instruction in instructions(edited) if new in instruction]
    assert new in text.split("\n")[line - 1]
    with pytest.raises(CompileError, match="label is missing"):
        edit_listing(compiled, text.replace("\nk:", "\nj:"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (".offset: 0", ".offset: 4", "has 8 bytes of arguments, so 'data' cannot be 8 at 4"),
        (".size: 8", ".size: 2", "'data' as float\\*, which cannot be 2 bytes"),
        ("segment_size: 8", "segment_size: 4000000000", "the limit is 1 MiB"),
        ("workgroup_size: 256", "workgroup_size: 0", "less than 1"),
    ],
)
def test_metadata_that_no_launch_could_follow(build, old, new, message):
    with pytest.raises(CompileError, match=message) as caught:
        build(TWICE.replace(old, new))
    assert caught.value.diagnostics[0].line == 11


def test_a_kernel_is_not_named_like_a_formula(build):
    with pytest.raises(CompileError, match="starts with a letter"):
        build(TWICE.replace("twice", '"=1+1"').replace('"=1+1".kd', '"=1+1.kd"'))
