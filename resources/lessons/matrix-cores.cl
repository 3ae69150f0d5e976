// C = A x B, in floats, with A and B first rounded to the
// FORMAT that the multiplier takes.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define FP32 0
#define FP16 1
#define BF16 2
#define INT8 3
#ifndef FORMAT
#define FORMAT FP32
#endif

// A pack is 16 bytes: neighbours along a row of A, or down
// a column of B.
#if FORMAT == FP32
typedef float Item;
#define ROUNDED(x) (x)
#elif FORMAT == FP16
typedef half Item;
#define ROUNDED(x) (half)(x)
#elif FORMAT == BF16 // the upper half of a float
typedef ushort Item;
#define ROUNDED(x) (as_uint(x) + 0x7fff + (as_uint(x) >> 16 & 1)) >> 16
#else // -1 to 1 becomes -127 to 127
typedef char Item;
#define ROUNDED(x) (char)rint(127 * (x))
#endif
#define ITEMS (16 / sizeof(Item))

// packs[p][line] is the p-th pack of a row or a column, so
// that neighbouring lanes load neighbouring packs.
__kernel void pack(__global uint4 *packs, __global const float *matrix,
                   int line_stride, int item_stride)
{
    int line = get_global_id(0), p = get_global_id(1);
    union { Item items[ITEMS]; uint4 whole; } made;
    for (int k = 0; k < ITEMS; k++)
        made.items[k] = ROUNDED(matrix[line * line_stride + (p * ITEMS + k) * item_stride]);
    packs[p * get_global_size(0) + line] = made.whole;
}

#define GEMM __global float *restrict c, __global const uint4 *restrict a, \
             __global const uint4 *restrict b, int m, int n, int k

#if VALU

// On the vector ALUs: a work-item makes 8 rows of a column.
// A's values are the same for all lanes: scalar loads.
__kernel void gemm(GEMM)
{
    int column = get_global_id(0), top = 8 * get_group_id(1);
    float sums[8] = {0};
    for (int p = 0; p < k / 4; p++) {
        float4 y = as_float4(b[p * n + column]);
        for (int r = 0; r < 8; r++) {
            float4 x = as_float4(a[p * m + top + r]);
            sums[r] = fma(x.w, y.w, fma(x.z, y.z, fma(x.y, y.y, fma(x.x, y.x, sums[r]))));
        }
    }
    for (int r = 0; r < 8; r++)
        c[(top + r) * n + column] = sums[r];
}

#elif defined __gfx908__

#if FORMAT == INT8
typedef int16 Tile;
#define SCALE (1.0f / (127 * 127))
#else
typedef float16 Tile;
#define SCALE 1.0f
#endif
#define MFMA(shape, x, y) sum = __builtin_amdgcn_mfma_##shape(x, y, sum, 0, 0, 0)

// The wave adds to a 32 x 32 tile, 16 results in each lane.
Tile multiply(uint4 x, uint4 y, Tile sum)
{
#if FORMAT == FP16
    MFMA(f32_32x32x8f16, as_half4(x.lo), as_half4(y.lo));
    MFMA(f32_32x32x8f16, as_half4(x.hi), as_half4(y.hi));
#else
    for (int w = 0; w < 4; w++)
#if FORMAT == FP32
        MFMA(f32_32x32x2f32, as_float(x[w]), as_float(y[w]));
#elif FORMAT == BF16
        MFMA(f32_32x32x4bf16, as_short2(x[w]), as_short2(y[w]));
#else
        MFMA(i32_32x32x8i8, x[w], y[w]);
#endif
#endif
    return sum;
}

// On CDNA: a wave makes 32 x 64 results, a group 64 x 128.
__kernel void gemm(GEMM)
{
    int wave = get_local_id(0) / 64, lane = get_local_id(0) % 32;
    int upper = get_local_id(0) / 32 % 2;
    int top = 64 * get_group_id(1) + 32 * (wave / 2);
    int column = 128 * get_group_id(0) + 64 * (wave % 2) + lane;
    a += upper * m + top + lane;
    b += upper * n + column;
    Tile left = 0, right = 0;
    for (int first = 0; first < k / ITEMS; first += 8) {
        #pragma unroll
        for (int p = first; p < first + 8; p += 2) {
            left = multiply(a[p * m], b[p * n], left);
            right = multiply(a[p * m], b[p * n + 32], right);
        }
    }
    for (int r = 0; r < 16; r++) {
        int row = top + 8 * (r / 4) + 4 * upper + r % 4;
        c[row * n + column] = left[r] * SCALE;
        c[row * n + column + 32] = right[r] * SCALE;
    }
}

#elif defined __gfx1100__ && FORMAT == FP16

#define SIXTEEN(packs, stride) as_half16((uint8)((packs)[0], (packs)[stride]))

// On RDNA 3: a wave makes 2 x 2 tiles of 16 x 16, and a
// group 64 x 128 results. Both halves of a wave hold the
// same inputs.
__kernel void gemm(GEMM)
{
    int wave = get_local_id(0) / 32, lane = get_local_id(0) % 16;
    int upper = get_local_id(0) / 16 % 2;
    int top = 64 * get_group_id(1) + 32 * (wave / 4);
    int column = 128 * get_group_id(0) + 32 * (wave % 4) + lane;
    float8 sums[4] = {0};
    for (int p = 0; p < k / ITEMS; p += 2)
        for (int t = 0; t < 4; t++)
            sums[t] = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(
                SIXTEEN(a + p * m + top + 16 * (t / 2) + lane, m),
                SIXTEEN(b + p * n + column + 16 * (t % 2), n), sums[t]);
    for (int t = 0; t < 4; t++)
        for (int r = 0; r < 8; r++)
            c[(top + 16 * (t / 2) + 2 * r + upper) * n + column + 16 * (t % 2)] = sums[t][r];
}

#else
#error "This needs the MI100, or FP16 on the RX 7900 XTX. Set valu = 1 for another GPU."
#endif
