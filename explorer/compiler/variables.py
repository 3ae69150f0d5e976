"""HIP's `__constant__` and `__device__` variables, which the host may set and read."""

import re
from collections.abc import Iterator

from explorer.compiler.data_types import DataType
from explorer.compiler.ir import SYMBOL, Module, unescape
from explorer.compiler.listing import Variable

_GLOBAL = re.compile(
    rf"^{SYMBOL} = ([\w ]*addrspace\([14]\)) (?:externally_initialized )?(?:global|constant) (.*)", re.M
)


def read_variables(module: Module) -> tuple[Variable, ...]:
    return tuple(variable for variable, _ in _host_visible(module))


def with_variables_kept(module: Module) -> str:
    """Stops LLVM from folding a variable's initial value into the code, or dropping an unread one."""
    text = re.sub(r"(?m)^@llvm\.compiler\.used = .*\n", "", module.text)
    kept = []
    for _, match in _host_visible(module):
        space = match[2].split()[-1]
        text = text.replace(
            match[0], f"@{match[1]} = protected {space} externally_initialized global {match[3]}"
        )
        kept.append(f"ptr addrspacecast (ptr {space} @{match[1]} to ptr)")
    used = f"@llvm.compiler.used = appending addrspace(1) global [{len(kept)} x ptr] [{', '.join(kept)}]"
    return f'{text}\n{used}, section "llvm.metadata"\n' if kept else text


def _host_visible(module: Module) -> Iterator[tuple[Variable, re.Match[str]]]:
    for match in _GLOBAL.finditer(module.text):
        node = module.node(module.debug_node(match[3]).get("var"))
        data_type = DataType(module, module.node(node.get("type")))
        scope = module.node(node.get("scope")).get("node")
        if scope not in ("DICompileUnit", "DINamespace") or module.is_ours(node) or "external " in match[2]:
            continue
        if data_type.is_const:  # C++ lets the compiler use its value
            continue
        line = int(node.get("line", 0))
        name = module.qualified_name(node)
        is_zero = re.search(r" (zeroinitializer|undef|null|0|0\.0+e\+00|0xH0000), align", match[3])
        yield Variable(name, unescape(match[1]), data_type.element, data_type.size, not is_zero, line), match
