"""Assembly text as a source: checked by LLVM's assembler, and called as its own metadata says."""

import re
from dataclasses import replace

from explorer.compiler.assembly.assembler import run_assembler
from explorer.compiler.assembly.declarations import check_declarations
from explorer.compiler.assembly.signatures import declared_signatures, declared_variables, missing_descriptor
from explorer.compiler.assembly.triton import respelled, with_group_size_fixed
from explorer.compiler.diagnostics import errors_in, line_at, parse_messages, warnings_in
from explorer.compiler.listing import Listing
from explorer.compiler.metadata import METADATA
from explorer.compiler.options import Options
from explorer.compiler.r600.signatures import TARGET_COMMENT, commented_declarations
from explorer.compiler.source import Source, blank
from explorer.compiler.tidy import DEBUG_SECTION, file_directive, tidy
from explorer.errors import CompileError, Diagnostic
from explorer.hardware.processors import Target

# With this name in its `.file`, a text keeps its `.loc`s. They lead to its own lines, which quote a source.
LINES_ABOVE = "<above>"

_COMMENT = re.compile(r'"(?:\\.|[^"\\\n])*"|(/\*.*?\*/|(?:;|//|^[ \t]*#)[^\n]*)', re.S | re.M)
_DEBUG_DIRECTIVE = re.compile(r"^[ \t]*\.(?:loc|file|cfi_\w+|addrsig\w*)\b.*", re.M)
_LABELS = r"[ \t]*(?:[\w.$]+:(?!:)[ \t]*)*+"
_STATEMENT = re.compile(rf"({_LABELS})([A-Za-z_][\w.$]*+)(?![ \t]*=)")
_BAD_METADATA = "invalid HSA metadata"
_METADATA_KEYS = (
    "It must be YAML with amdhsa.version and amdhsa.kernels. A kernel needs .name, .symbol, "
    ".kernarg_segment_size, .kernarg_segment_align, .group_segment_fixed_size, .private_segment_fixed_size, "
    ".wavefront_size, .sgpr_count, .vgpr_count and .max_flat_workgroup_size; an argument needs .size, "
    ".offset and .value_kind"
)
_MAY_HAVE_DESCRIPTOR = re.compile(r"\.(?:amdhsa_kernel|amd_kernel_code_t|hsa_code_object_version|include)\b")
_R600 = re.compile(r"^\s*(?:CF_END|ALU clause starting)\b", re.M)


def assemble(source: Source, target: Target, options: Options) -> Listing:
    source = replace(source, text=respelled(_unbundled(source.text, target)))
    code = _without_comments(source.text)
    _check_target(source, code, target)
    if target.is_r600:
        kernels, variables = commented_declarations(source)
        listing = edit_listing(
            Listing("", target.processor, source.name, kernels, variables), source.text, source.name
        )
    elif not _MAY_HAVE_DESCRIPTOR.search(code):
        # Said before the assembler misses the labels that were filtered out with it.
        raise missing_descriptor(source)
    else:
        text, warnings = _normalise(source, code, target, options)
        kernels = tuple(with_group_size_fixed(each, code) for each in declared_signatures(source, text))
        variables = declared_variables(text)
        listing = Listing(
            text, target.processor, source.name, kernels, variables, warnings, from_assembly=True
        )
    check_declarations(listing, pointer_bytes=4 if target.is_r600 else 8)
    return listing


def edit_listing(listing: Listing, text: str, name: str | None = None) -> Listing:
    """The listing with `text` in place of its own. Its lines are now those of `text`, called `name`."""
    target = Target(listing.processor)
    source = Source(text, "assembly", name or f"{listing.file_name.removesuffix('.s')}.s")
    code = _without_comments(source.text)
    if target.is_r600:  # LLVM cannot assemble these; the reader checks them
        edited = replace(listing, text=_with_r600_lines(source), warnings=())
    else:
        _check_target(source, code, target)
        normal, warnings = _normalise(source, code, target, Options())
        edited = replace(listing, text=normal, warnings=warnings)
    kernels = []
    for kernel in listing.kernels:
        if label := re.search(rf'(?m)^[ \t]*"?{re.escape(kernel.symbol)}"?:', code):
            kernels.append(replace(kernel, line=line_at(code, label.start())))
    if not kernels:
        labels = ", ".join(f"'{kernel.symbol}:'" for kernel in listing.kernels)
        raise _error(source, f"the kernel's label is missing: expected {labels}")
    return replace(edited, file_name=source.name, kernels=tuple(kernels), from_assembly=True)


def _unbundled(text: str, target: Target) -> str:
    """`hipcc -S` puts the host's assembly and each GPU's in one file. All but one part is blanked."""
    parts = re.split(r"(?m)^(?=# __CLANG_OFFLOAD_BUNDLE____START__ )", text)
    for wanted in (rf".*START__ .*amdgcn.*-{target.processor}\b", r".*START__ .*amdgcn"):
        if kept := next((part for part in parts[1:] if re.match(wanted, part)), None):
            return "".join(part if part is kept else "\n" * part.count("\n") for part in parts)
    return text


def _without_comments(text: str) -> str:
    """The metadata is YAML, with comments of its own, and stays as it is."""
    parts = re.split(f"(?ms)({METADATA.pattern})", text)
    del parts[2::3]
    parts[::2] = [
        _COMMENT.sub(lambda match: blank(match[0]) if match[1] else match[0], part) for part in parts[::2]
    ]
    return "".join(parts)


def _check_target(source: Source, code: str, target: Target) -> None:
    named = re.search(r"(?m)^\s*(?:\.amdgcn_target|amdhsa\.target:)[ \t]+\S*-(gfx[\w-]+)", code)
    named = named or TARGET_COMMENT.search(source.text)
    if named and named[1] != target.processor:
        message = f"this assembly is for {named[1]}, and the chosen GPU is {target.processor}"
        raise _error(
            source, f"{message}. Assembly runs only on its own GPU", line_at(named.string, named.start(1))
        )
    if bool(_R600.search(code)) != target.is_r600:
        family = "amdgcn" if target.is_r600 else "r600"
        raise _error(source, f"this is {family} assembly, which {target.processor} cannot run")


def _normalise(
    source: Source, code: str, target: Target, options: Options
) -> tuple[str, tuple[Diagnostic, ...]]:
    if old := re.search(r"\.(?:amd_kernel_code_t|hsa_code_object_version)\b", code):
        raise _error(source, "code object version 2 is too old; use 4 to 6", line_at(code, old.start()))
    code = DEBUG_SECTION.sub(lambda m: blank(m[0]), code + "\n")
    if file_directive(LINES_ABOVE) in code:
        marked, origins = code, list(range(code.count("\n") + 1))
    else:
        marked, origins = _with_line_marks(_DEBUG_DIRECTIVE.sub("", code))
    outcome = run_assembler(marked, target, options.macros)
    diagnostics = [
        replace(
            found,
            message=found.message.replace(_BAD_METADATA, f"{_BAD_METADATA}. {_METADATA_KEYS}"),
            file=source.name,
            line=origins[min(found.line, len(origins) - 1)],
        )
        for found in parse_messages(outcome.messages, replace(source, text=marked))
    ]
    if not outcome.succeeded:
        raise CompileError(*errors_in(diagnostics, source))
    return tidy(outcome.output, source.name), tuple(warnings_in(diagnostics))


def _with_line_marks(code: str) -> tuple[str, list[int]]:
    """A `.loc` before each instruction, and for each line of the result the line that it came from.

    A macro's instructions take the line that invokes it.
    """
    lines, origins = [file_directive("-")], [0, 0]
    block_end = None
    for number, line in enumerate(code.split("\n"), 1):
        statement = None if block_end else _STATEMENT.match(line)
        if statement:  # labels stay ahead of the mark, and the instruction keeps its column
            lines += [statement[1], f".loc 1 {number} 0"]
            origins += [number, number]
            line = blank(statement[1]) + line[statement.end(1) :]
        lines.append(line)
        origins.append(number)
        if block_end and block_end in line:
            block_end = None
        elif not block_end and (block := re.match(r"\s*\.(amdgpu_metadata|amdhsa_kernel|macro)\b", line)):
            block_end = ".endm" if block[1] == "macro" else f".end_{block[1]}"
    return "\n".join(lines) + "\n", origins


def _with_r600_lines(source: Source) -> str:
    lines = [file_directive(source.name)]
    for number, line in enumerate(_DEBUG_DIRECTIVE.sub("", source.text).split("\n"), 1):
        if re.match(r"\s*[A-Z]\w*+(?!:)", line):
            lines.append(f"\t.loc\t1 {number} 0")
        lines.append(line)
    return "\n".join(lines)


def _error(source: Source, message: str, line: int = 0) -> CompileError:
    return CompileError(Diagnostic(message, source.name, line))
