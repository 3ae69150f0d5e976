"""Assembly from Triton, whose LLVM is newer than ours."""

import re
from dataclasses import replace

from explorer.compiler.listing import Signature

_NEW_TRIPLE = re.compile(r"\bamdgpu[\d.]*-amd-amdhsa-(?:unknown)?-")
_PREFETCH_SIZE = re.compile(r"(?m)^[ \t]*\.amdhsa_inst_pref_size\b.*instprefsize\(.*")
_PRODUCER = re.compile(r'(?m)^[ \t]*\.asciz\s+"triton"')


def respelled(text: str) -> str:
    """For our assembler. Every line keeps its number."""
    return _PREFETCH_SIZE.sub("", _NEW_TRIPLE.sub("amdgcn-amd-amdhsa--", text))


def with_group_size_fixed(kernel: Signature, text: str) -> Signature:
    """Triton deals its work out among exactly `num_warps` waves, but declares that only as a maximum."""
    return (
        replace(kernel, required_group_size=(kernel.max_group_size, 1, 1))
        if _PRODUCER.search(text)
        else kernel
    )
