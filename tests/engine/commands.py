"""Small experiments with several queues or GPUs."""

import tomlkit

KERNELS = """
__kernel void append(__global uint *data, uint digit, int rounds) {
    uint value = data[get_global_id(0)];
    for (int round = 0; round < rounds; round++) value = rotate(value, digit >> 8);
    data[get_global_id(0)] = 10 * value + digit;
}
__kernel void move(__global uint4 *to, __global const uint4 *from) {
    to[get_global_id(0)] = from[get_global_id(0)];
}
__kernel void count(__global uint *data) { atomic_inc(data); }
"""


def experiment(folder, buffers, *dispatches, **keys):
    usual = {"kernel": "append", "global_size": 64, "local_size": 64, "args": ["data", 1, 1]}
    tables = {"source": "k.cl", **keys, "buffers": buffers, "dispatch": [usual | each for each in dispatches]}
    (folder / "k.cl").write_text(KERNELS)
    (folder / "e.toml").write_text(tomlkit.dumps(tables))
    return folder / "e.toml"


def seconds_of(result, command):
    row = result.simulation.command_log[command]
    return (row["end"] - row["began"]) / result.gpu.clock_hz
