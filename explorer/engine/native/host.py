"""The processor that this process runs on, as LLVM sees it."""

from functools import cache
from typing import Any

import llvmlite.binding as llvm

ENTRY_SYMBOLS = tuple(
    f"explorer.engine.core.{name}" for name in ("clock.advance", "caches.forget", "workers.run_share")
)
TABLE_SYMBOL = "explorer.formulas"


@cache
def description() -> tuple[str, str, str]:
    """Its triple, name and features."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def has_wide_vectors() -> bool:
    return "+avx512f" in description()[2]


def target_machine() -> Any:
    triple, name, features = description()
    # Position-dependent code with the large model is what LLVM's in-memory linker handles everywhere.
    relocation = "static" if triple.startswith("x86") else "default"
    return llvm.Target.from_triple(triple).create_target_machine(
        name, features, opt=3, reloc=relocation, codemodel="jitdefault", jit=True
    )
