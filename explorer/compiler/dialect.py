"""Whether source is CUDA or HIP, and which parts of them it counts on. Its headers count too."""

import re
from dataclasses import dataclass, replace

from explorer.compiler.diagnostics import line_at
from explorer.compiler.front_end import Job
from explorer.compiler.includes import find_headers
from explorer.compiler.source import code_only

_INCLUDE = re.compile(r'(?m)^[ \t]*(#)[ \t]*include[ \t]*["<]([^">\n]+)')
# A variable such as hipWidth is no sign of HIP, so only the API's own names are.
_HIP = re.compile(
    r"\b(?:hip|hipcub|hiprand|rocprim|rocwmma)/|\bhip_runtime\b|\b_+(?:HIP|hip_)|\bHIP_(?:SYMBOL|KERNEL_NAME|DYNAMIC|VERSION)"
    r"|\bhip(?:Malloc|Free|Mem(?:cpy|set)|Host[A-Z]|Launch|Device[A-Z]|Stream|Event|Error|Success|[GS]etDevice"
    r"|GetLastError|(?:ThreadIdx|BlockIdx|BlockDim|GridDim)_)"
)
_CUDA = re.compile(r"(?i:cuda)|\bcuComplex\.h|(?<![\w/])cooperative_groups(?:\.h|/)")
_MASKED_CALL = r"\b__(?:shfl\w*|ballot|any|all|match_\w+|reduce_\w+)_sync\b"
_CUDA_STYLE_CALL = re.compile(rf"{_MASKED_CALL}|\btiled_partition\b")
_WARP_WORD = re.compile(
    rf"{_CUDA_STYLE_CALL.pattern}|\b__(?:shfl\w*|ballot|any|all|activemask|lanemask_\w+|lane_id)\b"
    r"|\bcoalesced_threads\b|(?<![.>])\bwarpSize\b"
)
_MASK_ARGUMENT = re.compile(rf"{_MASKED_CALL}\s*\(([^,]*),")
_WIDE_VALUE = re.compile(r"0x0*[1-9a-f][0-9a-f]{8,}|~0ul|-1u?l|\bUL+ONG_MAX|\bUINT64_MAX", re.I)
ROCM_LIBRARIES = frozenset(("hipcub", "rocprim", "rocwmma"))


@dataclass(frozen=True)
class Dialect:
    is_cuda: bool
    has_cuda_warps: bool = False
    warp_line: int = 0  # where the source first uses a warp; 0 if only a header does
    libraries: frozenset[str] = frozenset()  # those of ROCm's that it includes, and that were found
    calls_device_library: bool = False  # ROCm's, by such names as __ocml_exp_f32


def dialect_of(job: Job) -> Dialect:
    source = job.source
    own = _code(source.text)
    headers = find_headers(source.text, job.search_path, source.folder)
    everything = "\n".join([own, job.options.directives, *map(_code, headers.values())])
    return replace(
        _language_of(source.name, own, everything),
        libraries=ROCM_LIBRARIES & {folder for path in headers for folder in path.parts},
        calls_device_library="__ocml_" in everything or "__ockl_" in everything,
    )


def _language_of(file_name: str, own: str, everything: str) -> Dialect:
    says_cuda = file_name.lower().endswith((".cu", ".cuh")) or _CUDA.search(own)
    # A portable header mentions HIP whoever includes it, so it does not overrule the source.
    if _HIP.search(own if says_cuda else everything):
        return Dialect(is_cuda=False)
    if not (says_cuda or _CUDA.search(everything) or _CUDA_STYLE_CALL.search(everything)):
        return Dialect(is_cuda=False)
    first = _WARP_WORD.search(own)
    has_cuda_warps = bool(_WARP_WORD.search(everything)) and not _has_wide_mask(everything)
    return Dialect(True, has_cuda_warps, line_at(own, first.start()) if first else 0)


def _code(text: str) -> str:
    """The text without comments and literals, and then the names of the headers that it includes."""
    code = code_only(text)
    return "\n".join([code, *(found[2] for found in _INCLUDE.finditer(text) if code[found.start(1)] == "#")])


def _has_wide_mask(code: str) -> bool:
    """Whether a warp call's mask, or what a name in it was set to, has more than 32 bits."""
    masks = set(_MASK_ARGUMENT.findall(code))
    for name in {name for mask in masks for name in re.findall(r"\b[A-Za-z_]\w*", mask)}:
        masks.update(re.findall(rf"#\s*define\s+{name}\b(.*)", code))
        masks.update(re.findall(rf"\b{name}\s*[={{]([^;]*)", code))
    return any(map(_WIDE_VALUE.search, masks))
