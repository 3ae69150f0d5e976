"""A real Dask cluster, which the test starts on loopback."""

import os
import shutil
import signal

import numpy as np
import pytest
from distributed import LocalCluster

from explorer.experiment import open_experiment
from explorer.sweeping import make_plan, run_sweep
from explorer.sweeping.parcel import Parcel


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "work"
    (folder / "headers").mkdir(parents=True)
    (folder / "headers" / "factor.h").write_text("#define FACTOR 3\n")
    (folder / "own.h").write_text('#include "factor.h"\n')
    (folder / "k.cl").write_text(
        '#include "own.h"\n'
        "__kernel void k(__global int *x) { int i = get_global_id(0);"
        "for (int n = x[i]; n--;) x[i] += FACTOR; }"
    )
    np.save(folder / "x.npy", np.arange(4096, dtype=np.int32) % 50)
    np.save(folder / "right.npy", np.arange(4096, dtype=np.int32) % 50 * 4)
    (folder / "k.toml").write_text(
        'source = "k.cl"\noptions = ["-Iheaders"]\n[buffers]\nx = { file = "x.npy" }\n'
        '[[dispatch]]\nglobal_size = [4096]\nargs = ["x"]\n[expect]\nx = { file = "right.npy" }\n'
    )
    return folder


def test_a_cluster_that_loses_a_worker_and_shares_no_files_gives_the_local_table(folder):
    vary = {"local_size": [64, 100, 256], "l2.latency": [100, 200, 300]}
    plan = make_plan(open_experiment(folder / "k.toml"), None, vary)
    local = run_sweep(plan)
    assert [row["local_size"] for row in local.failures] == [100] * 3
    killed = []

    def remove_the_files(share, text):
        shutil.rmtree(folder, ignore_errors=True)

    def kill_a_worker(table):
        if not killed:
            busiest = max(cluster.scheduler.workers.values(), key=lambda worker: len(worker.processing))
            killed.append(len(busiest.processing))
            os.kill(busiest.pid, getattr(signal, "SIGKILL", signal.SIGTERM))

    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        remote = run_sweep(
            plan, scheduler=cluster.scheduler_address, on_progress=remove_the_files, on_table=kill_a_worker
        )
    assert killed[0] > 0
    assert remote.to_csv() == local.to_csv()


def test_a_file_that_a_kernel_may_not_include_is_not_sent(folder):
    (folder.parent / "private.txt").write_text("secret")
    (folder / "own.h").write_text('#include "../private.txt"\n')
    parcel = Parcel(make_plan(open_experiment(folder / "k.toml"), None, {"gpu": ["mi100"]}))
    assert {path.name for path in parcel.files} == {"k.toml", "own.h", "x.npy", "right.npy"}
