"""Edits to IR, between the front end and the back end."""

import re
from collections.abc import Collection

from explorer.compiler.ir import FUNCTION, Module, unescape

DEFAULT_GROUP_SIZE = 256  # what clang assumes of an OpenCL kernel
LARGEST_GROUP_SIZE = 1024


def with_lines_only(module: Module) -> str:
    """Keeps only the user's line numbers: code from our headers takes the line of its caller."""

    def without_lines(match: re.Match[str]) -> str:
        ours = module.is_ours(module.debug_node(match[1]))
        return re.sub(r",? !dbg !\d+", "", match[0]) if ours else match[0]

    text = re.sub(r"(?m)^ +#dbg_.*\n", "", FUNCTION.sub(without_lines, module.text))
    return text.replace("emissionKind: FullDebug", "emissionKind: DebugDirectivesOnly")


def with_group_size(text: str, language: str, most_threads: int) -> str:
    """Replaces the size that clang assumes. A required size is also the kernel's minimum, and so is kept."""
    attribute = '"amdgpu-flat-work-group-size"="1,{}"'
    assumed = DEFAULT_GROUP_SIZE if language == "opencl" else LARGEST_GROUP_SIZE
    return text.replace(attribute.format(assumed), attribute.format(most_threads))


def with_everything_inlined(text: str) -> str:
    text = re.sub(r"(?m)^attributes .*", lambda match: re.sub(r" (noinline|optnone)\b", "", match[0]), text)
    return re.sub(r"(?m)^(define (?!.* amdgpu_kernel ).*?)( #\d+)", r"\1 alwaysinline\2", text)


def without_functions(text: str, symbols: Collection[str]) -> str:
    return FUNCTION.sub(lambda match: "" if unescape(match[2]) in symbols else match[0], text)
