// Bytes and shorts in private and local memory, which LLVM's r600 back end gets wrong unless it is steered.

#define PRIVATE_ARRAY(name, T, last)                              \
    kernel void name(global int *out, global const int *in) {     \
        uint i = get_global_id(0), k = in[i];                     \
        T cells[5];                                               \
        for (int j = 0; j < 5; j++) cells[j] = (T)(k >> j & 127); \
        cells[k % 5] last ^= 3;                                   \
        cells[(k >> 4) % 5] = cells[(k >> 8) % 5];                \
        out[i] = cells[(k >> 12) % 5] last * 256 + cells[2] last; \
    }
PRIVATE_ARRAY(private_bytes, uchar, )
PRIVATE_ARRAY(private_shorts, short, )
PRIVATE_ARRAY(private_byte_vectors, uchar4, .w)

kernel void initialised_bytes(global int *out, global const int *in) {
    uint i = get_global_id(0), k = in[i];
    uchar cells[] = {1, 200, 3, 40, 5, 6, 7, 8, 9, 10, 11};
    cells[k % 11] += k;
    out[i] = cells[(k >> 8) % 11] + cells[0];
}

kernel void local_short_vectors(global ushort2 *out, global const ushort2 *in) {
    local ushort2 cells[64];
    uint i = get_local_id(0);
    cells[i] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    ushort2 mirrored = cells[63 - i];
    barrier(CLK_LOCAL_MEM_FENCE);
    cells[i] = mirrored;
    cells[i].y += 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = cells[i ^ 5];
}

kernel void divided_bytes(global int *out, global const int *in) {
    uint i = get_global_id(0), k = in[i], divisor = (k >> 8 & 1023) + 1;
    uint2 quotients = convert_uint2(as_char4(k).zw) / (uint2)(divisor, (k & 63) + 1);
    out[i] = (uint)(char)k % divisor ^ quotients.x ^ quotients.y;
}

// The optimiser splits the array into single bytes, and chooses between their addresses.
kernel void sorted_bytes(global int *out, global const int *in) {
    uint i = get_global_id(0), k = in[i];
    uchar cells[3] = {k, k >> 8, k >> 16};
    for (int next = 1; next < 3; next++) {
        uchar value = cells[next];
        int j = next - 1;
        for (; j >= 0 && cells[j] > value; j--) cells[j + 1] = cells[j];
        cells[j + 1] = value;
    }
    out[i] = cells[1];
}

// A copy of a struct is one dword store that may straddle two registers.
kernel void swapped_pairs(global int *out, global const int *in) {
    uint i = get_global_id(0), k = in[i];
    struct pair { short first, second; } cells[3], held;
    for (int j = 0; j < 3; j++) cells[j] = (struct pair){k >> j, k >> 9 >> j};
    held = cells[k % 3];
    cells[(k >> 4) % 3] = cells[(k >> 8) % 3];
    cells[1] = held;
    for (uint j = 0; j < (k >> 12 & 3); j++) cells[(k >> j) % 3].first += cells[1].second;
    out[i] = cells[0].first ^ cells[1].first * 3 ^ cells[1].second * 5 ^ cells[2].second * 7;
}
