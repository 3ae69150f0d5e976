"""What LLVM can do for a processor."""

import re
from dataclasses import dataclass

from explorer.errors import InputError, did_you_mean

_R600_WITH_FMA = ("cypress", "cayman")
_R600 = (*_R600_WITH_FMA, "juniper", "redwood", "cedar", "barts", "turks", "caicos")
_AMDGCN = re.compile(r"gfx(\d{1,2})\d[0-9a-f]")


@dataclass(frozen=True)
class Target:
    processor: str

    def __post_init__(self) -> None:
        if self.processor not in _R600 and not _AMDGCN.fullmatch(self.processor):
            raise InputError(
                f"'{self.processor}' is not an LLVM processor name such as cypress or gfx908."
                + did_you_mean(self.processor, _R600)
            )

    @property
    def generation(self) -> int:
        """9 for gfx908, 11 for gfx1100, and 0 for r600."""
        match = _AMDGCN.fullmatch(self.processor)
        return int(match[1]) if match else 0

    @property
    def is_r600(self) -> bool:
        return self.generation == 0

    @property
    def has_flat_addresses(self) -> bool:
        return self.generation >= 7

    @property
    def has_shuffles(self) -> bool:
        return self.generation >= 8

    @property
    def has_wave32(self) -> bool:
        return self.generation >= 10

    @property
    def triple(self) -> str:
        return "r600--" if self.is_r600 else "amdgcn-amd-amdhsa"

    @property
    def flags(self) -> list[str]:
        return ["-target", self.triple, f"-mcpu={self.processor}", "-nogpulib"]

    @property
    def front_end_flags(self) -> list[str]:
        """What clang does not know of r600: that it flushes denormals, and which chips lack fma."""
        if not self.is_r600:
            return []
        flushes = ["-Xclang", "-fdenormal-fp-math-f32=preserve-sign"]
        return flushes if self.processor in _R600_WITH_FMA else [*flushes, "-D__NO_FMA__"]

    @property
    def nearest_amdgcn(self) -> "Target":
        """Stands in for r600 where clang has no front end for it."""
        return Target("gfx600") if self.is_r600 else self
