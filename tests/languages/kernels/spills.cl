// More private data than a wave's registers hold.

kernel void scratch_array(global int *out, global const int *in) {
    uint i = get_global_id(0), k = in[i], cells[600];
    for (uint j = 0; j < 600; j++) cells[j] = j * k;
    for (uint j = 0; j < (k & 15); j++) cells[(k >> j) % 600] ^= i;
    uint sum = 0;
    for (uint j = 0; j < 16; j++) sum = sum * 3 + cells[(k >> j) % 600];
    out[i] = sum;
}

// All 80 values stay live around the loop.
#ifdef __AMDGCN__
__attribute__((amdgpu_num_vgpr(32)))
#endif
kernel void spilled_registers(global int *out, global const int *in) {
    uint i = get_global_id(0), live[80], sum = 0;
#pragma unroll
    for (int j = 0; j < 80; j++) live[j] = in[i + j];
    for (int round = 0; round < (in[i] & 3); round++) {
#pragma unroll
        for (int j = 0; j < 80; j++) live[j] += live[(j + 7) % 80] >> 1;
    }
#pragma unroll
    for (int j = 0; j < 80; j++) sum = sum * 3 + live[j];
    out[i] = sum;
}
