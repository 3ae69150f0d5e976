"""Where the diagram is zoomed to: a hive, the chip, one compute unit, or one of its SIMDs."""

import re
from dataclasses import dataclass

from explorer.analysis.hive import ALONE, Seat
from explorer.errors import InputError
from explorer.hardware import Gpu


@dataclass(frozen=True)
class Zoom:
    cu: int | None = None
    simd: int | None = None  # within the CU
    hive: Seat | None = None  # set only at the level above the chip

    def __str__(self) -> str:
        if self.cu is None:
            return "hive" if self.hive else ""
        return f"cu{self.cu}" if self.simd is None else f"cu{self.cu}/simd{self.simd}"

    @property
    def outer(self) -> "Zoom":
        return self if self.hive else Zoom() if self.simd is None else Zoom(self.cu)

    @property
    def has_watts(self) -> bool:
        return self.simd is None and not self.hive

    def outer_in(self, seat: Seat) -> "Zoom":
        return Zoom(hive=seat) if self.cu is None and seat.hive > 1 else self.outer

    def inner(self, watched_cu: int) -> "Zoom":
        if self.hive:
            return Zoom()
        return Zoom(watched_cu) if self.cu is None else Zoom(self.cu, self.simd or 0)

    def nearest_on(self, gpu: Gpu) -> "Zoom":
        """The same zoom level on a GPU that may have fewer CUs or SIMDs."""
        return Zoom(
            None if self.cu is None else min(self.cu, gpu.chip.compute_units - 1),
            None if self.simd is None else min(self.simd, gpu.cu.simds - 1),
            self.hive,
        )

    def neighbour(self, gpu: Gpu, step: int) -> "Zoom":
        """The next or the previous unit at this zoom level, going round."""
        cus, simds = gpu.chip.compute_units, gpu.cu.simds
        if self.cu is None:
            return self
        if self.simd is None:
            wgps = gpu.topology.wgps
            return Zoom(wgps[(wgps.index(self.cus(gpu)) + step) % len(wgps)].start)
        return Zoom(*divmod((self.cu * simds + self.simd + step) % (cus * simds), simds))

    def cus(self, gpu: Gpu) -> range:
        """The CUs whose waves this place shows: on RDNA, both halves of a WGP."""
        if self.cu is None:
            return range(0)
        if self.simd is not None:
            return range(self.cu, self.cu + 1)
        return next(wgp for wgp in gpu.topology.wgps if self.cu in wgp)

    def trail(self, gpu: Gpu) -> list[tuple[str, "Zoom"]]:
        """The breadcrumb: each step's name and where it leads."""
        steps = [(gpu.short_name, Zoom())]
        if self.cu is not None:
            name = f"{cu_word(gpu)} {self.cu}"
            if gpu.cu.cus_per_wgp > 1:
                name = f"WGP {self.cu // gpu.cu.cus_per_wgp}"
            steps.append((f"SE {gpu.topology.engine_of(self.cu)} · {name}", Zoom(self.cu)))
        if self.simd is not None:
            name = "Waves and lanes" if gpu.cu.simds == 1 else f"SIMD {self.simd}"
            steps.append((f"CU {self.cu} · {name}" if gpu.cu.cus_per_wgp > 1 else name, self))
        return steps


def cu_word(gpu: Gpu) -> str:
    return "SIMD engine" if gpu.is_vliw else "CU"


def parse_place(text: str, gpu: Gpu, seat: Seat = ALONE) -> Zoom:
    """From `hive`, `chip`, `cu5` or `cu5/simd2`. A missing number is 0."""
    if text.strip().lower() == "hive":
        if seat.hive == 1:
            raise InputError("The zoom level 'hive' needs a run on several GPUs: set hive in the experiment.")
        return Zoom(hive=seat)
    match = re.fullmatch(r"chip|(cu([0-9]{0,9}))?(/?simd([0-9]{0,9}))?", text.lower().replace(" ", ""))
    if not match:
        raise InputError(f"'{text}' is not a zoom level. Write hive, chip, cu5 or cu5/simd2.")
    place = Zoom()
    if match[1] or match[3]:
        place = Zoom(int(match[2] or 0), int(match[4] or 0) if match[3] else None)
    if place != place.nearest_on(gpu):
        raise InputError(
            f"The {gpu.short_name} has no {place}: its CUs are 0 to {gpu.chip.compute_units - 1}, "
            f"each with SIMDs 0 to {gpu.cu.simds - 1}."
        )
    return place
