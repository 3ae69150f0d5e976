"""Program objects: from source or a binary, built, or compiled and linked."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from explorer.compiler import Listing
from explorer.compiler.diagnostics import warnings_in
from explorer.compiler.ir import Module
from explorer.errors import ExplorerError, InputError
from explorer.hardware.processors import Target
from explorer.programs.opencl.calls import Uint, counted, entry
from explorer.programs.opencl.devices import check_callback
from explorer.programs.opencl.objects import (
    WORD,
    Answers,
    Context,
    DeviceId,
    Driver,
    Object,
    Platform,
    text,
    uint,
    words,
)
from explorer.programs.opencl.status import Refusal, Status, require
from explorer.programs.opencl.units import Binary, Stage, Unit, front_end, joined, split_options, with_headers
from explorer.runs.device import Compiled

_BUILT, _NOT_BUILT, _FAILED = 0, -1, -2
_BINARIES_QUERY = 0x1166
_LIBRARY_OPTIONS = ("-create-library", "-enable-link-options")
_SOURCE_NAME = "program.cl"


class Executable:
    def __init__(self, driver: Driver, units: Sequence[Unit]) -> None:
        self._target = Target(driver.gpu.chip.processor)
        self._source, self._options = joined(units, _SOURCE_NAME, self._target)
        self.compiled: Compiled = driver.session.compile(self._source, self._options)
        self.listing: Listing = self.compiled.kernels.listing()

    @cached_property
    def module(self) -> Module:
        """For what only the front end knows, such as an argument's qualifiers."""
        module = front_end(self._source, self._options, self._target).module
        assert module
        return module


class Program(Object):
    invalid = Status.INVALID_PROGRAM

    def __init__(self, context: Context, source: str | None = None, binary: Binary | None = None) -> None:
        super().__init__(context.driver, context)
        self.context, self.source, self.binary = context, source, binary
        self.state, self.options, self.log = _NOT_BUILT, "", ""
        self.executable: Executable | None = None
        self.kernel_count = 0  # of the kernel objects that are alive
        self.target = Target(context.driver.gpu.chip.processor)

    @property
    def built(self) -> Executable:
        if not self.executable:
            raise Refusal(Status.INVALID_PROGRAM_EXECUTABLE, "the program has not been built")
        return self.executable

    @contextmanager
    def building(self, options: int, notify: int, data: int, failed: Status) -> Iterator[None]:
        """What goes wrong inside goes into the log."""
        require(not self.kernel_count, Status.INVALID_OPERATION, "the program still has kernels")
        self.options, self.log, self.executable = self.driver.read_text(options), "", None
        self.state, self.binary = _FAILED, self.binary if self.source is None else None
        self.driver.call_back(notify, self.handle, data, about=self)
        try:
            yield
        except ExplorerError as error:
            self.log = f"{error}\n"
            raise Refusal(failed, str(error).partition("\n")[0], self.handle) from error
        self.state = _BUILT

    def read_options(self, status: Status, beside: Sequence[str] = ()) -> tuple[str, ...]:
        try:
            own = " ".join(word for word in self.options.split(" ") if word not in beside)
            return split_options(own, self.target)
        except InputError as error:
            self.log = f"{error}\n"
            raise Refusal(status, str(error)) from error

    def make_executable(self, units: Sequence[Unit]) -> None:
        self.executable = Executable(self.driver, units)
        self.binary, listing = Binary(Stage.EXECUTABLE, tuple(units)), self.executable.listing
        left_out = [error for errors in listing.unbuilt.values() for error in errors]
        self.log = "".join(f"{each}\n" for each in (*listing.warnings, *left_out))


@entry("clCreateProgramWithSource")
def from_source(driver: Driver, context: Context, count: Uint, strings: int, lengths: int) -> Program:
    addresses = driver.read_words(strings, count)
    require(count and all(addresses), Status.INVALID_VALUE, "there is no text, or one of the texts is null")
    parts = [
        bytes(driver.client.read(address, length)) if length else driver.client.string(address)
        for address, length in zip(
            addresses, driver.read_words(lengths, count) if lengths else [0] * count, strict=True
        )
    ]
    # Lengths often take in the null that ends a text, and other drivers stop there.
    return Program(context, b"".join(part.partition(b"\0")[0] for part in parts).decode(errors="replace"))


@entry("clCreateProgramWithBinary")
def from_binary(
    driver: Driver, context: Context, count: Uint, devices: int, lengths: int, binaries: int, statuses: int
) -> Program:
    require(driver.find_all(DeviceId, count, devices), Status.INVALID_VALUE, "no device is given")
    (length,), (address,) = driver.read_words(lengths, 1), driver.read_words(binaries, 1)
    binary = Binary.from_bytes(bytes(driver.client.read(address, length))) if length and address else None
    status = (
        Status.SUCCESS if binary else Status.INVALID_BINARY if length and address else Status.INVALID_VALUE
    )
    driver.put(statuses, uint(status) * count)
    require(binary, status, "only a binary that this platform gave can be loaded")
    return Program(context, binary=binary)


@entry("clCreateProgramWithBuiltInKernels")
def from_built_in_kernels(driver: Driver, context: Context, count: Uint, devices: int, names: int) -> Program:
    raise Refusal(Status.INVALID_VALUE, "the device has no built-in kernels")


@entry("clBuildProgram")
def build(
    driver: Driver, program: Program, count: Uint, devices: int, options: int, notify: int, data: int
) -> None:
    driver.find_all(DeviceId, count, devices)
    check_callback(notify, data)
    require(program.source is not None or program.binary, Status.INVALID_OPERATION, "its link has failed")
    with program.building(options, notify, data, Status.BUILD_PROGRAM_FAILURE):
        unit = Unit(
            program.source or "", program.read_options(Status.INVALID_BUILD_OPTIONS), driver.working_folder()
        )
        program.make_executable(program.binary.units if program.binary else [unit])


# fmt: off
@entry("clCompileProgram")
def compile_program(
    driver: Driver, program: Program, count: Uint, devices: int, options: int,
    header_count: Uint, headers: int, header_names: int, notify: int, data: int,
) -> None:
    driver.find_all(DeviceId, count, devices)
    check_callback(notify, data)
    require(program.source is not None, Status.INVALID_OPERATION, "the program has no source")
    texts = [header.source or "" for header in driver.find_all(Program, header_count, headers)]
    names = map(driver.read_text, driver.read_words(header_names, header_count))
    by_name = dict(reversed(list(zip(names, texts, strict=True))))  # of two with one name, the first counts
    with program.building(options, notify, data, Status.COMPILE_PROGRAM_FAILURE):
        own = program.read_options(Status.INVALID_COMPILER_OPTIONS)
        unit = Unit(with_headers(program.source or "", by_name), own, driver.working_folder())
        translation = front_end(*joined([unit], _SOURCE_NAME, program.target), program.target)
        program.log = "".join(f"{each}\n" for each in warnings_in(translation.diagnostics))
        program.binary = Binary(Stage.OBJECT, (unit,))


@entry("clLinkProgram")
def link(
    driver: Driver, context: Context, count: Uint, devices: int, options: int,
    input_count: Uint, inputs: int, notify: int, data: int,
) -> Program:
    driver.find_all(DeviceId, count, devices)
    check_callback(notify, data)
    parts = [each.binary for each in driver.find_all(Program, input_count, inputs)]
    require(parts, Status.INVALID_VALUE, "no program is given")
    is_compiled = all(part and part.stage in (Stage.OBJECT, Stage.LIBRARY) for part in parts)
    require(is_compiled, Status.INVALID_OPERATION, "each program must be a compiled object or a library")
    units = tuple(unit for part in parts if part for unit in part.units)
    program = Program(context)
    with program.building(options, notify, data, Status.LINK_PROGRAM_FAILURE):
        # The options of a link only allow optimisations, so they may be left unused.
        program.read_options(Status.INVALID_LINKER_OPTIONS, beside=_LIBRARY_OPTIONS)
        if "-create-library" in program.options.split():
            program.binary = Binary(Stage.LIBRARY, units)
        else:
            program.make_executable(units)
    return program
# fmt: on


@entry("clUnloadPlatformCompiler")
def unload_compiler(driver: Driver, platform: Platform) -> None:
    """Nothing to do: the compiler is a process of its own, which has ended."""


@entry("clGetProgramInfo")
def program_info(driver: Driver, program: Program, query: Uint, room: int, value: int, size: int) -> None:
    def binary() -> bytes:
        return program.binary.to_bytes() if program.binary else b""

    def names() -> list[str]:
        require(program.executable, Status.INVALID_PROGRAM_EXECUTABLE)
        return [kernel.name for kernel in program.built.listing.kernels]

    if query == _BINARIES_QUERY:  # the program gives the place for each binary
        require(not value or room >= WORD, Status.INVALID_VALUE, "there is no room for a pointer")
        driver.put(value and driver.read_words(value, 1)[0], binary())
        return driver.put(size, words(WORD))
    answers: Answers = {
        0x1160: uint(program.references),
        0x1161: words(program.context.handle),
        0x1162: uint(1),  # NUM_DEVICES
        0x1163: words(driver.device.handle),
        0x1164: text(program.source or ""),
        0x1165: lambda: words(len(binary())),
        0x1167: lambda: words(len(names())),
        0x1168: lambda: text(";".join(names())),
    }
    return driver.answer(answers, query, room, value, size)


@entry("clGetProgramBuildInfo")
def build_info(
    driver: Driver, program: Program, device: DeviceId, query: Uint, room: int, value: int, size: int
) -> None:
    answers = {
        0x1181: uint(program.state),
        0x1182: text(program.options),
        0x1183: text(program.log),
        0x1184: uint(program.binary.stage if program.binary else Stage.NONE),
    }
    driver.answer(answers, query, room, value, size)


counted("Program", Program)
