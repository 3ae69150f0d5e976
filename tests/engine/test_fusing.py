"""Hot arithmetic gets machine code of its own, which changes no output and no cycle."""

import numpy as np
import pytest

import explorer
from explorer.engine import Simulation, fusing
from explorer.engine.setup.linking import Module
from explorer.experiment import open_experiment, prepare
from tests.isa import harness
from tests.languages.random_programs import CONFIGURATIONS, Writer, from_pocl, launches


@pytest.fixture
def all_fused(monkeypatch):
    """Every program is compiled as it is loaded. Gives the micro-ops that were, for each."""
    load, counts = Module._load, []

    def load_and_fuse(module, program):
        loaded = load(module, program)
        stretches = fusing.Stretches(loaded)
        stretches.warm(np.full(len(stretches.pcs), fusing.HOT_EXECUTIONS))
        while stretches.compile_some():
            pass
        stretches.install(loaded.micro_code)
        counts.append(loaded.micro_code["fused_ops"].sum())
        return loaded

    monkeypatch.setattr(fusing, "_known", {})
    monkeypatch.setattr(Module, "_load", load_and_fuse)
    return counts


def fused_ops(simulation):
    program = simulation.workload.dispatches[0].program
    return simulation.batch.module.load(program).micro_code["fused_ops"].sum()


@pytest.mark.parametrize("configuration", CONFIGURATIONS[::2], ids=" ".join)
def test_a_random_program_agrees_with_pocl(all_fused, configuration):
    texts = {3: Writer(3, depth=1).program()}
    output = launches(texts)[3].on(*configuration, mode="functional")[1]
    np.testing.assert_array_equal(output, from_pocl(texts)[3])
    assert min(all_fused) > 50


def test_a_hot_loop_is_compiled_in_mid_run_and_takes_the_same_cycles(gpu, monkeypatch):
    workload = prepare(open_experiment("mandelbrot"), gpu).workload
    monkeypatch.setattr(fusing, "_known", {})
    monkeypatch.setattr(fusing, "HOT_EXECUTIONS", 1 << 60)
    interpreted = Simulation(workload).run()
    monkeypatch.setattr(fusing, "HOT_EXECUTIONS", 1000)
    compiled = Simulation(workload).run()
    assert fused_ops(interpreted) == 0 < fused_ops(compiled)
    assert compiled.cycle == interpreted.cycle
    np.testing.assert_array_equal(compiled.buffer("steps"), interpreted.buffer("steps"))
    np.testing.assert_array_equal(compiled.activity().values, interpreted.activity().values)


def test_a_small_run_compiles_nothing(small_sgemm, monkeypatch):
    monkeypatch.setattr(fusing, "_known", {})
    assert fused_ops(small_sgemm().run()) == 0


def test_denormals_are_flushed_after_every_product(all_fused):
    """The HD 7970 flushes them, so what was too small stays 0 when it is scaled back."""
    source = explorer.Source(
        """#pragma OPENCL FP_CONTRACT OFF
        __kernel void k(__global float *x, float down, float up) {
            int i = get_global_id(0);
            x[i] = x[i] * down * up + x[i + 64] * up;
        }""",
        language="opencl",
    )
    x = np.float32([*np.ldexp(1.0, -np.arange(64)), *[1e-40] * 64])
    result = explorer.run(source, "hd7970", global_size=64, local_size=64, args=[x, 2.0**-100, 2.0**100])
    np.testing.assert_array_equal(result.outputs["x"][:64], np.where(np.arange(64) <= 26, x[:64], 0))
    assert all_fused[0]


def test_a_change_of_mode_is_followed(all_fused):
    tiny = np.full(64, 1e-40, np.float32)
    twice = "v_add_f32 v2, v0, v0\nv_add_f32 v2, v2, v2"
    flushing = f"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 0\n{twice}"
    keeping = f"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 3\n{twice}"
    harness.check("mi100", {flushing: {"v2": np.zeros_like(tiny)}, keeping: {"v2": 4 * tiny}}, v0=tiny)
    assert all_fused[0]


def test_a_call_finds_its_address(all_fused):
    """It is in a temporary, which other instructions leave in the host's registers."""
    a = np.arange(5, dtype=np.uint32)
    code = """s_branch 1f
      triple: v_mul_u32_u24 v8, 3, v0
              s_setpc_b64 s[30:31]
           1: s_getpc_b64 s[4:5]
              s_add_u32 s4, s4, triple@rel32@lo+4
              s_addc_u32 s5, s5, triple@rel32@hi+12
              s_swappc_b64 s[30:31], s[4:5]"""
    harness.check("mi100", {code: 3 * a}, v0=a)
    assert all_fused[0]
