"""A step's caption, with the figures of its run filled in."""

import re

from explorer.experiment.model import Measure, Step
from explorer.lessons.measures import read_measure
from explorer.runs.result import Result

_FIGURE = re.compile(r"\$\{([^}]*)\}")
_BEFORE_A_UNIT = re.compile(r"(?<=\d) (?=[KMGT]|[nµm]?[sm]\b)")


def caption_of(step: Step, result: Result | None) -> str:
    """With no result yet, dots stand for the figures."""

    def figure(match: re.Match[str]) -> str:
        return read_measure(Measure(match[1].strip(), dispatch=step.dispatch), result).text if result else "…"

    return _BEFORE_A_UNIT.sub("\N{NO-BREAK SPACE}", _FIGURE.sub(figure, " ".join(step.caption.split())))
