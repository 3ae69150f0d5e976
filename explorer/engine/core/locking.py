"""Lets the workers of a functional run take turns at what they share. None holds the lock for long."""

from explorer.engine.native.bindings import routine
from explorer.engine.native.primitives import exchange
from explorer.engine.state.system import Crew


@routine
def lock(crew: Crew) -> None:
    while crew and exchange(crew.lock, 1):
        pass


@routine
def unlock(crew: Crew) -> None:
    if crew:
        exchange(crew.lock, 0)
