"""Functions that a script or a notebook hands over as objects."""

import contextlib
import dis
import functools
import hashlib
import io
import pickle
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any, cast

from tuner.core.errors import TunerError
from tuner.core.introspection import instructions, top_of
from tuner.study.code.reachable import fingerprints
from tuner.study.code.sources import collect, is_installed, is_reserved

# What Python itself keeps in a class, some of it only once an instance has been pickled.
_BOOKKEEPING = {"__dict__", "__weakref__", "__module__", "__doc__", "__slotnames__", "_abc_impl"}
_BOOKKEEPING |= {"__firstlineno__", "__dataclass_fields__", "__dataclass_params__"}
_CACHED = type(functools.cache(len))


@dataclass(frozen=True)
class PickledCode:
    """A copy of a function, so that runs here and on workers start from the same state."""

    payload: bytes

    def load(self) -> Callable[..., Any]:
        return _unpickle(self)


@functools.lru_cache(maxsize=64)
def _unpickle(code: PickledCode) -> Callable[..., Any]:
    return cast(Callable[..., Any], pickle.loads(code.payload))


def name_of(function: object) -> str:
    inner = function.func if isinstance(function, functools.partial) else function
    return str(getattr(inner, "__name__", type(inner).__name__))


def capture(function: Callable[..., Any]) -> tuple[PickledCode, str]:
    """A handle on the function as it is now, and its fingerprint."""
    import cloudpickle

    walk = _Fingerprint()
    try:
        fingerprint = walk.of(function)
        with contextlib.ExitStack() as stack:
            # Workers may lack the user's own modules, so these travel whole.
            for name in walk.modules - cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(sys.modules[name])
                stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
            table = {**cloudpickle.Pickler.dispatch_table, _CACHED: _reduce_cached}
            pickler = type("Pickler", (cloudpickle.Pickler,), {"dispatch_table": table})
            pickler(payload := io.BytesIO()).dump(function)
            return PickledCode(payload.getvalue()), fingerprint
    except Exception as error:  # users' objects may raise anything while they are pickled
        raise TunerError(
            f"{name_of(function)} cannot be sent to workers: {error}. Create that object inside "
            f'the function, or name the function by its file, as "solver.py:{name_of(function)}".'
        ) from None


def _reduce_cached(cached: Any) -> tuple[Any, ...]:
    """Left alone, a function under `lru_cache` is pickled by a name that no worker knows."""
    return _cache, (cached.__wrapped__, cached.cache_parameters())


def _cache(function: Callable[..., Any], options: dict[str, Any]) -> object:
    return functools.lru_cache(**options)(function)


class _Fingerprint:
    """A digest of an object and all it uses. Unlike a pickle, it ignores addresses and lines."""

    def __init__(self) -> None:
        self.modules: set[str] = set()  # the user's own, as far as they were met
        self._seen: dict[int, tuple[object, str]] = {}  # holds the object, to keep its id unique

    def of(self, thing: object) -> str:
        if thing is None or type(thing) in (bool, int, float, complex, str):
            return repr(thing)
        if isinstance(thing, bytes | bytearray):
            return hashlib.sha256(thing).hexdigest()
        if id(thing) not in self._seen:
            self._seen[id(thing)] = thing, "cycle"
            parts = [type(thing).__name__, *map(self.of, self._parts(thing))]
            self._seen[id(thing)] = thing, self.of(" ".join(parts).encode())[:32]
        return self._seen[id(thing)][1]

    def _parts(self, thing: Any) -> list[object]:
        if type(thing) in (list, tuple):
            return list(thing)
        if type(thing) in (dict, MappingProxyType):
            return [part for item in thing.items() for part in item]
        if isinstance(thing, set | frozenset):
            return [*sorted(map(self.of, thing))]
        if isinstance(thing, CodeType):
            return [thing.co_code, thing.co_consts, thing.co_names, thing.co_varnames]
        if isinstance(thing, ModuleType):
            return [thing.__name__]
        if isinstance(thing, FunctionType):
            return self._function_parts(thing)
        if isinstance(thing, type):
            return self._class_parts(thing)
        return _instance_parts(thing)

    def _function_parts(self, function: FunctionType) -> list[object]:
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        if not self._is_users(function.__module__):
            made_by_call = "<locals>" in function.__qualname__
            return [function.__module__, function.__qualname__, cells if made_by_call else None]
        steps = list(instructions(function.__code__))
        names = dict.fromkeys(step.argval for step in steps if step.opcode in dis.hasname)
        read = [step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
        used = {name: function.__globals__[name] for name in read if name in function.__globals__}
        reached = [*used.values(), *cells]
        for each in reached:  # of the user's own modules, the members that the code names
            if isinstance(each, ModuleType) and self._is_users(each.__name__):
                members = [vars(each)[name] for name in names if name in vars(each)]
                reached += [new for new in members if all(new is not old for old in reached)]
        imported = [_imported_code(step.argval) for step in steps if step.opname == "IMPORT_NAME"]
        defaults = function.__defaults__, function.__kwdefaults__
        return [function.__code__, defaults, vars(function), list(used), reached, imported]

    def _class_parts(self, cls: type) -> list[object]:
        if not self._is_users(cls.__module__):
            return [cls.__module__, cls.__qualname__]
        members = {name: each for name, each in vars(cls).items() if name not in _BOOKKEEPING}
        return [cls.__name__, cls.__bases__, members]

    def _is_users(self, module: str | None) -> bool:
        if module is None or module == "__main__":
            return True
        if module not in sys.modules:
            return not is_reserved(module)
        file = getattr(sys.modules[module], "__file__", None) or ""
        if is_reserved(module) or not file.endswith(".py") or is_installed(Path(file)):
            return False
        self.modules.add(module)
        return True


def _instance_parts(thing: Any) -> list[object]:
    if isinstance(thing, property):
        return [thing.fget, thing.fset]
    if callable(thing) or isinstance(thing, classmethod | functools.cached_property):
        for wrapped in ("py_func", "__wrapped__"):  # what compilers and caches hold is no input
            if hasattr(thing, wrapped):
                return [getattr(thing, wrapped), getattr(thing, "__self__", None)]
        if hasattr(thing, "__func__"):
            return [thing.__func__, thing.__self__]
        if isinstance(thing, functools.cached_property):
            return [thing.func]
    try:
        recipe = thing.__reduce_ex__(4)
    except Exception:  # cloudpickle knows the few of these that are harmless, and refuses the rest
        return [type(thing), getattr(thing, "__name__", None)]
    if isinstance(recipe, str):
        return [recipe]
    return [list(part) if isinstance(part, Iterator) else part for part in recipe]


def _imported_code(name: str) -> list[str]:
    """The fingerprints of a module of the user's that a function imports when it is called."""
    spec = find_spec(top_of(name)) if name and not is_reserved(name) else None
    if not spec or not spec.origin or not spec.origin.endswith(".py"):
        return []
    file = Path(spec.origin)
    if is_installed(file):
        return []
    files = sorted(file.parent.rglob("*.py")) if spec.submodule_search_locations else [file]
    return [
        fingerprint
        for each in files
        for fingerprint in fingerprints(collect(each, file.parent)[1], None).values()
    ]
