// Work-item functions, and the builtins that move or share memory.
// No result depends on the order of work-items.

kernel void work_items(global uint *out, global const int *in) {
    size_t row = get_global_id(2) * get_global_size(1) + get_global_id(1);
    size_t place = row * get_global_size(0) + get_global_id(0);
    global uint *mine = out + place * 4;
    uint chosen = (uint)in[place] % 3;
    mine[0] = get_local_id(0) | get_local_id(1) << 8 | get_local_id(2) << 16 | get_work_dim() << 24;
    mine[1] = get_group_id(0) | get_group_id(1) << 8 | get_group_id(2) << 16 | get_global_offset(1) << 24;
    mine[2] = get_local_size(chosen) | get_num_groups(chosen) << 8 | get_global_size(chosen) << 16;
    mine[3] = get_global_id(chosen) | get_local_id(chosen) << 8 | get_group_id(chosen) << 16;
}

#define UPDATE_ALL(p, value)           \
    atomic_add(p, value);              \
    atom_sub(p + 1, value);            \
    atomic_min(p + 2, value);          \
    atom_max(p + 3, value);            \
    atomic_and(p + 4, value | 0x0ff0); \
    atomic_or(p + 5, value & 0x0ff0);  \
    atomic_xor(p + 6, value);          \
    atomic_inc(p + 7);                 \
    atom_dec(p + 8);                   \
    atomic_xchg(p + 9, 42);            \
    atomic_cmpxchg(p + 10, 0, 43);     \
    atomic_cmpxchg(p + 11, 1, 44)

kernel void global_atomics(global int *out, global const int *in) {
    int value = in[get_global_id(0)];
    UPDATE_ALL(out + (value & 1) * 12, value);
    UPDATE_ALL((global uint *)out + 24, (uint)value);
}

kernel void local_atomics(global int *out, global const int *in) {
    local int cells[64], tickets[64];
    int i = get_local_id(0), value = in[get_global_id(0)];
    cells[i] = tickets[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    UPDATE_ALL(cells + (value & 1) * 12, value);
    UPDATE_ALL((local uint *)cells + 24, (uint)value);
    tickets[atomic_inc(cells + 40)] += 1;
    if (atomic_cmpxchg(cells + 41, 0, 1) == 0) atomic_add(cells + 42, 5);
    if (atomic_xchg((local float *)cells + 43, 1.5f) == 0) atomic_add(cells + 44, 7);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = cells[i] ^ tickets[i];
}

kernel void fences(global int *out, global const int *in) {
    uint i = get_global_id(0);
    for (int round = 0; round < (in[i] & 3); round++) {
        out[i] += round + 1;
        mem_fence(CLK_GLOBAL_MEM_FENCE);
    }
    write_mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    barrier(CLK_GLOBAL_MEM_FENCE);
    int neighbour = out[i ^ 63];
    read_mem_fence(CLK_GLOBAL_MEM_FENCE);
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[i] = neighbour;
}

kernel void async_copies(global int *out, global const int *in, local int2 *pairs) {
    local short spaced[40];
    uint group = get_group_id(0);
    prefetch(in, 64);
    event_t events[2];
    events[0] = async_work_group_copy(pairs, (global const int2 *)in + group, 100, 0);
    events[1] = async_work_group_strided_copy(spaced, (global const short *)in + group, 40, 3, 0);
    wait_group_events(2, events);
    pairs[get_local_id(0) + 30] ^= spaced[get_local_id(0) % 40];
    barrier(CLK_LOCAL_MEM_FENCE);
    events[0] = async_work_group_copy((global int2 *)out + group * 200, pairs, 100, 0);
    async_work_group_strided_copy((global short *)(out + group * 400 + 200), spaced, 40, 5, events[0]);
    wait_group_events(1, events);
}

// Each address is aligned only to one element.
kernel void vector_access(global int *out, global const int *in, constant int *given) {
    local short staged[64 * 3 + 1];
    uint i = get_global_id(0);
    global int *mine = out + i * 16;
    int own[9];
    vstore3(vload3(i, (global const short *)in + 1), get_local_id(0), staged + 1);
    vstore8(vload8(i % 5, in + 3), 0, own + 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    vstore4(vload4(1, own) + vload4(0, given + 1), 0, mine + 1);
    vstore16(vload16(i % 7, (global const uchar *)in + 5), 0, (global uchar *)(mine + 5) + 3);
    vstore2(vload2(get_local_id(0), staged + 1), 1, (global short *)(mine + 11) + 1);
}
