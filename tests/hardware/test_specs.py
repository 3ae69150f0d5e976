import csv
import io

import pytest

from explorer.errors import InputError
from explorer.hardware import bundled_gpus, load_gpu, load_specs, model_keys, specs_only_gpus
from explorer.hardware.specs import SpecTable, standing
from explorer.hardware.specs_rows import SECTIONS, SPECS

KIB = 1024
# As printed in AMD's talks (Fowler 2010, Mantor 2012, Kramer 2023) and Wikipedia's tables, misprints mended.
PUBLISHED = {
    "Stream processors": {"hd5870": 1600, "hd5770": 800, "hd5670": 400, "hd5470": 80, "hd4870": 800,
                          "hd6970": 1536, "hd7770": 640, "hd7870": 1280, "mi100": 7680, "rx6900xt": 5120},
    "FP32": {"hd5770": 1360, "hd5670": 620, "hd5470": 120, "hd4870": 1200, "hd6970": 2703, "hd7770": 1280,
             "hd7870": 2560, "hd7970ghz": 4301, "rx5700xt": 9754, "rx6900xt": 23040, "rx7900xtx": 61400},
    "FP64": {"hd5870": 544, "hd5770": 0, "hd4870": 240, "hd6970": 675, "hd7970": 947, "hd7770": 80,
             "hd7870": 160, "hd7970ghz": 1075, "rx5700xt": 610, "rx6900xt": 1440},
    "Texel rate": {"hd5870": 68, "hd5770": 34, "hd5670": 15.5, "hd5470": 6, "hd7970": 118.4, "hd7770": 40,
                   "hd7870": 80, "hd7970ghz": 134.4, "mi100": 0},
    "Pixel rate": {"hd5870": 27.2, "hd5770": 13.6, "hd5670": 6.2, "hd5470": 3, "hd7970": 29.6, "hd7770": 16,
                   "hd7870": 32, "hd7970ghz": 33.6},
    "ROPs": {"hd4870": 16, "hd6970": 32, "rx5700xt": 64, "rx6900xt": 128, "rx7900xtx": 192},
    "Z/stencil": {"hd7970": 128, "hd7770": 64, "hd7870": 128},
    "Memory bandwidth": {"hd4870": 115.2, "hd5770": 76.8, "hd5670": 64, "hd5470": 25.6, "hd6970": 176,
                         "hd7770": 72, "hd7870": 153.6, "hd7970ghz": 288, "rx5700xt": 448, "rx6900xt": 512},
    "Concurrent threads": {"hd4870": 15872, "hd5870": 31744, "hd7970": 32 * 2560},
    "Vector registers, total": {"hd4870": 2.62e6, "hd5870": 5.24e6},
    "LDS, total": {"hd4870": 160 * KIB, "hd5870": 640 * KIB},
    "LDS bandwidth": {"hd4870": 640, "hd5870": 2560},
    "L1 bandwidth": {"hd4870": 640, "hd5870": 1280},
    "L2 bandwidth": {"hd4870": 512, "hd5870": 512},
    "Infinity Cache, total": {"rx5700xt": 0, "rx6900xt": 128 * KIB**2, "rx7900xtx": 96 * KIB**2},
    "Matrix FP16": {"mi100": 184600, "rx6900xt": 0},
}  # fmt: skip


def table(*names, baseline=None):
    return SpecTable(SECTIONS, tuple(map(load_specs, names)), baseline and load_specs(baseline))


@pytest.mark.parametrize("title", PUBLISHED)
def test_rows_equal_the_published_figures(title):
    values = {name: SPECS[title].value(load_specs(name)) or 0 for name in PUBLISHED[title]}
    assert values == pytest.approx(PUBLISHED[title], rel=0.002)


@pytest.mark.parametrize(
    ("name", "mhz", "printed"), [("rx5700xt", 1900, 5.9), ("rx6900xt", 2200, 2.9), ("rx7900xtx", 2400, 4.2)]
)
def test_bytes_a_cu_a_clock_equal_the_talks_at_its_rounded_clocks(name, mhz, printed):
    assert round(SPECS["Bytes a CU a clock"].value(load_gpu(name, {"chip.clock_mhz": mhz})), 1) == printed


@pytest.mark.parametrize("name", bundled_gpus() + specs_only_gpus())
def test_every_number_names_a_source(name):
    gpu = load_specs(name)
    for spec in SPECS.values():
        assert set(spec.keys) <= set(model_keys())
        if isinstance(spec.value(gpu), int | float):
            assert any(key in gpu.provenance for key in spec.keys), spec.title


def test_a_sibling_cites_its_own_sources_and_marks_what_it_inherits():
    gpu = load_gpu("hd7870")
    assert gpu.provenance["memory.bus_bits"].startswith("Mike Mantor")
    assert gpu.provenance["lds.size"].endswith("(as on the HD 7970)")
    assert standing(gpu) == "not validated"


def test_a_card_with_specs_only_runs_nothing():
    assert standing(load_specs("Radeon HD 4870")) == "specs only"
    with pytest.raises(InputError, match="runs no kernels"):
        load_gpu("hd4870")


@pytest.mark.parametrize(("without", "complaint"), [('["l0"]', "does not have"), ('"l1"', "must be a list")])
def test_without_must_name_what_the_parent_has(tmp_path, without, complaint):
    path = tmp_path / "mine.toml"
    path.write_text(f'extends = "hd7970"\nwithout = {without}\n')
    with pytest.raises(InputError, match=complaint):
        load_gpu(path)


def test_ratios_equal_the_talks_comparison_of_the_5870_with_the_4870():
    specs = table("hd4870", "hd5870", baseline="hd4870")
    printed = {"Die area": "1.27×", "Transistors": "2.25×", "Memory bandwidth": "1.33×", "Idle power": "0.3×"}
    assert {title: specs.ratio_text(SPECS[title], specs.gpus[1]) for title in printed} == printed


def test_sorting_puts_cards_without_the_figure_last():
    ordered = table("mi100", "hd5870", "rx7900xtx").sorted_by(SPECS["ROPs"], descending=True)
    assert [gpu.key for gpu in ordered.gpus] == ["rx7900xtx", "hd5870", "mi100"]


def test_csv_holds_plain_numbers_and_markdown_holds_units():
    specs = table("hd5870", "hd7970", baseline="hd5870")
    rows = {row["Figure"]: row for row in csv.DictReader(io.StringIO(specs.to_csv()))}
    assert float(rows["Memory bandwidth"]["HD 7970"]) == 264
    assert float(rows["Memory bandwidth"]["HD 7970 / HD 5870"]) == pytest.approx(264 / 153.6)
    assert "Ray accelerators" not in rows
    assert "| Memory bandwidth | 153.6 GB/s | 264 GB/s (1.72×) |" in specs.to_markdown()
