"""The published measurements, and how each is reproduced."""

from dataclasses import dataclass
from typing import Any, Literal

from explorer.paths import RESOURCES
from explorer.textfiles import read_toml

FOLDER = RESOURCES / "validation"
Group = Literal["fitted", "set aside", "bound", "unscored"]


@dataclass(frozen=True)
class Measurement:
    gpu: str
    family: str
    what: str
    measured: float
    unit: str
    grade: str  # A: kernel and launch are public; B: a detail is missing; C: closed, or only a bound
    group: Group
    card: str
    source: str
    settings: dict[str, Any]  # the benchmark's arguments
    benchmark: str = ""  # empty: it is not reproduced
    clock_mhz: float = 0  # 0: the model's own
    reason: str = ""  # why it is unscored
    is_real: bool = False  # a kernel that does real work, and no microbenchmark


def measurements() -> list[Measurement]:
    """In the file, a row takes from its family whatever it does not say itself."""
    found = []
    for family in read_toml(FOLDER / "measurements.toml")["family"]:
        for row in family.pop("rows"):
            fields = family | row | {"settings": family.get("settings", {}) | row.get("settings", {})}
            found.append(Measurement(**fields | ({"group": "unscored"} if "reason" in fields else {})))
    return found
