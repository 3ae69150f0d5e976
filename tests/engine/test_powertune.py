"""The limiter, the two clocks and ECC, on chips with four CUs."""

import csv

import numpy as np
import pytest

import explorer
from explorer import Source
from explorer.analysis.counter_csv import counter_csv
from explorer.engine import Simulation
from explorer.errors import InputError
from explorer.hardware import load_gpu

BURN = Source("""__kernel void burn(__global float *out, __global const float4 *in, int reads, int rounds)
{
    int i = get_global_id(0);
    float4 x = 1, y = 2, z = 3;
    for (int r = 0; r < reads; r++)
        x += in[r * get_global_size(0) + i];
    #pragma unroll 8
    for (int r = 0; r < rounds; r++)
        { x = mad(y, z, x); y = mad(z, x, y); z = mad(x, y, z); }
    out[i] = z.x + z.y + z.z + z.w;
}""")
ITEMS = 4096
SMALL = {"chip.compute_units": 4}
NARROW = SMALL | {"memory.gigabits_per_pin": 0.25}  # 12 GB/s


def limited(watts, chip=SMALL):
    return chip | {"power.powertune": True, "power.limit_watts": watts}


def burn(overrides, gpu="hd7970", reads=0, rounds=800, **options):
    args = [np.zeros(ITEMS, np.float32), np.zeros(4 * ITEMS * max(reads, 1), np.float32), reads, rounds]
    return explorer.run(
        BURN, gpu, global_size=ITEMS, local_size=256, args=args, overrides=overrides, **options
    )


@pytest.mark.parametrize(("gpu", "limit"), [("hd7970", 38), ("hd7970", 28), ("mi100", 34), ("rx7900xtx", 41)])
def test_the_mean_power_stays_at_the_limit(gpu, limit):
    chip = SMALL | {"chip.engines": 1, "power.interval_ns": 1000}
    free, held = burn(chip, gpu), burn(limited(limit, chip), gpu)
    assert free.energy.watts > 1.04 * limit
    assert held.energy.watts == pytest.approx(limit, rel=0.015)
    assert held.seconds > 1.05 * free.seconds and held.cycles == pytest.approx(free.cycles, rel=0.02)
    series = held.series
    assert series["watts"] @ np.diff(series["seconds"], prepend=0) == pytest.approx(held.energy.joules)
    assert sum(held.energy.by_line.values()) == pytest.approx(held.energy.joules)


@pytest.mark.parametrize("work", [{"reads": 16, "rounds": 0}, {"rounds": 200}])
def test_a_chip_held_at_a_level_is_a_chip_with_that_clock(work):
    held = burn(limited(1, NARROW) | {"power.start_mhz": 300}, **work)
    built = burn(NARROW | {"chip.clock_mhz": 300}, **work)
    assert held.cycles == built.cycles and held.seconds == pytest.approx(held.cycles / 300e6)
    assert held.energy.by_unit == pytest.approx(built.energy.by_unit, rel=1e-4)
    assert held.flop_rates == pytest.approx(built.flop_rates)


def test_memory_keeps_its_pace_while_the_clock_falls():
    free, held = (burn(chip, reads=32, rounds=0) for chip in (NARROW, limited(1, NARROW)))
    assert held.cycles < 0.4 * free.cycles
    assert held.seconds == pytest.approx(free.seconds, rel=0.04)
    assert 0.85 * 12e9 < held.figures["memory_bandwidth"] < 12e9
    last = list(csv.DictReader(counter_csv(held.simulation).splitlines()))[-1]
    assert int(last["End_Timestamp"]) == pytest.approx(held.seconds * 1e9, abs=5)


def test_under_the_limit_or_without_a_limiter_nothing_changes():
    assert burn(limited(250), rounds=100).cycles == burn(SMALL, rounds=100).cycles
    free, asked = (burn(chip, "hd5870", rounds=100) for chip in (SMALL, limited(1)))
    assert (asked.cycles, asked.seconds) == (free.cycles, free.cycles / 850e6)


def test_the_ghz_edition_boosts_until_it_meets_the_limit():
    cool, hot = (burn(limited(watts), "hd7970ghz").recording.clock.hertz / 1e6 for watts in (250, 41))
    assert cool.tolist() == [1000, 1050]
    assert 1000 in hot[1:]


def test_how_a_run_is_cut_up_or_restored_changes_nothing():
    whole = burn(limited(22, NARROW), reads=8, rounds=200)
    assert len(whole.simulation.recording.clock.starts) > 5
    cut, other, saved = Simulation(whole.prepared.workload), Simulation(whole.prepared.workload), []
    while not cut.finished:
        cut.advance(cut.cycle + 777)
        saved.append((cut.checkpoint(), cut.activity()))
    for simulation, (checkpoint, then) in (
        (other, saved[len(saved) // 2]),
        (cut, saved[-9]),
        (cut, saved[3]),
    ):
        simulation.restore(checkpoint)
        assert np.array_equal(simulation.activity().values, then.values)
        assert np.array_equal(simulation.run().activity().values, whole.simulation.activity().values)
        assert simulation.recording.clock.seconds_at(simulation.cycle) == pytest.approx(whole.seconds)


def test_launches_shorter_than_an_interval_are_throttled_too():
    with explorer.Device("hd7970", overrides=limited(30) | {"power.interval_ns": 20_000}) as device:
        program, out = device.compile(BURN), device.buffer(np.zeros(4 * ITEMS, np.float32))
        launch = {"kernel": "burn", "global_size": (ITEMS,), "local_size": (256,), "args": [out, out, 0, 32]}
        results = [device.launch(program, **launch) for _ in range(60)][10:]
    assert max(each.seconds for each in results) < 20e-6
    watts = sum(each.energy.joules for each in results) / sum(each.seconds for each in results)
    assert watts == pytest.approx(30, rel=0.02)


def test_ecc_costs_a_sixteenth_more_bytes():
    plain, checked = (burn(NARROW | {"memory.ecc": ecc}, reads=32, rounds=0) for ecc in (False, True))
    assert checked.seconds / plain.seconds == pytest.approx(17 / 16, rel=0.01)
    assert load_gpu("mi100", {"memory.ecc": True}).memory.usable_size == 32 << 30
    with explorer.Device("hd7970", overrides={"memory.size": 17_000, "memory.ecc": True}) as device:
        device.buffer(np.zeros(16_000, np.uint8))
        with pytest.raises(InputError, match="with ECC on"):
            device.buffer(np.zeros(1, np.uint8))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"power.levels_mhz": [300]}, "one voltage for each"),
        ({"power.levels_mhz": [500, 300], "power.levels_volts": [1, 1]}, "must rise"),
        ({"power.levels_mhz": [], "power.levels_volts": []}, "a limiter needs"),
    ],
)
def test_levels_that_make_no_sense_are_refused(overrides, message):
    with pytest.raises(InputError, match=message):
        load_gpu("hd7970", overrides)
