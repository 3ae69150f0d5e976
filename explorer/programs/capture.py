"""A program's launches, saved as experiments with the data that each found in memory."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.compiler import Source
from explorer.compiler.listing import Argument, Signature, dtype_of
from explorer.compiler.options import with_absolute_includes
from explorer.compiler.source import EXTENSIONS
from explorer.engine.workload import Dispatch, Local, Pointer, Texture, Value
from explorer.errors import InputError, WriteError
from explorer.experiment import Experiment, save_experiment
from explorer.experiment.datafiles import npy_bytes
from explorer.experiment.memory import NULL
from explorer.experiment.model import Buffer, ExpectedOutput, ImageSettings, Launch
from explorer.limits import MAX_CAPTURED_LAUNCHES
from explorer.paths import write_atomically
from explorer.programs.images import as_image, first_level, sampler_of
from explorer.programs.launches import INDEX, Row
from explorer.runs.device import Device
from explorer.runs.result import Result
from explorer.runtime.arguments import element_of
from explorer.runtime.buffers import DeviceBuffer, ImageView
from explorer.runtime.elements import ElementType
from explorer.runtime.kernels import Kernels

_BYTE = np.dtype(np.uint8)
_PLAIN_WORDS = {"true", "false", "bool", "char", "short", "int", "long", "unsigned", "float", "double"}
# What such a kernel leaves may depend on the order of its waves, and so on what the caches held.
_ATOMIC = re.compile(r"(?i)_atomic_|\bds_(?:\w+_rtn|add_f|append)|\bRAT_?ATOMIC|\bLDS_\w+_RET\b|memtime")


class Capture:
    """A folder with an experiment for each launch, an index of them, and in `data` each array once."""

    def __init__(self, folder: Path, most_bytes: int, settings: dict[str, Any], warn: Callable[[str], None]):
        """`settings` are the experiments' `gpu` and `overrides`."""
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"--capture needs a new or empty folder, and {folder} is neither.")
        self.folder, self.settings, self.warn = folder.absolute(), settings, warn
        self.rows: list[Row] = []
        self.left_out = 0
        self._most_bytes = self._room = most_bytes
        self._files: set[Path] = set()
        self._write_index()

    def begin(
        self, row: Row, device: Device, kernels: Kernels, dispatch: Dispatch, args: Sequence[Any]
    ) -> "Captured | None":
        """Call it just before the launch."""
        try:
            if len(self.rows) >= MAX_CAPTURED_LAUNCHES:
                raise InputError(f"only {MAX_CAPTURED_LAUNCHES} launches are captured. --only chooses which.")
            return Captured(self, row, device, kernels, dispatch, args)
        except InputError as reason:
            self.leave_out(reason)
            return None

    def leave_out(self, reason: InputError) -> None:
        if not self.left_out:
            self.warn(f"some launches are left out of the capture: {reason}")
        self.left_out += 1

    def store(self, contents: Sequence[tuple[bytes, str]]) -> list[Path]:
        """All of these files, given with their suffixes, or none."""
        paths = [
            self.folder / "data" / (hashlib.sha256(data).hexdigest()[:16] + end) for data, end in contents
        ]
        new = {path: data for path, (data, _) in zip(paths, contents, strict=True) if path not in self._files}
        if sum(map(len, new.values())) > self._room:
            raise InputError(
                f"their data would pass {self._most_bytes >> 20} MiB. "
                "--capture-limit raises that, and --only chooses launches."
            )
        for path, data in new.items():
            write_atomically(path, data)
            self._files.add(path)
            self._room -= len(data)
        return paths

    def add(self, row: Row, experiment: Experiment) -> None:
        name = re.sub(r"\W+", "_", row.kernel, flags=re.ASCII).strip("_")[:40]
        row.experiment = f"{row.number:04}-{name}.toml"
        save_experiment(experiment, self.folder / row.experiment)
        self.rows.append(row)
        self._write_index()

    def _write_index(self) -> None:
        write_atomically(self.folder / INDEX, json.dumps([*map(asdict, self.rows)], indent=1).encode())


class Captured:
    """One launch, from before it runs."""

    def __init__(
        self,
        capture: Capture,
        row: Row,
        device: Device,
        kernels: Kernels,
        dispatch: Dispatch,
        args: Sequence[Any],
    ) -> None:
        self._capture, self._row, self._device = capture, row, device
        self._all = device.buffers
        self._names: dict[DeviceBuffer, str] = {}
        self._types: dict[DeviceBuffer, ElementType] = {}
        self._images: dict[str, tuple[ImageView, NDArray[Any], ImageSettings]] = {}  # as they are before it
        self._unexplained: list[NDArray[np.uint8]] = []  # bytes in which further pointers may lie
        program, axes = dispatch.program, dispatch.dimensions
        launch = Launch(
            _kernel_name(program.signature),
            list(dispatch.global_size[:axes]),
            list(dispatch.local_size[:axes]),
            {
                argument.name: self._argument(argument, packed, given)
                for argument, packed, given in zip(
                    program.signature.arguments, dispatch.arguments, args, strict=True
                )
            },
            dispatch.dynamic_lds,
            list(dispatch.global_offset) or None,
        )
        variables = {
            each.name: _typed(device.read(place)[: each.size], dtype_of(each.element))
            for each in program.listing.variables
            if (place := device.variable(kernels, each.symbol))
        }
        self._unexplained += [each.view(np.uint8) for each in variables.values()]
        self._before, is_linked = self._reachable()
        texels = [array for _, array, _ in self._images.values()]
        described = self._described([*self._before.values(), *texels, *variables.values()])
        buffers = {
            self._names[buffer]: replace(
                each, address=buffer.address if is_linked else None, placement=buffer.placement
            )
            for buffer, each in zip(self._before, described, strict=False)
        }
        for (name, (_, array, settings)), each in zip(
            self._images.items(), described[len(buffers) :], strict=False
        ):
            buffers[name] = replace(
                each, count=None, shape=None if each.file else array.shape, image=settings
            )
        source, options = self._source(kernels)
        self._is_orderly = not any(_ATOMIC.search(each.text) for each in program.instructions)
        self._experiment = Experiment(
            source,
            (launch,),
            buffers,
            options=options,
            symbols=dict(zip(variables, described[len(buffers) :], strict=True)),
            title=f"Launch {row.number}: {row.kernel}",
            **capture.settings,
        )

    def finish(self, result: Result | None) -> None:
        """`result` is None after a fault. What the launch changed becomes the experiment's `[expect]`."""
        self._row.count, expect = 1, {}
        if result:
            self._row.add(result)
        for name, before, after in self._contents() if result and self._is_orderly else ():
            if not np.array_equal(after.view(np.uint8), before.view(np.uint8)):
                try:
                    [path] = self._capture.store([(npy_bytes(after), ".npy")])
                except InputError:
                    continue  # the launch itself matters more
                expect[name] = ExpectedOutput(file=path)
        try:
            self._capture.add(self._row, replace(self._experiment, expect=expect))
        except WriteError as reason:
            self._capture.leave_out(reason)

    def _contents(self) -> Iterator[tuple[str, NDArray[Any], NDArray[Any]]]:
        """Before the launch and now, by name. Structs are left out: their floats could have no tolerance."""
        for buffer, before in self._before.items():
            element = self._types[buffer]
            if element.dtype != _BYTE or element.lanes == 1:
                yield self._names[buffer], before, self._device.read(buffer).view(before.dtype)
        for name, (view, before, _) in self._images.items():
            yield name, before, first_level(view)

    def _image(self, argument: Argument, view: ImageView) -> str:
        name = next((name for name, each in self._images.items() if each[0] == view), None)
        if name is None:
            name, image = self._unused_name(argument.name), as_image(view, argument.kind == "texture")
            self._images[name] = view, image.array, ImageSettings.of(image)
        return name

    def _argument(self, argument: Argument, packed: Pointer | Local | Value, given: Any) -> Any:
        if isinstance(packed, Texture):
            return self._image(argument, given) if packed.layout else sampler_of(packed.sampling).text
        if isinstance(packed, Local):
            return packed.nbytes
        if isinstance(packed, Pointer):
            is_address = isinstance(given, int | np.integer)
            address = int(given) if is_address else getattr(given, "address", packed.offset)
            return self._pointer(argument.name, address, element_of(argument))
        data = packed.data.ljust(argument.element_size, b"\0")
        if not argument.fields:
            self._unexplained.append(np.frombuffer(data, np.uint8))
            is_word = not argument.typed and argument.size in (1, 2, 4, 8)
            element = np.dtype(f"u{argument.size}") if is_word else dtype_of(argument.element)
            return _numbers(data, 0, element, max(len(data) // element.itemsize, 1))
        members: dict[str, Any] = {}
        for field in argument.fields:
            element = dtype_of(field.element)
            if field.is_pointer:
                address = int.from_bytes(data[field.offset :][: self._device.pointer_bytes], "little")
                label = f"{argument.name}_{field.name}"
                members[field.name] = self._pointer(label, address, ElementType(element))
            else:
                members[field.name] = _numbers(data, field.offset, element, field.count)
                part = data[field.offset :][: element.itemsize * field.count]
                self._unexplained.append(np.frombuffer(part, np.uint8))
        return members

    def _pointer(self, label: str, address: int, element: ElementType) -> str:
        buffer = next((each for each in self._all if 0 <= address - each.address <= each.nbytes), None)
        name, offset = (
            (self._name(buffer, label, element), address - buffer.address) if buffer else (NULL, address)
        )
        return f"{name} + {offset} bytes" if offset else name

    def _name(self, buffer: DeviceBuffer, label: str, element: ElementType) -> str:
        if buffer not in self._names:
            self._names[buffer], self._types[buffer] = self._unused_name(label), element
        return self._names[buffer]

    def _unused_name(self, label: str) -> str:
        name = re.sub(r"\W", "_", label)
        while name == NULL or name in self._names.values() or name in self._images:
            name += "_"
        return name

    def _reachable(self) -> tuple[dict[DeviceBuffer, NDArray[Any]], bool]:
        """The buffers that the kernel can reach, and whether it does so through addresses that are stored."""
        contents: dict[DeviceBuffer, NDArray[Any]] = {}
        starts = np.array([each.address for each in self._all], np.uint64)
        ends = np.array([each.address + each.nbytes for each in self._all], np.uint64)
        is_linked = False
        while self._unexplained or len(contents) < len(self._names):
            for buffer in [each for each in self._names if each not in contents]:
                self._unexplained.append(data := self._device.read(buffer))
                contents[buffer] = _typed(data, self._types[buffer].dtype)
            data = self._unexplained.pop()
            # Narrower addresses could not be told from ordinary numbers.
            if self._device.pointer_bytes == 8 and self._all:
                words = data[: len(data) // 8 * 8].view(np.uint64)
                words = words[(words >= starts[0]) & (words <= ends[-1])]
                nearest = np.searchsorted(starts, words, side="right") - 1
                for index in np.unique(nearest[words <= ends[nearest]]).tolist():
                    is_linked = True
                    self._name(self._all[index], f"linked{len(self._names)}", ElementType(_BYTE))
        return contents, is_linked

    def _described(self, arrays: Sequence[NDArray[Any]]) -> list[Buffer]:
        """Zeros need no file."""
        filled = [each for each in arrays if each.view(np.uint8).any()]
        paths = self._capture.store([(npy_bytes(each), ".npy") for each in filled])
        files = dict(zip(map(id, filled), paths, strict=True))
        return [
            Buffer(file=files[id(each)])
            if id(each) in files
            else Buffer(ElementType(each.dtype).name, len(each))
            for each in arrays
        ]

    def _source(self, kernels: Kernels) -> tuple[Source, tuple[str, ...]]:
        """The source as the program had it. Its headers stay where they are."""
        source, folder = kernels.source, self._capture.folder
        suffix = Path(source.name).suffix
        suffix = suffix if suffix.lower() in EXTENSIONS[source.language] else EXTENSIONS[source.language][0]
        stem = re.sub(r"[^-\w]", "_", Path(source.name).stem)[:60]
        path, copies = folder / f"{stem}{suffix}", 1
        while path.exists() and path.read_bytes() != source.text.encode(errors="replace"):
            copies += 1
            path = folder / f"{stem}-{copies}{suffix}"
        if not path.exists():
            write_atomically(path, source.text.encode(errors="replace"))
        options = with_absolute_includes(kernels.options, source.folder)
        return Source(source.text, source.language, path.name, folder), tuple(options)


def _kernel_name(signature: Signature) -> str:
    """A template's arguments are compiled again from their spelling, which a local type does not survive."""
    arguments = signature.name.partition("<")[2]
    words = set(re.findall(r"[A-Za-z_]\w*", arguments))
    return signature.name if words <= _PLAIN_WORDS and "(" not in arguments else signature.symbol


def _typed(data: NDArray[np.uint8], dtype: np.dtype[Any]) -> NDArray[Any]:
    return data if len(data) % dtype.itemsize or dtype.kind == "b" else data.view(dtype)


def _numbers(data: bytes, offset: int, dtype: np.dtype[Any], count: int) -> Any:
    values = np.frombuffer(data, dtype, count, offset)
    numbers = (values.astype(np.uint8) if dtype.kind == "b" else values).tolist()
    return numbers[0] if count == 1 else numbers
