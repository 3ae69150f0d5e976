"""Real kernels light the blocks that they must, and no others."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

import explorer
from explorer.drawing import replay
from explorer.drawing.animator import Animator
from explorer.drawing.geometry import Rect
from explorer.drawing.layout import lay_out
from explorer.drawing.live_facts import live_facts
from explorer.drawing.moment import Moment
from explorer.drawing.place import Zoom
from explorer.drawing.reading import DARK, FULL
from explorer.engine import Simulation
from explorer.engine.activity import TICKS_PER_CYCLE
from explorer.hardware import MAIN_GPUS, bundled_gpus, load_gpu

KERNELS = explorer.Source(
    """
    kernel void strided(global float *out, global const float *in, int stride) {
        int i = get_global_id(0);
        float x = in[i * stride];
        if (x > 0) out[i] = x + 1;
    }
    kernel void banks(global float *out, int stride) {
        volatile local float tile[2048];
        int i = get_local_id(0) % 32 * stride + 5;
        tile[i] = i;
        float sum = 0;
        for (int n = 0; n < 200; n++) sum += tile[i];
        out[get_global_id(0)] = sum;
    }
    kernel void diverge(global float *out) {
        float x = out[get_global_id(0)];
        if (get_local_id(0) % 4 == 1)
            for (int n = 0; n < 400; n++) x = x * x + 0.25f;
        out[get_global_id(0)] = x;
    }
    """,
    language="opencl",
)
PAGE = Rect(0, 0, 1600, 900)


def run(gpu, kernel, items, *args):
    arguments = [np.zeros(items, np.float32), *args]
    return explorer.run(
        KERNELS, gpu, kernel=kernel, global_size=items, local_size=64, args=arguments, check_lds=False
    )


def whole(result):
    return Moment(result.simulation.activity(), cycle=result.cycles)


def readings(moment, place=Zoom()):  # noqa: B008 - a Zoom is immutable
    return dict(Animator(lay_out(moment.activity.layout.gpu, place, PAGE)).read(moment))


def of(found, gauge):
    return {block.span.start: reading for block, reading in found.items() if block.gauge == gauge}


def midway(result, place):
    workload = result.simulation.workload
    return replay.still(workload, replay.record(workload, None, lambda *_: None), place.cus(workload.gpu))


@pytest.mark.parametrize("name", bundled_gpus())
def test_a_kernel_of_one_work_group_lights_one_cu(name):
    result = run(name, "strided", 64, np.arange(1, 65, dtype=np.float32), 1)
    assert result.outputs[0].tolist() == list(range(2, 66))
    found, gpu = readings(whole(result)), load_gpu(name)
    lit = {
        simd // gpu.cu.simds // gpu.cu.cus_per_wgp for simd, each in of(found, "vector").items() if each.level
    }
    assert len(lit) == 1
    assert not any(each.level for each in (*of(found, "lds").values(), *of(found, "matrix").values()))
    assert 0 < sum(bool(each.level) for each in of(found, "memory").values()) < gpu.memory.channels


@pytest.mark.parametrize("name", MAIN_GPUS)
def test_the_conflicted_bank_stands_out_and_padding_cures_it(name):
    def marked(stride):
        moment = whole(run(name, "banks", 64, stride))
        on_chip = [cu for cu, each in of(readings(moment), "lds").items() if each.alarm]
        return on_chip[:1], [
            bank for bank, each in of(readings(moment, Zoom(0)), "lds_bank").items() if each.alarm
        ][:2]

    cus, banks = marked(32)
    assert cus == [0]
    assert {bank % 32 for bank in banks} == {5}
    assert marked(33) == ([], [])


def test_a_stride_of_2_kib_overloads_one_channel_of_the_hd_5870():
    def marked(stride):
        result = run("hd5870", "strided", 4096, np.zeros(4096 * stride, np.float32), stride)
        return [
            channel for channel, each in of(readings(midway(result, Zoom())), "memory").items() if each.alarm
        ]

    assert len(marked(512)) == 1
    assert marked(16) == []


@pytest.mark.parametrize("name", MAIN_GPUS)
def test_a_cus_slots_follow_its_waves_and_mark_the_selected_one(name):
    place, gpu = Zoom(0), load_gpu(name)
    moment = midway(run(name, "diverge", 64), place)
    found = readings(replace(moment, wave=0), place)
    taken = [slot for slot, each in of(found, "wave_slot").items() if each.level]
    assert len(taken) == 64 // gpu.cu.wave_size
    assert [slot for slot, each in of(found, "wave_slot").items() if each.selected] == [0]
    assert len(of(found, "vgprs")[0].parts) == 1
    slot = next(block for block in found if block.gauge == "wave_slot")
    assert ("Lanes on", f"{gpu.cu.wave_size // 4} of {gpu.cu.wave_size}") in [
        f[:2] for f in live_facts(gpu, slot, moment)
    ]
    # The CU counts the slots that it shows, and shows as many as can be taken.
    counted = next(
        each for block, each in found.items() if (block.topic, block.gauge) == ("cu", "slots_taken")
    )
    slots = len(of(found, "wave_slot")) // gpu.cu.cus_per_wgp
    assert slots == {"hd5870": 248 // 10, "rx7900xtx": 32}.get(name, 40)
    assert counted.notes[0] == f"{len(taken)} of {slots} slots taken"


def test_hit_rates_and_the_inspector_equal_the_runs_own_report():
    result = explorer.run("stencil", "hd7970")
    moment, gpu = whole(result), load_gpu("hd7970")
    found = readings(moment)
    caption = next(block for block in found if block.gauge == "l2" and len(block.span) == 12)
    assert found[caption].notes[0] == f"{result.hit_rates['l2']:.0%} hits"
    assert ("L2 hits", f"{result.hit_rates['l2']:.1%}") in [
        fact[:2] for fact in live_facts(gpu, caption, moment)
    ]


@pytest.mark.parametrize("name", MAIN_GPUS)
def test_the_inspector_has_counters_for_every_simulated_block(name):
    result, gpu = run(name, "diverge", 64), load_gpu(name)
    for place in (Zoom(), Zoom(gpu.chip.compute_units - 1), Zoom(0, 0)):
        moment = midway(result, place)
        last_of_each = {
            (b.topic, b.gauge, b.level): b for b in lay_out(gpu, place, PAGE).blocks if b.gauge or b.target
        }
        assert all(live_facts(gpu, block, moment) for block in last_of_each.values())


def test_a_stream_floods_the_memory_and_its_arrows_move_only_with_time():
    workload = explorer.run("saxpy", "hd7970").simulation.workload
    moment = next(
        islice(replay.film(workload, replay.record(workload, None, lambda *_: None), range(0), 8), 4, 5)
    )
    animator = Animator(lay_out(workload.gpu, Zoom(), PAGE))
    first = dict(animator.read(moment))
    assert min(each.level for each in of(first, "memory").values()) > FULL / 2
    assert max(each.level for each in of(first, "vector").values()) < FULL / 2
    assert dict(animator.read(moment)) == first
    later = dict(animator.read(replace(moment, cycle=moment.cycle + 1)))
    assert {block for block in first if first[block] != later[block]} == set(animator.scene.links)
    assert dict(animator.read(moment)) == first


@pytest.mark.parametrize(("placement", "lit"), [("host", "host_link"), ("peer", "peer_link")])
def test_a_buffer_outside_the_card_lights_the_link_that_it_crosses(placement, lit):
    workload = explorer.run("saxpy", "mi100", parameters={"n": 65536}).simulation.workload
    simulation = Simulation(replace(workload, placements={"x": placement})).run()
    found = readings(Moment(simulation.activity()))
    levels = {gauge: of(found, gauge)[0].level for gauge in ("host_link", "peer_link", "gds")}
    assert levels.pop(lit) > FULL / 2
    assert not any(levels.values())


def test_an_append_counter_lights_the_gds():
    text = """kernel void append(global int *out) {
        int place;
        __asm volatile("s_mov_b32 m0, 16\\nds_append %0 gds\\ns_waitcnt lgkmcnt(0)" : "=v"(place) :: "m0");
        out[get_global_id(0)] = place;
    }"""
    source, out = explorer.Source(text, language="opencl"), np.zeros(256, np.int32)
    result = explorer.run(source, "hd7970", global_size=256, local_size=64, args=[out])
    assert of(readings(whole(result)), "gds")[0].level > 0


@pytest.mark.parametrize(("place", "is_lit"), [("gds_append(0)", True), ("0", False)])
def test_the_gds_of_terascale_lights_when_it_is_used(place, is_lit):
    source = explorer.Source(f"kernel void k(global int *out) {{ out[{place}] = 1; }}", language="opencl")
    result = explorer.run(source, "hd5870", global_size=256, local_size=64, args=[np.zeros(256, np.int32)])
    assert (of(readings(whole(result)), "gds")[0].level > 0) == is_lit


def test_a_moment_of_another_gpu_lights_nothing():
    moment = whole(run("hd7970", "diverge", 64))
    assert {each for _, each in Animator(lay_out(load_gpu("mi100"), Zoom(), PAGE)).read(moment)} == {DARK}


@pytest.mark.parametrize(("name", "waves"), [("hd5870", "496"), ("hd7970", "1,280"), ("rx7900xtx", "3,072")])
def test_the_chips_wave_capacity_is_the_vendors(name, waves):
    """AMD gives the HD 5870 31,744 threads: 496 waves of 64."""
    gpu, moment = load_gpu(name), whole(run(name, "diverge", 64))
    die = next(block for block in lay_out(gpu, Zoom(), PAGE).blocks if block.topic == "die")
    assert live_facts(gpu, die, moment)[0].text.endswith(f" of {waves}")


def test_a_hot_slice_shows_no_hit_rate_on_its_red():
    result = run("hd7970", "strided", 64, np.zeros(64, np.float32), 1)
    activity = result.simulation.activity()
    activity.count("l2", "busy_ticks")[3] = activity.cycles * TICKS_PER_CYCLE
    activity.count("l2", "misses")[3] = 5
    hot = of(readings(Moment(activity)), "l2")[3]
    assert hot.alarm and hot.hits is None and not any("%" in note for note in hot.notes)
