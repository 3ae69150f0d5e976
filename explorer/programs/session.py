"""One command's time on the simulated GPU: the devices, their timeline, and the launches so far."""

import math
import re
import threading
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from explorer.compiler import Argument, Source
from explorer.engine import OnProgress
from explorer.engine.setup.checks import check_fit
from explorer.engine.wires import HOST, wires_of
from explorer.engine.workload import Dispatch, Pointer
from explorer.errors import Diagnostic, InputError, KernelFaultError
from explorer.programs.capture import Capture
from explorer.programs.commands import Transfer
from explorer.programs.launches import Choice, Row
from explorer.programs.timeline import Timeline
from explorer.programs.transport import Client, Gone
from explorer.runs.device import Compiled, Device
from explorer.runs.result import Result
from explorer.runtime.buffers import DeviceBinder, DeviceBuffer

_PATIENCE_SECONDS = 10.0  # after which a launch's pace is judged
_LONG_SECONDS = 90.0
_MOST_MESSAGES = 100


class Session:
    def __init__(
        self,
        device: Device,
        say: Callable[[str], None],
        choice: Choice | None = None,
        max_cycles: int | None = None,
        hive: int = 1,
    ) -> None:
        self.devices = device.into_hive(hive) if hive > 1 else [device]
        self.device = self.devices[0]  # any of them reads and writes the buffers of all
        self.gpu, self.choice = self.device.gpu, choice or Choice()
        self.capture: Capture | None = None
        self.lock = threading.RLock()
        self.timeline = Timeline(self.devices, self.warn)
        self.count = self.hazards = self.faults = 0
        self.rows: dict[object, Row] = {}
        self._say, self._max_cycles, self._is_timed = say, max_cycles, self.device.timed
        self._said: set[object] = set()

    def warn(self, message: str | Diagnostic) -> None:
        """On standard error, once. A loop's launches would repeat a hazard with other numbers."""
        line = message.line if isinstance(message, Diagnostic) else 0
        key = line, re.sub(r"\d+", "", str(message)) if line else str(message)
        if key not in self._said and len(self._said) <= _MOST_MESSAGES:
            self._said.add(key)
            is_last = len(self._said) > _MOST_MESSAGES
            self._say("further warnings are left out." if is_last else str(message))

    def compile(self, source: Source, options: Sequence[str] = ()) -> Compiled:
        return self.device.compile(source, options=list(options))

    def spend_on_copy(self, nbytes: int, over_link: bool, to_host: bool = False) -> None:
        """After a copy within the current stream's GPU, or between it and the host."""
        gpu = self.timeline.turn.stream.gpu
        other = HOST if over_link else gpu
        self.timeline.add_transfer(Transfer(gpu, other, nbytes) if to_host else Transfer(other, gpu, nbytes))

    def launch(
        self,
        client: Client,
        program: Compiled,
        kernel: str | None,
        *,
        global_size: Sequence[int],
        local_size: Sequence[int] | None,
        args: Sequence[Any],
        dynamic_lds: int = 0,
        global_offset: Sequence[int] | None = None,
        out_of_reach: Sequence[DeviceBuffer] = (),
    ) -> float:
        """On the current stream's GPU. Returns the simulated seconds that it takes alone, or 0 if untimed.

        A fault is reported, and raised.
        """
        device = self.devices[self.timeline.turn.stream.gpu]
        binder = DeviceBinder(device)
        listing = program.kernels.listing(kernel, tuple(local_size or ()), global_offset is not None)
        signature, number = listing.kernel(kernel), self.count + 1
        if len(args) == len(signature.arguments):
            args = [self._bound(*pair) for pair in zip(signature.arguments, args, strict=True)]
        planned = program.kernels.dispatch(
            binder, kernel, global_size, local_size, global_offset, args, dynamic_lds
        )
        check_fit(self.gpu, planned)
        self.count, is_chosen = number, self.choice.takes(number, signature.name)
        self.device.timed = self._is_timed and is_chosen
        shape = planned.grid[: planned.dimensions], planned.local_size[: planned.dimensions]
        alone = Row(
            number, re.sub(r"\(lambda at .*?:(\d+):\d+\)", r"lambda on line \1", signature.name), *shape
        )
        alone.gpu = device.number
        row = self.rows.setdefault((signature.name, shape, device.timed, device.number), replace(alone))
        row.count += 1
        captured = (
            self.capture.begin(alone, device, program.kernels, planned, args)
            if self.capture and is_chosen
            else None
        )
        program.set_variables.update(each.name for each in listing.variables)  # zeros are as C++ says
        repeatable = self.timeline.before_launch(program.kernels, planned, binder)
        try:
            hidden = device.hiding(out_of_reach) if out_of_reach else nullcontext()
            with hidden, warnings.catch_warnings(action="ignore"):  # they are in the result too
                result = device.launch(
                    program,
                    kernel,
                    global_size=global_size,
                    local_size=local_size,
                    global_offset=global_offset,
                    args=args,
                    dynamic_lds=dynamic_lds,
                    max_cycles=self._max_cycles,
                    on_progress=self._watcher(client, alone),
                )
        except KernelFaultError as fault:
            self._report(fault, planned, alone)
            self.timeline.settle()  # what it has left in memory cannot be repeated
            row.fault = alone.fault
            if captured:
                captured.finish(None)
            raise
        self.hazards += len(result.hazards)
        for each in result.warnings:
            self.warn(each)
        if result.printed:
            client.print(result.printed)
        row.add(result)
        if captured:
            captured.finish(result)
        if not result.timed:
            return 0.0
        seconds = result.seconds
        self.timeline.add_launch(repeatable, seconds, self._gpus_reached(result))
        return seconds

    def _gpus_reached(self, result: Result) -> set[int]:
        if len(self.devices) == 1:
            return set()
        carried = result.simulation.activity().count("wire", "bytes")
        wires = zip(wires_of(self.gpu, len(self.devices)), carried, strict=True)
        return {end for ends, nbytes in wires if nbytes for end in ends} - {HOST}

    def _bound(self, argument: Argument, value: Any) -> Any:
        """As on a real card, an address that leads nowhere is harmless until the kernel uses it."""
        if argument.kind == "buffer" and isinstance(value, int):
            try:
                self.device.buffer_at(value)
            except InputError:
                return Pointer(None, value)
        return value

    def _report(self, fault: KernelFaultError, dispatch: Dispatch, row: Row) -> None:
        self.faults += 1
        line = fault.diagnostics[0].line
        row.fault = f"Fault, line {line}" if line else "Fault"
        notes = [
            f"'{argument.name}' is {value.offset:#x}, which is not the GPU's memory. "
            "Is it a host pointer, or has it been freed?"
            for argument, value in zip(dispatch.program.signature.arguments, dispatch.arguments, strict=True)
            if isinstance(value, Pointer) and value.buffer is None and value.offset
        ]
        if self.faults <= _MOST_MESSAGES:
            self._say("\n".join([f"launch {row.number}, of {row.kernel}, failed.", str(fault), *notes]))

    def _watcher(self, client: Client, row: Row) -> OnProgress:
        """Stops a launch whose program has gone, and speaks up about one that will take long."""
        started = time.monotonic()

        def watch(share: float, activity: str) -> None:
            nonlocal started
            if client.has_hung_up():
                raise Gone
            spent = time.monotonic() - started
            if spent > _PATIENCE_SECONDS and spent > _LONG_SECONDS * (share or 0.3):
                started = math.inf
                length = f"about {spent / share / 60:.0f} minutes" if share else "minutes, if it ends"
                advice = (
                    "`--mode functional` gives the results alone, several times sooner, and `--only` times "
                    "only the launches that you name."
                    if self.device.timed
                    else "A smaller problem would end sooner."
                )
                self._say(f"launch {row.number}, of {row.kernel}, will take {length} to simulate. {advice}")

        return watch
