"""Everything that reaches into numba. Nothing imports this until code is first compiled."""

from collections.abc import Callable, Mapping
from typing import Any

import numba
from numba import _helperlib
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from tuner.core.native import structs  # noqa: F401  (registers itself with numba)
from tuner.core.native.cache import KernelCache

# An option left unset would be inherited from whichever caller is compiled first.
OPTIONS = {
    "nopython": True,
    "nogil": True,
    "no_cfunc_wrapper": True,
    "boundscheck": None,
    "_nrt": True,
    "forceinline": False,
    "fastmath": False,
    "error_model": "python",
}


class Dispatcher(CPUDispatcher):  # type: ignore[misc]
    """Compiles even under NUMBA_DISABLE_JIT, since the engine has no plain form."""

    @global_compiler_lock  # type: ignore[untyped-decorator]
    def compile(self, signature: Any) -> Any:
        disabled, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, 0
        try:
            return super().compile(signature)
        finally:
            numba.config.DISABLE_JIT = disabled


def make_dispatcher(
    function: Callable[..., Any], options: Mapping[str, Any], on_compile: Callable[[], None]
) -> Any:
    dispatcher = Dispatcher(function, targetoptions={**OPTIONS, **options})
    dispatcher._cache = KernelCache(dispatcher, on_compile)
    return dispatcher


def compile_for(function: Any, *examples: Any) -> Any:
    """Compile a `Compiled` function for arguments like these."""
    signature = tuple(numba.typeof(example) for example in examples)
    function.dispatcher.compile(signature)
    return function.dispatcher.overloads[signature]


def address_of(function: Any, *examples: Any) -> int:
    """Where `call_native` finds a `Compiled` function that takes arguments like these."""
    result = compile_for(function, *examples)
    if result.signature.return_type != numba.float64:
        raise TypeError(f"{function.__name__} must return a float")
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


def seed_numba(seed: int) -> None:
    """Seed numba's two global generators, whose public way to do so must be compiled first.

    They get other seeds than numpy's, whose stream they would otherwise repeat.
    """
    _helperlib.rnd_seed(_helperlib.rnd_get_np_state_ptr(), seed ^ 0x85EBCA6B)
    _helperlib.rnd_seed(_helperlib.rnd_get_py_state_ptr(), seed ^ 0x9E3779B9)


def while_compiling(start: Callable[[], None], end: Callable[[], None]) -> None:
    """From now on, call these before and after numba compiles anything, users' `njit` included."""

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: Any) -> None:
            start()

        def on_end(self, _: Any) -> None:
            end()

    event.register("numba:compiler_lock", Listener())
