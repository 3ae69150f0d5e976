"""`explorer.Device`: what lasts between launches, and what a launch's result holds."""

import gc
import threading

import numpy as np
import pytest

import explorer
from explorer.errors import InputError, KernelFaultError
from explorer.hardware import MAIN_GPUS
from explorer.runtime import device as runtime

KERNELS = explorer.Source("""
kernel void scale(global float *x, float a) { x[get_global_id(0)] *= a; }
kernel void copy(global float *to, global const float *from) {
    to[get_global_id(0)] = from[get_global_id(0)];
}
kernel void spin(volatile global int *x) { while (x[0] == 0) x[1] = 1; }
kernel void follow(global float *to, global const ulong *table) {
    int i = get_global_id(0);
    to[i] = ((global const float *)table[i & 1])[i];
}
""")
N = 4096
RAMP = np.arange(N, dtype=np.float32)


@pytest.fixture(params=MAIN_GPUS)
def device(request):
    with explorer.Device(request.param) as made:
        yield made


def launcher(device, source=KERNELS):
    program = device.compile(source)

    def launch(kernel, *args, items=N, **more):
        return device.launch(
            program, kernel=kernel, global_size=(items,), local_size=(64,), args=args, **more
        )

    return launch


def test_launches_build_on_one_another_and_each_result_keeps_its_own(device):
    launch, x = launcher(device), device.buffer(RAMP)
    address, results = x.address, [launch("scale", x, factor) for factor in (2.0, 3.0, 0.5)]
    x.write(np.zeros(N, np.float32))
    for result, factor in zip(results, (2, 6, 3), strict=True):
        assert np.array_equal(result.outputs["x"], RAMP * factor)
    assert x.address == address and not x.read().any()


def test_a_first_launch_and_a_second_take_as_long_as_two_dispatches_of_a_run(device, tmp_path):
    (tmp_path / "k.cl").write_text(KERNELS.text)
    (tmp_path / "e.toml").write_text(
        f'source = "k.cl"\n[buffers]\nx = {{ count = {N}, fill = "iota" }}\n[[dispatch]]\nkernel = "scale"\n'
        f'global_size = [{N}]\nlocal_size = [64]\nargs = ["x", 2.0]\nrepeat = 2\n'
    )
    cold, warm = explorer.run(tmp_path / "e.toml", device.gpu).dispatches
    launch, x = launcher(device), device.buffer(RAMP)
    first, second = launch("scale", x, 2.0), launch("scale", x, 2.0)
    assert (first.cycles, first.counters) == (cold.cycles, cold.counters)
    # The second launch's arguments lie elsewhere, and so perhaps in another channel.
    assert second.cycles == pytest.approx(warm.cycles, rel=0.02) and second.cycles < first.cycles
    assert second.dispatches[0].cycles == second.cycles


@pytest.mark.parametrize("gpu", MAIN_GPUS[1:])
@pytest.mark.parametrize("items", [256, 65536])
def test_caches_stay_warm_until_the_host_writes(gpu, items):
    device = explorer.Device(gpu)
    launch, data = launcher(device), np.ones(items, np.float32)
    to, source = device.buffer(data), device.buffer(data)

    def fetched_bytes():
        return launch("copy", to, source, items=items).counters["FetchSize"] * 1024

    cold, warm = fetched_bytes(), fetched_bytes()
    source.write(data)
    assert cold >= data.nbytes > warm and fetched_bytes() == warm + data.nbytes


def test_pointers_stored_in_a_buffer_lead_to_other_buffers(device):
    launch, (even, odd) = launcher(device), (device.buffer(RAMP), device.buffer(-RAMP))
    table = device.buffer(np.array([even.address, odd.address], np.uint64))
    got = launch("follow", np.zeros(N, np.float32), table).outputs["to"]
    assert np.array_equal(got, np.where(RAMP % 2, -RAMP, RAMP))
    odd.free()
    with pytest.raises(KernelFaultError, match=r"in no buffer|out of bounds"):
        launch("follow", even, table)


def test_an_address_within_a_buffer_is_a_pointer(device):
    launch, x = launcher(device), device.buffer(RAMP)
    launch("scale", x.address + 4 * 64, 0.0, items=64)
    assert np.array_equal(x.read(), np.where((RAMP >= 64) & (RAMP < 128), 0, RAMP))
    with pytest.raises(InputError, match="none of this device's buffers"):
        launch("scale", 12345, 0.0)


@pytest.mark.parametrize("mode", ["timed", "functional"])
@pytest.mark.parametrize("gpu", MAIN_GPUS)
def test_a_fault_a_spent_budget_or_an_interrupt_leaves_the_device_usable(gpu, mode):
    def interrupt(share, caption):
        raise KeyboardInterrupt

    device = explorer.Device(gpu, mode=mode)
    launch, x = launcher(device), device.buffer(RAMP)
    small, flag = device.buffer(RAMP[:100]), device.buffer(np.zeros(2, np.int32))
    with pytest.raises(KernelFaultError, match=r"index 1\d\d of buffer 'x'.* 100 elements"):
        launch("scale", small, 2.0, items=128)
    launch("scale", x, 2.0)
    with pytest.raises(KernelFaultError, match="budget of 30,000 cycles"):
        launch("spin", flag, max_cycles=30_000)
    launch("scale", x, 2.0)
    with pytest.raises(KeyboardInterrupt):
        launch("spin", flag, on_progress=interrupt)
    assert np.array_equal(launch("scale", x, 2.0).outputs[0], 8 * RAMP)


@pytest.mark.parametrize("gpu", ["hd5870", "mi100"])
def test_launches_buffers_and_programs_can_outnumber_the_address_spaces_regions(gpu):
    device = explorer.Device(gpu, mode="functional")
    launch, x = launcher(device), device.buffer(np.ones(64, np.float32))
    for _ in range(4201):
        device.buffer(RAMP).free()
        launch("scale", x, -1.0, items=64)
    for _ in range(3):
        launcher(device)("scale", x, 2.0, items=64)
    gc.collect()
    launch("scale", x, 1.0, items=64)
    assert (x.read() == -8).all()
    assert len(device._shared.device.space.allocations) == 3  # x, and one program's code and table


def test_a_large_buffer_fits_after_many_small_ones_in_32_bits():
    device = explorer.Device("hd5870", mode="functional")
    small = [device.buffer(RAMP[:64] + number) for number in range(300)]
    large = device.buffer(np.zeros(64 << 20, np.float32))
    launcher(device)("copy", large.address + large.nbytes - 256, small[-1], items=64)
    assert np.array_equal(large.read()[-64:], RAMP[:64] + 299)
    assert all(each.read()[0] == number for number, each in enumerate(small))


def test_variables_last_and_belong_to_their_program():
    text = "__device__ int total; __global__ void add(int n) { atomicAdd(&total, n); }"
    device = explorer.Device("mi100")
    first, second = (launcher(device, explorer.Source(text, language="hip")) for _ in range(2))
    first("add", 1, items=64, symbols={"total": 1000})
    assert second("add", 2, items=64, symbols={"total": 0}).symbols["total"] == 128
    again = first("add", 1, items=64)
    assert again.symbols["total"] == 1128 and not again.warnings


def test_each_launch_prints_only_its_own_text():
    source = explorer.Source('kernel void say(int n) { if (!get_global_id(0)) printf("%d\\n", n); }')
    launch = launcher(explorer.Device("rx7900xtx"), source)
    assert [launch("say", n, items=64).printed for n in (1, 2)] == ["1\n", "2\n"]


def test_a_buffer_on_the_host_is_read_over_the_link():
    device = explorer.Device("mi100")
    near, far = device.buffer(RAMP), device.buffer(-RAMP, placement="host")
    result = launcher(device)("copy", near, far)
    assert result.simulation.activity().count("host_link", "read_bytes").sum() == RAMP.nbytes
    assert np.array_equal(near.read(), -RAMP)


def test_a_series_needs_recording_and_a_large_output_needs_reading_in_time(monkeypatch):
    device = explorer.Device("hd7970")
    launch, x = launcher(device), device.buffer(RAMP)
    monkeypatch.setattr(runtime, "MAX_KEPT_OUTPUT_BYTES", RAMP.nbytes - 1)
    plain, recorded = launch("scale", x, 2.0), launch("scale", x, 2.0, record=True)
    assert recorded.series["instructions"].sum() == recorded.instructions
    assert np.array_equal(recorded.outputs["x"], 4 * RAMP)
    with pytest.raises(InputError, match="record=True"):
        _ = plain.series
    with pytest.raises(InputError, match="too large to keep"):
        plain.outputs["x"]


def test_threads_take_turns():
    device = explorer.Device("hd7970")
    launch, x = launcher(device), device.buffer(RAMP)
    threads = [threading.Thread(target=launch, args=("scale", x, 2.0)) for _ in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert np.array_equal(x.read(), 64 * RAMP)


def test_misuse_is_named():
    device, other = explorer.Device("hd7970"), explorer.Device("mi100")
    launch, x, freed = launcher(device), device.buffer(RAMP), device.buffer(RAMP)
    freed.free()
    mistakes = {
        "has been freed": lambda: launch("scale", freed, 2.0),
        "another device": lambda: launch("scale", other.buffer(RAMP), 2.0),
        "different GPU": lambda: other.launch(device.compile(KERNELS), "scale", global_size=64),
        "what Device.compile returns": lambda: device.launch("k.cl"),
        "holds 4096 elements": lambda: x.write(RAMP[:5]),
        "is not a number": lambda: launch("scale", x, "2 * n"),
        "NumPy array": lambda: device.buffer([1, 2]),
        "timed or functional": lambda: explorer.Device(mode="estimate"),
    }
    for words, mistake in mistakes.items():
        with pytest.raises(InputError, match=words):
            mistake()
    result = launch("scale", x, 2.0)
    device.close()
    with pytest.raises(InputError, match="closed"):
        x.read()
    assert np.array_equal(result.outputs["x"], 2 * RAMP)
