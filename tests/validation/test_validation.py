"""The whole validation takes minutes, so these hold the quick GPUs and a sample of the slow one."""

import json
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

from explorer.cli import main
from explorer.hardware import MAIN_GPUS
from explorer.validation.measurements import measurements
from explorer.validation.rankings import rankings, tunings
from explorer.validation.scoring import TARGETS, Row, mean_errors, simulate
from explorer.validation.tables import markdown, number


@pytest.mark.parametrize("gpu", MAIN_GPUS)
def test_whole_families_and_about_a_third_of_the_rows_are_set_aside(gpu):
    small = [each for each in measurements() if each.gpu == gpu and not each.is_real]
    scored = [each for each in small if each.group in TARGETS]
    assert all(each.benchmark and each.source for each in scored)
    assert set(Counter(family for family, _ in {(each.family, each.group) for each in scored}).values()) == {
        1
    }
    assert 0.25 < sum(each.group == "set aside" for each in scored) / len(scored) < 0.42


@pytest.mark.parametrize(
    ("gpu", "family"),
    [
        ("hd5870", "AMD's copy kernels"),
        ("hd7970", "BabelStream"),
        ("mi100", "gpu-benches latency"),
        ("mi100", "copies to a peer"),
        ("mi100", "copies to the host"),
        ("rx7900xtx", "empty kernel"),
        ("rx7900xtx", "Chips and Cheese instructions"),
    ],
)
def test_a_family_stays_near_the_real_card(gpu, family):
    chosen = [each for each in measurements() if (each.gpu, each.family) == (gpu, family)]
    ((_, error),) = mean_errors([simulate(each) for each in chosen]).values()
    assert error < 0.1


def test_a_ranking_has_spearmans_correlation_and_the_cost_of_our_choice():
    """Wikipedia's worked example of Spearman's coefficient, which comes to -29/165."""
    scores, hours = (106, 100, 86, 101, 99, 103, 97, 113, 112, 110), (7, 27, 2, 50, 28, 29, 20, 12, 6, 17)
    rows = [Row(replace(tunings()[0], measured=a), b) for a, b in zip(hours, scores, strict=True)]
    (found,) = rankings(rows)
    assert found.correlation == pytest.approx(-29 / 165) and found.regret == 0
    (reversed_,) = rankings([replace(row, simulated=1 / row.simulated) for row in rows])
    assert reversed_.correlation == pytest.approx(29 / 165) and reversed_.regret == 12 / 2 - 1


def test_a_slow_and_a_fast_tuning_come_out_as_on_the_card():
    chosen = [each for each in tunings() if (each.gpu, each.family) == ("w7800", "convolution")]
    assert len(chosen) == 60
    for tuning in (pick(chosen, key=lambda each: each.measured) for pick in (min, max)):
        assert abs(simulate(tuning).error) < 0.25


def test_the_command_prints_and_plots(tmp_path, capsys):
    arguments = ["validate", "--gpu", "RX 7900 XTX", "--family", "empty"]
    assert (
        main([*arguments, "--plot", str(tmp_path / "errors.svg"), "--markdown", str(tmp_path / "rows.md")])
        == 0
    )
    printed = capsys.readouterr().out
    assert "rdna3-decode-floor" in printed and "unscored" in printed
    assert len(ElementTree.parse(tmp_path / "errors.svg").findall("{*}circle")) == 7
    assert "| 1536 groups of 256 | A | 2.28 |" in (tmp_path / "rows.md").read_text(encoding="utf-8")
    assert main([*arguments, "--json"]) == 0
    assert [row["measured"] for row in json.loads(capsys.readouterr().out)][:3] == [1.12, 1.12, 1.16]
    assert main(["validate", "--family", "nothing like it"]) == 2


def test_the_manual_lists_every_measurement():
    page = (Path(__file__).parents[2] / "docs" / "accuracy-rows.md").read_text("utf-8")
    assert page.startswith(markdown([]))
    listed = re.findall(r"(?m)^\| (.+?) \| ([ABC]) \| (.+?) \|", page)
    assert listed == [(each.what, each.grade, number(each.measured)) for each in measurements()]
