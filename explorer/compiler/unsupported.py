"""Errors about parts of HIP and CUDA that our headers lack. clang would take them for the user's typos."""

import re
from dataclasses import replace

from explorer.compiler.dialect import ROCM_LIBRARIES
from explorer.compiler.includes import not_found
from explorer.compiler.ir import Function, Module
from explorer.compiler.source import Source
from explorer.errors import Diagnostic

_LIBRARY_HEADER = re.compile(
    r"(?:cub|thrust|cutlass|cute|ck|cuda|cooperative_groups)/.*|mma\.h"
    r"|(?:.*/)?(?:(?:cu|hip|roc)(?:rand|blas|fft|sparse|solver|dnn)\w*|(?:cuda|hip)_(?:fp[468]|pipeline)\w*)\.h\w*"
)
_GIVE_THE_FOLDER = "its headers were not found; give their folder with -I"
_REASONS = {
    _GIVE_THE_FOLDER: "|".join(ROCM_LIBRARIES),
    "libraries are not included": r"cub|thrust|nvcuda|wmma|cutlass|cute|cuda|(?:cu|hip|roc)rand\w*",
    "arithmetic intrinsics round only to nearest, as _rn does": (
        r"__(?:[fd](?:add|sub|mul|div|rcp|sqrt)|fmaf?)_r[zud]"
    ),
    "texture references are gone from CUDA; use a texture object": (
        r"texture|(?:cuda|hip)(?:Bind|Unbind)Texture\w*"
    ),
    "a kernel cannot allocate memory": r"malloc|free",
    "there are no 8-bit or smaller floats": r"__(?:hip|nv)_\w*fp[468]\w*",
    "the math library lacks it": (
        r"(?:erfc?inv|erfcx|normcdfinv|[jy][01n]|cyl_bessel_i[01]|rnorm4d|scalbln)f?|r?normf|rnorm|powif?"
    ),
    "": (
        r"surf\w+(?:read|write)|\w+SurfaceObject_t|tex(?:2Dgather|Cubemap\w*|3DGrad|[12]DLayered(?:Lod|Grad))"
        r"|h2?tanh_approx|wall_clock64|atomicAddNoRet|(?:un)?safeAtomicM(?:in|ax)"
    ),
}
_UNKNOWN = re.compile(
    r"(?:use of undeclared identifier|unknown type name|no template named|reference to __host__ function"
    r"|no (?:member|type) named|no matching function for call to(?= '(?:malloc|free|[jy][01n]f?)'))"
    r" '([^']+)'(?: in (?:namespace )?'([^']+)')?"
)
_SUGGESTION = re.compile(r"; did you mean (?:simply )?'([^']+)'\?")
_UNAVAILABLE = re.compile(r"'[^']+' is unavailable: |static assertion failed.*?: (?=[\w ]+ is not supported)")
_NO_PTX = "inline PTX is not supported; it is for NVIDIA's GPUs"
# PTX's mnemonics have dots, as in mov.u32, and AMD's have none.
_PTX_STATEMENT = re.compile(r'(?m)^.* asm [a-z ]*"(?:[ {]|\\0[9A])*(?:[a-z]\w*\.\w|\.reg ).*')
_PTX_CONSTRAINT = re.compile(r"invalid (?:in|out)put constraint '[=+]?[fdlh]' in asm")


def is_unsupported(error: Diagnostic) -> bool:
    return "not supported" in _reworded(error).message


def inline_ptx(module: Module, function: Function) -> list[Diagnostic]:
    return [module.diagnostic(_NO_PTX, function, line) for line in _PTX_STATEMENT.findall(function.body)]


def explained(errors: list[Diagnostic]) -> list[Diagnostic]:
    """After something that is not supported, clang's further errors on that line are of no use."""
    kept, stopped = [], set()
    for error in dict.fromkeys(errors):
        if (error.file, error.line) not in stopped:
            kept.append(_reworded(error))
        if is_unsupported(error):
            stopped.add((error.file, error.line))
    return kept


def _reworded(error: Diagnostic) -> Diagnostic:
    message = error.message
    if _PTX_CONSTRAINT.search(message):
        return replace(error, message=_NO_PTX)
    if "not supported" in message and (preamble := _UNAVAILABLE.match(message)):
        return replace(error, message=message[preamble.end() :])
    unknown = _UNKNOWN.match(message)
    if not unknown:
        return error
    name, scope = unknown[1], unknown[2] or ""
    for reason, names in _REASONS.items():
        if re.fullmatch(names, name) and scope in ("", "std"):
            return replace(error, message=f"'{name}' is not supported" + (f": {reason}" if reason else ""))
    # Names in the API lie close together, and one's neighbour computes something else.
    suggestion = _SUGGESTION.search(message)
    is_in_api = name.startswith("__") or scope.startswith("cooperative_groups")
    if is_in_api and not (suggestion and _plain(suggestion[1]) == _plain(name)):
        return replace(error, message=f"'{name}' is not supported, or is misspelt")
    return error


def missing_headers(
    names: tuple[str, ...], source: Source, severity: str, remark: str = ""
) -> list[Diagnostic]:
    return [
        replace(found, message=f"the library '{name}' is not supported{remark}")
        if _LIBRARY_HEADER.fullmatch(name)
        else found
        for name, found in zip(names, not_found(names, source, severity, remark), strict=True)
    ]


def _plain(name: str) -> str:
    """Without what a slip of the hand changes: case, underscores, doubled letters and a last s."""
    return re.sub(r"([a-z])\1", r"\1", name.split("::")[-1].lower().replace("_", "")).removesuffix("s")
