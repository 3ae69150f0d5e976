"""Calls to functions that are never defined. LLVM would leave them to a linker, and there is none."""

import re

from explorer.compiler.ir import CALL, SYMBOL, Function, Module, unescape
from explorer.compiler.rewrite import without_functions
from explorer.errors import CompileError, Diagnostic


def without_undefined_calls(
    module: Module, is_shader: bool = False
) -> tuple[Module, dict[str, list[Diagnostic]]]:
    """The module without the kernels that need such a function, and the errors of each, by symbol."""
    errors = {
        each.symbol: found
        for each in module.functions
        if (found := _undefined_calls(module, each, is_shader))
    }
    if not errors:
        return module, {}
    uses = {function.symbol: _symbols_in(function.body) for function in module.functions}
    waiting = list(errors)
    while waiting:
        callee = waiting.pop()
        for caller, used in uses.items():
            if callee in used and not errors[callee].keys() <= errors.get(caller, {}).keys():
                errors[caller] = errors[callee] | errors.get(caller, {})
                waiting.append(caller)
    rest = Module(without_functions(module.text, errors), module.file_name)
    # A table of function pointers could lead any kernel there.
    if not rest.kernels or _symbols_in(rest.text) & errors.keys():
        once_each = {name: error for found in errors.values() for name, error in found.items()}
        raise CompileError(*once_each.values())
    kernels = [kernel.symbol for kernel in module.kernels if kernel.symbol in errors]
    return rest, {symbol: list(errors[symbol].values()) for symbol in kernels}


def _symbols_in(text: str) -> set[str]:
    return {unescape(symbol) for symbol in re.findall(SYMBOL, text)}


def _undefined_calls(module: Module, function: Function, is_shader: bool) -> dict[str, Diagnostic]:
    defined = {each.symbol for each in module.functions}
    errors: dict[str, Diagnostic] = {}
    for call in CALL.finditer(function.body):
        symbol = unescape(call[1])
        if symbol.startswith("__shader_"):
            if not is_shader:  # a shader beside kernels, or one that `check_is_kernel` cannot see
                message = "this is a shader, so it needs an experiment with a [[draw]] that names it"
                errors.setdefault("shader", module.diagnostic(message, function, call[0]))
        elif symbol not in defined and not symbol.startswith("llvm.") and " asm " not in call[0]:
            declaration = re.search(rf"(?m)^declare .*@{re.escape(call[1])}\(", module.text)
            name = module.debug_node(declaration[0] if declaration else "").get("name", symbol)
            message = f"'{name}' is declared but never defined"
            errors.setdefault(symbol, module.diagnostic(message, function, call[0]))
    return errors
