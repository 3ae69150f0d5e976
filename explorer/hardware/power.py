"""The section of a model file that describes what the card draws, and the clocks that it can run at."""

from itertools import pairwise
from math import exp
from typing import Annotated, NamedTuple, Self

from pydantic import Field, model_validator

from explorer.hardware.units import Rate, Section

Megahertz = Annotated[float, Field(ge=1, le=20_000)]
Volts = Annotated[float, Field(ge=0.1, le=5)]
Amount = Annotated[float, Field(ge=0, le=1e6)]
_LEAKAGE_PER_VOLT = 3.096  # the exponent in the Linux driver's formula for Tahiti


class Level(NamedTuple):
    """A clock that the core can run at."""

    mhz: float
    energy_share: float  # what an event costs here, against its price at the card's highest voltage
    leakage_share: float  # from 0 at its lowest voltage, where idle power covers it, to 1 at the highest


class Power(Section):
    powertune: bool = False  # the switch
    has_limiter: bool = False  # without one, the switch does nothing
    limit_watts: Rate | None = None  # default: the board power
    interval_ns: Annotated[float, Field(ge=100, le=1e9)] = 4000  # between two choices of a level
    levels_mhz: Annotated[tuple[Megahertz, ...], Field(max_length=64)] = ()
    levels_volts: tuple[Volts, ...] = ()
    start_mhz: Megahertz | None = None  # of a card that boosts from there
    core_scale: Amount = 1  # on the prices in `engine/prices.py`
    leakage_watts: Amount = 0.5  # of one CU
    memory_picojoules: Amount = 50  # per byte
    link_picojoules: Amount = 60

    @model_validator(mode="after")
    def _has_a_ladder(self) -> Self:
        if len(self.levels_mhz) != len(self.levels_volts):
            raise ValueError("levels_volts needs one voltage for each of levels_mhz")
        if any(low >= high for low, high in pairwise(self.levels_mhz)):
            raise ValueError("levels_mhz must rise")
        if any(low > high for low, high in pairwise(self.levels_volts)):
            raise ValueError("levels_volts cannot fall")
        if self.has_limiter and not self.levels_mhz:
            raise ValueError("a limiter needs levels_mhz and levels_volts")
        return self

    def levels(self, top_mhz: float) -> tuple[Level, ...]:
        """Those below the chip's own clock, and then that one."""
        return tuple(self._level(mhz) for mhz in (*(m for m in self.levels_mhz if m < top_mhz), top_mhz))

    def _level(self, mhz: float) -> Level:
        if not self.levels_volts:
            return Level(mhz, 1, 1)
        lowest, highest = self.levels_volts[0], self.levels_volts[-1]
        ladder = zip(self.levels_mhz, self.levels_volts, strict=True)
        volts = next((its_volts for its_mhz, its_volts in ladder if its_mhz >= mhz), highest)
        own, least, most = (each * exp(_LEAKAGE_PER_VOLT * each) for each in (volts, lowest, highest))
        # Rounded, since the last bit of `exp` differs between machines and could change a run's cycles.
        leakage = round((own - least) / (most - least), 6) if most > least else 1
        return Level(mhz, volts * volts / (highest * highest), leakage)
