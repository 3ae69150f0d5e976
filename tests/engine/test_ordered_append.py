"""Waves take their turns at the GDS in the order of dispatch, whenever they arrive."""

import numpy as np
import pytest

import explorer
from explorer.engine import Simulation
from explorer.errors import KernelFaultError
from tests.engine.test_inspection import advance_to
from tests.isa.harness import GFX600, GFX908, GFX1100, check

GPUS = ["hd5870", "hd7970", "mi100", "rx7900xtx"]
# Earlier waves have further to go, so they arrive last.
DAWDLE = "uint h = i; for (uint k = i / 64; k < 48; k++) h = h * h + x[h % 64]; if (h == 12345) x[0] = 0;"


def run(body, gpu, x, group=128, **options):
    text = f"kernel void k(global uint *out, global uint *x) {{\nuint i = get_global_id(0);\n{body}\n}}"
    out = np.zeros(len(x), np.uint32)
    return explorer.run(
        explorer.Source(text), gpu, global_size=len(x), local_size=group, args=[out, x], **options
    )


@pytest.mark.parametrize("mode", ["timed", "functional"])
@pytest.mark.parametrize("gpu", GPUS)
def test_the_list_is_in_order(gpu, mode):
    x = np.random.default_rng(1).integers(0, 3, 3072).astype(np.uint32)
    x[512:768] = 0  # waves that want nothing
    body = f"""if (i / 128 == 9) return;
               {DAWDLE} uint place = gds_ordered_append(5, x[i] != 0); if (x[i]) out[place] = i;"""
    expected = np.flatnonzero(x * (np.arange(len(x)) // 128 != 9))
    assert np.array_equal(run(body, gpu, x, mode=mode).outputs[0][: len(expected)], expected)


def test_the_same_waves_are_out_of_order_in_a_plain_append():
    out = run(f"{DAWDLE} out[gds_append(5)] = i;", "hd5870", np.ones(3072, np.uint32)).outputs[0]
    assert np.array_equal(np.sort(out), np.arange(3072)) and (np.diff(out.astype(int)) < 0).any()


@pytest.mark.parametrize("gpu", [GFX600, GFX908, GFX1100])
def test_the_fields_of_ds_ordered_count(gpu):
    """Section 13.4.3 of RDNA 3's guide: bit 8 releases, bit 9 is done, bit 12 exchanges."""
    amounts = np.random.default_rng(2).integers(1, 100, 64 * 20).astype(np.uint32)
    firsts = amounts[::64]
    before = np.cumsum(firsts, dtype=np.uint32) - firsts
    cases = {
        "s_mov_b32 m0, 0x100000\nds_ordered_count v8, v0 offset:0x004 gds": 2 * before,
        "s_mov_b32 m0, 0\nds_ordered_count v8, v0 offset:0x114 gds": 2 * before + firsts,
        "ds_ordered_count v8, v0 offset:0x1318 gds": np.concatenate([np.uint32([0]), firsts[:-1]]),
    }
    check(gpu, {code: each.repeat(64) for code, each in cases.items()}, lanes=64, v0=amounts)


@pytest.mark.parametrize("mode", ["timed", "functional"])
@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("for (uint k = 0; k < x[0]; k++) out[i] += gds_ordered_append(0, true);", "one turn"),
        (
            "if (i >= 64) out[i] = gds_ordered_append(0, true); barrier(CLK_LOCAL_MEM_FENCE); x[i] = 1;",
            "barrier",
        ),
    ],
)
def test_a_turn_that_cannot_come_is_a_fault(body, message, mode):
    with pytest.raises(KernelFaultError, match=message) as caught:
        run(body, "hd7970", np.full(128, 2, np.uint32), mode=mode)
    assert caught.value.diagnostics[0].line == 3


def test_a_checkpoint_keeps_the_line_and_every_cycle_has_a_cause():
    result = run(f"{DAWDLE} out[gds_ordered_append(0, true)] = i;", "hd7970", np.ones(3072, np.uint32))
    whole, workload = result.simulation, result.prepared.workload
    assert sum(result.stalls.values()) == whole.activity().count("simd", "wave_cycles").sum()
    leader, follower = Simulation(workload), Simulation(workload)
    advance_to(leader, whole.cycle * 3 // 4)
    follower.restore(leader.checkpoint())
    del leader
    assert follower.run().cycle == whole.cycle
    assert np.array_equal(follower.buffer(next(iter(workload.buffers))), np.arange(3072))


def test_the_models_keys_set_the_time():
    def cycles(**keys):
        overrides = {f"lds.{key}": value for key, value in keys.items()}
        x = np.ones(64 * 100, np.uint32)
        return run("out[i] = gds_ordered_append(0, true);", "hd5870", x, 64, overrides=overrides).cycles

    assert cycles(gds_ordered_cycles=200) - cycles(gds_ordered_cycles=100) == pytest.approx(
        100 * 100, rel=0.02
    )
    assert cycles(gds_latency=2025) - cycles(gds_latency=1025) == pytest.approx(1000, rel=0.05)
