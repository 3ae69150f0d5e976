// One kernel for each feature of the language. Every result is exact.
#pragma OPENCL FP_CONTRACT OFF
#include "shapes.h"

constant uchar BYTES[7] = {200, 3, 99, 255, 0, 17, 128};
constant short GRID[2][3] = {{-1, 2, -300}, {4000, -32768, 6}};
constant float4 COLOURS[2] = {(float4)(0.5f, 1.5f, -2, 8), (float4)(3, 0.25f, 7, -1)};
constant struct { char letter; long value; } RECORDS[2] = {{'a', -5000000000L}, {'b', 77}};
constant char TEXT[] = "wavefront";

kernel void constant_tables(global int *out, global const int *in, constant int *given) {
    uint i = get_global_id(0), k = in[i] & 0xffff;
    float4 colour = COLOURS[k & 1];
    out[i] = BYTES[k % 7] + GRID[k & 1][k % 3] + (int)(colour.y * colour.w * 4) + TEXT[k % 9] + given[k % 5] +
             RECORDS[i & 1].letter + (int)(RECORDS[k & 1].value >> 8);
}

#define PRIVATE_ARRAY(name, size)                                                 \
    kernel void name(global int *out, global const int *in) {                     \
        uint i = get_global_id(0), k = in[i];                                     \
        uint cells[size];                                                         \
        for (uint j = 0; j < size; j++) cells[j] = j * i;                         \
        for (uint j = 0; j < (k & 15); j++) cells[(k >> j) % size] += k;          \
        int sum = 0;                                                              \
        for (uint j = 0; j < 16; j++) sum = sum / 2 + cells[(k >> j) % size] / 4; \
        out[i] = sum;                                                             \
    }
PRIVATE_ARRAY(small_array, 8)
PRIVATE_ARRAY(large_array, 90)

kernel void by_value(global int *out, global const int *in, char small, Shape given, short3 triple,
                     ulong wide, float4 quad, uchar2 bytes) {
    int i = get_global_id(0);
    Shape shape = given;  // PoCL would let the work-items share changes to the argument itself
    shape.weights[1] += in[i] >> 12;
    out[i] = small + weight(shape, i) + shape.offset.y + (int)(shape.total >> 30) + (int)(shape.scale * i) +
             triple.z * triple.x + (int)(wide >> i % 64 & 0xffff) + (int)(quad.w * quad.y) + bytes.y;
}

typedef struct {
    uchar flag;
    ushort count;
    uint key;
} Record;

kernel void structs_in_memory(global Record *out, global const Record *in) {
    local Record staged[64];
    uint i = get_local_id(0);
    staged[i] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    Record record = staged[63 - i];
    global Record *mine = out + get_global_id(0);
    mine->flag = record.flag + 1;
    mine->count = record.count ^ record.flag;
    mine->key = record.key + record.count;
}

__attribute__((noinline)) uint4 stir(uint4 state, uint *rounds) {
    for (; *rounds % 4; ++*rounds) state = state.yzwx * 5 + (state >> 3);
    return state;
}

__attribute__((noinline)) uint digest(global const int *in, uint i) {
    uint rounds = in[i];
    uint4 state = stir((uint4)(i, 1, 2, rounds), &rounds);
    return state.x ^ state.w ^ rounds;
}

kernel void calls(global int *out, global const int *in) {
    uint i = get_global_id(0);
    out[i] = in[i] & 8 ? digest(in, i) : digest(in, i / 2) + digest(in, 0);
}

kernel void vectors(global int *out, global const int *in) {
    uint i = get_global_id(0);
    char16 bytes = as_char16((int4)(in[i], in[i / 2], in[i / 3], in[0]));
    short8 halves = convert_short8(bytes.even) * convert_short8(bytes.hi);
    halves.s73 = halves.lo.xy;
    int4 chosen = convert_int4(halves.lo > halves.hi) ? convert_int4(bytes.s0123 >> 2) : (int4)(-1);
    out[i] = chosen.x + chosen.w + halves.s3 + halves.s6;
}

kernel void negative_offsets(global int *out, global const int *in) {
    uint i = get_global_id(0);
    global const int *middle = in + clamp(in[i] % 300, 2, 299);
    out[i] = middle[-2];
}

kernel void two_entries(global int *out, global const int *in) {
    uint i = get_global_id(0), k = in[i], a = k, rounds = 0;
    if (k & 1) goto middle;
    do {
        a = a * 3 + 1;
    middle:
        a ^= a >> 3;
    } while (++rounds < (k >> 4 & 7));
    out[i] = a;
}

kernel void wide_integers(global long *out, global const int *in) {
    uint i = get_global_id(0);
    long big = upsample(in[i], (uint)in[i / 2]) / 2, small = in[i / 3] >> i % 32 | 1;
    out[i] = big / small ^ big % small ^ (ulong)big / (ulong)small ^ big << i ^ big >> i;
}
