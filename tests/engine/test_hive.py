"""Several GPUs in one simulation."""

import numpy as np
import pytest

import explorer
from explorer.engine import Simulation
from explorer.engine.wires import HOST, wires_of
from explorer.errors import InputError, KernelFaultError
from explorer.experiment import open_experiment, prepare
from tests.engine.commands import KERNELS, experiment, seconds_of

MIB = 1 << 20
SMALL = {"chip.compute_units": 16}
PCIE = {"product.fabric_links": 0}
SPREAD = {"data": {"type": "uint", "count": 4096, "fill": "iota", "placement": "spread"}}
PAIR = {
    "data": {"type": "uint", "count": MIB // 4, "fill": "iota"},
    "far": {"type": "uint", "count": MIB // 4, "fill": 5, "gpu": 1},
}


def carried(result):
    wires = wires_of(result.gpu, result.prepared.workload.hive)
    counts = result.simulation.activity().count("wire", "bytes").tolist()
    return {ends: count for ends, count in zip(wires, counts, strict=True) if count}


def ring(tmp_path):
    """Each GPU in turn works on the next one's quarter, and then on the one after that."""
    step = {
        "repeat": 8,
        "gpu": "iteration % 4",
        "global_size": 1024,
        "args": ["data + (iteration + iteration // 4 + 1) % 4 * 4096 bytes", "iteration + 1", 1],
        "wait_for": "where(iteration < 4, 0, 4 + iteration % 4 - (iteration + 1) % 4)",
    }
    return experiment(tmp_path, SPREAD, step, hive=4, gpu="mi100", overrides=SMALL)


@pytest.mark.parametrize("mode", ["timed", "functional"])
def test_gpus_work_on_one_anothers_memory_in_the_order_asked(tmp_path, gpu, mode):
    result = explorer.run(ring(tmp_path), gpu, mode=mode, sanitize=gpu == "mi100")
    assert np.array_equal(result.outputs["data"], 100 * np.arange(4096) + np.repeat([47, 18, 25, 36], 1024))
    assert not result.warnings


def test_a_hive_of_one_and_gpus_that_keep_apart_take_a_single_gpus_cycles(tmp_path, gpu):
    alone = explorer.run(
        experiment(tmp_path, {"data": SPREAD["data"] | {"placement": "local"}}, {"global_size": 1024}), gpu
    )
    for size in (1, 4):
        step = {"global_size": 1024, "repeat": size, "gpu": "iteration"}
        path = experiment(
            tmp_path, SPREAD, step | {"args": ["data + 4096 * iteration bytes", 1, 1]}, hive=size
        )
        result = explorer.run(path, gpu)
        assert result.cycles == pytest.approx(alone.cycles, rel=0.05 * (size > 1))  # other addresses
        assert result.instructions == size * alone.instructions
        assert result.counters["Wavefronts"] == alone.counters["Wavefronts"]
        assert result.energy.joules == pytest.approx(size * alone.energy.joules, rel=0.06)


@pytest.mark.parametrize("args", [["data", "far"], ["far", "data"]])
@pytest.mark.parametrize("overrides", [{}, PCIE])
def test_the_owners_l2_serves_a_stream_at_the_links_rate(tmp_path, args, overrides):
    step = {"kernel": "move", "global_size": MIB // 16, "args": args}
    result = explorer.run(experiment(tmp_path, PAIR, step, hive=2), "mi100", overrides=SMALL | overrides)
    assert np.array_equal(result.outputs["data"], result.outputs["far"])
    sender, receiver = (1, 0) if args[1] == "far" else (0, 1)
    route = [(sender, HOST), (HOST, receiver)] if overrides else [(sender, receiver)]
    assert carried(result) == dict.fromkeys(route, MIB)
    link = result.gpu.host_link if overrides else result.gpu.peer_link
    assert 0.9 < MIB / seconds_of(result, 0) / (link.bytes_per_second * link.payload_share) <= 1
    sending, receiving = (result.simulation.activity(each) for each in (sender, receiver))
    assert receiving.count("l2", "write_bytes").sum() == MIB and not sending.count("l2", "write_bytes").any()
    assert MIB <= sending.count("memory", "read_bytes").sum() < 1.02 * MIB
    assert receiving.count("memory", "read_bytes").sum() < 0.02 * MIB
    assert result.headline.bound == ("PCIe-bound" if overrides else "Infinity Fabric-bound")


def test_loads_in_both_directions_leave_room_for_their_requests(tmp_path):
    halves = [["data", f"far + {MIB // 2} bytes"], ["far", f"data + {MIB // 2} bytes"]]
    steps = [
        {"kernel": "move", "global_size": MIB // 32, "gpu": n, "args": args} for n, args in enumerate(halves)
    ]
    result = explorer.run(experiment(tmp_path, PAIR, *steps, hive=2), "mi100")
    assert 55e9 < MIB / seconds_of(result, 0) < 70e9  # ROCm/ROCm issue 2499 has 65 to 70 GB/s for copies


def test_atomics_of_all_gpus_meet_in_the_owners_l2(tmp_path):
    step = {"kernel": "count", "args": ["data"], "repeat": 4, "gpu": "iteration", "global_size": 640}
    result = explorer.run(experiment(tmp_path, SPREAD, step, hive=4), "mi100", overrides=SMALL)
    assert result.outputs["data"][0] == 4 * 640
    assert set(carried(result)) == {(1, 0), (2, 0), (3, 0)}


def test_a_remote_load_takes_the_links_latency_more(tmp_path):
    def load(buffer):
        path = experiment(tmp_path, PAIR, {"args": [buffer, 1, 1]}, hive=2)
        return explorer.run(path, "mi100", overrides=SMALL).access(line=3)

    near, far = load("data"), load("far")
    assert [hop.level for hop in far.requests[0].hops] == ["l1", "peer_link"]
    assert far.cycles - near.cycles == pytest.approx(600e-9 * 1502e6, rel=0.15)


def test_seeking_back_gives_the_same_run(tmp_path):
    workload = prepare(open_experiment(ring(tmp_path))).workload
    first, second = Simulation(workload), Simulation(workload, trace=True)
    while not first.activity().count("wire", "bytes").any():  # so that requests are between two GPUs
        first.advance(first.cycle + 50)
    checkpoint = first.checkpoint()
    expected = first.run().outcome()
    for simulation in (second, first):
        simulation.restore(checkpoint)
        assert simulation.cycle == checkpoint.cycle < expected.cycle
        simulation.run()
        assert np.array_equal(simulation.command_log, expected.command_log)
        assert all(
            np.array_equal(simulation.activity(n).values, expected.activity(n).values) for n in range(4)
        )


def test_devices_of_a_hive_use_one_anothers_buffers():
    first, second = explorer.Device.hive("mi100", 2, overrides=SMALL)
    program, values = (
        first.compile(explorer.Source(KERNELS, language="opencl")),
        np.arange(4096, dtype=np.uint32),
    )
    near, far = first.buffer(values), second.buffer(0 * values)
    pushed = first.launch(program, "move", global_size=1024, local_size=64, args=[far, near])
    own = second.launch(program, "append", global_size=4096, local_size=64, args=[far, 3, 1])
    assert np.array_equal(far.read(), 10 * values + 3) and np.array_equal(pushed.outputs["to"], values)
    assert carried(pushed) == {(0, 1): values.nbytes} and not carried(own)
    assert own.hit_rates["l2"] > 0.9  # the first launch left it there
    with pytest.raises(InputError, match="another device"):
        explorer.Device("mi100", overrides=SMALL).launch(program, "count", global_size=64, args=[far])
    with pytest.raises(KernelFaultError):
        second.launch(program, "append", global_size=8192, local_size=64, args=[near, 3, 1])
    assert first.launch(program, "count", global_size=64, args=[far]).outputs["data"][0] == 67


@pytest.mark.parametrize(
    ("keys", "buffer", "message"),
    [
        ({"hive": 5}, {}, "hive: A hive has 1 to 4 GPUs"),
        ({"hive": 0}, {}, "1 to 4"),
        ({"hive": 2, "shown_gpu": 2}, {}, "shown_gpu: there is no GPU 2"),
        ({"hive": 2}, {"gpu": 2}, "buffers.data: gpu: there is no GPU 2"),
        ({"hive": 2}, {"gpu": 1, "placement": "host"}, "no placement"),
        ({"hive": 2}, {"placement": "peer"}, "say which GPU"),
        ({"hive": 2, "overrides": {"power.powertune": True}}, {}, "PowerTune must be off"),
    ],
)
def test_bad_hives_are_refused(tmp_path, keys, buffer, message):
    with pytest.raises(InputError, match=message):
        explorer.run(experiment(tmp_path, {"data": {"count": 64} | buffer}, {}, **keys))
