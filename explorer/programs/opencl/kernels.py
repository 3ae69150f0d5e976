"""Kernel objects: their arguments, what they need of the chip, and their launches."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from explorer.compiler import Argument, Signature
from explorer.compiler.ir import unescape
from explorer.engine.images import Sampling
from explorer.engine.workload import Dispatch, Local
from explorer.errors import ExplorerError, KernelFaultError, did_you_mean
from explorer.hardware import occupancy
from explorer.limits import MAX_GLOBAL_SIZE
from explorer.programs.opencl.buffers import Buffer
from explorer.programs.opencl.building import Program
from explorer.programs.opencl.calls import Uint, counted, entry
from explorer.programs.opencl.images import Image, image_or_sampler
from explorer.programs.opencl.objects import WORD, Answers, DeviceId, Driver, Object, text, uint, words
from explorer.programs.opencl.queues import Command, Queue
from explorer.programs.opencl.status import Refusal, Status, require
from explorer.runtime.sizes import check_group, check_offsets, check_sizes, choose_local_size, three

# By the number that clang's `kernel_arg_addr_space` gives: private, global, constant, local.
_ADDRESS_QUALIFIERS = (0x119E, 0x119B, 0x119D, 0x119C)
_ACCESS_QUALIFIERS = {"read_only": 0x11A0, "write_only": 0x11A1, "read_write": 0x11A2, "none": 0x11A3}
_TYPE_QUALIFIERS = {"const": 1, "restrict": 2, "volatile": 4}


class Kernel(Object):
    invalid = Status.INVALID_KERNEL

    def __init__(self, program: Program, signature: Signature) -> None:
        super().__init__(program.driver, program)
        self.program, self.context, self.signature = program, program.context, signature
        self.executable = program.built
        self.values: dict[int, Buffer | Sampling | Local | bytes | None] = {}
        program.kernel_count += 1

    def destroy(self) -> None:
        self.program.kernel_count -= 1

    def argument(self, index: int) -> Argument:
        count = len(self.signature.arguments)
        reason = f"{self.signature.name} has {count} arguments, so none with the index {index}"
        require(index < count, Status.INVALID_ARG_INDEX, reason)
        return self.signature.arguments[index]

    def group(self, size: int) -> Dispatch:
        """One work-group, with the local arguments that are set so far."""
        with _refused_as(Status.OUT_OF_RESOURCES):
            program = self.executable.compiled.kernels.program(self.executable.listing, self.signature.name)
        local = tuple(value for value in self.values.values() if isinstance(value, Local))
        return Dispatch(program, (size, 1, 1), (size, 1, 1), local)

    def metadata(self, name: str) -> list[str]:
        """One of the lists that clang attaches to a kernel, without types or quotes."""
        module = self.executable.module
        header = next(each.header for each in module.kernels if each.symbol == self.signature.symbol)
        found = re.search(rf"!{name} (!\d+)", header)
        items = module.items(found[1]) if found else []
        return [unescape(re.sub(r'^i32 |^!"|"$', "", item)) for item in items]


@contextmanager
def _refused_as(status: Status) -> Iterator[None]:
    try:
        yield
    except KernelFaultError as fault:
        # The session has told the user. After CL_OUT_OF_RESOURCES, pyopencl would run the kernel again.
        raise Refusal(Status.INVALID_OPERATION) from fault
    except ExplorerError as error:
        raise Refusal(status, str(error)) from error


@entry("clCreateKernel")
def create_kernel(driver: Driver, program: Program, address: int) -> Kernel:
    require(address, Status.INVALID_VALUE, "the name is null")
    listing, name = program.built.listing, driver.read_text(address)
    if name in listing.unbuilt:
        raise Refusal(Status.INVALID_KERNEL_DEFINITION, str(listing.unbuilt[name][0]))
    kernels = {kernel.name: kernel for kernel in listing.kernels}
    # Python's bindings look up any attribute as a kernel.
    reason = "" if name.startswith("_") else f"there is no kernel '{name}'.{did_you_mean(name, kernels)}"
    require(name in kernels, Status.INVALID_KERNEL_NAME, reason)
    return Kernel(program, kernels[name])


@entry("clCreateKernelsInProgram")
def create_kernels(driver: Driver, program: Program, room: Uint, kernels: int, count_out: int) -> None:
    signatures = program.built.listing.kernels
    if kernels:
        require(room >= len(signatures), Status.INVALID_VALUE, f"there are {len(signatures)} kernels")
        driver.put(kernels, words(*(Kernel(program, signature).handle for signature in signatures)))
    driver.put(count_out, uint(len(signatures)))


@entry("clSetKernelArg")
def set_argument(driver: Driver, kernel: Kernel, index: Uint, size: int, address: int) -> None:
    argument = kernel.argument(index)
    title = f"argument {index} of {kernel.signature.name}, {argument.type_name} {argument.name},"
    if argument.kind == "local":
        require(not address, Status.INVALID_ARG_VALUE, f"{title} is __local, so it takes a size and no value")
        require(size, Status.INVALID_ARG_SIZE, f"{title} is __local, and its size is 0")
        kernel.values[index] = Local(size)
        return
    wanted = argument.element_size if argument.kind == "value" else WORD
    require(address or argument.kind == "buffer", Status.INVALID_ARG_VALUE, f"{title} needs a value")
    require(size == wanted, Status.INVALID_ARG_SIZE, f"{title} has {wanted} bytes, not {size}")
    if argument.kind == "value":
        kernel.values[index] = bytes(driver.client.read(address, size))
    elif argument.has_header:
        kernel.values[index] = image_or_sampler(driver, argument, driver.read_words(address, 1)[0], title)
    else:
        handle = address and driver.read_words(address, 1)[0]
        is_image = isinstance(driver.objects.get(handle), Image)
        require(not is_image, Status.INVALID_MEM_OBJECT, f"{title} takes a buffer, not an image")
        kernel.values[index] = driver.find(Buffer, handle) if handle else None


@entry("clGetKernelInfo")
def kernel_info(driver: Driver, kernel: Kernel, query: Uint, room: int, value: int, size: int) -> None:
    def attributes() -> bytes:
        found = {name: kernel.metadata(name) for name in ("reqd_work_group_size", "work_group_size_hint")}
        return text(" ".join(f"{name}({','.join(sizes)})" for name, sizes in found.items() if sizes))

    answers: Answers = {
        0x1190: text(kernel.signature.name),
        0x1191: uint(len(kernel.signature.arguments)),
        0x1192: uint(kernel.references),
        0x1193: words(kernel.context.handle),
        0x1194: words(kernel.program.handle),
        0x1195: attributes,
    }
    driver.answer(answers, query, room, value, size)


@entry("clGetKernelArgInfo")
def argument_info(
    driver: Driver, kernel: Kernel, index: Uint, query: Uint, room: int, value: int, size: int
) -> None:
    name = kernel.argument(index).name
    space, access, type_name, qualifiers = (
        kernel.metadata(f"kernel_arg_{what}")[index]
        for what in ("addr_space", "access_qual", "type", "type_qual")
    )
    answers = {
        0x1196: uint(_ADDRESS_QUALIFIERS[int(space)]),
        0x1197: uint(_ACCESS_QUALIFIERS[access]),
        0x1198: text(type_name),
        0x1199: words(sum(_TYPE_QUALIFIERS[each] for each in qualifiers.split())),
        0x119A: text(name),
    }
    driver.answer(answers, query, room, value, size)


@entry("clGetKernelWorkGroupInfo")
def group_info(
    driver: Driver, kernel: Kernel, device: int, query: Uint, room: int, value: int, size: int
) -> None:
    if device:
        driver.find(DeviceId, device)
    most = min(kernel.signature.max_group_size, driver.gpu.cu.max_group_size)
    group = kernel.group(most)
    wave = group.demand.wave_size
    while (
        most > wave
        and not occupancy(driver.gpu, replace(kernel.group(most).demand, lds_bytes=0)).waves_per_cu
    ):
        most -= wave
    answers = {
        0x11B0: words(most),  # WORK_GROUP_SIZE
        0x11B1: words(*kernel.signature.required_group_size or (0, 0, 0)),
        0x11B2: words(group.demand.lds_bytes),
        0x11B3: words(wave),  # PREFERRED_WORK_GROUP_SIZE_MULTIPLE
        0x11B4: words(group.program.resources.scratch_bytes),
    }
    driver.answer(answers, query, room, value, size)


# fmt: off
@entry("clEnqueueNDRangeKernel")
def launch_range(
    driver: Driver, queue: Queue, kernel: Kernel, dimensions: Uint, offset: int, total: int, local: int,
    count: Uint, events: int, event_out: int,
) -> None:
    require(1 <= dimensions <= 3, Status.INVALID_WORK_DIMENSION, f"work_dim is 1, 2 or 3, not {dimensions}")
    offsets, totals, sizes = (driver.read_words(at, dimensions if at else 0) for at in (offset, total, local))
    reason = f"each global size must be from 1 to {MAX_GLOBAL_SIZE:,}"
    is_valid = bool(totals) and all(1 <= size <= MAX_GLOBAL_SIZE for size in totals)
    require(is_valid, Status.INVALID_GLOBAL_WORK_SIZE, reason)
    _launch(queue, kernel, Command.NDRANGE_KERNEL, offsets, totals, sizes, (count, events, event_out))
# fmt: on


@entry("clEnqueueTask")
def launch_task(driver: Driver, queue: Queue, kernel: Kernel, count: Uint, events: int, out: int) -> None:
    _launch(queue, kernel, Command.TASK, (), (1,), (1,), (count, events, out))


def _launch(
    queue: Queue,
    kernel: Kernel,
    command: Command,
    offsets: tuple[int, ...],
    totals: tuple[int, ...],
    sizes: tuple[int, ...],
    waits: tuple[int, int, int],
) -> None:
    driver, signature, executable = queue.driver, kernel.signature, kernel.executable
    queue.check_shares_context(kernel)
    arguments = [_value(kernel, index) for index in range(len(signature.arguments))]
    sizes = sizes or choose_local_size(totals, signature)[: len(totals)]
    most = driver.gpu.cu.max_group_size
    require(all(sizes), Status.INVALID_WORK_GROUP_SIZE, "a local size is 0")
    with _refused_as(Status.INVALID_WORK_ITEM_SIZE if max(sizes) > most else Status.INVALID_WORK_GROUP_SIZE):
        check_sizes(totals, sizes, driver.gpu)
        if signature.required_group_size:
            check_group(three(sizes), signature)
    if any(offsets):
        with _refused_as(Status.INVALID_GLOBAL_OFFSET):
            check_offsets(offsets, totals, executable.listing, signature)

    def run() -> None:
        with _refused_as(Status.OUT_OF_RESOURCES):
            driver.session.launch(
                driver.client,
                executable.compiled,
                signature.name,
                global_size=totals,
                local_size=sizes,
                global_offset=offsets if any(offsets) else None,
                args=arguments,
            )

    queue.enqueue(command, waits, run, [each for each in kernel.values.values() if isinstance(each, Buffer)])


def _value(kernel: Kernel, index: int) -> Any:
    title = f"argument {index} of {kernel.signature.name}, {kernel.signature.arguments[index].name},"
    require(index in kernel.values, Status.INVALID_KERNEL_ARGS, f"{title} has not been set")
    value = kernel.values[index]
    if not isinstance(value, Buffer):
        return value
    require(value.handle in kernel.driver.objects, Status.INVALID_MEM_OBJECT, f"{title} has been released")
    if isinstance(value, Image):
        return value.view
    return value.memory.address + value.start if value.start else value.memory


counted("Kernel", Kernel)
