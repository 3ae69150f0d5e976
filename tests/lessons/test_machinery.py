"""Repeats, queues, indirect dispatches, placements, surfaces and the GDS, as a user's experiment has them."""

from dataclasses import replace

import numpy as np
import pytest

import explorer
from explorer.errors import ExplorerError, InputError
from explorer.experiment import open_experiment, save_experiment

KERNELS = """
__kernel void append(__global uint *data, uint digit) {
    data[get_global_id(0)] = 10 * data[get_global_id(0)] + digit;
}
__kernel void ask(__global uint *counts, uint groups) { counts[1] = groups; }
"""


@pytest.fixture
def write(tmp_path):
    def make(*dispatches, data=""):
        (tmp_path / "k.cl").write_text(KERNELS)
        text = f'source = "k.cl"\n[parameters]\nn = 2\n[buffers]\ndata = {{ count = 256{data} }}\n'
        text += 'counts = { type = "uint", values = [9, 0, 1, 1] }\nreal = { type = "float", count = 3 }\n'
        for each in dispatches:
            usual = {"kernel": '"append"', "global_size": "256", "local_size": "64", "args": '["data", 1]'}
            text += "[[dispatch]]\n" + "".join(f"{key} = {value}\n" for key, value in (usual | each).items())
        (tmp_path / "e.toml").write_text(text)
        return tmp_path / "e.toml"

    return make


def test_a_loop_of_dispatches_counts_its_iterations(write):
    path = write(
        {"repeat": '"n + 1"', "with_next": 1, "args": '["data", "iteration + 1"]'},
        {"args": '["data", "iteration + 7"]'},
        {"repeat": 0},
        {"args": '["data", "iteration"]'},
    )
    result = explorer.run(path)
    assert (result.outputs["data"] == 1728390).all()
    assert result.prepared.launches == (0, 1, 0, 1, 0, 1, 3)
    assert result.prepared.first_dispatch(2) is None


def test_an_indirect_dispatch_reads_what_an_earlier_one_wrote(write):
    ask = {"kernel": '"ask"', "global_size": 1, "local_size": 1, "args": '["counts", 3]'}
    result = explorer.run(write(ask, {"indirect": '"counts"', "indirect_offset": 4}))
    assert np.array_equal(result.outputs["data"], np.arange(256) < 192)


def test_every_key_survives_saving(write, tmp_path):
    keys = {"repeat": '"n"', "with_next": 1, "queue": '"iteration"', "barrier": "false"}
    path = write(
        keys, {"indirect": '"counts"', "indirect_offset": 4}, data=', placement = "peer", surface = true'
    )
    before = open_experiment(path)
    save_experiment(before, tmp_path / "saved.toml")
    assert replace(open_experiment(tmp_path / "saved.toml"), path=before.path) == before


@pytest.mark.parametrize(
    ("dispatches", "data", "message"),
    [
        ([{"repeat": -1}], "", "repeat: -1 is less than 0"),
        ([{"repeat": 0}], "", "nothing to run"),
        ([{"repeat": '"1 << 40"'}], "", "limit of 2,000 dispatches"),
        ([{"with_next": 1}], "", "but 0 follow"),
        ([{"with_next": 1}, {"repeat": 2}], "", "dispatch 2 is inside this loop"),
        ([{"repeat": 9, "queue": '"iteration"'}], "", "iteration 8: queue: .* no queue 8"),
        ([{"barrier": 1}], "", "barrier must be true or false"),
        ([{"indirect": '"count"'}], "", "Did you mean 'counts'"),
        ([{"indirect": '"real"'}], "", "real holds float"),
        ([{"indirect": '"counts"', "indirect_offset": 8}], "", "too few for three"),
        ([{"indirect": '"counts"', "indirect_offset": 2}], "", "not a multiple of 4"),
        ([{"indirect_offset": 4}], "", "goes with indirect"),
        ([{}], ', placement = "hots"', "Did you mean 'host'"),
        ([{}], ", surface = true", "a surface needs shape"),
        ([{}], ', fill = "iteration"', "'iteration' is not defined"),
    ],
)
def test_bad_keys_are_refused(write, dispatches, data, message):
    with pytest.raises(InputError, match=message):
        explorer.run(write(*dispatches, data=data))


def run_gds(body, gpu):
    text = f"__kernel void k(__global uint *out) {{ uint i = get_global_id(0); {body} }}"
    out = np.zeros(64, np.uint32)
    options = ["-mwavefrontsize64"] * (gpu == "rx7900xtx")
    return explorer.run(
        explorer.Source(text), gpu, global_size=64, local_size=64, args=[out], options=options
    ).outputs[0]


@pytest.mark.parametrize("gpu", ["hd5870", "hd7970", "mi100", "rx7900xtx"])
def test_consume_undoes_append(gpu):
    out = run_gds("gds_append(3); gds_append(4); gds_append(4); if (i % 2) out[i] = gds_consume(4);", gpu)
    assert np.array_equal(out[1::2], 128 - np.arange(32))


@pytest.mark.parametrize("gpu", ["hd5870", "hd7970", "mi100"])
def test_gds_atomics(gpu):
    body = """gds_xchg(i, 1000); gds_add(i, 3 * i); gds_sub(i, 7); gds_max(i, 1020); gds_min(i, 1150);
              gds_or(i, 1); gds_xor(i, 6); gds_and(i, 0x7f7); out[i] = gds_add(i, 0);"""
    assert np.array_equal(
        run_gds(body, gpu), ((np.clip(993 + 3 * np.arange(64), 1020, 1150) | 1) ^ 6) & 0x7F7
    )


def test_gds_atomics_are_refused_where_llvm_would_crash():
    with pytest.raises(ExplorerError, match="no GDS atomics for RDNA"):
        run_gds("out[i] = gds_add(0, 1);", "rx7900xtx")
