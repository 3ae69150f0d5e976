import json
from dataclasses import replace

import pytest

import explorer
from explorer.cli import main
from explorer.errors import InputError
from explorer.experiment import open_experiment, save_experiment
from explorer.experiment.files import example_names, find_lessons
from explorer.experiment.variants import with_variant


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def _references(experiment):
    return [path for each in experiment.expect.values() if (path := getattr(each, "reference", None))]


def test_the_bundled_lessons_are_ordered_worded_and_survive_saving(tmp_path):
    shelf = find_lessons()
    assert not shelf.errors
    assert [each.lesson.order for each in shelf.lessons.values()] == list(range(1, len(shelf.lessons) + 1))
    for path, each in shelf.lessons.items():
        assert path.stem not in example_names()
        assert all(mark in each.lesson.text for mark in ("?**", "**Where to look.**", "**Try**"))
        assert len(each.variants) >= 2 and all(variant.description for variant in each.variants)
        save_experiment(each, tmp_path / "copy.toml")
        saved = open_experiment(tmp_path / "copy.toml")
        assert saved.lesson == each.lesson
        assert [path.resolve() for path in _references(saved)] == _references(each)
        saved = replace(saved, expect=each.expect) if _references(each) else saved
        for one, other in zip(saved.variants, each.variants, strict=True):
            assert replace(with_variant(saved, one), source=None, path=None) == replace(
                with_variant(each, other), source=None, path=None
            )


@pytest.mark.parametrize("name", ["three-times", "Three Times", "2"])
def test_one_variant_is_an_ordinary_experiment(lesson_file, name):
    result = explorer.run(f"{lesson_file}:{name}")
    assert result.gpu.key == "hd5870" and (result.outputs["out"] == 3).all()
    with pytest.raises(InputError, match="Did you mean 'twice'"):
        explorer.run(f"{lesson_file}:twise")


def test_run_sets_the_variants_side_by_side(lesson_file, capsys):
    assert main(["run", str(lesson_file), "--json", "--plot"]) == 0
    found = json.loads(capsys.readouterr().out)
    twice, thrice = found["variants"]
    assert (twice["gpu"], twice["measures"]) == ("mi100", {"Total": 1024, "SQ_WAVES": 8, "ALUPacking": None})
    assert (thrice["gpu"], thrice["measures"]["Total"]) == ("hd5870", 1536)
    assert [each["measures"]["Total"] for each in found["plot"]] == [512, 2048]

    assert main(["run", str(lesson_file), "--set", "n=1024", "--plot"]) == 0
    text = " ".join(capsys.readouterr().out.split())
    assert "How much? Look at out." in text and "Twice MI100 2,048 16 – right" in text
    assert "'out' differs between these 2 runs" in text and "256 512 1,024 2,048" in text


def test_a_gpu_leaves_out_the_variants_that_are_tied_to_another(lesson_file, capsys):
    assert main(["run", str(lesson_file), "--gpu", "hd7970", "--mode", "functional"]) == 0
    text = " ".join(capsys.readouterr().out.split())
    assert "Twice HD 7970 right" in text and "Three times" not in text


def test_a_wrong_variant_fails_the_run_but_the_others_are_shown(lesson_file, capsys):
    edit(lesson_file, 'expression = "factor"', 'expression = "2"')
    assert main(["run", str(lesson_file)]) == 1
    text = capsys.readouterr().out
    assert "right" in text and "Three times, HD 5870: out does not match 2: out[0] is 3" in text


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('name = "Twice"', "", "variant 1: name is missing"),
        ('"Three times"', '"twice"', "variant 2: another variant"),
        ("{ factor = 3 }", "{ facter = 3 }", "Did you mean 'factor'"),
        ("order = 2", "ordre = 2", "Did you mean 'order'"),
        ("order = 2", "order = nan", "finite"),
        ('image = "out"', 'image = "in"', "no buffer 'in'"),
        ('[256, "1 KiB"]', "256", "two or more values"),
        ('"SQ_WAVES"', '"SQ_WAVE"', "Did you mean 'SQ_WAVES'"),
        ('"SQ_WAVES"', '"out"', "not a single real number"),
        ('label = "Total"', "dispatch = 2", "no dispatch 2"),
        ('["hd5870"]', '["hd587"]', "hd5870"),
    ],
)
def test_a_faulty_lesson_is_explained(lesson_file, capsys, old, new, message):
    edit(lesson_file, old, new)
    assert main(["run", str(lesson_file)]) == 2
    assert message in capsys.readouterr().err


def test_a_folder_is_listed_in_order_despite_a_bad_file(lesson_file, capsys):
    folder = lesson_file.parent
    (folder / "warm-up.toml").write_text(lesson_file.read_text().replace("order = 2", "order = 1"))
    (folder / "model.toml").write_text('name = "Not a lesson"')
    (folder / "broken.toml").write_text("[lesson]\n")
    assert main(["lessons", str(folder), "--json"]) == 2
    printed = capsys.readouterr()
    assert list(json.loads(printed.out)) == [str(folder / "warm-up.toml"), str(lesson_file)]
    assert "broken.toml: source is missing" in printed.err and "model" not in printed.err
