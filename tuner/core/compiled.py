"""The `compiled` decorator. numba is imported only when a function is first called."""

import functools
import inspect
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from types import MethodType
from typing import Any, TypeVar, cast

from tuner.core.introspection import OWN_PACKAGES, top_of

Function = TypeVar("Function", bound=Callable[..., Any])

_listeners: list[Callable[[], None]] = []


class Compiled:
    """A function that numba compiles for each set of argument types that it meets."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        functools.update_wrapper(self, function, updated=())
        self.py_func = function
        self.options = options

    @functools.cached_property
    def dispatcher(self) -> Any:
        from tuner.core.native import make_dispatcher

        dispatcher = make_dispatcher(self.py_func, self.options, _announce_compilation)
        return vars(self).setdefault("_first_dispatcher", dispatcher)  # threads may race to here

    @functools.cached_property
    def _numba_type_(self) -> Any:
        """What numba takes this for when compiled code calls it."""
        return self.dispatcher._numba_type_

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # numba does not fill in keyword-only defaults.
        return self.dispatcher(*args, **{**(self.py_func.__kwdefaults__ or {}), **kwargs})

    def positional(self, params: Mapping[str, Any]) -> tuple[Any, ...]:
        """All arguments after the first, in order and with their defaults filled in."""
        bound = inspect.signature(self.py_func).bind(None, **params)
        bound.apply_defaults()
        return tuple(bound.arguments.values())[1:]

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self.dispatcher, instance)

    def __reduce__(self) -> str | tuple[Any, ...]:
        if is_builtin(self.py_func):
            return self.py_func.__qualname__
        return functools.partial(Compiled, **self.options), (self.py_func,)


def compiled(function: Function) -> Function:
    """Compile a heuristic, an objective or a helper of theirs with numba.

    NUMBA_DISABLE_JIT=1 leaves users' functions plain, for a debugger to step through.
    """
    if os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("0", "") and not is_builtin(function):
        return function
    return cast(Function, Compiled(inspect.unwrap(function)))


def kernel(function: Function) -> Function:
    """Compile a function that allocates nothing, which spares it all reference counting."""
    return cast(Function, Compiled(function, _nrt=False, error_model="numpy"))


def inlined(function: Function) -> Function:
    """A kernel that is copied into its callers, for the innermost loops."""
    return cast(Function, Compiled(function, _nrt=False, error_model="numpy", forceinline=True))


def as_compiled(function: Callable[..., Any]) -> Compiled | None:
    """The function if it is compiled, by us or by `numba.njit`; None if it is plain."""
    if isinstance(function, Compiled):
        return function
    return _recompiled(function.py_func) if hasattr(function, "py_func") else None


_recompiled = functools.cache(Compiled)


def is_builtin(function: Callable[..., Any]) -> bool:
    return top_of(function.__module__) in OWN_PACKAGES


@contextmanager
def on_compile(callback: Callable[[], None]) -> Iterator[None]:
    """Call back, from any thread, whenever a function is compiled rather than read from disk."""
    _listeners.append(callback)
    try:
        yield
    finally:
        _listeners.remove(callback)


def _announce_compilation() -> None:
    for callback in _listeners:
        callback()
