"""When findings are measured, what they leave out, and what the report says besides."""

import pickle

import numpy as np
import pytest

import explorer
from explorer.analysis.findings import bench
from explorer.cli import main

F32 = np.float32
ID = "int i = blockIdx.x * 256 + threadIdx.x;"
STRIDED = f"__global__ void k(float *y, const float *x, int n) {{ {ID} y[i] = x[i * n]; }}"


def run(text, gpu, items, *args, **more):
    source = explorer.Source(text, language="hip")
    return explorer.run(source, gpu, global_size=items, local_size=256, args=list(args), **more)


def kinds(result):
    return [each.kind for each in result.findings]


@pytest.fixture
def trials(monkeypatch):
    """How many groups each simulation of the bench was given."""
    started, simulation = [], bench.Simulation

    def counting(workload, **settings):
        dispatch = workload.dispatches[0]
        started.append(len(dispatch.sample) or dispatch.groups)
        return simulation(workload, **settings)

    monkeypatch.setattr(bench, "Simulation", counting)
    return started


def test_nothing_is_measured_until_findings_are_asked_for_and_then_once(trials):
    result = run(STRIDED, "hd7970", 1 << 15, np.zeros(1 << 15, F32), np.ones(17 << 15, F32), 17)
    assert result.headline.text and result.closeness and not result.hazards
    assert (result.suspects[0].kind, result.suspects[0].saving) == ("uncoalesced access", None)
    assert not trials
    assert result.findings[0].saving > 0.5
    count = len(trials)
    assert pickle.loads(pickle.dumps(result)).findings == result.findings
    assert len(trials) == count > 0


def test_a_long_run_is_measured_on_a_sample(trials, monkeypatch):
    monkeypatch.setattr(bench, "SAMPLE_EFFORT", 50_000)
    text = """__global__ void k(float *y) {
        int i = blockIdx.x * 256 + threadIdx.x;
        float v = i;
        for (int t = 0; t < 16; t++) v = v * FACTOR + 1;
        y[i] = v;
    }"""
    result, mended = (
        run(text.replace("FACTOR", factor), "hd7970", 1 << 20, np.zeros(1 << 20, F32))
        for factor in ("0.99", "0.99f")
    )
    (finding,) = result.findings
    assert max(trials) <= 4096 / 4
    assert finding.saving == pytest.approx(1 - mended.cycles / result.cycles, rel=1 / 3)


def test_findings_are_ranked_by_saving():
    text = """__global__ void k(float *y, const float *near, const float *far) {
        int i = blockIdx.x * 256 + threadIdx.x;
        float a = near[i * 5 % 8192];
        float b = far[i * 33 % 8192];
        for (int t = 0; t < 96; t++) a = a * 0.99 + b;
        y[i] = a;
    }"""
    result = run(text, "hd7970", 1 << 12, np.zeros(1 << 12, F32), np.ones(8192, F32), np.ones(8192, F32))
    savings = [each.saving for each in result.findings if each.saving is not None]
    assert len(savings) > 1 and savings == sorted(savings, reverse=True) and savings[-1] >= 0.05


@pytest.mark.parametrize("items", [1 << 14, 1 << 16])
def test_atomics_on_one_address_are_blamed_and_more_of_them_not_advised(items):
    text = f"__global__ void k(int *c, int mask) {{ {ID} atomicAdd(&c[i & mask], 1); }}"
    one, spread = (run(text, "mi100", items, np.zeros(items, np.int32), mask) for mask in (0, items - 1))
    assert kinds(one) == [each.kind for each in one.suspects] == ["contended atomics"]
    assert one.findings[0].saving == pytest.approx(1 - spread.cycles / one.cycles, rel=1 / 3)
    assert "contended atomics" not in kinds(spread)


@pytest.mark.parametrize("groups", [16, 128])
def test_a_contended_sum_is_never_told_to_launch_more(groups):
    text = """__global__ void k(float *y, const float *x, int n) {
        float sum = 0;
        for (int i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256) sum += x[i];
        for (int apart = 32; apart; apart /= 2) sum += __shfl_xor(sum, apart);
        if (threadIdx.x % 64 == 0) atomicAdd(y, sum);
    }"""
    result = run(text, "mi100", groups * 256, np.zeros(1, F32), np.ones(1 << 17, F32), 1 << 17)
    assert "compare-and-swap loop" in kinds(result) and "too few groups" not in kinds(result)


def test_conflicts_that_hide_behind_loads_are_called_harmless():
    text = f"""__global__ void k(float *y, const float *x, int stride, int passes) {{
        __shared__ float tile[2048];
        {ID}
        for (int j = threadIdx.x; j < 2048; j += 256) tile[j] = j;
        __syncthreads();
        float sum = 0;
        for (int r = 0; r < passes; r++)
            sum += x[r * gridDim.x * 256 + i] * tile[(threadIdx.x * stride + r) & 2047];
        y[i] = sum;
    }}"""
    items = 120 * 1024
    free, clashing = (
        run(text, "mi100", items, np.zeros(items, F32), np.ones(items * 32, F32), stride, 32)
        for stride in (1, 8)
    )
    assert clashing.cycles < 1.05 * free.cycles
    assert "bank conflicts" not in kinds(clashing)
    assert [(each.kind, each.line) for each in clashing.review().harmless] == [("bank conflicts", 8)]


@pytest.mark.parametrize("gpu", ["mi100", "rx7900xtx"])
@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("float v = x[i]; for (int k = 0; k < 16; k++) v = v * 0.99 + 0.01; y[i] = v;", "double precision"),
        ("float v = x[i]; for (int k = 0; k < 16; k++) v = v * 0.99f + 0.01f; y[i] = v;", None),
        ("atomicAdd((int *)y + (x[i] > 0.5f), 1);", "contended atomics"),
        (
            "for (int k = 0; k < 4; k++) ((char *)y)[i + (k << 18)] = ((char *)x)[i + (k << 18)];",
            "narrow accesses",
        ),
        ("y[0] += x[i];", "hazard"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*race")
def test_a_textbook_fault_comes_first(gpu, body, kind):
    x = np.random.default_rng(0).random(1 << 18, F32)
    result = run(f"__global__ void k(float *y, const float *x) {{ {ID} {body} }}", gpu, 1 << 18, 0 * x, x)
    assert kinds(result)[:1] == [kind] * bool(kind)


SOFTMAX = """__global__ void k(float *y, const float *x, int columns) {
    int id = blockIdx.x * 256 + threadIdx.x, row = id / warpSize * columns, lane = id % warpSize;
    float top = 0, sum = 0;
    for (int c = lane; c < columns; c += warpSize) top = fmaxf(top, x[row + c]);
    for (int c = lane; c < columns; c += warpSize) sum += __expf(x[row + c] - top);
    for (int c = lane; c < columns; c += warpSize) y[row + c] = __expf(x[row + c] - top) / sum;
}"""


@pytest.mark.parametrize(("gpu", "lanes"), [("mi100", 64), ("rx7900xtx", 32)])
def test_a_softmax_of_three_passes_loads_again_and_one_value_at_a_time(gpu, lanes):
    x = np.ones((2048, 1024), F32)
    found = {each.kind: each for each in run(SOFTMAX, gpu, 2048 * lanes, 0 * x, x, 1024).findings}
    assert "lines 4, 5 and 6 read 24 MiB" in found["repeated loads"].text
    # On RDNA the first loop's counter shares a dual-issue pair with a use of the loaded value.
    assert "lines 4, 5 and 6" in found["few loads in flight"].text


def test_registers_that_are_only_reserved_are_named_so(tmp_path, capsys):
    def report(bounds):
        body = f"""__shared__ float t[512]; {ID}
            t[2 * threadIdx.x] = x[i]; __syncthreads(); y[i] = t[510 - 2 * threadIdx.x];"""
        (tmp_path / "k.hip").write_text(f"__global__ {bounds} void k(float *y, const float *x) {{ {body} }}")
        assert main(["run", str(tmp_path / "k.hip"), "--gpu", "mi100"]) == 0
        return " ".join(capsys.readouterr().out.split())

    plain = report("")
    assert "only reserved: the code uses 5" in plain and "__launch_bounds__" in plain
    assert "reserved" not in report("__launch_bounds__(256)")


@pytest.mark.filterwarnings("ignore:No launch was given")
def test_a_guessed_launch_says_so_and_gets_no_advice_about_its_sizes():
    text = "__global__ void k(float *y) { y[threadIdx.x] = threadIdx.x; }"
    guessed = explorer.run(explorer.Source(text, language="hip"), "hd7970")
    dispatch = guessed.prepared.workload.dispatches[0]
    told = run(text, "hd7970", dispatch.global_size, np.zeros(1024, F32))
    assert "on a guessed launch" in guessed.headline.text and "guessed" not in told.headline.text
    assert "too few groups" in kinds(told) and not guessed.findings


def test_a_clean_run_says_how_close_it_is_to_its_bound(capsys):
    result = explorer.run("saxpy", "hd7970", parameters={"n": 1 << 20})
    assert not result.findings
    # It reads two vectors and writes one, at no more than the card's 264 GB/s.
    least = 3 * 4 * (1 << 20) / 264e9 / result.seconds
    share = int(result.closeness.removeprefix("The run is at ").partition("%")[0]) / 100
    assert least - 0.05 <= share <= 1 and "memory channels" in result.closeness
    main(["run", "saxpy", "--gpu", "hd7970", "--set", f"n={1 << 20}"])
    printed = " ".join(capsys.readouterr().out.split())
    assert f"Nothing stands out. {result.closeness}" in printed
    assert "of 3,789 GFLOP/s" in printed


def test_flop_rates_and_the_instruction_mix():
    text = f"__global__ void k(float *y, double *z) {{ {ID} y[i] = fmaf(y[i], y[i], 3); z[i] += 3; }}"
    result = run(text, "mi100", 1024, np.zeros(1024, F32), np.zeros(1024))
    assert result.flop_rates == pytest.approx({"fp32": 2048 / result.seconds, "fp64": 1024 / result.seconds})
    mix = result.instruction_mix
    assert [mix[kind] for kind in ("FP32", "FP64", "load", "store")] == [16, 16, 32, 32]
    assert sum(mix.values()) == result.instructions
