// What a driver runs before an indirect draw whose parts bind their own vertex buffers: it makes a packet of each.
__kernel void generate_commands(__global uint16 *packets, __global const uint *records, uint parts,
                                __global const char *vertices)
{
    const uint part = get_global_id(0);
    if (part >= parts) return;
    __global const uint *record = records + 6 * part;
    packets[part] = (uint16)(vload4(0, record), record[4], 0, as_uint2((ulong)(vertices + record[5])), (uint8)0);
}
