"""Data of the wrong layout, sizes at a limit, many dispatch tables, and results that cross processes."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

import explorer
from explorer.experiment import open_experiment
from explorer.hardware import MAIN_GPUS

TRIPLES = [[1.0, 2, 3], [10, 20, 30], [100, 200, 300], [1000, 2000, 3000]]
SUM = "kernel void k(global const %s *p, global float *o) { int i = get_global_id(0); o[i] = %s; }"
SUM_OF_THREE = "typedef float3 point;" + SUM % ("point", "p[i].x + p[i].y + p[i].z")
RECORDS = "typedef struct { int tag; float4 v; } P;" + SUM % ("P", "p[i].tag")
HIP = "__global__ void k(const float3 *p, float *o) { o[threadIdx.x] = p[threadIdx.x].z; }"


def run(text, data, items=2):
    return explorer.run(explorer.Source(text), "mi100", global_size=items, args=[data, np.zeros(items, "f4")])


def test_a_list_of_triples_is_padded_for_opencl_and_not_for_hip():
    assert run(SUM_OF_THREE, TRIPLES, 4).outputs["o"].tolist() == [6, 60, 600, 6000]
    assert run(HIP, TRIPLES, 4).outputs["o"].tolist() == [3, 30, 300, 3000]


@pytest.mark.parametrize(
    "contents", [f"values = {TRIPLES}", 'file = "p.csv"', 'file = "p.npy", type = "float3"']
)
def test_an_experiments_triples_are_padded_too(contents, tmp_path):
    np.savetxt(tmp_path / "p.csv", TRIPLES, delimiter=",")
    np.save(tmp_path / "p.npy", TRIPLES)
    (tmp_path / "k.cl").write_text(SUM_OF_THREE)
    (tmp_path / "e.toml").write_text(
        f'source = "k.cl"\n[buffers]\np = {{ {contents} }}\no = {{ count = 4 }}\n'
        '[[dispatch]]\nglobal_size = [4]\nargs = ["p", "o"]\n'
    )
    assert explorer.run(tmp_path / "e.toml").outputs["o"].tolist() == [6, 60, 600, 6000]


@pytest.mark.parametrize(
    ("text", "data", "words"),
    [
        (SUM_OF_THREE, np.zeros((4, 3), "f4"), "16 bytes.* rows has 12 bytes"),
        (SUM_OF_THREE, np.zeros((2, 4, 3), "f4"), "rows has 12 bytes"),
        (SUM_OF_THREE, np.zeros(9, "f4"), "whole array has 36 bytes"),
        (HIP, np.zeros((3, 4), "f4"), "12 bytes.* rows has 16 bytes"),
        (RECORDS, np.zeros(8, [("tag", "i4"), ("v", "f4", 4)]), "32 bytes.* records has 20 bytes"),
        (RECORDS, np.zeros(8, [("tag", "i4", 8), ("v", "f8", 4)]), "records has 64 bytes"),
    ],
)
def test_rows_or_records_of_the_wrong_size_get_a_warning(text, data, words):
    with pytest.warns(UserWarning, match=words):
        run(text, data)


@pytest.mark.parametrize("shape", [(8,), (2, 4), (2, 8), (2, 2, 2), (8, 1)])
def test_arrays_that_fit_get_none(shape):
    assert not run(SUM_OF_THREE, np.zeros(shape, "f4")).warnings


def test_an_address_may_point_into_a_buffer_of_any_size():
    device = explorer.Device("mi100")
    points, sums = device.buffer(np.arange(9, dtype="f4")), device.buffer(np.zeros(2, "f4"))
    program = device.compile(explorer.Source(SUM_OF_THREE))
    assert not device.launch(program, global_size=2, args=[points.address, sums]).warnings
    assert sums.read().tolist() == [3, 15]


def test_a_size_just_past_a_limit_gets_the_digits_that_show_it(tmp_path):
    (tmp_path / "e.toml").write_text(
        'source = { language = "opencl", text = "kernel void k(global char *x) {}" }\n'
        '[buffers]\nx = { type = "char", count = "2 GiB + 1" }\n'
        '[[dispatch]]\nglobal_size = [1]\nargs = ["x"]\n'
    )
    with pytest.raises(
        explorer.ExplorerError, match="2,147,483,649 B is more than the limit of 2,147,483,648 B"
    ):
        explorer.run(tmp_path / "e.toml")
    with pytest.raises(explorer.ExplorerError, match=r"65,537 B of LDS.* allows 65,536 B"):
        source = explorer.Source("kernel void k(local char *x) {}")
        explorer.run(source, "mi100", global_size=1, args=[explorer.Local(65537)])


@pytest.mark.parametrize("gpu", MAIN_GPUS[:2])
def test_two_thousand_tables_run_and_take_as_long_as_a_repeat(gpu, tmp_path):
    head = (
        'source = { language = "opencl", text = "kernel void k(global int *x) { x[get_global_id(0)]++; }" }\n'
    )
    head += "[buffers]\nx = { count = 64 }\n"
    one = '[[dispatch]]\nglobal_size = [64]\nargs = ["x"]\n'
    (tmp_path / "tables.toml").write_text(head + 2000 * one)
    (tmp_path / "repeat.toml").write_text(head + one + "repeat = 2000\n")
    tables, repeat = (explorer.run(tmp_path / name, gpu) for name in ("tables.toml", "repeat.toml"))
    assert tables.cycles == repeat.cycles and (tables.outputs["x"] == 2000).all()


@pytest.mark.parametrize("mode", ["timed", "functional", "estimate"])
@pytest.mark.parametrize("gpu", ["hd5870", "rx7900xtx"])
def test_a_result_pickles_before_and_after_its_fields_are_read(gpu, mode):
    result = explorer.run("reduction", gpu, parameters={"n": 4096}, mode=mode)
    fresh = pickle.loads(pickle.dumps(result))
    fields = result.as_dict()
    for copy in (fresh, pickle.loads(pickle.dumps(result))):
        assert copy.as_dict() == fields and copy.listing == result.listing
        assert mode == "estimate" or np.array_equal(copy.outputs[0], result.outputs[0])
    assert mode != "timed" or np.array_equal(fresh.series["cycle"], result.series["cycle"])


def test_a_wrong_result_pickles_with_its_run():
    wrong = "kernel void saxpy(global float *y, global const float *x, float a, int n) {}"
    experiment = open_experiment("saxpy")
    with pytest.raises(explorer.WrongResultError) as raised:
        explorer.run(replace(experiment, source=explorer.Source(wrong)), parameters={"n": 256})
    copy = pickle.loads(pickle.dumps(raised.value))
    assert str(copy) == str(raised.value) and not copy.result.checks[0].passed
