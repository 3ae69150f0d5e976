import re

import pytest
import tomlkit
from hypothesis import given
from hypothesis import strategies as st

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
from tests.properties import as_saved, damaged, seeded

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
        ("", "at least one"),
        (START.replace("step", "steps"), "Did you mean 'step'"),
        pytest.param(START.replace("saxpy", "gone.cl") * 201, "201 steps, .* limit of 200", id="steps"),
        pytest.param(START.replace("A", "A" * 201), "step 1: its title .* limit of 200", id="title"),
        pytest.param(START + f'caption = "{"a" * 1001}"', "step 1: .* limit of 1,000", id="caption"),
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


WORDS = st.text(st.characters(codec="utf-8", exclude_categories=["Cc"]), max_size=20)
STEPS = st.fixed_dictionaries(
    {"title": WORDS.map("A{}".format)},
    optional={"caption": WORDS, "cycle": st.integers(0, 1 << 40), "open": st.sampled_from(["saxpy", "vliw"])},
)


@seeded(30)
@given(st.lists(STEPS, min_size=1, max_size=4), st.data())
def test_a_lecture_keeps_its_words_however_it_is_saved(tmp_path, steps, data):
    steps[0]["open"] = "saxpy"
    (tmp_path / "talk.toml").write_bytes(data.draw(as_saved(tomlkit.dumps({"step": steps}))))
    for written, (step, experiment) in zip(steps, open_lecture(tmp_path / "talk.toml").slides, strict=True):
        assert {key: getattr(step, key) for key in written} == written
        if "open" in written:
            opened = written["open"]
        assert experiment.source.name == f"{opened}.cl"


FULL_STEP = 'gpu = "mi100"\nline = 3\npanes = ["ISA"]\nparameters.n = 64\noverrides.l2.size = "4 MiB"\n'
VALUES = [b"-1", b"nan", b"true", b"[]", b"{}", b'""', b'"."', b'"\\u0000"', b"[[1]]", b"2026-01-01"]


@st.composite
def with_a_wrong_value(draw, data):
    value = draw(st.sampled_from(list(re.finditer(rb"(?<== ).*", data))))
    return data[: value.start()] + draw(st.sampled_from(VALUES)) + data[value.end() :]


@seeded(200)
@given(damaged((START + FULL_STEP).encode()) | with_a_wrong_value((START + FULL_STEP).encode()))
def test_a_damaged_lecture_is_refused_by_name_or_has_its_step(tmp_path, data):
    (tmp_path / "talk.toml").write_bytes(data)
    try:
        [slide] = open_lecture(tmp_path / "talk.toml").slides
    except InputError as error:
        assert "talk.toml" in str(error)
    else:
        assert slide.experiment.source.name == "saxpy.cl"


def test_a_lesson_has_no_more_steps_than_a_lecture(lesson_file):
    lesson_file.write_text(lesson_file.read_text() + '[[lesson.step]]\ntitle = "A"\n' * 201)
    with pytest.raises(InputError, match=r"scaling\.toml: lesson: .* limit of 200"):
        open_experiment(lesson_file)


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
