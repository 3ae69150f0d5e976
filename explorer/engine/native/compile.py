"""The child process that compiles one part of the engine: `compile PART`. It prints progress, then code."""

import base64
import importlib
import os
import sys
from typing import Any

import llvmlite.binding as llvm

from explorer.engine.native import host
from explorer.engine.native.child import CODE, PROGRESS

_INLINE_THRESHOLD = 1000  # four times the usual: the routines that should stay calls are marked
_ROUTINES_SHARE = 0.8  # of the core's time; LLVM takes the rest


def _report(done: float) -> None:
    print(PROGRESS, f"{done:.3f}", flush=True)


def _formulas() -> Any:
    from explorer.engine.native.formulas import formula_module

    return llvm.parse_assembly(str(formula_module()))


def _core() -> Any:
    os.environ["NUMBA_OPT"] = "0"  # the linked module is optimised instead
    os.environ.pop("NUMBA_DISABLE_JIT", None)
    import numba

    from explorer.engine.native.bindings import ATTRIBUTES, ROUTINES

    for symbol in host.ENTRY_SYMBOLS:  # between them they import every routine
        importlib.import_module(symbol.rpartition(".")[0])
    for symbol in ROUTINES:
        llvm.add_symbol(symbol, 1)  # numba links each routine by itself, though none is run from there
    linked = llvm.parse_assembly("")
    options = {"error_model": "numpy", "_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    for done, (symbol, (function, signature)) in enumerate(ROUTINES.items()):
        compiled = numba.njit(signature, **options)(function)
        text = compiled.inspect_llvm(signature.args)
        name = compiled.overloads[signature.args].fndesc.llvm_func_name
        # Hashes and atomics wrap round. numba would let LLVM assume that nothing does.
        module = llvm.parse_assembly(text.replace(" nsw ", " "))
        for declared in module.functions:
            if declared.name == symbol:  # it calls itself
                raise NotImplementedError(f"{symbol} must recurse through another routine")
        if symbol in ATTRIBUTES:
            module.get_function(name).add_function_attribute(ATTRIBUTES[symbol])
        module.get_function(name).name = symbol
        linked.link_in(module)
        _report(_ROUTINES_SHARE * (done + 1) / len(ROUTINES))
    for definition in (*linked.functions, *linked.global_variables):
        if not definition.is_declaration and definition.name not in host.ENTRY_SYMBOLS:
            definition.linkage = "internal"
    return linked


def compile_part(part: str) -> None:
    machine = host.target_machine()
    module = _core() if part == "core" else _formulas()
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    _report(_ROUTINES_SHARE if part == "core" else 0.3)
    # The formulas are vector code already, and gain nothing from the middle of the pipeline.
    tuning = llvm.create_pipeline_tuning_options(3 if part == "core" else 1)
    tuning.loop_vectorization = tuning.loop_unrolling = part == "core"
    # Most loops whose count is not known are too short to repay the set-up.
    tuning.loop_interleaving = False
    llvm.set_option("", "-unroll-runtime=false")
    if machine.triple.startswith(
        "x86"
    ):  # it would turn choices that the core makes without a branch into one
        llvm.set_option("", "-x86-cmov-converter=false")
    llvm.set_option("", f"-inline-threshold={_INLINE_THRESHOLD}")
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    print(CODE, base64.b64encode(machine.emit_object(module)).decode(), flush=True)


if __name__ == "__main__":
    compile_part(sys.argv[1])
