"""Source text to unoptimised IR, with the debug metadata from which signatures are read."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from explorer.compiler.clang import run_clang
from explorer.compiler.diagnostics import HEADERS, parse_messages
from explorer.compiler.includes import Includes, find_headers, read_includes, with_forward_slashes
from explorer.compiler.ir import Module
from explorer.compiler.listing import Signature
from explorer.compiler.options import Options
from explorer.compiler.precompiled import precompiled_flags
from explorer.compiler.source import Source
from explorer.errors import Diagnostic
from explorer.hardware.processors import Target
from explorer.textfiles import is_file

_TO_IR = (
    *("-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes"),
    *("-g", "-fstandalone-debug", "-fdebug-compilation-dir=.", "-ferror-limit=200"),
)


@dataclass(frozen=True)
class Job:
    source: Source
    target: Target
    options: Options
    scratch: Path  # an empty folder of its own
    most_threads: int  # in a group
    global_offset: bool = False  # whether OpenCL's ids add the launch's offsets
    checked: bool = False  # whether the listing is the sanitiser's
    shader: Signature | None = None  # the one kernel that is built, if it is built as a shader

    @property
    def folder(self) -> Path:
        """clang's working directory, from which includes are found."""
        folder = self.source.folder
        return folder if folder and folder.is_dir() else self.scratch

    @property
    def has_generic_pointers(self) -> bool:
        """Whether a pointer may lead to any memory, even on a chip that has no flat addresses."""
        return self.source.language == "hip" or self.options.opencl_version == "2.0"

    @property
    def wave_size(self) -> int:
        modes = [option for option in self.options.back_end if "wavefrontsize" in option]
        return 32 if self.target.has_wave32 and modes[-1:] != ["-mwavefrontsize64"] else 64

    @property
    def search_path(self) -> list[Path]:
        return [self.folder, *(self.folder / name for name in self.options.include_folders)]

    @cached_property
    def recoded_headers(self) -> dict[str, str]:
        """By name, the headers that clang would not read as they were saved: in UTF-16, for one."""
        recoded = {}
        for path, text in find_headers(self.source.text, self.search_path, self.source.folder).items():
            as_clang_reads = path.read_text(encoding="utf-8-sig", errors="replace")
            if (plain := with_forward_slashes(text)) != as_clang_reads:
                recoded[str(path.relative_to(self.folder) if path.is_relative_to(self.folder) else path)] = (
                    plain
                )
        return recoded

    def header_flags(self, edited: Mapping[str, str] = {}) -> list[str]:
        """Where headers are found, and which texts stand in for them.

        The source's folder comes last for <...>, so that a math.h there does not hide libc's. So does ROCm's,
        which is given for its libraries, and whose own HIP headers must not hide ours.
        """
        own, *others = self.search_path
        flags = ["-iquote", str(own)]
        for folder in others:
            flags += ["-idirafter" if is_file(folder / "hip/hip_runtime.h") else "-I", str(folder)]
        flags += ["-idirafter", str(own)]
        for index, (name, text) in enumerate({**self.recoded_headers, **edited}.items()):
            if name != self.source.name:
                flags += ["-Xclang", "-remap-file", "-Xclang", f"{name};{self.write(f'{index}.h', text)}"]
        return flags

    def write(self, name: str, text: str) -> str:
        path = self.scratch / name
        path.write_bytes(text.encode(errors="replace"))
        return str(path)


@dataclass(frozen=True)
class Translation:
    module: Module | None  # None if there were errors
    diagnostics: list[Diagnostic]
    includes: Includes
    names: dict[str, str] = field(default_factory=dict)  # the user's own spelling of a kernel, by symbol
    templates: tuple[str, ...] = ()
    notes: tuple[Diagnostic, ...] = ()  # warnings of our own
    unbuilt: dict[str, tuple[Diagnostic, ...]] = field(default_factory=dict)  # kernels left out, by name


def translate(
    job: Job, flags: Sequence[str], prelude: str, edited: Mapping[str, str] = {}, precompile: bool = False
) -> Translation:
    """`prelude` comes before the user's macros and text. `edited` stands in for files, by name.

    `precompile` is for a prelude that many sources share.
    A missing header is skipped, and listed in the result.
    """
    source, options = job.source, job.options
    rule = job.write("includes.d", "")
    text = f'#line 1 "<command line>"\n{prelude}{options.directives}'
    arguments = [*flags, *job.target.front_end_flags, *_TO_IR, options.level, *options.front_end]
    ours, shortcut = ["-isystem", str(HEADERS)], []
    if precompile and not options.include_folders:  # whose headers could stand in for the prelude's
        shortcut = precompiled_flags([*arguments, *ours], prelude, job.scratch)
    arguments += [*job.header_flags(edited), *ours, "-include", job.write("prelude.h", text)]
    for word in ("-dependency-file", rule, "-MT", "kernel", "-MG", "-sys-header-deps"):
        arguments += ["-Xclang", word]
    code = with_forward_slashes(edited.get(source.name, source.text))
    outcome = run_clang([*arguments, *shortcut], code, job.folder)
    if shortcut and not outcome.succeeded:  # with a precompiled header, clang's "did you mean" is worse
        outcome = run_clang(arguments, code, job.folder)
    rule_text = Path(rule).read_text(encoding="utf-8", errors="replace")
    includes = read_includes(rule_text, source, job.search_path, job.scratch)
    module = Module(outcome.output, source.name) if outcome.succeeded else None
    return Translation(module, parse_messages(outcome.messages, source), includes)


def identifiers(text: str) -> set[str]:
    return set(re.findall(r"\b[A-Za-z_]\w*", text, re.ASCII))
