"""A kernel's descriptor: what it needs, and how its waves start. See LLVM's AMDGPUUsage."""

from collections.abc import Mapping

from explorer.compiler.listing import Signature
from explorer.hardware.processors import Target
from explorer.isa.amdgcn.hardware_registers import check_mode
from explorer.isa.lowering import UnreadableError
from explorer.isa.microcode import DX10_CLAMP, IEEE_MODE, NUMBERED_SGPRS, S0
from explorer.isa.program import Entry, Resources
from explorer.isa.symbols import Expression

_USER_SGPRS = {
    "private_segment_buffer": 4,
    "dispatch_ptr": 2,
    "queue_ptr": 2,
    "kernarg_segment_ptr": 2,
    "dispatch_id": 2,
    "flat_scratch_init": 2,
    "private_segment_size": 1,
}
_SYSTEM_SGPRS = (
    *("workgroup_id_x", "workgroup_id_y", "workgroup_id_z"),
    *("workgroup_info", "private_segment_wavefront_offset"),
)
DYNAMIC_STACK_BYTES = 1024  # a work-item, as HIP's default stack limit


def shader_fields(signature: Signature, target: Target) -> dict[str, str]:
    """A shader has no descriptor. It starts with its arguments' address, and with its inputs in VGPRs."""
    fields = {
        "user_sgpr_kernarg_segment_ptr": 1,
        "system_sgpr_workgroup_id_x": 0,
        "next_free_sgpr": 6,
        "next_free_vgpr": 3 if signature.stage == "vertex" else 7,
        "private_segment_fixed_size": 0,
        "reserve_flat_scratch": 0,
        "ieee_mode": 0,
        "float_denorm_mode_32": 3 * target.has_wave32,
        "wavefront_size32": int(signature.required_group_size == (32, 1, 1)),
    }
    return {name: str(value) for name, value in fields.items()}


class Descriptor:
    def __init__(self, fields: Mapping[str, str], assigned: Mapping[str, int], target: Target) -> None:
        self._fields, self._assigned, self._target = fields, assigned, target
        self._mode = (
            self._number("float_round_mode_32")
            | self._number("float_round_mode_16_64") << 2
            | self._number("float_denorm_mode_32") << 4
            | self._number("float_denorm_mode_16_64", 3) << 6
            | DX10_CLAMP * self._number("dx10_clamp", 1)
            | IEEE_MODE * self._number("ieee_mode", 1)
            | self._number("fp16_overflow") << 23
        )
        check_mode(self._mode)

    def _number(self, field: str, default: int = 0) -> int:
        """The default also stands in for an expression over the call graph, which only a linker resolves."""
        try:
            value = Expression(self._fields[field], assigned=self._assigned).value
        except (KeyError, UnreadableError):
            return default
        if not isinstance(value, int) or value < 0:
            return default
        if value >> 32:
            raise UnreadableError(f"its .amdhsa_{field} is too large")
        return value

    def resources(self, highest: Mapping[str, int]) -> Resources:
        """`highest` counts the v, s and a registers in use, so that an edited listing gets what it needs."""
        frames = sum(size for name, size in self._assigned.items() if name.endswith(".private_seg_size"))
        scratch = self._number("private_segment_fixed_size", frames + DYNAMIC_STACK_BYTES)
        if scratch >> 31:
            raise UnreadableError("its private segment is too large")
        extra_sgprs = 2 * self._number("reserve_vcc", 1)
        if self._target.reserves_trailing_sgprs:
            extra_sgprs = 6 if self._number("reserve_flat_scratch", 1) else 4 if extra_sgprs else 0
        vgprs = max(min(self._number("next_free_vgpr"), 256), highest["v"], 1)
        return Resources(
            vgprs=vgprs,
            unused_vgprs=max(vgprs - max(highest["v"], highest["a"], 1), 0),
            sgprs=max(self._number("next_free_sgpr"), highest["s"]) + extra_sgprs,
            accumulation_vgprs=highest["a"],
            lds_bytes=self._number("group_segment_fixed_size"),
            scratch_bytes=scratch + DYNAMIC_STACK_BYTES * bool(self._number("uses_dynamic_stack")),
            wave_size=32 if self._target.has_wave32 and self._number("wavefront_size32", 1) else 64,
            wgp_mode=self._target.has_wgps and bool(self._number("workgroup_processor_mode", 1)),
        )

    def entry(self, instruction: int) -> Entry:
        scalars = {}
        used = 0
        for name, dwords in _USER_SGPRS.items():
            if self._number(f"user_sgpr_{name}"):
                scalars[name] = S0 + used
                used += dwords
        used = max(used, min(self._number("user_sgpr_count"), NUMBERED_SGPRS - len(_SYSTEM_SGPRS)))
        for name in _SYSTEM_SGPRS:
            if self._number(f"system_sgpr_{name}", name == "workgroup_id_x"):
                scalars[name] = S0 + used
                used += 1
        packed = self._target.has_packed_local_ids
        return Entry(
            instruction,
            mode=self._mode,
            scalars=scalars,
            local_id_rows=1 if packed else 1 + min(self._number("system_vgpr_workitem_id"), 2),
            packed_local_ids=packed,
        )
