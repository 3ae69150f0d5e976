"""A lecture's file: steps across experiments and lessons."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, NamedTuple

from explorer.errors import InputError, did_you_mean, located, require_known
from explorer.experiment import DEFAULT_GPU, Experiment, open_experiment, schema
from explorer.experiment.files import lesson_names, looks_like_a_lecture
from explorer.experiment.model import Step, check_step_count
from explorer.experiment.variants import find_variant, with_variant
from explorer.hardware import load_gpu
from explorer.paths import RESOURCES
from explorer.textfiles import check_format, is_file, named_path, read_toml

LECTURES = RESOURCES / "lectures"


@dataclass(frozen=True)
class LectureStep(Step):
    open: str = ""  # an example, a lesson or a file; by default, that of the step before
    parameters: Annotated[Mapping[str, schema.Quantity], schema.TABLE] = field(default_factory=dict)
    overrides: schema.Overrides = field(default_factory=dict)


@dataclass(frozen=True)
class _LectureFile(schema.Table):
    steps: schema.Series[LectureStep] = ()
    title: str = ""
    description: str = ""

    @classmethod
    def file_keys(cls) -> list[str]:
        return ["format", *super().file_keys()]

    def check(self) -> None:
        if not self.steps:
            raise InputError("a lecture needs at least one [[step]].")
        check_step_count(self.steps)


class Slide(NamedTuple):
    step: Step
    experiment: Experiment  # it names its GPU. Slides of one run hold the very same object


@dataclass(frozen=True)
class Lecture:
    title: str
    description: str
    slides: tuple[Slide, ...]
    path: Path

    @property
    def origin(self) -> str:
        """The prefix of messages about it."""
        return self.path.name


def lecture_names() -> list[str]:
    return sorted(path.stem for path in LECTURES.glob("*.toml"))


def is_lecture(target: str | Path) -> bool:
    path = Path(target)
    if path.suffix.lower() == ".toml":
        return is_file(path) and looks_like_a_lecture(read_toml(path))
    return str(target).lower() in lecture_names()


def open_lecture(target: str | Path) -> Lecture:
    """A bundled lecture's name or a lecture's file. A lesson gives a lecture of its own steps."""
    path, name = Path(target), str(target).lower()
    if name in lecture_names():
        return _read(LECTURES / f"{name}.toml")
    if path.suffix.lower() == ".toml" and "source" not in read_toml(path):  # which a lesson has
        return _read(path.absolute())
    if not path.suffix and name not in lesson_names():
        hint = did_you_mean(name, [*lecture_names(), *lesson_names()])
        hint = hint or f" The bundled lectures are: {', '.join(lecture_names())}."
        raise InputError(f"'{target}' is not a lecture, a lesson or a file.{hint}")
    experiment = open_experiment(target)
    if not (experiment.path and experiment.lesson and experiment.lesson.steps):
        raise InputError(f"{path.name} has no steps. A lecture is a file of [[step]] tables.")
    steps = [LectureStep(**vars(step), open=str(target)) for step in experiment.lesson.steps]
    slides = _slides(steps, Path(), experiment.origin)
    return Lecture(experiment.title or path.stem, experiment.description, slides, experiment.path)


def _read(path: Path) -> Lecture:
    table = read_toml(path)
    with located(path.name):
        check_format(table.get("format", schema.FORMAT), schema.FORMAT)
        file = _LectureFile.read(table, path.parent)
    slides = _slides(list(file.steps), path.parent, path.name)
    return Lecture(file.title or path.stem, file.description, slides, path)


def _slides(steps: list[LectureStep], folder: Path, origin: str) -> tuple[Slide, ...]:
    slides, target = [], ""
    runs: dict[str, Experiment] = {}
    for number, step in enumerate(steps, 1):
        target = step.open or target
        run = repr((target, step.variant, step.gpu, step.parameters, step.overrides))
        if run not in runs:
            with located(f"{origin}: step {number}"):
                runs[run] = _experiment(target, step, folder)
        slides.append(Slide(step, runs[run]))
    return tuple(slides)


def _experiment(target: str, step: LectureStep, folder: Path) -> Experiment:
    if not target:
        raise InputError('say what it opens, as in open = "saxpy".')
    experiment = open_experiment(named_path(target, folder) if Path(target).suffix else target)
    if experiment.lesson or step.variant:
        experiment = with_variant(experiment, find_variant(experiment, step.variant or "1"))
    require_known(step.parameters, experiment.parameters, "parameter")
    experiment = experiment.merged(parameters=step.parameters, overrides=step.overrides)
    gpu = step.gpu or experiment.gpu or DEFAULT_GPU
    load_gpu(gpu, experiment.overrides)
    return replace(experiment, gpu=gpu)
