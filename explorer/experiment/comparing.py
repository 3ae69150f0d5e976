"""One experiment on several GPUs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from explorer.analysis.comparison import disagreements
from explorer.errors import ExplorerError, KernelFaultError
from explorer.experiment.model import Experiment
from explorer.experiment.preparation import GpuChoice, choose_gpu, prepare
from explorer.experiment.result import Result
from explorer.experiment.running import simulate
from explorer.hardware import Gpu


@dataclass(frozen=True)
class Comparison:
    runs: tuple[tuple[Gpu, Result | ExplorerError], ...]  # at least one is a Result

    @property
    def results(self) -> list[Result]:
        return [outcome for _, outcome in self.runs if isinstance(outcome, Result)]

    @cached_property
    def disagreements(self) -> list[str]:
        """Where another GPU's outputs differ from those of the first that ran."""
        first, *others = self.results
        return [
            f"{other.gpu.short_name} against {first.gpu.short_name}: {sentence}"
            for other in others
            for sentence in disagreements(first.outputs, other.outputs)
        ]

    @property
    def is_right(self) -> bool:
        """No run faulted or failed a check. A chip that cannot build or hold the kernel does not count."""
        faulted = any(isinstance(outcome, KernelFaultError) for _, outcome in self.runs)
        return not faulted and all(check.passed for result in self.results for check in result.checks)

    def as_dict(self) -> dict[str, Any]:
        return {
            "results": [
                outcome.as_dict() if isinstance(outcome, Result) else {"gpu": gpu.key, "error": str(outcome)}
                for gpu, outcome in self.runs
            ],
            "outputs_agree": not self.disagreements,
            "disagreements": self.disagreements,
        }


def compare_gpus(experiment: Experiment, gpus: Sequence[GpuChoice], **settings: Any) -> Comparison:
    """`settings` go to `simulate`. A GPU that fails gets its error, unless all fail: then it is raised."""
    runs: list[tuple[Gpu, Result | ExplorerError]] = []
    errors = []
    for stock in [choose_gpu(Experiment(experiment.source), gpu) for gpu in gpus]:
        try:
            result = simulate(prepare(experiment, stock), **settings)
        except ExplorerError as error:
            errors.append(error)
            runs.append((stock, error))
        else:
            runs.append((result.gpu, result))
    if len(errors) == len(runs):
        raise errors[-1]  # the newest chip's, which is least likely to be a limit of the chip
    return Comparison(tuple(runs))
