import pytest

from explorer.errors import InputError
from explorer.hardware import MAIN_GPUS, Demand, load_gpu, occupancy, parse_size


# From AMD's product pages: FP32 and FP64 GFLOPS, and GB/s. The RX 7900 XTX's FP64 rate is as measured.
@pytest.mark.parametrize(
    ("name", "fp32", "fp64", "bandwidth"),
    [
        ("hd5870", 2720, 544, 153.6),
        ("hd7970", 3789, 947, 264),
        ("mi100", 23_100, 11_500, 1228.8),
        ("rx7900xtx", 61_400, 960, 960),
    ],
)
def test_derived_peaks_are_the_published_ones(name, fp32, fp64, bandwidth):
    gpu = load_gpu(name)
    derived = [gpu.peak_rates["fp32"], gpu.peak_rates["fp64"], gpu.peak_bandwidth("memory")]
    assert [rate / 1e9 for rate in derived] == pytest.approx([fp32, fp64, bandwidth], rel=0.004)


@pytest.mark.parametrize("name", MAIN_GPUS)
def test_every_figure_names_its_source(name):
    gpu = load_gpu(name)

    def numbers(table, prefix=""):
        for key, value in table.items():
            if isinstance(value, dict):
                yield from numbers(value, f"{prefix}{key}.")
            elif isinstance(value, int | float) and not isinstance(value, bool):
                yield prefix + key

    stated = set(numbers(gpu.model_dump(exclude_unset=True)))
    assert len(stated) > 60 and stated <= gpu.provenance.keys()


@pytest.mark.parametrize(("vgprs", "waves"), [(5, 40), (16, 40), (32, 32), (128, 8)])
def test_registers_limit_the_hd_7970s_waves(vgprs, waves):
    assert occupancy(load_gpu("hd7970"), Demand(256, 64, vgprs, sgprs=16)).waves_per_cu == waves


@pytest.mark.parametrize(
    ("name", "demand", "waves", "limiter"),
    [
        ("hd5870", Demand(64, 64, 4), 8, "work-groups"),
        ("hd5870", Demand(256, 64, 30), 8, "VGPRs"),
        ("hd7970", Demand(256, 64, 8, lds_bytes=20_000), 12, "LDS"),
        ("hd7970", Demand(64, 64, 8, sgprs=100), 16, "SGPRs"),
        ("mi100", Demand(256, 64, 24, accumulation_vgprs=128), 8, "VGPRs"),
        ("rx7900xtx", Demand(256, 32, 97, wgp_mode=True), 24, "VGPRs"),
        ("rx7900xtx", Demand(256, 64, 96, wgp_mode=True), 16, "VGPRs"),
        ("rx7900xtx", Demand(96, 32, 8, lds_bytes=40_000, wgp_mode=True), 4.5, "LDS"),
    ],
)
def test_what_limits_occupancy(name, demand, waves, limiter):
    fit = occupancy(load_gpu(name), demand)
    assert (fit.waves_per_cu, fit.limiter) == (waves, limiter)


def test_the_largest_group_fits_however_many_cus_share_an_engines_waves():
    assert occupancy(load_gpu("hd5870", {"chip.compute_units": 256}), Demand(256, 64, 4)).waves_per_cu == 4


@pytest.mark.parametrize("spelling", ["RX 7900 XTX", "rx-7900-xtx", "Radeon RX7900XTX"])
def test_names_ignore_case_spaces_and_dashes(spelling):
    assert load_gpu(spelling).key == "rx7900xtx"


@pytest.mark.parametrize("text", ["2 MiB", "2MB", "2097152", "2048 kb"])
def test_sizes(text):
    assert parse_size(text) == 2 * 1024 * 1024


def test_a_file_extends_a_bundled_model(tmp_path):
    (tmp_path / "half.toml").write_text('extends = "hd7970"\n[chip]\ncompute_units = 16\n')
    half, whole = load_gpu(tmp_path / "half.toml"), load_gpu("hd7970")
    assert half.peak_rates["fp32"] == whole.peak_rates["fp32"] / 2
    assert not half.validated and [len(array) for array in half.topology.arrays] == [4] * 4


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"l2.sise": 1}, "Did you mean 'l2.size'"),
        ({"chip.compute_units": 0}, "chip.compute_units = 0"),
        ({"l1.size": 32}, "at least line x ways"),
        ({"l2.size": "lots"}, "not a size"),
        ({"l1.line": 128}, "l1.line cannot exceed l2.line"),
        ({"chip.compute_units": True}, "cannot be true or false"),
        ({"chip.processor": "cypress"}, "not of the family 'gcn'"),
        ({"l1.size": "1 GiB"}, "caches come to 32 GiB, most of it in l1"),
        ({"short_name": "\x1b[2J"}, "one line of plain text"),
        ({"compute_units": 4}, "Did you mean 'chip.compute_units'"),
        ({"l0.size": 1024}, "l0.line: it is missing"),
    ],
)
def test_a_model_that_makes_no_sense_is_refused(overrides, message):
    with pytest.raises(InputError, match=message):
        load_gpu("hd7970", overrides)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format = 2", "newer"),
        ('extends = "m.toml"', "extends itself"),
        ("[chip", "not valid TOML"),
        ('extend = "hd7970"', "m.toml: .*Did you mean 'extends'"),
        ('extends = "hd797"', "m.toml: extends: .*Did you mean 'hd7970'"),
        ("[l3]", "no model key 'l3'"),
        ("l2 = 3", "l2 is a section"),
        ('l2.size = {value = 1, sorce = ""}', "l2.size has 'sorce'"),
        ('l2.ways = 1\n"l2.ways" = 2', "l2.ways is given twice"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, message):
    (tmp_path / "m.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_gpu(tmp_path / "m.toml")
