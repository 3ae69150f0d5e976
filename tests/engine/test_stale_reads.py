"""Caches that keep their own values. What must be seen follows LLVM's memory model for AMDGPU."""

import numpy as np
import pytest

import explorer
from explorer.experiment import open_experiment
from explorer.hardware import MAIN_GPUS

pytestmark = pytest.mark.filterwarnings("ignore:.*stale read")
STALE = {"vector_memory.stale_reads": True}
# Group 1 looks at the message, lets group 0 write it, and looks again. No other group does anything.
RELAY = """
__kernel void k(__global T *message, __global atomic_uint *flag, __global T *seen) {
    if (get_group_id(0) == 0) {
        while (atomic_load_explicit(flag, memory_order_acquire) != 1) {}
        *message = 100;
        atomic_store_explicit(flag, 2, memory_order_release);
    } else if (get_group_id(0) == 1) {
        __global T *own = message + get_local_id(0);
        seen[0] = *own;
        atomic_store_explicit(flag, 1, memory_order_release);
        while (atomic_load_explicit(flag, memory_order_relaxed) != 2) {}
        __asm volatile("" ::: "memory");
        seen[1] = AGAIN;
    }
}"""


def relay(run, gpu, again, type_="int", dtype=np.int32, **keywords):
    args = [np.full(1, -7, dtype), np.zeros(1, np.uint32), np.zeros(2, dtype)]
    options = ["-cl-std=CL2.0", f"-DT={type_}", f"-DAGAIN={again}"]
    return run(RELAY, gpu, 2, 1, args, options=options, **{"overrides": STALE} | keywords)


@pytest.mark.parametrize("gpu", ["hd7970", "mi100", "rx7900xtx"])
@pytest.mark.parametrize(
    ("again", "is_stale"),
    [
        ("*own", True),
        ("*(volatile __global T *)own", False),  # it has glc
        ("(atomic_work_item_fence(2,memory_order_acquire,memory_scope_device),*own)", False),
        ("(atomic_work_item_fence(2,memory_order_release,memory_scope_device),*own)", True),
        ("atomic_add(own,0)", False),
    ],
)
def test_a_load_is_stale_unless_it_passes_the_cache_or_follows_an_acquire(run, gpu, again, is_stale):
    result = relay(run, gpu, again)
    assert result.outputs["seen"].tolist() == [-7, -7 if is_stale else 100]
    assert result.counters["StaleReads"] == is_stale
    assert [each.line for each in result.hazards] == [13] * is_stale


@pytest.mark.parametrize(("type_", "dtype"), [("char", np.int8), ("short", np.int16), ("double", np.float64)])
def test_a_stale_value_is_whole_at_every_width(run, type_, dtype):
    assert relay(run, "mi100", "*own", type_, dtype).outputs["seen"].tolist() == [-7, -7]


def test_without_the_switch_every_load_gets_the_newest_value(run):
    result = relay(run, "mi100", "*own", overrides={})
    assert result.outputs["seen"].tolist() == [-7, 100]
    assert not result.hazards and "StaleReads" not in result.counters


@pytest.mark.parametrize("gpu", MAIN_GPUS)
@pytest.mark.parametrize(("example", "n"), [("sgemm", 64), ("reduction", 4096)])
def test_a_sound_program_keeps_its_answers_and_cycles(gpu, example, n):
    plain, kept = (explorer.run(example, gpu, parameters={"n": n}, overrides=each) for each in ({}, STALE))
    assert all(np.array_equal(plain.outputs[name], kept.outputs[name]) for name in plain.outputs)
    assert plain.cycles == kept.cycles and not kept.hazards


def test_the_next_launch_and_the_hosts_writes_are_seen():
    text = "__kernel void k(__global int *a, int from) { a[get_global_id(0)] += a[from + get_local_id(0)]; }"
    with explorer.Device("rx7900xtx", overrides=STALE) as device:
        program, data = device.compile(explorer.Source(text, language="opencl")), np.ones(4160, np.int32)
        buffer = device.buffer(data)
        for value in (5, 9):
            data[4096:] = value
            buffer.write(data)
            device.launch(program, global_size=4096, local_size=64, args=[buffer, 4096])
            assert (buffer.read()[:4096] == 1 + value).all()


@pytest.mark.parametrize("gpu", ["mi100", "rx7900xtx"])
def test_the_lesson_loses_its_message_without_an_acquire(gpu):
    lesson = open_experiment("stale-reads")
    relaxed, fenced = (explorer.run(lesson, gpu, parameters={"fences": each}) for each in (0, 1))
    assert (relaxed.outputs["after"] == 7).all() and relaxed.counters["StaleReads"] == 32
    assert [each.line for each in relaxed.hazards] == [lesson.lesson.steps[0].line]
    assert np.array_equal(fenced.outputs["after"], 100 + np.arange(32)) and not fenced.hazards
