"""A capture after it has been moved, saved again or damaged."""

import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import explorer
from explorer.cli import main
from explorer.errors import ExplorerError, InputError
from explorer.experiment import open_experiment, prepare
from tests.properties import as_saved, damaged, seeded

PROGRAM = """
#include <cuda_runtime.h>
__global__ void triple(int *out, const int *in) { out[threadIdx.x] = 3 * in[threadIdx.x]; }
int main() {
    int numbers[8] = {1, 2, 3, 4, 5, 6, 7, 8}, *in, *out;
    cudaMalloc(&in, 32), cudaMalloc(&out, 32);
    cudaMemcpy(in, numbers, 32, cudaMemcpyHostToDevice);
    triple<<<1, 8>>>(out, in);
    return cudaDeviceSynchronize();
}
"""


@pytest.fixture(scope="module")
def original(execute, tmp_path_factory):
    """The program's own folder is gone, as on another computer."""
    home, folder = tmp_path_factory.mktemp("program"), tmp_path_factory.mktemp("capture")
    (home / "triple.cu").write_text(PROGRAM)
    ran = execute("--gpu", "mi100", home / "triple.cu", "--capture", folder)
    assert ran.returncode == 0, ran.stderr
    shutil.rmtree(home)
    return folder / "0001-triple.toml"


@pytest.fixture
def launch(original, tmp_path):
    return shutil.copytree(original.parent, tmp_path / "Zoë's capture (2)") / original.name


@seeded(8)
@given(data=st.data())
def test_it_runs_wherever_it_lies_and_however_it_is_saved(original, launch, data):
    text = original.read_text().replace('"data/', data.draw(st.sampled_from(['"data/', '"data\\\\'])))
    launch.write_bytes(data.draw(as_saved(text)))
    launch.with_name("triple.cu").write_bytes(data.draw(as_saved(PROGRAM)))
    result = explorer.run(launch, mode="functional")
    assert result.outputs["out"].tolist() == [3, 6, 9, 12, 15, 18, 21, 24]
    assert [check.passed for check in result.checks] == [True]


@seeded(30)
@given(data=st.data())
def test_data_that_is_cut_short_or_missing_is_refused_by_name(original, launch, data):
    shutil.copytree(original.parent, launch.parent, dirs_exist_ok=True)
    file = data.draw(st.sampled_from(open_experiment(launch).data_files))
    if kept := data.draw(st.integers(0, file.stat().st_size)):
        file.write_bytes(file.read_bytes()[: kept - 1])
    else:
        file.unlink()
    with pytest.raises(InputError, match=f"{file.name}.*{'cut short' if kept else 'No such file'}"):
        explorer.run(launch, mode="functional")


@seeded(100)
@given(data=st.data())
def test_damaged_data_is_refused_or_gives_an_array(original, launch, data):
    file = open_experiment(launch).buffers["in"].file
    whole = (original.parent / "data" / file.name).read_bytes()
    file.write_bytes(data.draw(damaged(whole, [b"O", b"U", b"-", b"9" * 30, b"(", b"True"])))
    try:
        array = prepare(open_experiment(launch)).workload.buffers["in"]
    except ExplorerError as error:
        assert launch.name in str(error)
    else:
        assert array.tobytes() == np.load(file).tobytes()


def test_naming_the_folder_leads_to_a_launch(launch, capsys):
    assert main(["run", str(launch.parent)]) == 2
    message = " ".join(capsys.readouterr().err.split())
    assert "is a folder" in message and launch.name in message
