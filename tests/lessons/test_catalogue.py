"""The lessons by theme and by GPU, as the command and the manual list them."""

import json
import re
from pathlib import Path

import pytest

from explorer.cli import main

MANUAL = (Path(__file__).parents[2] / "docs" / "lessons.md").read_text("utf-8")


@pytest.fixture
def listing(capsys):
    def run(*words):
        assert main(["lessons", *map(str, words)]) == 0
        return capsys.readouterr().out

    return run


def test_the_manual_has_every_lesson_under_its_theme_and_the_first_five(listing):
    lessons, rows, theme = json.loads(listing("--json")), [], ""
    for heading, name, gpus in re.findall(r"(?m)^\| (?:\*\*(.*)\*\* )?\| `(.*?)` \| (.*?) \|", MANUAL):
        rows.append((name, theme := heading or theme, gpus.split(", ")))
    assert [(name, each["theme"], each["gpus"]) for name, each in lessons.items()] == rows
    first = re.findall(r"`(.*?)`", re.search("Start with .*", MANUAL)[0])
    assert len(first) == 5 and f"Start here: {', '.join(first)}\n" in listing()


def test_a_gpu_keeps_the_lessons_with_a_variant_for_it(listing, lesson_file):
    assert list(json.loads(listing("--gpu", "RX 5700 XT", "--json"))) == ["cache-tiling"]
    assert "MI100, HD 5870: twice, three-times" in listing(lesson_file.parent, "--gpu", "hd5870")
    assert "No lesson is written for the HD 7970" in listing(lesson_file.parent, "--gpu", "hd7970")


def test_themes_gather_their_lessons_and_those_without_one_come_last(listing, lesson_file, monkeypatch):
    monkeypatch.chdir(lesson_file.parent)
    assert listing(".").startswith("scaling.toml")
    text = lesson_file.read_text().replace('"hd5870"', '"gone.toml"')
    for order, (name, theme) in enumerate({"c": "Week [b]2", "a": "Week 1", "b": "week  [b]2 "}.items(), 3):
        Path(f"{name}.toml").write_text(text.replace("order = 2", f'order = {order}\ntheme = "{theme}"'))
    starts = [line.split("  ")[0] for line in listing(".").splitlines() if line[:1].strip()]
    assert starts[:-1] == [
        "Week [b]2",
        "c.toml",
        "b.toml",
        "Week 1",
        "a.toml",
        "Other lessons",
        "scaling.toml",
    ]
