"""Refuses a workload that the chip cannot hold."""

from collections.abc import Mapping
from typing import Any, get_args

from numpy.typing import NDArray

from explorer.engine.workload import MAX_DISPATCHES, Copy, Dispatch, Placement, Workload
from explorer.errors import InputError
from explorer.hardware import Gpu, format_apart, occupancy
from explorer.limits import MAX_HIVE

_GRID_BYTES = 12


def check_workload(workload: Workload) -> None:
    if not 0 < len(workload.dispatches) <= MAX_DISPATCHES:
        raise InputError(f"A run has from 1 to {MAX_DISPATCHES} dispatches, not {len(workload.dispatches)}.")
    for number in {each.gpu for each in workload.commands} | {*workload.homes.values(), workload.shown}:
        check_gpu_number(number, workload.hive)
    for copy in workload.copies:
        check_copy(copy, workload.buffers)
    for name, placement in workload.placements.items():
        if placement == "peer" and workload.hive > 1:
            raise InputError(
                f"In a hive, say which GPU '{name}' is on, with gpu = 1, not placement = \"peer\"."
            )
        if name not in workload.buffers or placement not in get_args(Placement):
            raise InputError(
                f"Only a buffer can be placed, with the host or a peer: not '{name}' at '{placement}'."
            )
    for name, width in workload.surfaces.items():
        if name not in workload.buffers or width < 1:
            raise InputError(f"A surface is a buffer with a width of at least 1, which '{name}' is not.")
    for dispatch in workload.dispatches:
        check_fit(workload.gpu, dispatch)
        if not all(0 <= group < dispatch.groups for group in dispatch.sample):
            raise InputError(f"A sampled group lies outside the dispatch's {dispatch.groups}.")
        if counts := dispatch.indirect:
            buffer = workload.buffers.get(counts.buffer or "")
            if buffer is None or not 0 <= counts.offset <= buffer.nbytes - _GRID_BYTES or dispatch.sample:
                raise InputError(
                    f"An indirect dispatch needs three 32-bit group counts in '{counts.buffer}'."
                )


def check_hive(gpu: Gpu, count: int) -> None:
    if not 0 < count <= MAX_HIVE:
        raise InputError(f"A hive has 1 to {MAX_HIVE} GPUs, not {count:,}.")
    if count > 1 and gpu.throttles:
        raise InputError("The GPUs of a hive share one clock here, so PowerTune must be off.")


def check_gpu_number(number: int, hive: int) -> None:
    if not 0 <= number < hive:
        known = f"the hive's are numbered 0 to {hive - 1}" if hive > 1 else "for several, give hive = 4"
        raise InputError(f"there is no GPU {number:,}: {known}.")


def check_copy(copy: Copy, buffers: Mapping[str, NDArray[Any]]) -> None:
    for end in (copy.source, copy.to):
        size = buffers[end.buffer or ""].nbytes
        if not 0 <= end.offset < end.offset + copy.nbytes <= size:
            raise InputError(
                f"{copy.nbytes:,} bytes from byte {end.offset:,} do not fit {end.buffer}, which has {size:,}."
            )
    if copy.source.buffer == copy.to.buffer and abs(copy.source.offset - copy.to.offset) < copy.nbytes:
        raise InputError(f"the bytes that it reads from {copy.to.buffer} overlap those that it writes.")


def check_fit(gpu: Gpu, dispatch: Dispatch) -> None:
    name, demand = dispatch.program.signature.name, dispatch.demand
    if demand.lds_bytes > gpu.lds.max_per_group:
        needed, most = format_apart(demand.lds_bytes, gpu.lds.max_per_group)
        raise InputError(
            f"{name} needs {needed} of LDS for each work-group; the {gpu.short_name} allows {most}."
        )
    if demand.group_size > gpu.cu.max_group_size:
        raise InputError(
            f"A work-group on the {gpu.short_name} has at most {gpu.cu.max_group_size} work-items."
        )
    if not (fit := occupancy(gpu, demand)).waves_per_cu:
        raise InputError(
            f"One work-group of {name}, with {demand.group_size} work-items of {demand.vgprs} registers "
            f"each, needs more {fit.limiter} than a compute unit of the {gpu.short_name} has. "
            "Use a smaller work-group."
        )
