"""One command's time on the simulated GPU: the device, its clock, and the launches so far."""

import math
import re
import threading
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from explorer.compiler import Argument, Source
from explorer.engine import OnProgress
from explorer.engine.setup.checks import check_fit
from explorer.engine.workload import Dispatch, Pointer
from explorer.errors import Diagnostic, InputError, KernelFaultError
from explorer.programs.capture import Capture
from explorer.programs.launches import Choice, Row
from explorer.programs.transport import Client, Gone
from explorer.runs.device import Compiled, Device
from explorer.runtime.buffers import DeviceBinder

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
    ) -> None:
        self.device, self.gpu, self.choice = device, device.gpu, choice or Choice()
        self.capture: Capture | None = None
        self.lock = threading.RLock()
        self.now = 0.0  # simulated seconds
        self.count = self.hazards = self.faults = 0
        self.rows: dict[object, Row] = {}
        self._say, self._max_cycles, self._is_timed = say, max_cycles, device.timed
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

    def spend_on_copy(self, nbytes: int, over_link: bool) -> None:
        """An estimate: the link's latency and peak rate, or a read and a write at the memory's peak rate."""
        if self._is_timed and over_link:
            self.now += self.gpu.host_link.latency_ns * 1e-9 + nbytes / self.gpu.host_link.bytes_per_second
        elif self._is_timed:
            self.now += 2 * nbytes / self.gpu.memory.bytes_per_second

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
    ) -> float:
        """Returns its simulated seconds, or 0 if it is not timed. A fault is reported, and raised."""
        listing = program.kernels.listing(kernel, tuple(local_size or ()), global_offset is not None)
        signature, number = listing.kernel(kernel), self.count + 1
        if len(args) == len(signature.arguments):
            args = [self._bound(*pair) for pair in zip(signature.arguments, args, strict=True)]
        planned = program.kernels.dispatch(
            DeviceBinder(self.device), kernel, global_size, local_size, global_offset, args, dynamic_lds
        )
        check_fit(self.gpu, planned)
        self.count, is_chosen = number, self.choice.takes(number, signature.name)
        self.device.timed = self._is_timed and is_chosen
        shape = planned.grid[: planned.dimensions], planned.local_size[: planned.dimensions]
        alone = Row(
            number, re.sub(r"\(lambda at .*?:(\d+):\d+\)", r"lambda on line \1", signature.name), *shape
        )
        row = self.rows.setdefault((signature.name, shape, self.device.timed), replace(alone))
        row.count += 1
        captured = (
            self.capture.begin(alone, self.device, program.kernels, planned, args)
            if self.capture and is_chosen
            else None
        )
        program.set_variables.update(each.name for each in listing.variables)  # zeros are as C++ says
        try:
            with warnings.catch_warnings(action="ignore"):  # they are in the result too
                result = self.device.launch(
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
        seconds = result.seconds if result.timed else 0.0
        self.now += seconds
        return seconds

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
