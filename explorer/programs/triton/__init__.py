"""Triton's kernels, launched on a program's CPU tensors. The driver is in resources/programs/python/."""

import inspect
import json
import os
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from explorer.errors import ExplorerError, InputError, KernelFaultError
from explorer.hardware import MAIN_GPUS, Gpu, load_gpu
from explorer.hardware.processors import Target
from explorer.programs import transport
from explorer.programs.session import Session
from explorer.programs.toolchain import NATIVE
from explorer.programs.triton.listing import as_source
from explorer.runs.device import Compiled
from explorer.runtime.buffers import DeviceBuffer

_MOST_KEPT_BYTES = 256 << 20  # of the tensors that earlier launches used
_MOST_KEPT_TENSORS = 256
_HOSTCALL = "hidden_hostcall_buffer"
_HOSTCALL_NOTE = "The cause may be tl.device_print, which is not supported, or a failed tl.device_assert."


def environment(session: Session, folder: Path) -> dict[str, str]:
    copy = shutil.copytree(NATIVE / "python", folder / "python", copy_function=shutil.copyfile)
    (copy / "gpu_explorer_triton" / "transport.py").write_text(inspect.getsource(transport))
    return {"PYTHONPATH": os.pathsep.join(filter(None, (str(copy), os.environ.get("PYTHONPATH"))))}


class Front:
    def __init__(self, session: Session, client: transport.Client) -> None:
        self._session, self._client = session, client
        self._kernels: list[Compiled] = []
        self._buffers: dict[int, DeviceBuffer] = {}  # by their tensors' numbers, the latest used last
        self._cached: set[int] = set()  # those whose lines may stay in the caches

    def call(self, name: str, words: tuple[int, ...], data: bytes) -> bytes:
        request = json.loads(data)
        for owner in request.pop("ended"):
            self._drop(owner)
        calls: dict[str, Any] = {
            "describe": lambda: _description(self._session.gpu),
            "load": self._load,
            "launch": self._launch,
            "cool": self._cached.clear,
            "warn": lambda text: self._session.warn(text),
        }
        try:
            answer = calls[name](**request) or {}
        except ExplorerError as error:
            answer = {"error": str(error)}
        return json.dumps(answer).encode()

    def close(self) -> None:
        for owner in list(self._buffers):
            self._drop(owner)

    def _load(self, assembly: str, file: str, python: str, parameters: list[list[str]]) -> dict[str, int]:
        compiled = self._session.compile(as_source(assembly, file, python, parameters))
        listing = compiled.kernels.listing()
        needs = compiled.kernels.program(listing, listing.kernel().name).resources
        self._kernels.append(compiled)
        return {
            "kernel": len(self._kernels),
            "registers": needs.vgprs,
            "spills": needs.scratch_bytes // 4,
            "threads": min(listing.kernel().max_group_size, self._session.gpu.cu.max_group_size),
        }

    def _launch(
        self, kernel: int, grid: list[int], threads: int, lds: int, values: list[Any]
    ) -> dict[str, Any]:
        compiled, device = self._kernels[kernel - 1], self._session.device
        tensors = {each["owner"]: each for each in values if isinstance(each, dict)}
        self._make_room(tensors)
        before = {owner: self._bring(owner, each["start"], each["size"]) for owner, each in tensors.items()}
        args = [
            self._buffers[each["owner"]].address + each["offset"] if isinstance(each, dict) else each
            for each in values
        ]
        while len(grid) > 1 and grid[-1] == 1:
            grid.pop()
        try:
            seconds = self._session.launch(
                self._client,
                compiled,
                None,
                global_size=[grid[0] * threads, *grid[1:]],
                local_size=[threads, 1, 1][: len(grid)],
                args=args,
                dynamic_lds=lds,
            )
        except KernelFaultError as fault:
            if _HOSTCALL in compiled.kernels.listing().kernel().hidden:
                raise InputError(f"{fault}\n{_HOSTCALL_NOTE}") from fault
            raise
        for owner, old in before.items():
            if not np.array_equal(new := device.read(self._buffers[owner]), old):
                self._client.write(tensors[owner]["start"], new)
        return {"seconds": seconds}

    def _bring(self, owner: int, start: int, size: int) -> np.ndarray[Any, Any]:
        """A tensor's present bytes. One that has not changed is not written, and so stays in the caches."""
        device = self._session.device
        if owner in self._buffers and self._buffers[owner].nbytes != size:
            self._drop(owner)
        buffer = self._buffers.pop(owner) if owner in self._buffers else device.empty(size)
        self._buffers[owner] = buffer
        data = np.frombuffer(self._client.read(start, size), np.uint8)
        if owner not in self._cached or not np.array_equal(data, device.read(buffer)):
            device.write(buffer, data)
        self._cached.add(owner)
        return data

    def _make_room(self, needed: dict[int, Any]) -> None:
        idle = [owner for owner in self._buffers if owner not in needed]
        while (
            len(idle) > _MOST_KEPT_TENSORS
            or sum(self._buffers[each].nbytes for each in idle) > _MOST_KEPT_BYTES
        ):
            self._drop(idle.pop(0))

    def _drop(self, owner: int) -> None:
        self._cached.discard(owner)
        if buffer := self._buffers.pop(owner, None):
            buffer.free()


def _description(gpu: Gpu) -> dict[str, Any]:
    """Under the names that Triton and torch use. As HIP does, it counts a WGP as one multiprocessor."""
    cu, target = gpu.cu, Target(gpu.chip.processor)
    count, simds = max(gpu.chip.compute_units // cu.cus_per_wgp, 1), cu.simds * cu.cus_per_wgp
    registers, threads = simds * gpu.registers.vgprs * cu.wave_size, simds * cu.wave_slots * cu.wave_size
    return {
        "refusal": "" if target.has_triton else _refusal(gpu),
        "properties": {
            "arch": gpu.chip.processor,
            "warpSize": cu.wave_size,
            "multiprocessor_count": count,
            "max_shared_mem": gpu.lds.max_per_group,
            "max_num_regs": registers,
            "max_threads_per_sm": threads,
            "sm_clock_rate": round(gpu.chip.clock_mhz * 1000),  # kHz
            "mem_clock_rate": round(gpu.memory.gigabits_per_pin * 1e6 / 2),  # kHz, at two bits a clock
            "mem_bus_width": gpu.memory.bus_bits,
            "cooperativeLaunch": False,
        },
        "torch": {
            "name": f"{gpu.name} (simulated)",
            "gcnArchName": gpu.chip.processor,
            "major": target.generation,
            "minor": int(gpu.chip.processor[-2]) if target.generation else 0,
            "total_memory": gpu.memory.usable_size,
            "multi_processor_count": count,
            "max_threads_per_multi_processor": threads,
            "regs_per_multiprocessor": registers,
            "warp_size": cu.wave_size,
            "L2_cache_size": gpu.capacity("l2"),
        },
    }


def _refusal(gpu: Gpu) -> str:
    others = [f"--gpu {name}" for name in MAIN_GPUS if Target(load_gpu(name).chip.processor).has_triton]
    return f"Triton cannot compile for the {gpu.short_name}. Give `gpu-explorer exec` {' or '.join(others)}."
