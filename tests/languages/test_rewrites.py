"""Each way round a fault of LLVM's is still needed, and still works.

A kernel must agree with PoCL, and must not once the rewrite is taken away. If a new LLVM makes the second
half fail, that rewrite can go.
"""

import re
from dataclasses import dataclass, replace

import numpy as np
import pytest

import explorer
from explorer.compiler import Source, back_end, build, compile_source, divisions
from explorer.compiler.r600 import late_miscompiles, limits, miscompiles
from explorer.errors import ExplorerError
from tests.languages.devices import GPUS, Launch
from tests.languages.random_programs import PRELUDES, Writer, from_pocl, launches

R600, AMDGCN, OLD = GPUS[:1], GPUS[1:], GPUS[:2]
ITEMS = 128


def unchanged(text, *_):
    return text


def as_matched(match, *_):
    return match[0]


def plain_division(match, *_):
    return [match[0].strip().partition(", !")[0]]


@dataclass(frozen=True)
class Case:
    """The kernel that `launch_of` makes of `body` goes wrong if `stand_in` replaces the module's function."""

    module: object
    name: str
    stand_in: object
    gpus: tuple
    body: str
    level: str = "-O3"
    languages: tuple = ("opencl",)


def launch_of(body):
    text = f"""__kernel void test(__global long *out, __global const uint *in) {{
        uint i = get_global_id(0), k = in[i], n = in[i + 1];
        {body}
    }}"""
    values = np.random.default_rng(7).integers(0, 2**32, ITEMS + 8, "u4")
    values[:5] = 0x80000000, 0xFFFFFFFF, 0xFFFFFF80, 16403699 << 8, 12
    return Launch(text, [np.zeros(ITEMS * 3, "i8"), values], (ITEMS,), (64,))


BOTH = ("opencl", "hip")
HOISTING = (back_end, "with_hoisting_blocked", unchanged)
FULL_WIDTH = (divisions, "_at_full_width", plain_division)
MINUS_ONE = (divisions, "_with_minus_one_apart", plain_division)
SELECTS = (late_miscompiles, "_with_selects", as_matched)
FALL_THROUGH = """
    typedef struct { short a; uint b[3]; } S;
    S s = {(short)k, {1, 2, 3}}, t = {(short)n, {4, 5, 6}};
    long r = 0;
    switch (in[i + 2] % 6) { case 1: r = s.a; case 5: s = t; break; case 2: break; default: t = s; }
    out[i] = s.a + r;
    out[i + 128] = s.b[i % 3] + t.b[2];"""
VECTOR_IN_A_SWITCH = """
    typedef struct { short a; uint b[3]; ulong c; } S;
    long3 v = (long3)((long)upsample(in[i + 6], k), (long)upsample(in[i + 7], k), 0L);
    S s = {n, {in[i + 2], 1, in[i + 3]}, in[i + 4]}, t = {in[i + 5], {in[i + 6], 1, in[i + 7]}, in[i + 8]};
    switch (n % 6) { case 1: v.x = 1; case 5: s = t; break; case 2: n = (ushort)t.c; break;
                     default: if (n & 6) t = s; }
    out[i] = (uint)v.x + (uint)(v.x >> 32) + (uint)v.y + (uint)(v.y >> 32);
    out[i + 128] = n + s.b[i % 3] + t.b[2];"""
BYTES = """
    uchar cells[8];
    for (int j = 0; j < 8; j++) cells[j] = k >> j;
    cells[k % 8] ^= 3;
    out[i] = cells[n % 8];"""
SWAPPED_PAIRS = """
    struct pair { short first, second; } cells[3], held;
    for (int j = 0; j < 3; j++) cells[j] = (struct pair){k >> j, k >> 9 >> j};
    held = cells[k % 3];
    cells[(k >> 4) % 3] = cells[(k >> 8) % 3];
    cells[1] = held;
    for (uint j = 0; j < (k >> 12 & 3); j++) cells[(k >> j) % 3].first += cells[1].second;
    out[i] = cells[0].first ^ cells[1].first * 3 ^ cells[1].second * 5 ^ cells[2].second * 7;"""
CASES = {
    "a switch that falls through": Case(*HOISTING, OLD, FALL_THROUGH),
    "a vector in a switch": Case(*HOISTING, AMDGCN, VECTOR_IN_A_SWITCH, "-O1"),
    "a bit that is tested both ways": Case(
        *(back_end, "tests_a_bit_both_ways", lambda _: False),
        AMDGCN,
        """uint u = in[6];
        ulong a[2] = {k, 1};
        a[u % 2] ^= u | 0xffffffff80000000ul;
        out[i] = a[0], out[i + 128] = a[1];""",
        "-O1",
    ),
    "a dividend of 24 bits": Case(*FULL_WIDTH, AMDGCN, "out[i] = (k >> 8) / (n & 255 | 4);", languages=BOTH),
    "a long of 24 bits over a constant": Case(
        *FULL_WIDTH, AMDGCN, "out[i] = ((ulong)k * 0x100000001ul >> 40) % 12;", "-O1"
    ),
    "a sign-extended dividend at -Oz": Case(*FULL_WIDTH, GPUS[::2], "out[i] = (uint)(char)k / 3u;", "-Oz"),
    "a sign-extended dividend": Case(*FULL_WIDTH, R600, "out[i] = (uint)(char)k % ((k >> 8 & 1023) + 1);"),
    "a negative constant dividend": Case(*FULL_WIDTH, R600, "out[i] = -128u % (uint)(char)(k | 1);"),
    "a sign-extended dividend at -O0": Case(
        *FULL_WIDTH, GPUS[2:3], "out[i] = (uint)(char)k / (uint)(char)(n | 1);", "-O0"
    ),
    "the least char over -1": Case(*MINUS_ONE, GPUS, "out[i] = (char)(k >> 24) / (char)(n | 1);"),
    "the least int over -1, as longs": Case(
        *MINUS_ONE, GPUS, "out[i] = (long)(int)k / (int)(n | 1);", languages=BOTH
    ),
    "an array of two": Case(
        *SELECTS,
        R600,
        """__global uint *x = (__global uint *)out;
        uint pair[2] = {i, 5};
        x[i] = pair[x[i] + i & 1], x[i + 128] = pair[0], x[i + 256] = pair[1];""",
    ),
    "a choice between private loads": Case(
        late_miscompiles,
        "_with_chosen_loads_kept",
        unchanged,
        R600,
        """typedef struct { uchar a[2]; uint b; } S;
        S s = {{(uchar)k, 1}, k}, t = {{(uchar)n, 2}, n};
        if (k & 3) { if (n % 6 == 2) s = t; else t = s; }
        out[i] = s.b + s.a[t.a[i % 2] % 2];""",
        "-O1",
    ),
    "two stores to one register": Case(miscompiles, "_lane_by_lane", as_matched, R600, SWAPPED_PAIRS),
    "a copy into part of a register": Case(
        back_end,
        "r600_copy_flags",
        lambda _: (),
        R600,
        """uchar cells[] = {1, 200, 3, 40, 5, 6, 7, 8, 9, 10, 11};
        cells[k % 11] += k;
        out[i] = cells[(k >> 8) % 11] + cells[0];""",
    ),
    "a variable smaller than a register": Case(
        miscompiles,
        "_in_whole_registers",
        as_matched,
        R600,
        """uchar cells[3] = {k, k >> 8, k >> 16};
        for (int next = 1; next < 3; next++) {
            uchar value = cells[next];
            int j = next - 1;
            for (; j >= 0 && cells[j] > value; j--) cells[j + 1] = cells[j];
            cells[j + 1] = value;
        }
        out[i] = cells[1];""",
    ),
    "a store across two registers": Case(miscompiles, "_in_narrow_pieces", as_matched, R600, SWAPPED_PAIRS),
    "a negative long to float": Case(
        miscompiles, "_through_magnitude", as_matched, R600, "out[i] = as_uint((float)((long)(int)k * n));"
    ),
    "a short vector in a longer one": Case(
        back_end,
        "with_widening_hidden",
        unchanged,
        R600,
        """global const uint2 *pairs = (global const uint2 *)in;
        ((global uint4 *)out)[i] = (uint4)(0, 1, pairs[0] * pairs[i / 2]);""",
    ),
}


@pytest.fixture(autouse=True)
def no_cache(monkeypatch):
    """The cache cannot see that a rewrite was taken away."""
    monkeypatch.setattr(build, "load_listing", lambda key: None)
    monkeypatch.setattr(build, "store_listing", lambda *_: None)


def assert_needed(monkeypatch, taken_away, run, expected):
    np.testing.assert_array_equal(run(), expected)
    monkeypatch.setattr(*taken_away)
    with pytest.raises((AssertionError, ExplorerError)):
        np.testing.assert_array_equal(run(), expected)


@pytest.mark.parametrize(
    ("name", "gpu", "language"),
    [
        (name, gpu, language)
        for name, case in CASES.items()
        for gpu in case.gpus
        for language in case.languages
    ],
)
def test_llvm_is_wrong_without_it(monkeypatch, name, gpu, language):
    case = CASES[name]
    launch = launch_of(case.body)
    ours = replace(launch, text=PRELUDES[language] + launch.text, language=language)
    taken_away = (case.module, case.name, case.stand_in)
    assert_needed(monkeypatch, taken_away, lambda: ours.on(gpu, case.level)[0], launch.expected[0])


@pytest.mark.parametrize("level", ["-O1", "-O3"])
@pytest.mark.parametrize("gpu", GPUS)
def test_a_switch_that_falls_through_in_hip(gpu, level):
    launch = launch_of(FALL_THROUGH)
    ours = replace(launch, text=PRELUDES["hip"] + launch.text, language="hip")
    np.testing.assert_array_equal(ours.on(gpu, level)[0], launch.expected[0])


# What the two chips without flat addresses need for HIP. Each kernel reverses 64 numbers.
REVERSALS = {
    "with_everything_inlined": """
        __device__ __noinline__ int get(int *p, int i) { return p[i]; }
        __global__ void k(int *p) {
            __shared__ int s[64];
            s[threadIdx.x] = get(p, threadIdx.x); __syncthreads(); p[threadIdx.x] = get(s, 63 - threadIdx.x);
        }""",
    "with_volatile_hidden": """
        __global__ void k(int *p) {
            __shared__ volatile int s[64];
            s[threadIdx.x] = p[threadIdx.x]; __syncthreads(); p[threadIdx.x] = s[63 - threadIdx.x];
        }""",
    "with_global_pointers": """
        __global__ void k(int *p) {
            long at = (long)p + 252 - 4 * threadIdx.x;
            int last = *(int *)at; __syncthreads(); p[threadIdx.x] = last;
        }""",
    "to_r600": """
        __global__ void k(int *p) {
            int last = p[63 - threadIdx.x]; __syncthreads(); p[threadIdx.x] = last;
        }""",
}


@pytest.mark.parametrize("name", REVERSALS)
def test_hip_does_not_run_on_r600_without_it(monkeypatch, name):
    numbers = np.arange(100, 164, dtype="i4")

    def run():
        source = Source(REVERSALS[name], "hip")
        launch = {"global_size": 64, "local_size": 64, "mode": "functional"}
        return explorer.run(source, "hd5870", args=[numbers], **launch).outputs[0]

    assert_needed(monkeypatch, (back_end, name, unchanged), run, numbers[::-1])


def listing(text, processor="gfx908", language="opencl", **launch):
    return compile_source(Source(text, language), processor, **launch)


def test_an_array_of_bytes_stays_an_array(monkeypatch):
    """As a vector, each access would take a select for every element."""
    assert "MOVA_INT" in listing(launch_of(BYTES).text, "cypress").text
    monkeypatch.setattr(back_end, "r600_precautions", lambda _: ())
    assert "MOVA_INT" not in listing(launch_of(BYTES).text, "cypress").text


def test_a_vector_of_shorts_goes_to_lds_lane_by_lane(monkeypatch):
    launch = launch_of("""local ushort2 cells[64];
        cells[i % 64] = ((global const ushort2 *)in)[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        ((global ushort2 *)out)[i] = cells[i % 64 ^ 5];""")
    launch.assert_agrees("hd5870")
    assert listing(launch.text, "cypress").text.count("LDS_SHORT_WRITE") == 2
    monkeypatch.setattr(miscompiles, "_lane_by_lane", as_matched)
    assert "LDS_SHORT_WRITE" not in listing(launch.text, "cypress").text


def test_a_bundle_with_five_literals_is_built_again(monkeypatch):
    """It takes a crowd of constants beside a table's address, as in this random program."""
    programs = {400183: Writer(400183, depth=4).program()}
    launch, expected = launches(programs)[400183], from_pocl(programs)[400183]
    taken_away = (back_end, "has_lost_literals", lambda _: False)
    assert_needed(monkeypatch, taken_away, lambda: launch.on("hd5870")[1], expected)


@pytest.mark.parametrize(("literals", "is_lost"), [("0, @table", False), ("0, 0", True)])
def test_a_table_that_shares_the_literal_0_is_noticed(literals, is_lost):
    logged = f"""
  renamable $t2_x = MOV 1, 0, 0, 0, $alu_literal_x, 0, 0, 0, -1, 0, $pred_sel_off, 0, 0
  renamable $t2_y = MOV 1, 0, 0, 0, $alu_literal_x, 0, 0, 0, -1, 1, $pred_sel_off, @table, 0
  LITERALS {literals}, debug-location !82; <stdin>:9:30 @[ <stdin>:3:82 ]
"""
    assert back_end.has_lost_literals(logged) == is_lost


def test_volatile_accesses_are_volatile_again(monkeypatch):
    text = "__global__ void k(volatile int *p) { p[0] = p[1] + p[1]; }"
    assert listing(text, "cypress", "hip").text.count("VTX_READ_32") == 2
    monkeypatch.setattr(back_end, "with_volatile_restored", unchanged)
    with pytest.raises(ExplorerError):
        listing(text, "cypress", "hip")


def test_dynamic_lds_gets_an_address_after_the_static_arrays(monkeypatch):
    text = """__global__ void k(int *p) {
        extern __shared__ int given[]; __shared__ int own[75];
        given[p[0]] = own[p[1]] = 1; __syncthreads(); p[2] = given[p[3]] + own[p[4]];
    }"""
    placed = listing(text, "cypress", "hip").text
    assert "300(" in placed
    assert "given" not in placed
    monkeypatch.setattr(back_end, "with_dynamic_lds_at", unchanged)
    assert "given" in listing(text, "cypress", "hip").text


def test_only_the_users_lines_reach_the_back_end(monkeypatch):
    seen = []
    monkeypatch.setattr(build, "generate", lambda *given: seen.append(given[1]) or back_end.generate(*given))

    def located_functions():
        text = "#include <algorithm>\n__global__ void k(int *p) { *p = std::min(p[1], p[2]); }"
        listing(text, language="hip")
        return re.findall(r"(?m)^define .*?@(\w+).* !dbg ", seen[-1])

    assert located_functions() == ["_Z1kPi"]
    monkeypatch.setattr(build, "with_lines_only", lambda module: module.text)
    assert len(located_functions()) > 1


def test_a_kernel_is_built_for_a_large_group(monkeypatch):
    text = "kernel void k(global int *p) { p[get_local_id(0)] = 1; }"
    assert ".max_flat_workgroup_size: 1024" in listing(text, group_size=512).text
    monkeypatch.setattr(build, "with_group_size", unchanged)
    assert ".max_flat_workgroup_size: 256" in listing(text, group_size=512).text


def test_a_kernel_that_ends_in_a_barrier_is_finished():
    ending = "kernel void k(global int *p) {{ p[0] = 1; {} }}"
    text = listing(ending.format("barrier(CLK_LOCAL_MEM_FENCE);"), "cypress").text
    assert "CF_END" in text
    assert "ASMSTART" in text  # which only a second attempt adds
    assert "ASMSTART" not in listing(ending.format(""), "cypress").text


def test_llvm_is_wrong_about_a_loop_with_two_entries(monkeypatch):
    body = """if (k & 1) goto inside;
        for (; k % 7; k /= 2) { n += in[k % 99]; inside: n ^= in[n % 99]; }
        out[i] = n;"""
    launch = launch_of(body)
    with pytest.raises(ExplorerError, match="middle of a loop"):
        launch.on("hd5870")
    monkeypatch.setattr(limits, "has_loop_with_two_entries", lambda _: False)
    with pytest.raises((AssertionError, ExplorerError)):
        launch.assert_agrees("hd5870")


@pytest.mark.parametrize("processor", ["cypress", "gfx600", "gfx1100"])
def test_code_that_is_not_at_risk_stays_as_it_is(monkeypatch, processor):
    text = """kernel void k(global int *p, global short *s, int n) {
        int i = get_global_id(0), sum = 0;
        if (i >= n) return;
        for (int j = i; j < n; j += 3) if (p[j] > 0) sum += p[j] / n; else s[j] = sum;
        p[i] = sum + (uchar)i / (uchar)n;
    }"""
    mended = listing(text, processor).text
    monkeypatch.setattr(back_end, "with_hoisting_blocked", unchanged)
    monkeypatch.setattr(back_end, "with_exact_divisions", unchanged)
    assert listing(text, processor).text == mended
