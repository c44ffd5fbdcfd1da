"""A digest of all that numba freezes into a user's function: code, helpers and global data.

It knows a short list of kinds of thing. Whatever else a function reaches, it has no digest, and so
is compiled anew in every process. That costs seconds, where a guess could run outdated code.
"""

import hashlib
import sys
from types import CodeType, EllipsisType, FunctionType, ModuleType, NoneType
from typing import Any

import numpy as np
from numba.core.caching import NullCache
from numba.core.dispatcher import Dispatcher
from numba.core.typing.templates import builtin_registry

from tuner.core.introspection import OWN_PACKAGES, instructions, top_of

# Known by name, since their versions or sources are in every key of the cache.
LIBRARIES = {"builtins", "cmath", "math", "operator", "_operator", "random", "numba", "numpy"}
LITERALS = (NoneType, EllipsisType, bool, int, float, complex, str, bytes)
LARGEST_ARRAY = 10**6  # bytes; numba compiles in the address of a larger one


class Unknown(Exception):
    pass


def digest_of(dispatcher: Any) -> str | None:
    try:
        return None if _numba_is_extended() else _Walk().dispatcher(dispatcher)
    except (Unknown, RecursionError):
        return None


def is_ours(function: Any) -> bool:
    """Whether its name and the package's sources decide it, as they do not for a closure."""
    return top_of(function.__module__) in OWN_PACKAGES and "<" not in function.__qualname__


def _numba_is_extended() -> bool:
    """An `@overload` changes what code means without being named in it."""
    templates = (*builtin_registry.functions, *builtin_registry.attributes)
    made = (getattr(template, "_overload_func", None) for template in templates)
    modules = {each.__module__ for each in made if each} - {None}  # numba generates some
    return not {*map(top_of, modules)} <= LIBRARIES | OWN_PACKAGES


class _Walk:
    def __init__(self) -> None:
        self._open: list[object] = []  # what is being described, against circles

    def dispatcher(self, dispatcher: Any) -> str:
        function = dispatcher.py_func
        if is_ours(function):
            return f"{function.__module__}.{function.__qualname__}"
        if (
            dispatcher in self._open
            or function.__module__ not in sys.modules  # numba would import it to load the code
            or not isinstance(dispatcher._cache, NullCache)  # cache=True may give outdated code
            or dispatcher.targetoptions.get("parallel")
        ):
            raise Unknown
        self._open.append(dispatcher)
        parts = sorted(dispatcher.targetoptions.items()), dispatcher.locals, self.function(function)
        self._open.pop()
        digest = hashlib.sha256(repr(parts).encode()).hexdigest()
        # Code that is already compiled holds the data of that time, which has to be today's.
        if not dispatcher.overloads:
            dispatcher.frozen_digest = digest
        if getattr(dispatcher, "frozen_digest", None) != digest:
            raise Unknown
        return digest

    def function(self, function: FunctionType) -> object:
        steps = list(instructions(function.__code__))
        names = sorted({step.argval for step in steps if isinstance(step.argval, str)})
        read = {step.argval for step in steps if step.opname == "LOAD_GLOBAL"}
        reached = [
            *(
                (name, function.__globals__[name])
                for name in sorted(read & {*function.__globals__})
            ),
            *(cell.cell_contents for cell in function.__closure__ or ()),
            function.__defaults__,
            *(function.__kwdefaults__ or {}).items(),
        ]
        return function.__module__, [self.of(each, names) for each in (function.__code__, *reached)]

    def of(self, thing: Any, names: list[str]) -> object:
        """`names` are the attributes that the code may take from a module."""
        if type(thing) in LITERALS or isinstance(thing, np.dtype):
            return repr(thing)
        if isinstance(thing, tuple):
            kind = self.of(type(thing), names)
            return kind, [self.of(each, names) for each in thing]
        if type(thing) is np.ndarray or isinstance(thing, np.generic):
            return _array(thing)
        if isinstance(thing, CodeType):
            shape = thing.co_argcount, thing.co_kwonlyargcount, thing.co_flags
            texts = thing.co_names, thing.co_varnames, thing.co_freevars, thing.co_exceptiontable
            return thing.co_code, shape, texts, self.of(thing.co_consts, names)
        if isinstance(thing, ModuleType):
            return self.module(thing, names)
        if isinstance(thing, type) and issubclass(thing, tuple) and hasattr(thing, "_fields"):
            defaults = thing.__new__.__defaults__
            return thing.__name__, thing._fields, self.of(defaults, names)
        if isinstance(compiled := getattr(thing, "dispatcher", thing), Dispatcher):
            return self.dispatcher(compiled)
        return _library_name(thing)

    def module(self, module: ModuleType, names: list[str]) -> object:
        if top_of(module.__name__) in LIBRARIES or module in self._open:
            return module.__name__
        self._open.append(module)
        taken = [(it, self.of(getattr(module, it), names)) for it in names if hasattr(module, it)]
        self._open.pop()
        return taken


def _array(array: Any) -> object:
    if array.dtype.hasobject or array.nbytes > LARGEST_ARRAY:
        raise Unknown
    layout = type(array).__name__, repr(array.dtype), array.shape, array.strides
    return layout, hashlib.sha256(array.tobytes()).hexdigest()


def _library_name(thing: Any) -> str:
    module, name = getattr(thing, "__module__", None), getattr(thing, "__name__", "")
    if top_of(module) not in LIBRARIES | OWN_PACKAGES:
        raise Unknown
    if getattr(sys.modules.get(module or ""), name, None) is not thing:
        raise Unknown
    return f"{module}.{name}"
