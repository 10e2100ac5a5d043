"""The one way in which hot loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any

import llvmlite.binding as llvm
from numba import typeof
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher

from redform_core.kernel_cache import SourceKeyedCache

# These flags let sums vectorise and multiplications fuse. They keep NaN and infinity, which mark failed draws.
_FASTMATH = {"contract", "reassoc", "nsz", "arcp"}
_OPTIONS = {"nopython": True, "error_model": "numpy", "fastmath": _FASTMATH, "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` on first use and cache it on disk. It releases the GIL, and 1/0 gives infinity.

    A kernel that calls another holds it inline. A call would go to one copy in the run that compiles and to another
    in a run that loads the cache, and the two may round differently.
    """
    compiled: Any = _Kernel(function, targetoptions=_OPTIONS | {"nogil": True}, pipeline_class=_CompilerForCalls)
    with suppress(RuntimeError, OSError):  # with no writable folder, each process compiles for itself
        compiled._cache = SourceKeyedCache(function)
    return compiled


class _Kernel(CPUDispatcher):
    """Python calls this. Another kernel sees a twin that is compiled only as far as inlining needs."""

    @property
    def _numba_type_(self) -> Any:
        return typeof(self._twin)

    @cached_property
    def _twin(self) -> CPUDispatcher:
        options = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
        return CPUDispatcher(self.py_func, targetoptions=options, pipeline_class=CompilerForInlining)


class _CompilerForCalls(Compiler):
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _Code(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class CompilerForInlining(Compiler):
    """Stops at LLVM's intermediate code, which numba would optimise and assemble anew at each depth of calls."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.flags.no_compile = True
        self.state.library = _IntermediateCode(self.state.targetctx.codegen(), function.__qualname__)
        compiled = super().compile_extra(function)
        key = object().__sizeof__  # numba looks a callee up by its entry point, which must be a built-in function
        compiled.target_context.insert_user_function(key, compiled.fndesc, [compiled.library])
        return compiled._replace(entry_point=key)


class _Code(JITCodeLibrary):
    def add_ir_module(self, ir_module: Any) -> None:
        """The wrapper that unpacks Python's arguments is long and takes no time to run, so it is not optimised."""
        for function in ir_module.functions:
            if function.name.startswith("_ZN7cpython"):
                function.attributes.add("noinline")
                function.attributes.add("optnone")
        super().add_ir_module(ir_module)

    def _optimize_functions(self, module: Any) -> None:
        """Only tidy each function, since the passes over the whole module optimise it once its callees are inline."""
        module.data_layout, builder = self._codegen._data_layout, self._codegen._pass_builder()
        for function in (each for each in module.functions if not each.is_declaration):
            passes = llvm.create_new_function_pass_manager()
            passes.add_sroa_pass()
            passes.add_simplify_cfg_pass()
            passes.add_refprune_pass()
            passes.run(function, builder)


class _IntermediateCode(_Code):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
