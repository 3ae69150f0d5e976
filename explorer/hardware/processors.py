"""What each LLVM processor has. The compiler and the instruction readers ask here, and test no name."""

import re
from dataclasses import dataclass
from typing import Any

from explorer.errors import InputError, did_you_mean

_R600 = ("cypress", "cayman", "juniper", "redwood", "cedar", "barts", "turks", "caicos")
_AMDGCN = re.compile(r"gfx(\d{1,2})\d[0-9a-f]")


def _generations(first: int, last: int = 99) -> Any:
    return property(lambda target: first <= target.generation <= last)


def _only(*processors: str) -> Any:
    return property(lambda target: target.processor in processors)


@dataclass(frozen=True)
class Target:
    processor: str

    is_r600 = _generations(0, 0)
    has_r600_fma = _only("cypress", "cayman")
    is_vliw4 = _only("cayman")  # no t slot, and LLVM prints its wide stores all alike
    m0_limits_lds = _generations(6, 8)
    has_flat_addresses = _generations(7)
    has_shuffles = _generations(8)
    has_long_scalar_loads = _generations(8)  # two dwords long, with the offset in bytes
    has_carryless_adds = _generations(9)  # before, `v_add_u32` writes VCC
    keeps_float_denormals = _generations(9)  # by clang's default
    has_op_sel = _generations(9)
    has_triton = _generations(9)  # Triton compiles for it
    has_swizzle_rotations = _generations(9)
    reserves_trailing_sgprs = _generations(9, 9)  # for XNACK and flat scratch, beside VCC
    has_wave32 = _generations(10)
    has_wgps = _generations(10)
    has_store_counter = _generations(10)
    keeps_other_half = _generations(10)  # of a register that takes a 16-bit result
    cmpx_writes_only_exec = _generations(10)
    permutes_within_32_lanes = _generations(10)
    dlc_skips_l1 = _generations(10, 10)  # later, glc alone does
    tiles_in_blocks = _generations(9)  # of 256 bytes; before, an image's tiles are 8 x 8 texels
    has_packed_local_ids = _generations(11)
    has_attribute_ring = _generations(11)  # varyings go through memory, and are interpolated from registers
    has_ray_stack = _generations(11)  # and ray flags and sort orders
    has_true16 = _generations(11)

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
        return flushes if self.has_r600_fma else [*flushes, "-D__NO_FMA__"]

    @property
    def nearest_amdgcn(self) -> "Target":
        """Stands in for r600 where clang has no front end for it."""
        return Target("gfx600") if self.is_r600 else self
