"""Functional mode. The resident waves take turns, so that one that spins lets the others go on."""

from explorer.engine.core.execute import execute
from explorer.engine.core.flow import act
from explorer.engine.core.queues import dispatch
from explorer.engine.core.waiting import count_issue
from explorer.engine.native.bindings import routine
from explorer.engine.state.machine import Machine
from explorer.engine.state.waves import ENDED, RUNNABLE, Wave

_SLICE = 512  # instructions


@routine
def run_untimed(m: Machine, until: int) -> None:
    """A round counts as many cycles as its longest turn had instructions, for the sake of the budget."""
    while m.cycle < until and m.work > 0 and not m.is_finished and not m.fault:
        if m.next_simd == 0:
            dispatch(m)
        simd, position = m.simds[m.next_simd], 0
        while position < simd.wave_count and not m.fault:
            wave = simd.contenders[position].wave
            if wave.blocked_on == RUNNABLE:
                _run_slice(m, wave)
            position += wave.blocked_on != ENDED
        m.next_simd += 1
        if m.next_simd == m.simd_count:
            m.cycle += m.longest_slice
            m.next_simd = m.longest_slice = 0


@routine
def _run_slice(m: Machine, wave: Wave) -> None:
    executed = 0
    while executed < _SLICE:
        step = wave.step
        executed += 1
        count_issue(m, wave, step)
        execute(m, wave, step)
        if m.fault:
            break
        if not step.action:
            wave.step = step + 1
        elif not act(m, wave, step):
            break
    m.work -= executed
    m.longest_slice = max(m.longest_slice, executed)
