"""The order in which launches run, once their repeats are written out."""

from collections.abc import Sequence

from explorer.engine.workload import MAX_DISPATCHES
from explorer.errors import InputError, located
from explorer.experiment.expressions import Parameters, evaluate_integer
from explorer.experiment.model import Launch


def with_iteration(parameters: Parameters, iteration: int = 0) -> Parameters:
    """A parameter of that name has its way."""
    return {"iteration": iteration, **parameters}


def launch_place(launches: Sequence[Launch], index: int, iteration: int = 0) -> str:
    """What a message about a launch starts with."""
    place = f"dispatch {index + 1}" if len(launches) > 1 or iteration else ""
    return place + f", iteration {iteration}" * bool(iteration)


def unroll(launches: Sequence[Launch], parameters: Parameters) -> list[tuple[int, int]]:
    """Each dispatch's launch, by its index, and its iteration."""
    steps: list[tuple[int, int]] = []
    first = 0
    while first < len(launches):
        with located(launch_place(launches, first)):
            with located("repeat"):
                count = evaluate_integer(launches[first].repeat, parameters, least=0)
            with located("with_next"):
                loop = _loop(launches, first)
            if len(steps) + count * len(loop) > MAX_DISPATCHES:
                raise InputError(f"the repeats come to more than the limit of {MAX_DISPATCHES:,} dispatches.")
        steps += [(index, iteration) for iteration in range(count) for index in loop]
        first = loop.stop
    if not steps:
        raise InputError("there is nothing to run: every dispatch has repeat = 0.")
    return steps


def _loop(launches: Sequence[Launch], first: int) -> range:
    loop = range(first, first + 1 + evaluate_integer(launches[first].with_next, {}, least=0))
    if loop.stop > len(launches):
        raise InputError(f"it takes in {len(loop) - 1} dispatches, but {len(launches) - first - 1} follow.")
    for index in loop[1:]:
        if launches[index].repeat != 1 or launches[index].with_next:
            raise InputError(f"dispatch {index + 1} is inside this loop, so it cannot repeat by itself.")
    return loop
