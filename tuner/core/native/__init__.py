"""Everything that reaches into numba. Nothing imports this until code is first compiled."""

from collections.abc import Callable, Mapping
from typing import Any

import numba

from tuner.core.compiled import is_builtin
from tuner.core.native import structs  # noqa: F401  (registers itself with numba)
from tuner.core.native.cache import KernelCache


def make_dispatcher(
    function: Callable[..., Any], options: Mapping[str, Any], on_compile: Callable[[], None]
) -> Any:
    # An option left unset would be inherited from whichever caller is compiled first.
    defaults = {"_nrt": True, "forceinline": False, "fastmath": False, "error_model": "python"}
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, **{**defaults, **options})(function)
    dispatcher._cache = KernelCache(function, on_compile, persistent=is_builtin(function))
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
