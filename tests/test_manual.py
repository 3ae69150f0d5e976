"""The README and the tutorial say only what works."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import explorer
from explorer.cli import COMMANDS, main
from explorer.programs.serving import unavailable

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIAL = ROOT / "docs" / "tutorial.md"


def blocks(page, language=r"\w*"):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    """Holds the files that the tutorial has its reader save. Each is named in its first line."""
    monkeypatch.chdir(tmp_path)
    for block in blocks(TUTORIAL):
        if name := re.match(r"(?://|#) (\w+\.\w+)\n", block):
            (tmp_path / name[1]).write_text(block)
    (tmp_path / "my_kernel.cl").write_text((tmp_path / "naive.cl").read_text())
    shutil.copy(ROOT / "benchmarks" / "vector_add.cu", tmp_path / "homework.cu")
    return tmp_path


@pytest.mark.parametrize("page", [PAGES[0], TUTORIAL], ids=lambda page: page.stem)
def test_commands_succeed(page, readers_folder):
    lines = [shlex.split(line, comments=True) for block in blocks(page, "sh") for line in block.splitlines()]
    commands = [words[1:] for words in lines if words[:1] == ["gpu-explorer"] and words[1] in COMMANDS]
    commands = [words for words in commands if words[0] != "exec" or not unavailable()]
    assert len(commands) >= 4
    for words in commands:
        assert main(words) == 0, words
        assert "-o" not in words or (readers_folder / words[words.index("-o") + 1]).stat().st_size


def test_the_tutorials_findings_appear_as_it_says(readers_folder, capsys):
    def findings(*words):
        main(["run", *words])
        report = capsys.readouterr().out
        return [kind for kind in ("Uncoalesced store", "Harmless here: LDS bank conflicts") if kind in report]

    assert findings("naive.cl") == ["Uncoalesced store"]
    assert findings("tiled.cl") == ["Harmless here: LDS bank conflicts"]
    assert findings("tiled.cl", "-DPAD=1") == []


def test_the_readmes_python_computes_saxpy(monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    exec(*blocks(PAGES[0], "python"), names)
    assert (names["result"].outputs["y"] == 2 * names["x"] + names["y"]).all()


def test_the_first_draw_covers_half_of_its_frame(tmp_path):
    for block in blocks(ROOT / "docs" / "graphics.md")[:2]:
        (tmp_path / block.split()[1]).write_text(block)
    assert (explorer.run(tmp_path / "first.toml").outputs["frame"][..., 2] == 255).mean() == 0.5


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    broken = []
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append((file, anchor))
    assert broken == []


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"^\| \[.*?\]\(docs/([\w-]+\.md)\)", PAGES[0].read_text("utf-8"), re.M))
    assert listed == {page.name for page in PAGES[1:]}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_files_that_it_names_exist(page):
    folders = "explorer|tests|resources|models|benchmarks|tools|packaging"
    named = re.findall(rf"`((?:{folders})/[a-z0-9_./-]*)`", page.read_text("utf-8"))
    assert [path for path in named if not (ROOT / path).exists()] == []
