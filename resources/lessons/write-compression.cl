// Each work-item writes one 4-byte pixel. All the pixels of
// one wave get the same value, so the picture shows what
// each wave's store covers.

__kernel void paint(__global uint *picture)
{
    uint x = get_global_id(0), y = get_global_id(1);
    uint in_group = get_local_id(1) * get_local_size(0)
                  + get_local_id(0);
    uint wave = in_group / __builtin_amdgcn_wavefrontsize();
    uint group = 5 * get_group_id(0) + 7 * get_group_id(1);
    picture[y * get_global_size(0) + x] = (3 * wave + group) % 11;
}
