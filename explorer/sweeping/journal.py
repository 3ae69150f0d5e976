"""The finished points of an unfinished sweep, kept so that it can resume."""

import json
from contextlib import suppress

import explorer
from explorer.paths import cache_folder
from explorer.sweeping.measuring import Row
from explorer.sweeping.plan import Point


class Journal:
    """A full or read-only disk costs only the chance to resume."""

    def __init__(self, fingerprint: str) -> None:
        self._path = cache_folder("sweeps") / f"{explorer.__version__}-{fingerprint[:32]}.jsonl"

    def read(self) -> dict[Point, Row]:
        rows = {}
        with suppress(OSError):
            for line in self._path.read_bytes().splitlines():
                with suppress(ValueError, TypeError):  # a line that a crash cut short
                    point, row = json.loads(line)
                    rows[tuple(point)] = dict(row)
        return rows

    def add(self, point: Point, row: Row) -> None:
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("a", encoding="ascii") as file:
                file.write("\n" + json.dumps([point, row]))

    def discard(self) -> None:
        with suppress(OSError):
            self._path.unlink()
