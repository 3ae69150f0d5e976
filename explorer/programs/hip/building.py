"""From a program's source files to a static executable. Its kernels are compiled as any others are."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from explorer.compiler import Source
from explorer.compiler.clang import zig_folder
from explorer.compiler.diagnostics import HEADERS, errors_in, parse_messages
from explorer.compiler.dialect import dialect_of
from explorer.compiler.front_end import Job
from explorer.compiler.hip import STANDARD_HEADERS, hip_flags
from explorer.compiler.includes import find_headers, with_forward_slashes
from explorer.compiler.options import parse_options
from explorer.compiler.rewrite import LARGEST_GROUP_SIZE
from explorer.compiler.source import code_only
from explorer.compiler.unsupported import explained, missing_headers
from explorer.engine import OnProgress
from explorer.errors import CompileError, Diagnostic, ExplorerError
from explorer.hardware.processors import Target
from explorer.programs.toolchain import NATIVE, TRANSPORT, built, run_zig, start_zig
from explorer.runs.device import Compiled, Device

SUFFIXES = (".cu", ".hip", ".cpp", ".cc", ".cxx", ".c")
_TARGET = ("-target", "x86_64-linux-musl")
_C_FLAGS = (
    *_TARGET,
    "-nostdinc",
    *(f"-isystem{zig_folder() / 'lib' / each}" for each in STANDARD_HEADERS[1:]),
)
# Homework is mostly built with no optimisation, so the last three flags tolerate its undefined behaviour.
_HOST_FLAGS = (
    "-c",
    "-O2",
    "-w",
    "--no-default-config",
    "-fno-strict-aliasing",
    "-fwrapv",
    "-fno-strict-return",
)
_DEVICE_ONLY = ("--cuda-device-only", "-D__CUDA_ARCH__", "-D__R600__", "-U__AMDGCN__", "-fuse-cuid")
_LIBRARIES = ("crt1.o", "libc++.a", "libc++abi.a", "libunwind.a", "libc.a", "libzigc.a", "libcompiler_rt.a")
_LIBRARY_STEPS = 1150  # about how many files zig compiles for them
_DEVICE_CODE = re.compile(r"\b__(?:global|device|constant|managed)__\b|<<<|\bhipLaunchKernelGGL\b")
_API_NAME = re.compile(r"(?:undeclared identifier|unknown type name) '((?:cuda|hip|cu)[A-Z]\w*)'")


@dataclass(frozen=True)
class Unit:
    """One source file."""

    compiled: Compiled | None  # None if it has no device code
    is_cuda: bool


def build_program(
    files: Sequence[Path], options: Sequence[str], device: Device, scratch: Path, on_progress: OnProgress
) -> tuple[Path, list[Unit]]:
    """The executable, in `scratch`, and a unit for each file."""
    target, jobs = Target(device.gpu.chip.processor), []
    for number, path in enumerate(files):
        source = Source.from_file(path)
        source = Source(source.text, "hip", source.name, source.folder)
        (own := scratch / str(number)).mkdir()
        jobs.append(Job(source, target, parse_options(options, "hip", target), own, LARGEST_GROUP_SIZE))
    with ThreadPoolExecutor(max(2, os.cpu_count() or 1)) as pool:
        steps = [
            (pool.submit(_host_object, job, number), pool.submit(_kernels, job, options, device))
            for number, job in enumerate(jobs)
        ]
        objects = [host.result() for host, _ in steps]
        units = [kernels.result() for _, kernels in steps]
    executable = scratch / "bin" / files[0].stem
    executable.parent.mkdir()
    libraries = [
        *sorted(runtime_objects().iterdir()),
        *(standard_libraries(on_progress) / n for n in _LIBRARIES),
    ]
    # Without the stack's size, musl gives a thread 128 KiB.
    words = ["ld.lld", "-static", "--eh-frame-hdr", "--gc-sections", "-s", "-z", f"stack-size={8 << 20}"]
    words += ["--wrap=pthread_create", "--wrap=pthread_join"]
    succeeded, messages = run_zig([*words, "-o", executable, *objects, *libraries], scratch)
    if not succeeded:
        raise CompileError(*_link_errors(messages, jobs))
    return executable, units


def _kernels(job: Job, options: Sequence[str], device: Device) -> Unit:
    texts = [job.source.text, *find_headers(job.source.text, job.search_path, job.source.folder).values()]
    has_device_code = any(_DEVICE_CODE.search(code_only(text)) for text in texts)
    compiled = device.compile(job.source, options=list(options)) if has_device_code else None
    return Unit(compiled, dialect_of(job).is_cuda)


def _host_object(job: Job, number: int) -> Path:
    source, output = job.source, job.scratch / "host.o"
    prelude = job.options.directives
    if source.name.endswith(".c") and not re.search(r"#\s*include.*(?:cuda|hip)", source.text):
        flags = ["-x", "c", *_C_FLAGS]
    else:
        flags = [each for each in hip_flags(job, dialect_of(job)) if not each.startswith(_DEVICE_ONLY)]
        flags += ["--cuda-host-only", f"-cuid={number}", *job.options.front_end, "-isystem", str(HEADERS)]
        flags += ["-Xclang", "-fcuda-include-gpubinary", "-Xclang", job.write("number", str(number))]
        prelude = f"#include <hip/hip_runtime.h>\n{prelude}"
    name = source.name.replace("\\", "\\\\").replace('"', '\\"')
    text = job.write("source", f'#line 1 "{name}"\n{with_forward_slashes(source.text)}')
    flags += [*_HOST_FLAGS, *job.header_flags(), "-include", job.write("prelude.h", prelude)]
    succeeded, messages = run_zig(["clang", *flags, text, "-o", output], job.scratch, job.folder)
    if not succeeded:
        errors = errors_in(parse_messages(messages, source), source)
        raise CompileError(*explained([_in_plain_words(each, source) for each in errors]))
    return output


def _in_plain_words(error: Diagnostic, source: Source) -> Diagnostic:
    message = re.sub(r" \[-W[^]]*\]$", "", error.message)
    if missing := re.fullmatch(r"'(.*)' file not found", message):
        message = missing_headers((missing[1],), source, "error")[0].message
    elif name := _API_NAME.search(message):
        hint = re.search(r"did you mean '\w+'\?", message)
        message = f"'{name[1]}' is not supported, or is misspelt" + (f"; {hint[0]}" if hint else "")
    return replace(error, message=message)


def _link_errors(messages: str, jobs: Sequence[Job]) -> list[Diagnostic]:
    name = jobs[0].source.name
    advice = "Name every source file of the program; binary libraries cannot be linked"
    found = [
        "there is no main(). `gpu-explorer run` runs a kernel that has no program"
        if symbol == "main"
        else f"'{symbol}' is defined more than once"
        if kind == "duplicate"
        else f"'{symbol}' is used, but not defined. {advice}"
        for kind, symbol in re.findall(r"error: (undefined|duplicate) (?:\w+ )?symbol: (.*)", messages)
    ]
    return [Diagnostic(each, name) for each in found or [f"cannot link: {messages.strip()}"]]


def runtime_objects() -> Path:
    """A folder with our part of every program."""
    sources = [NATIVE / "hip.c", *TRANSPORT]

    def build(folder: Path) -> None:
        words = ["clang", "-c", "-O2", *_C_FLAGS, *(str(each) for each in sources if each.suffix == ".c")]
        succeeded, messages = run_zig(words, folder.parent, folder)
        if not succeeded:
            raise ExplorerError(f"Cannot build the runtime:\n{messages}")

    return built("hip", sources, build)


def standard_libraries(on_progress: OnProgress) -> Path:
    """A folder with the C and C++ libraries. zig builds them as it links an empty program."""

    def build(folder: Path) -> None:
        scratch = folder.parent
        (scratch / "empty.cpp").write_text("int main() {}\n")
        activity = "Building the C and C++ libraries, which takes minutes but happens once"
        with start_zig(["c++", *_TARGET, "-O2", "-s", "empty.cpp"], scratch, scratch) as process:
            try:
                messages = None
                while messages is None:
                    on_progress(min(len(list(scratch.glob("zig/o/*"))) / _LIBRARY_STEPS, 0.99), activity)
                    with suppress(subprocess.TimeoutExpired):
                        messages = process.communicate(timeout=1)[0]
            finally:
                process.kill()
        if process.returncode:
            raise ExplorerError(f"Cannot build the C and C++ libraries:\n{messages}")
        for name in _LIBRARIES:
            # crt1.o is there twice: as it was compiled, and as it was linked.
            shutil.copy(max(scratch.glob(f"zig/o/*/{name}"), key=lambda each: each.stat().st_mtime), folder)

    return built("libraries", [*_TARGET, *_LIBRARIES], build)
