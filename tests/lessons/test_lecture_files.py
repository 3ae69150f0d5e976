import re

import pytest

from explorer.analysis.accesses import accesses_on
from explorer.analysis.figures import FIGURES
from explorer.analysis.hive import Seat
from explorer.cli import main
from explorer.drawing.geometry import Rect
from explorer.drawing.layout import lay_out
from explorer.drawing.palette import DARK
from explorer.drawing.place import Zoom, parse_place
from explorer.drawing.shapes import Box, Picture
from explorer.drawing.spotlight import blocks_of, spotlight
from explorer.errors import InputError
from explorer.experiment import compile_experiment, open_experiment, prepare
from explorer.experiment.files import lesson_names
from explorer.gui.diagram.painting import to_image
from explorer.gui.view import view_classes
from explorer.hardware import load_gpu
from explorer.isa import read_program
from explorer.lessons.lectures import lecture_names, open_lecture

START = '[[step]]\ntitle = "A"\nopen = "saxpy"\n'


def test_only_what_is_open_carries_over_and_steps_of_one_run_share_it(lesson_file, tmp_path, monkeypatch):
    (tmp_path / "talk.toml").write_text(
        "step = [\n"
        '  { title = "1", open = "course/scaling.toml" },\n'
        '  { title = "2", variant = "Three times", parameters = { n = 64 } },\n'
        '  { title = "3", place = "cu1" },\n'
        '  { title = "4", open = "course/scale.cl", overrides = { l2.size = "1536 KiB" } },\n'
        "]\n"
    )
    monkeypatch.chdir(lesson_file.parent)
    first, second, third, fourth = (each.experiment for each in open_lecture("../talk.toml").slides)
    assert [each.gpu for each in (first, second, fourth)] == ["mi100", "hd5870", "hd7970"]
    assert second.parameters == {"n": 64, "factor": 3} and third is first
    assert fourth.overrides == {"l2.size": "1536 KiB"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[step]]\ntitle = "A"', "step 1: say what it opens"),
        ('[[step]]\nopen = "saxpy"', "step 1: title is missing"),
        ("step = []", "at least one"),
        ("format = 2\n" + START, "newer GPU Explorer"),
        (START + 'captoin = ""', "step 1: there is no key 'captoin'. Did you mean 'caption'"),
        (START + 'panes = "Chip"', "step 1: panes must be one or two panes"),
        (START + 'panes = ["Chip", "ISA", "Waves"]', "one or two panes"),
        (START + 'cycle = 5\ninstruction = "v_"', "not both"),
        (START + "wave = 1", "give the line too"),
        (START + "parameters = { m = 1 }", "step 1: there is no parameter 'm'"),
        (START + 'variant = "1"', "it has no variants"),
        (START + '[[step]]\ntitle = "B"\ngpu = "hd7971"', "step 2: .*hd7970"),
        (START + '[[step]]\ntitle = "B"\nopen = "vliw"\nvariant = "dependant"', "step 2: .*'dependent'"),
        (START + '[[step]]\ntitle = "B"\nopen = "gone.cl"', "step 2: .*gone.cl"),
        (START + '[[step]]\ntitle = "B"\nopen = "talk.toml"', "step 2: .*a lecture, not an experiment"),
    ],
)
def test_a_mistake_is_named_with_its_step(text, message, tmp_path):
    (tmp_path / "talk.toml").write_text(text)
    with pytest.raises(InputError, match=f"^talk.toml: .*{message}"):
        open_lecture(tmp_path / "talk.toml")


def test_a_lessons_step_must_name_one_of_its_variants(lesson_file):
    lesson_file.write_text(lesson_file.read_text() + '[[lesson.step]]\ntitle = "A"\nvariant = "twise"\n')
    with pytest.raises(InputError, match=r"lesson: step 1: .*Did you mean 'twice'"):
        open_experiment(lesson_file)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("vliw-to-chiplet", "Did you mean 'vliw-to-chiplets'"),
        ("--step 999", "There is no step 999"),
        ("-o deck.png", "End the name in .pdf"),
        ("-o nowhere/deck.pdf", "There is no folder nowhere"),
        ("--theme light", "goes with --output"),
    ],
)
def test_the_command_refuses_before_it_runs_anything(words, message, capsys):
    assert main(["lecture", *words.split()]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("name", [*lecture_names(), *lesson_names()])
def test_each_bundled_step_points_at_something_that_is_there(name):
    """`benchmarks/lecture.py` runs them all, which takes minutes."""
    panes = {each.title for each in view_classes()}
    for step, experiment in open_lecture(name).slides:
        gpu = load_gpu(experiment.gpu, experiment.overrides)
        assert step.caption and {pane.partition("/")[0] for pane in step.panes} <= panes
        known = {*FIGURES, *experiment.parameters, *experiment.buffers, "sum"}
        assert {*re.findall(r"\b[A-Za-z]\w*", " ".join(re.findall(r"\$\{(.*?)\}", step.caption)))} <= known
        seat = Seat(hive=4 if experiment.hive != 1 else 1)
        scene = lay_out(gpu, parse_place(step.place, gpu, seat), Rect(0, 0, 1300, 560))
        assert all(list(blocks_of([topic], scene.root)) for topic in step.highlight), step.title
        if step.line or step.instruction:
            dispatch = prepare(experiment, gpu).launches[step.dispatch - 1] if step.dispatch else 0
            listing = compile_experiment(experiment, gpu, dispatch)
            program = read_program(listing, experiment.dispatches[dispatch].kernel)
            assert not step.line or accesses_on(program, step.line), step.title
            assert any(step.instruction in each.text for each in program.instructions), step.title


def test_a_highlight_dims_all_but_its_blocks(qapp):
    scene = lay_out(load_gpu("rx7900xtx"), Zoom(), Rect(0, 0, 1200, 600))
    page = Rect(0, 0, 1200, 600)
    shapes = [Box(page, "#ffffff"), *spotlight(["memory_die", "infinity_cache"], scene, DARK)]
    image = to_image(Picture("", 1200, 600, shapes))

    def lit(topic):
        centres = (
            (b.rect.x + b.rect.w // 2, b.rect.y + b.rect.h // 2) for b in blocks_of([topic], scene.root)
        )
        return [image.pixelColor(*centre).name() == "#ffffff" for centre in centres]

    assert lit("memory_die") == [True] * 6 and all(lit("infinity_cache"))
    assert lit("engine") == [False] * 6 and lit("dram") == [False] * 6
