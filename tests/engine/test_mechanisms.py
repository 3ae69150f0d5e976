"""Each generation's rules, seen in small kernels. The figures are from AMD's optimisation guide."""

import numpy as np
import pytest

from explorer.hardware import load_gpu

CHAIN = """
__kernel void k(__global T *out, int rounds) {
    T x = out[get_local_id(0)];
    for (int round = 0; round < rounds; round++) {
        #pragma unroll
        for (int i = 0; i < LENGTH; i++) x = STEP;
    }
    out[get_global_id(0)] = x;
}"""
GATHER = """
__kernel void k(__global float *out, __global const float *in, int stride) {
    out[get_global_id(0)] = in[get_global_id(0) * stride];
}"""
FILL = "__kernel void k(__global T *out) { out[get_global_id(0)] = 1; }"
MFMA = """
__kernel void k(__global float16 *out, int rounds) {
    float16 sum = 0; float other = get_local_id(0), a = other;
    for (int round = 0; round < rounds; round++) {
        sum = __builtin_amdgcn_mfma_f32_32x32x2f32(a, a, sum, 0, 0, 0);
        for (int i = 0; i < EXTRA; i++) other = fma(other, other, a);
    }
    out[get_global_id(0)] = sum + other;
}"""


def gather(run, gpu, items, stride, **keywords):
    buffers = [np.zeros(items, np.float32), np.zeros(items * max(stride, 1), np.float32)]
    return run(GATHER, gpu, items, 64, [*buffers, stride], **keywords)


@pytest.mark.parametrize(
    ("gpu", "type_", "step", "waves", "cycles"),
    [
        ("hd5870", "float", "mad(x,x,x)", 1, 8),  # one wave alone gets half the rate
        ("hd5870", "float", "mad(x,x,x)", 2, 8),
        ("hd7970", "float", "fma(x,x,x)", 1, 4),
        ("hd7970", "float", "fma(x,x,x)", 4, 4),  # a SIMD each
        ("hd7970", "float", "native_exp2(x)", 1, 16),
        ("hd7970", "double", "x+x", 1, 8),
        ("hd7970", "double", "fma(x,x,x)", 1, 16),
        ("mi100", "double", "fma(x,x,x)", 1, 8),
        ("rx7900xtx", "float", "fma(x,x,x)", 1, 5),
        ("rx7900xtx", "float", "native_exp2(x)", 1, 10),
    ],
)
def test_cycles_for_each_dependent_operation(run, gpu, type_, step, waves, cycles):
    items = waves * load_gpu(gpu).cu.wave_size
    step = "__builtin_amdgcn_exp2f(x)" if "exp2" in step else step

    def total(length):
        options = [f"-DT={type_}", f"-DSTEP={step}", f"-DLENGTH={length}"]
        out = np.zeros(items, np.float32 if type_ == "float" else np.float64)
        return run(CHAIN, gpu, items, items, [out, 400], options=options).cycles

    assert (total(48) - total(16)) / (32 * 400) == pytest.approx(cycles, rel=0.04)


def test_a_clause_switch_costs_a_lone_wave_forty_cycles(run):
    result = gather(run, "hd5870", 64, 1)
    clauses = sum(
        each.starts_clause for each in result.simulation.workload.dispatches[0].program.instructions
    )
    assert result.stalls["clause switch"] + 4 * clauses == 40 * clauses


@pytest.mark.parametrize(("stride", "lines"), [(0, 1), (1, 4), (2, 8), (16, 64), (64, 64)])
def test_a_wave_fetches_each_line_that_it_touches_once(run, stride, lines):
    assert gather(run, "hd7970", 64, stride).counters["TCP_TCC_READ_REQ"] == lines


def test_a_2_kib_stride_camps_on_one_channel_of_the_hd_5870(run):
    camping, spread = (gather(run, "hd5870", 4096, stride) for stride in (512, 512 + 64))
    reads = camping.simulation.activity().count("memory", "read_bytes")
    assert np.count_nonzero(reads) == 1
    assert camping.cycles > 3 * spread.cycles


def test_the_hd_7970_spreads_a_stream_evenly_over_twelve_channels(run):
    reads = gather(run, "hd7970", 64 * 768, 1).simulation.activity().count("memory", "read_bytes")
    assert np.ptp(reads) <= 256 and len(reads) == 12


def test_a_2_kib_stride_stays_in_one_quadrant_of_the_hd_7970(run):
    reads = gather(run, "hd7970", 4096, 512).simulation.activity().count("memory", "read_bytes")
    busy = np.flatnonzero(reads > 4096)
    assert len(busy) == 2 and busy[0] // 3 == busy[1] // 3


def test_stores_stay_in_a_write_back_l2_but_pass_the_hd_5870s_caches(run):
    def written(gpu):
        totals = run(
            FILL, gpu, 4096, 256, [np.zeros(4096, np.int32)], options=["-DT=int"]
        ).simulation.activity()
        return [int(totals.count(level, "write_bytes").sum()) for level in ("l2", "memory")]

    assert written("hd7970") == [16384, 0]
    assert written("hd5870") == [0, 16384]


def test_byte_stores_take_the_hd_5870s_slow_complete_path(run):
    fast, complete = (
        run(FILL, "hd5870", 1 << 17, 256, [np.zeros(1 << 17, dtype)], options=[f"-DT={name}"]).cycles
        for name, dtype in (("int", np.int32), ("char", np.int8))
    )
    assert complete > 4 * fast


def test_fewer_lines_in_flight_mean_less_bandwidth_and_load_raises_latency(run):
    def copy(items, **overrides):
        result = gather(
            run, "hd7970", items, 1, overrides={f"vector_memory.{k}": v for k, v in overrides.items()}
        )
        return result.cycles, result.counters["TCP_TCC_READ_REQ_LATENCY"] / result.counters[
            "TCP_TCC_READ_REQ"
        ]

    cycles, loaded_latency = copy(1 << 19)
    assert copy(1 << 19, lines_in_flight=8)[0] > 2 * cycles
    assert loaded_latency > 1.5 * copy(64)[1]


def test_vector_work_hides_behind_the_mi100s_matrix_unit(run):
    def cycles(extra):
        out = np.zeros(64 * 16, np.float32)
        return run(MFMA, "mi100", 64, 64, [out, 2000], options=[f"-DEXTRA={extra}"]).cycles

    assert cycles(0) > 2000 * 64
    assert cycles(6) == pytest.approx(cycles(0), rel=0.05)


def test_one_group_uses_one_cu_and_in_wgp_mode_two(run):
    def busy_cus(gpu, *options):
        result = run(FILL, gpu, 256, 256, [np.zeros(256, np.int32)], options=["-DT=int", *options])
        return np.count_nonzero(result.simulation.activity().count("cu", "waves"))

    assert [busy_cus("mi100"), busy_cus("rx7900xtx"), busy_cus("rx7900xtx", "-mcumode")] == [1, 2, 1]


WIDE_LDS = """
__kernel void k(__global float4 *out, __global const int *slots) {
    __local float4 lds[512];
    int lane = get_local_id(0);
    for (int i = 0; i < 8; i++) lds[i * 64 + lane] = lane + i;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[lane] = lds[slots[lane]];
}"""


def test_a_16_byte_lds_read_serves_the_lanes_that_amd_lists(run):
    """The phases are those of the AMDGPU kernel optimization guide. The writes, by neighbours, are free."""
    phases = [[*range(a, a + 4), *range(b, b + 4)] for a, b in ((0, 20), (4, 16), (8, 28), (12, 24))]
    lanes, banks = np.arange(64), np.zeros(64, int)
    for phase in np.concatenate([phases, np.add(phases, 32)]):
        banks[phase] = np.random.default_rng(phase[0]).permutation(8)

    def conflicts(banks):
        args = [np.zeros(256, np.float32), np.int32(lanes * 8 + banks)]
        return run(WIDE_LDS, "mi100", 64, 64, args).counters["SQ_LDS_BANK_CONFLICT"]

    assert conflicts(banks) == 0
    assert conflicts(lanes % 8 ^ 4 * (lanes // 16 % 2)) == 8


@pytest.mark.parametrize(
    ("instruction", "passes"),
    [
        ("v_add_f32 v8, v1, v2", 1),
        ("v_fma_dx9_zero_f32 v8, v1, v2, v3", 1),
        ("v_add_f32 v8, v1, v2 row_shr:1", 2),
        ("v_and_b32 v8, v1, v2", 2),
        ("v_add_nc_u32 v8, v1, v2", 2),
        ("v_lshlrev_b32 v8, v1, v2", 2),
        ("v_add_nc_u16 v8, v1, v2", 1),
        ("v_mul_lo_u16 v8, v1, v2", 1),
        ("v_pk_add_u16 v8, v1, v2", 2),
        ("v_dot2_f16_f16 v8, v1, v2, 0", 1),
        ("v_fma_mix_f32 v8, v1, v2, v2", 1),
        ("v_fma_mix_f32 v8, v1, v2, v3", 2),
        ("v_fma_mix_f32 v8, v1, v2, v2 op_sel_hi:[0,0,1]", 2),
    ],
)
def test_a_wave64_takes_one_pass_only_where_mesa_says_so(run, instruction, passes):
    """See is_dual_issue_capable in aco_statistics.cpp."""
    text = f'__kernel void k() {{ __asm volatile("{instruction}" ::: "v3", "v8"); }}'
    result = run(text, "rx7900xtx", 64, 64, [], options=["-mwavefrontsize64"])
    assert result.counters["SQ_ACTIVE_INST_VALU"] == passes


@pytest.mark.parametrize("slots", [10, 40])
def test_a_wait_of_many_cycles_is_kept_whole(run, slots):
    """The arbiter counts in 16 bits. One wave waits once for LDS, so the run grows by the added latency."""
    text = """__kernel void k(__global int *out) {
        __local volatile int word;
        word = 1;
        out[0] = word;
    }"""

    def cycles(latency):
        overrides = {"lds.latency": latency, "cu.wave_slots": slots}
        return run(text, "hd7970", 1, 1, [np.zeros(1, np.int32)], overrides=overrides).cycles

    assert cycles(90_000) - cycles(10_000) == 80_000
