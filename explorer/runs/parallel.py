"""Several runs at once. The engine releases the GIL, so threads use every core."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from functools import partial
from typing import TypeVar

from explorer.engine import OnProgress, ensure_built
from explorer.engine.sharing import host_cores

T = TypeVar("T")
_POLL_SECONDS = 0.1


def as_they_end(
    futures: Mapping[Future[T], int], meanwhile: Callable[[], None]
) -> Iterator[tuple[int, Future[T]]]:
    """Polls, so that Ctrl-C or an exception from `meanwhile` gets through on every system."""
    pending = set(futures)
    while pending:
        ended, pending = wait(pending, _POLL_SECONDS, FIRST_COMPLETED)
        yield from ((futures[future], future) for future in ended)
        meanwhile()


def in_threads(
    works: Sequence[Callable[[OnProgress], T]],
    on_end: Callable[[int, T], None],
    on_progress: Callable[[float], None],
    threads: int | None = None,
) -> None:
    """Both callbacks come on the caller's thread. If one raises, every run stops."""
    shares, stopping = [0.0] * len(works), threading.Event()

    def note(number: int, share: float, activity: str) -> None:
        if stopping.is_set():
            raise CancelledError
        shares[number] = share

    ensure_built(None)
    pool = ThreadPoolExecutor(threads or host_cores())
    try:
        futures = {pool.submit(work, partial(note, number)): number for number, work in enumerate(works)}
        for number, future in as_they_end(futures, lambda: on_progress(sum(shares) / len(shares))):
            shares[number] = 1.0
            on_end(number, future.result())
    finally:
        stopping.set()
        pool.shutdown(cancel_futures=True)
