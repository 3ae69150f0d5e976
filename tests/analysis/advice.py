"""For each kind of finding: a kernel that has the fault, and with MENDED, the same kernel as advised."""

from dataclasses import dataclass, field

import numpy as np

import explorer

F16, F32, I32 = np.float16, np.float32, np.int32


def numbers(count, dtype=F32, below=4):
    """Small whole numbers, so that sums are exact in any order."""
    return np.random.default_rng(0).integers(0, below, count).astype(dtype)


@dataclass(frozen=True)
class Advice:
    """The kernel's first argument is its result, and `// here` marks the line to blame."""

    kind: str
    gpus: tuple[str, ...]
    text: str
    sizes: tuple  # global and local
    args: object  # a function that makes them
    mended_sizes: tuple = ()
    language: str = "opencl"
    settings: dict = field(default_factory=dict)
    small_on: tuple[str, ...] = ()  # where the advice gains little, or loses, and so may be left out
    overstated_on: tuple[str, ...] = ()  # known misses, which docs/findings.md lists

    @property
    def line(self):
        return self.text[: self.text.index("// here")].count("\n") + 1

    def run(self, gpu, mended=False):
        items, group = self.mended_sizes if mended and self.mended_sizes else self.sizes
        source, options = explorer.Source(self.text, language=self.language), [f"-DMENDED={int(mended)}"]
        return explorer.run(
            source,
            gpu,
            global_size=items,
            local_size=group,
            args=self.args(),
            options=options,
            **self.settings,
        )


ALL = ("hd5870", "hd7970", "mi100", "rx7900xtx")
AMDGCN = ALL[1:]

ADVICE = {
    "store through a tile": Advice(
        "uncoalesced access",
        ALL,
        """kernel void k(global float *out, global const float *in, int n) {
            int x = get_local_id(0), y = get_local_id(1);
            int left = get_group_id(0) * 16, top = get_group_id(1) * 16;
        #if MENDED
            local float tile[16][17];
            tile[y][x] = in[(top + y) * n + left + x];
            barrier(CLK_LOCAL_MEM_FENCE);
            out[(left + y) * n + top + x] = tile[x][y];
        #else
            out[(left + x) * n + top + y] = in[(top + y) * n + left + x];  // here
        #endif
        }""",
        ((1024, 1024), (16, 16)),
        lambda: [np.zeros(1 << 20, F32), numbers(1 << 20), 1024],
    ),
    "load along rows": Advice(
        "uncoalesced access",
        ALL,
        """kernel void k(global float *out, global float *by_rows, global float *by_columns, int n) {
            int i = get_global_id(0);
            float sum = 0;
            for (int c = 0; c < n; c++)
                sum += MENDED ? by_columns[c * get_global_size(0) + i] : by_rows[i * n + c];  // here
            out[i] = sum;
        }""",
        (1 << 15, 256),
        lambda: [np.zeros(1 << 15, F32), rows := numbers((1 << 15, 24)), rows.T.copy(), 24],
        small_on=("rx7900xtx",),
    ),
    "padded rows": Advice(
        "bank conflicts",
        ALL,
        """kernel void k(global float *out, int n) {
            local float tile[64][32 + MENDED];
            int l = get_local_id(0);
            for (int c = l; c < 64 * 32; c += 256) tile[c / 32][c % 32] = c;
            barrier(CLK_LOCAL_MEM_FENCE);
            float sum = 0;
            for (int c = 0; c < n; c++) sum += tile[l % 64][c % 32];  // here
            out[get_global_id(0)] = sum;
        }""",
        (1 << 15, 256),
        lambda: [np.zeros(1 << 15, F32), 32],
    ),
    "padded pitch": Advice(
        "channel camping",
        ("hd5870",),
        """kernel void k(global float *out, global const float *x) {
            int i = get_global_id(0);
            float value = x[i / 64 * (512 + 64 * MENDED) + i % 64];  // here
            if (value != 1) out[0] = value;
        }""",
        (1 << 18, 256),
        lambda: [np.zeros(1, F32), np.ones(576 << 12, F32)],
    ),
    "constant indices": Advice(
        "spills",
        AMDGCN,
        """kernel void k(global float *out, global const float *x, int n) {
            int i = get_global_id(0);
            float a[48], v = x[i], sum = 0;
            for (int t = 0; t < 48; t++) a[t] = v * t;  // here
        #if MENDED
            for (int t = 0; t < 48; t++) sum = t == n + (i & 1) ? a[t] : sum;
        #else
            sum = a[n + (i & 1)];
        #endif
            out[i] = sum;
        }""",
        (1 << 16, 256),
        lambda: [np.zeros(1 << 16, F32), numbers(1 << 16), 7],
    ),
    "sum in LDS first": Advice(
        "contended atomics",
        ALL,
        """kernel void k(global int *counts, global const int *x) {
            int value = x[get_global_id(0)], l = get_local_id(0);
        #if MENDED
            local int own[4];
            if (l < 4) own[l] = 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            atomic_inc(own + value);
            barrier(CLK_LOCAL_MEM_FENCE);
            if (l < 4) atomic_add(counts + l, own[l]);
        #else
            atomic_inc(counts + value);  // here
        #endif
        }""",
        (1 << 17, 256),
        lambda: [np.zeros(4, I32), numbers(1 << 17, I32)],
    ),
    "one swap for a group": Advice(
        "compare-and-swap loop",
        ("hd7970", "mi100"),
        """__global__ void k(float *total, const float *x) {
            float value = x[blockIdx.x * 1024 + threadIdx.x];
            for (int apart = 32; apart; apart /= 2) value += __shfl_xor(value, apart);
        #if MENDED
            __shared__ float parts[16];
            parts[threadIdx.x / 64] = value;
            __syncthreads();
            if (threadIdx.x) return;
            for (int wave = 1; wave < 16; wave++) value += parts[wave];
        #endif
            if (threadIdx.x % 64 == 0) atomicAdd(total, value);  // here
        }""",
        (1 << 14, 1024),
        lambda: [np.zeros(1, F32), numbers(1 << 14)],
        language="hip",
    ),
    "tiles in LDS": Advice(
        "repeated loads",
        ALL,
        """kernel void k(global float *c, global const float *a, global const float *b, int n, int depth) {
            int x = get_global_id(0), y = get_global_id(1), lx = get_local_id(0), ly = get_local_id(1);
            local float ta[16][16], tb[16][16];
            float sum = 0;
            for (int first = 0; first < depth; first += 16) {
        #if MENDED
                ta[ly][lx] = a[y * n + first + lx];
                tb[ly][lx] = b[(first + ly) * n + x];
                barrier(CLK_LOCAL_MEM_FENCE);
                for (int k = 0; k < 16; k++) sum += ta[ly][k] * tb[k][lx];
                barrier(CLK_LOCAL_MEM_FENCE);
        #else
                for (int k = first; k < first + 16; k++) sum += a[y * n + k] * b[k * n + x];  // here
        #endif
            }
            c[y * n + x] = sum;
        }""",
        ((384, 384), (16, 16)),
        lambda: [np.zeros(384 * 384, F32), numbers(384 * 384), numbers(384 * 384), 384, 128],
        small_on=("hd5870",),
        overstated_on=("rx7900xtx",),
    ),
    "a row in registers": Advice(
        "repeated loads",
        ("hd7970", "mi100"),
        """kernel void k(global float *out, global const float *x, int n) {
            int i = get_global_id(0), all = get_global_size(0);
            float kept[16], sum = 0, squares = 0;
            for (int c = 0; c < 16; c++) sum += kept[c] = x[c * all + i];
            x += n;
            for (int c = 0; c < 16; c++) {
                float apart = (MENDED ? kept[c] : x[c * all + i + (int)(sum * n)]) - sum;  // here
                squares += apart * apart;
            }
            out[i] = squares;
        }""",
        (1 << 18, 256),
        lambda: [np.zeros(1 << 18, F32), numbers(1 << 22), 0],
        small_on=("mi100",),
    ),
    "four loads first": Advice(
        "few loads in flight",
        AMDGCN,
        """kernel void k(global float *out, global const float *x, int n) {
            int i = get_global_id(0), all = get_global_size(0);
            float sum = 0;
            #pragma unroll 1
            for (int c = i; c < n; c += all) {
        #if MENDED
                float a = x[c], b = x[c + all], d = x[c + 2 * all], e = x[c + 3 * all];
                sum += a + b + d + e;
                c += 3 * all;
        #else
                sum += x[c];  // here
        #endif
            }
            out[i] = sum;
        }""",
        (1 << 12, 128),
        lambda: [np.zeros(1 << 12, F32), numbers(1 << 19), 1 << 19],
    ),
    "uchar4": Advice(
        "narrow accesses",
        ALL,
        """kernel void k(global uchar *out, global const uchar *x) {
            int i = get_global_id(0);
        #if MENDED
            ((global uchar4 *)out)[i] = ((global const uchar4 *)x)[i] ^ (uchar)1;
        #else
            out[i] = x[i] ^ 1;  // here
        #endif
        }""",
        (1 << 20, 256),
        lambda: [np.zeros(1 << 20, np.uint8), numbers(1 << 20, np.uint8)],
        (1 << 18, 256),
    ),
    "a work-item's own four bytes": Advice(
        "narrow accesses",
        ALL,
        """kernel void k(global uchar *out, global const uchar *x) {
            int i = get_global_id(0), all = get_global_size(0);
        #if MENDED
            ((global uchar4 *)out)[i] = ((global const uchar4 *)x)[i];
        #else
            for (int part = 0; part < 4; part++) out[part * all + i] = x[part * all + i];  // here
        #endif
        }""",
        (1 << 18, 256),
        lambda: [np.zeros(1 << 20, np.uint8), numbers(1 << 20, np.uint8)],
    ),
    "sorted by path": Advice(
        "divergence",
        ALL,
        """kernel void k(global float *out) {
            int i = get_global_id(0);
            if (MENDED) i = i % (1 << 15) * 4 + (i >> 15);
            float v = i, w = 1;
            for (int t = 0; t < (i % 4 ? 1 : 24); t++) {
                for (int u = 0; u < 8; u++) v = v * 0.5f + w, w = w * 0.25f + v * 0.125f;  // here
            }
            out[i] = v;
        }""",
        (1 << 17, 256),
        lambda: [np.zeros(1 << 17, F32)],
    ),
    "one side for a wave": Advice(
        "divergence",
        ALL,
        """kernel void k(global float *out, global const float *x, int n) {
            uint i = get_global_id(0);
            if (MENDED) i = i / 128 * 128 + i % 64 * 2 + i / 64 % 2;
            float v = x[i];
            #pragma unroll 1
            for (int t = 0; t < n; t++) {
                if (i % 2)
                    for (int u = 0; u < 16; u++) v = v * 0.5f + 1;
                else
                    for (int u = 0; u < 16; u++) v = v * v * 0.25f;  // here
            }
            out[i] = v;
        }""",
        (1 << 17, 256),
        lambda: [np.zeros(1 << 17, F32), numbers(1 << 17), 8],
    ),
    "float4": Advice(
        "empty VLIW slots",
        ("hd5870",),
        """#if MENDED
        #define float float4
        #endif
        kernel void k(global float *out, global const float *x, int n) {
            float v = x[get_global_id(0)];
            for (int t = 0; t < n; t++) {
                for (int u = 0; u < 32; u++) v = v * 0.5f + 1;  // here
            }
            out[get_global_id(0)] = v;
        }""",
        (1 << 16, 256),
        lambda: [np.zeros(1 << 16, F32), numbers(1 << 16), 8],
        (1 << 14, 256),
    ),
    "float literals": Advice(
        "double precision",
        AMDGCN,
        """kernel void k(global float *out, global const float *x) {
            float v = x[get_global_id(0)];
            #pragma unroll
            for (int t = 0; t < 48; t++)
                v = MENDED ? (float)(v * 0.99f + 0.01f) : (float)(v * 0.99 + 0.01);  // here
            out[get_global_id(0)] = v;
        }""",
        (1 << 18, 256),
        lambda: [np.zeros(1 << 18, F32), numbers(1 << 18)],
    ),
    "less unrolling": Advice(
        "instruction cache misses",
        AMDGCN,
        """#define UNROLLED (MENDED ? 64 : 1024)
        kernel void k(global float *out, int n) {
            float v = get_global_id(0);
            #pragma unroll 1
            for (int t = 0; t < n; t += UNROLLED) {
                #pragma unroll
                for (int u = 0; u < UNROLLED; u++) v = v * 0.75f + 1.25f;  // here
            }
            out[get_global_id(0)] = v;
        }""",
        (1 << 11, 64),
        lambda: [np.zeros(1 << 11, F32), 8192],
        settings={"overrides": {"instruction_cache.size": 2048}},  # so that the test compiles quickly
    ),
    "MFMA": Advice(
        "idle matrix cores",
        ("mi100",),
        """kernel void k(global float *c, global const float *a, global const float *b, int n) {
            int l = get_local_id(0), left = get_group_id(0) * 32, top = get_group_id(1) * 32;
            int lane = l % 64, x = l / 64 % 2 * 16 + lane % 16, y = l / 128 * 16;
            int pitch = get_num_groups(0) * 32;
            local float ta[32][33], tb[32][33];
            float4 sum = 0;
            for (int first = 0; first < n; first += 32) {
                for (int r = 0; r < 32; r += 8) {
                    ta[r + l / 32][l % 32] = a[(top + r + l / 32) * n + first + l % 32];
                    tb[r + l / 32][l % 32] = b[(first + r + l / 32) * pitch + left + l % 32];
                }
                barrier(CLK_LOCAL_MEM_FENCE);
        #if MENDED
                for (int k = 0; k < 32; k += 4)
                    sum = __builtin_amdgcn_mfma_f32_16x16x4f32(
                        ta[y + lane % 16][k + lane / 16], tb[k + lane / 16][x], sum, 0, 0, 0);
        #else
                for (int k = 0; k < 32; k++)
                    for (int r = 0; r < 4; r++) sum[r] += ta[y + lane / 16 * 4 + r][k] * tb[k][x];  // here
        #endif
                barrier(CLK_LOCAL_MEM_FENCE);
            }
            for (int r = 0; r < 4; r++) c[(top + y + lane / 16 * 4 + r) * pitch + left + x] = sum[r];
        }""",
        ((20 * 256, 24), (256, 1)),
        lambda: [np.zeros(640 * 768, F32), numbers(768 * 192), numbers(192 * 640), 192],
    ),
    "WMMA": Advice(
        "idle matrix cores",
        ("rx7900xtx",),
        """#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(global float *c, global const half8 *a, global const half8 *b, int n) {
            int l = get_local_id(0), left = get_group_id(0) * 32, top = get_group_id(1) * 32;
            int x = l / 32 % 2 * 16 + l % 16, y = l / 64 * 16, upper = l / 16 % 2;
            local half8 ta[32][5], tb[32][5];
            float8 sum = 0;
            for (int first = 0; first < n; first += 4) {
                ta[l / 4][l % 4] = a[(top + l / 4) * n + first + l % 4];
                tb[l / 4][l % 4] = b[(left + l / 4) * n + first + l % 4];
                barrier(CLK_LOCAL_MEM_FENCE);
        #if MENDED
                for (int k = 0; k < 4; k += 2)
                    sum = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(
                        (half16)(ta[y + l % 16][k], ta[y + l % 16][k + 1]),
                        (half16)(tb[x][k], tb[x][k + 1]), sum);
        #else
                for (int k = 0; k < 4; k++)
                    for (int r = 0; r < 8; r++) {
                        half8 row = ta[y + 2 * r + upper][k], column = tb[x][k];
                        for (int e = 0; e < 8; e++) sum[r] += (float)row[e] * (float)column[e];  // here
                    }
        #endif
                barrier(CLK_LOCAL_MEM_FENCE);
            }
            for (int r = 0; r < 8; r++)
                c[(top + y + 2 * r + upper) * get_num_groups(0) * 32 + left + x] = sum[r];
        }""",
        ((12 * 128, 16), (128, 1)),
        lambda: [np.zeros(384 * 512, F32), numbers(512 * 256, F16), numbers(384 * 256, F16), 32],
    ),
    "whole waves": Advice(
        "partial waves",
        ALL,
        """kernel void k(global float *out, int n) {  // here
            float v = get_global_id(0);
            for (int t = 0; t < n; t++) v = v * 0.5f + t;
            out[get_global_id(0)] = v;
        }""",
        (1 << 16, 16),
        lambda: [np.zeros(1 << 16, F32), 24],
        (1 << 16, 64),
    ),
    "shared-out loop": Advice(
        "too few groups",
        ALL,
        """kernel void k(global float *out, global const float *x, int n) {  // here
            for (int i = get_global_id(0); i < n; i += get_global_size(0)) out[i] = x[i] * 2;
        }""",
        (1 << 10, 256),
        lambda: [np.zeros(1 << 17, F32), numbers(1 << 17), 1 << 17],
        (1 << 13, 256),
    ),
    "half the LDS": Advice(
        "low occupancy",
        ALL,
        """kernel void k(global float *out, global const float *x, int n) {  // here
            local float tile[MENDED ? 2048 : 4096];
            tile[get_local_id(0) * n] = x[get_global_id(0)];
            barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_id(0)] = tile[0];
        }""",
        (1 << 18, 64),
        lambda: [np.zeros(1 << 18, F32), numbers(1 << 18), 1],
    ),
    "launch bounds": Advice(
        "reserved registers",
        ("mi100",),
        """#if MENDED
        __launch_bounds__(256)
        #endif
        __global__ void k(int *out, const int *next, int n) {  // here
            __shared__ int tile[512];
            int at = (blockIdx.x * 4 + threadIdx.x / 64) * 16;
            for (int t = 0; t < n; t++) at = __builtin_nontemporal_load(next + at);
            tile[2 * threadIdx.x] = at;
            __syncthreads();
            out[blockIdx.x * 256 + threadIdx.x] = tile[510 - 2 * threadIdx.x];
        }""",
        (1200 * 256, 256),
        lambda: [np.zeros(1200 * 256, I32), np.arange(1200 * 64, dtype=I32), 16],
        language="hip",
    ),
    "even shares": Advice(
        "late groups",
        ("hd7970",),
        """kernel void k(global float *out, int n) {  // here
            size_t group = get_group_id(0), groups = get_num_groups(0);
            for (int row = group * n / groups; row < (group + 1) * n / groups; row++) {
                float v = row;
                for (int t = 0; t < 32; t++) v = v * 0.5f + get_local_id(0);
                out[row * 1024 + get_local_id(0)] = v;
            }
        }""",
        (34 * 1024, 1024),
        lambda: [np.zeros(544 * 1024, F32), 544],
        (32 * 1024, 1024),
    ),
    "longest first": Advice(
        "late groups",
        ("hd5870", "hd7970"),
        """kernel void k(global float *out, int n) {  // here
            int group = MENDED ? get_num_groups(0) - 1 - get_group_id(0) : get_group_id(0);
            float v = group;
            for (int t = 0; t < (group < get_num_groups(0) - 4 ? n : 16 * n); t++)
                v = v * 0.5f + get_local_id(0);
            out[group * 256 + get_local_id(0)] = v;
        }""",
        (1 << 18, 256),
        lambda: [np.zeros(1 << 18, F32), 16],
    ),
}
