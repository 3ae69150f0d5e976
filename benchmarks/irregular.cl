// Launches whose groups differ. benchmarks/estimates.py gives them their data.

float work(float a, int steps) {
    for (int j = 0; j < steps; j++) a = a * a + j;
    return a;
}

kernel void histogram(global int *out, global const int *data, global const int *table) {
    int value = data[get_global_id(0)];
    atomic_add(&out[value], work(value, 48) > 0);
}

kernel void gather(global int *out, global const int *data, global const int *table) {
    int i = get_global_id(0);
    out[i] = work(table[data[i]], 48);
}

kernel void loop(global int *out, global const int *data, global const int *table) {
    int i = get_global_id(0);
    out[i] = work(i, data[i]);
}

kernel void banks(global int *out, global const int *data, global const int *table) {
    local int tile[1024];
    int i = get_global_id(0), l = get_local_id(0), stride = data[i], sum = 0;
    for (int j = 0; j < 4; j++) tile[l + 256 * j] = j;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < 12; j++) sum += tile[(l * stride + 3 * j) & 1023];
    out[i] = sum;
}

// The last two read nothing that tells their groups apart.
kernel void late_hash(global int *out, global const int *data, global const int *table) {
    uint i = get_global_id(0), n = get_global_size(0);
    out[i] = work(table[i < n / 4 * 3 ? i : (i * 2654435761u >> 4) % n], 48);
}

kernel void one_long_id(global int *out, global const int *data, global const int *table) {
    int i = get_global_id(0);
    out[i] = work(i, get_group_id(0) == get_num_groups(0) / 3 ? 200000 : 24);
}
