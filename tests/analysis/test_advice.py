"""Following a finding's advice in the source gains what the finding said."""

import numpy as np
import pytest

from explorer.analysis.findings.ranking import RULES
from tests.analysis.advice import ADVICE

CASES = [(name, gpu) for name, advice in ADVICE.items() for gpu in advice.gpus]


@pytest.mark.parametrize(("name", "gpu"), CASES)
def test_the_advice_gains_within_a_third_of_the_stated_saving(name, gpu):
    advice = ADVICE[name]
    faulty, mended = advice.run(gpu), advice.run(gpu, mended=True)
    np.testing.assert_allclose(mended.outputs[0], faulty.outputs[0], rtol=1e-4)
    gain = 1 - mended.cycles / faulty.cycles
    finding = next((each for each in faulty.findings if each.kind == advice.kind), None)
    if finding is None:
        assert gpu in advice.small_on and gain < 0.15
        return
    assert finding.line == advice.line
    assert finding.saving >= 0.05
    if gpu in advice.overstated_on:
        assert finding.saving / 2 < gain < finding.saving * 2 / 3
    else:
        assert gain == pytest.approx(finding.saving, rel=1 / 3)


def test_every_rule_has_a_case():
    # The rule for atomics gives two kinds.
    assert len({advice.kind for advice in ADVICE.values()}) == len(RULES) + 1
