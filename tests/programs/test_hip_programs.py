"""Whole HIP and CUDA programs under `gpu-explorer exec`."""

import json
import os
import re
import shutil
import signal
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest

import explorer
from explorer.errors import InputError, KernelFaultError
from explorer.programs.launches import Choice

RUNTIME = Path(__file__).with_name("runtime.hip")


def written(folder, **texts):
    paths = [folder / name.replace("_", ".") for name in texts]
    for path, text in zip(paths, texts.values(), strict=True):
        path.write_text(text)
    return paths


@pytest.fixture(scope="module")
def tour(execute, tmp_path_factory):
    folder = tmp_path_factory.mktemp("capture")
    return execute("--gpu", "mi100", RUNTIME, "--capture", folder), folder


def test_every_part_of_the_runtime_passes_the_programs_own_checks(tour):
    ran, _ = tour
    assert (ran.returncode, ran.stdout.splitlines()[-1]) == (0, "passed"), ran.stdout + ran.stderr
    # AMD's figures: 120 CUs, waves of 64, and 64 KiB of LDS, which holds four blocks of 16 KiB.
    assert "Instinct MI100: 120 multiprocessors, warps of 64, 4 blocks, hipErrorNotReady" in ran.stdout
    assert "before\nfrom the kernel\nafter" in ran.stdout
    assert "rand 1804289383\n" in ran.stdout  # as with glibc
    assert "4,000 bytes from byte 4 do not fit the destination" in ran.stderr
    assert re.search(r"1 +add +4 +256 +1 +[\d.]+ µs +launch-bound +Too few groups, line \d+", ran.stderr)


@pytest.mark.parametrize(("gpu", "device"), [("rx7900xtx", "48 multiprocessors, warps of 32, 8 blocks")])
def test_it_passes_under_cudas_names_too(execute, tmp_path, gpu, device):
    text = RUNTIME.read_text().replace("hip/hip_", "cuda_").replace("hipDeviceProp_t", "cudaDeviceProp")
    ran = execute("--gpu", gpu, *written(tmp_path, runtime_cu=text.replace("hip", "cuda")))
    assert (ran.returncode, ran.stdout.splitlines()[-1]) == (0, "passed"), ran.stdout + ran.stderr
    assert f"{device}, cudaErrorNotReady" in ran.stdout and "cudaFree failed" in ran.stderr


def test_events_report_the_launchs_simulated_time(tour):
    ran, folder = tour
    last = json.loads((folder / "launches.json").read_text())[-1]
    assert float(re.search(r"after (\S+) ms", ran.stdout)[1]) == pytest.approx(
        1000 * last["seconds"], rel=1e-5
    )


@pytest.mark.filterwarnings("ignore")
def test_captured_launches_give_what_they_gave_in_the_program(tour):
    results = [explorer.run(path) for path in sorted(tour[1].glob("*.toml"))]
    add, reverse, rows, count, walk, twice, closure, small = results
    given = add.outputs["in"]
    assert np.array_equal(add.outputs["out"][8:], np.resize([1, 10, 20, 4], 992) - given[:992])
    assert np.array_equal(reverse.outputs["data"][:64], given[63::-1])
    assert rows.outputs["picture"][[0, 256, 516]].tolist() == [7, 8, 9]
    assert (count.symbols["total"], count.symbols["visits"], walk.outputs["sum"]) == (64, 70, 42)
    assert (twice.outputs["view.data"] == 7).all() and (closure.outputs["view.data"] == 8.5).all()
    assert small.printed == "from the kernel\n" and add.checks and all(each.passed for each in add.checks)
    # What one launch reads and the next does too is stored once.
    assert add.prepared.experiment.buffers["in"].file == reverse.prepared.experiment.buffers["data"].file


def test_several_files_with_arguments_input_and_status_and_a_bounded_choice(execute, tmp_path):
    (tmp_path / "my headers").mkdir()
    (tmp_path / "my headers" / "fill.cuh").write_text(
        "template <int N> __global__ void fill(int *a) { *a += N; }"
    )
    files = written(
        tmp_path,
        main_cpp="""#include <stdio.h>
            int work(int); extern "C" int half(int);
            int main(int, char **words) {
                int n;
                scanf("%d", &n), printf("%s %d\\n", words[1], work(n));
                return half(6);
            }
        """,
        work_cu="""#include <vector>
            #include "fill.cuh"
            int work(int n) {
                std::vector<int> host(150000, 1);
                int *a; cudaMalloc(&a, 600000); cudaMemcpy(a, host.data(), 600000, cudaMemcpyHostToDevice);
                while (n--) fill<STEP><<<1, 1>>>(a);
                cudaMemcpy(&n, a, 4, cudaMemcpyDeviceToHost);
                return n;
            }
        """,
        half_c="int half(int new) { return new / 2; }",
    )
    options = [
        "-I",
        "my headers",
        "-DSTEP=10",
        "--only",
        "2-3,scan",
        "--capture",
        "out",
        "--capture-limit",
        1,
    ]
    ran = execute(*options, *files, "--", "input.c", given="5", cwd=tmp_path)
    assert (ran.returncode, ran.stdout) == (3, "input.c 51\n"), ran.stderr
    assert re.search(r"1 +fill<10> +1 +1 +3 +untimed\n2 +fill<10> +1 +1 +2 +[\d.]+ µs", ran.stderr)
    assert "--only scan fitted no launch" in ran.stderr and "would pass 1 MiB" in ran.stderr
    [captured] = (tmp_path / "out").glob("*.toml")
    assert explorer.run(captured).outputs["a"][0] == 21


def test_a_fault_is_the_next_calls_error_and_can_be_opened(execute, tmp_path):
    text = """__global__ void poke(int *a, int i) { a[i] = 1; }
        int main() {
            int *a, host[1];
            cudaMalloc(&a, 40);
            poke<<<1, 1>>>(a, 10);
            printf("%s %d\\n", cudaGetErrorName(cudaDeviceSynchronize()), cudaFree(a));
            cudaDeviceReset(), cudaGetLastError();
            poke<<<1, 1>>>(host, 0);
            cudaDeviceReset();
            printf("%d\\n", cudaMalloc(&a, 40));
            return a[2];
        }
    """
    ran = execute(*written(tmp_path, poke_cu=text), "--capture", tmp_path / "out")
    assert (ran.returncode, ran.stdout) == (128 + signal.SIGSEGV, "cudaErrorIllegalAddress 700\n0\n")
    for words in ("poke.cu:1", "index 10 of buffer 'a'", "Is it a host pointer", "host code touched byte 8"):
        assert words in ran.stderr
    with pytest.raises(KernelFaultError, match="index 10 of buffer 'a'"):
        explorer.run(tmp_path / "out" / "0001-poke.toml")


def test_the_sanitiser_follows_partial_copies(execute, tmp_path):
    text = """__global__ void first(int *a) { a[2] = a[0]; }
        __global__ void second(int *a) { a[2] = a[1]; }
        int main() { int *a; hipMalloc(&a, 12); hipMemset(a, 0, 4); first<<<1, 1>>>(a); second<<<1, 1>>>(a); }
    """
    ran = execute("--gpu", "mi100", "--sanitize", "--strict", *written(tmp_path, stale_hip=text))
    assert ran.returncode == 1 and "stale.hip:2" in ran.stderr and "stale.hip:1" not in ran.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("int main() {\n cudaGraph_t graph; }", "bad.cu:2:2: error: 'cudaGraph_t' is not supported"),
        ("void solve(int); int main() { solve(1); }", "'solve(int)' is used, but not defined"),
        ("int helper() { return 1; }", "there is no main()"),
        ("#include <cublas_v2.h>\nint main() {}", "library"),
    ],
)
def test_a_program_that_cannot_be_built_says_why(execute, tmp_path, text, message):
    ran = execute(*written(tmp_path, bad_cu=text))
    assert ran.returncode == 1 and message in ran.stderr


def has_ended(process, seconds=20):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            if Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] == "Z":
                return True
        except OSError:
            return True
        time.sleep(0.05)
    return False


@pytest.mark.parametrize(
    ("victim", "how", "message"),
    [
        ("simulator", signal.SIGKILL, "the simulator has ended"),
        ("simulator", signal.SIGTERM, "interrupted"),
        ("program", signal.SIGKILL, "ended by a signal: Killed"),
    ],
)
def test_neither_side_outlives_the_other(start, tmp_path, victim, how, message):
    text = """#include <unistd.h>
        __global__ void spin(volatile int *flag) { while (!*flag) {} }
        int main() {
            int *flag, child = fork();
            printf("%d %d\\n", !child, getpid());
            hipMalloc(&flag, 4);
            if (child) spin<<<1, 1>>>(flag);
            for (;;) pause();
        }
    """
    environment = os.environ | {"TMPDIR": tempfile.mkdtemp()}  # a killed simulator cannot tidy up
    with start("--max-cycles", 10**15, *written(tmp_path, spin_hip=text), env=environment) as simulator:
        parent, child = (
            int(line.split()[1]) for line in sorted(simulator.stdout.readline() for _ in range(2))
        )
        os.kill(simulator.pid if victim == "simulator" else parent, how)
        errors = simulator.communicate(timeout=60)[1]
    shutil.rmtree(environment["TMPDIR"])
    assert message in errors and has_ended(parent) and has_ended(child)


def test_launches_are_chosen_by_number_range_and_name():
    choice = Choice(["2,gemm<float, 16>", "5-", "scan*"])
    names = ["a", "a", "gemm<float, 8>", "blas::scan_rows<4>", "a"]
    assert [choice.takes(number, name) for number, name in enumerate(names, 1)] == [0, 1, 0, 1, 1]
    assert list(choice.unused) == ["gemm<float, 16>"] and choice.takes(1, "gemm<float, 16>")
    for word in ("0", "5-3", "-1", ""):
        with pytest.raises(InputError, match="--only"):
            Choice([word])
