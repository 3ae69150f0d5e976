"""HIP for chips without flat addresses. clang has no HIP for r600, so gfx600's IR is adapted to it."""

import re

_GLOBAL = "ptr addrspace(1)"


def with_global_pointers(ir: str) -> str:
    """Takes every pointer whose address space LLVM could not infer to be global."""
    ir = re.sub(r'"[^"\n]*"|(?<![\w.%@!$-])(ptr)\b(?! addrspace|:)', lambda m: _GLOBAL if m[1] else m[0], ir)
    same_space = r"addrspacecast( \(?ptr addrspace\(1\) [^\n]*? to ptr addrspace\(1\))"
    return re.sub(same_space, r"bitcast\1", ir)


def to_r600(ir: str) -> str:
    ir = re.sub(r"(?m)^target (triple|datalayout) .*\n", "", ir)
    ir = re.sub(r' "target-(cpu|features)"="[^"]*"', "", ir)
    # Pointers shrink to 4 bytes, but must keep the 8 that the source's layouts gave them.
    layouts = r"(?m)^%.* = type .*|\b(?:alloca|getelementptr) [^,\n]*"
    return re.sub(layouts, lambda match: re.sub(r"ptr addrspace\(\d\)", "i64", match[0]), ir)
