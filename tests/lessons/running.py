"""Runs a bundled lesson, smaller where its effect survives."""

from dataclasses import dataclass, replace

from explorer.experiment import open_experiment, prepare
from explorer.lessons.trials import lesson_of, outcome_of, variant_trials
from explorer.runs.result import Result
from explorer.runs.run import simulate


@dataclass
class Ran:
    result: Result
    figures: dict
    stages: dict

    def __getitem__(self, label):
        return self.figures[label]


def run_lesson(name, gpu=None, overrides=None, only=None, **parameters):
    """Each variant on one GPU, by default its first. All must pass the lesson's own checks."""
    experiment = open_experiment(name)
    lesson = lesson_of(experiment)
    trials = variant_trials(replace(experiment, lesson=replace(lesson, gpus=lesson.gpus[:1])), gpu)
    ran = []
    for trial in trials if only is None else [trials[index] for index in only]:
        result = simulate(prepare(trial.experiment, trial.gpu, parameters=parameters, overrides=overrides))
        outcome = outcome_of(lesson, result)
        assert [each.text for each in outcome.checks if not each.passed] == []
        assert not result.warnings
        assert not result.hazards
        found = outcome.as_dict()
        ran.append(Ran(result, found["measures"], found["stages"]))
    return ran


def first(ran, name):
    """A buffer before the run."""
    return ran.result.prepared.workload.buffers[name]
