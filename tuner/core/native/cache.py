"""Compiled code, kept on disk.

numba's own cache misses an edit to a helper in another file and a change to global data, and its
index can pair one signature with another's code when processes compile at once. Here a file is
named by all that decides it.
"""

import hashlib
import importlib.util
import itertools
import os
import pickle
import secrets
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core import types
from numba.core.bytecode import FunctionIdentity
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from tuner.core.introspection import OWN_PACKAGES, top_of
from tuner.core.native.frozen import digest_of, is_ours
from tuner.core.native.structs import StructType

CORE = Path(__file__).parent.parent
SUFFIX = ".nbc.pickle"  # unlike numba's own .nbc files, these never go stale

# numba names a function's machine code by a count that starts at 1 in each process. Two versions of
# one function, kept by two processes, could get one name, and a third would then run the wrong one.
FunctionIdentity._unique_ids = itertools.count(secrets.randbits(48))


class KernelCache(NullCache):  # type: ignore[misc]
    def __init__(self, dispatcher: Any, on_miss: Callable[[], None]) -> None:
        self.dispatcher = dispatcher
        self.on_miss = on_miss
        self.is_ours = is_ours(dispatcher.py_func)
        self.paths: dict[Any, Path | None] = {}  # as they were just before compiling

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        path = self.paths[signature] = self.path(signature, context.codegen())
        if path:
            with suppress(OSError, EOFError, ImportError, pickle.UnpicklingError):
                return CompileResult._rebuild(context, *pickle.loads(path.read_bytes()))
        self.on_miss()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        path = self.paths.pop(signature, None)
        if not path or result.lifted or result.library.has_dynamic_globals:
            return
        if not (self.is_ours or _is_lasting(result.signature.return_type)):
            return
        with suppress(OSError):  # without a writable folder, the next process compiles again
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_suffix(f".{uuid.uuid4().hex}")
            draft.write_bytes(dumps(result._reduce()))
            draft.replace(path)

    def path(self, signature: Any, codegen: Any) -> Path | None:
        function = self.dispatcher.py_func
        if self.is_ours:
            name, content = function.__qualname__, _package_sources(function.__module__)
        elif (frozen := digest_of(self.dispatcher)) and all(map(_is_lasting, signature)):
            name, content = "own", " ".join([frozen, *map(_package_sources, sorted(OWN_PACKAGES))])
        else:
            return None
        machine = (sys.version, numba.__version__, np.__version__, codegen.magic_tuple())
        key = repr((function.__module__, signature, content, machine, numba.config.BOUNDSCHECK))
        root = os.environ.get("TUNER_CACHE_DIR") or platformdirs.user_cache_dir("heuristic-tuner")
        return Path(root, _sources(CORE), f"{name}-{_digest(key.encode())}{SUFFIX}")


def _is_lasting(kind: Any) -> bool:
    """Whether a type means the same in another process, as one made of a user's class may not."""
    if isinstance(kind, StructType):
        return is_ours(kind.cls) and hasattr(sys.modules[kind.cls.__module__], kind.cls.__name__)
    if isinstance(kind, types.Array):
        return _is_lasting(kind.dtype)
    if isinstance(kind, types.Tuple | types.UniTuple):
        return all(map(_is_lasting, kind.types))
    return isinstance(kind, types.Number | types.Boolean | types.NoneType | types.UnicodeType)


@cache
def _package_sources(module: str) -> str:
    package = top_of(module)
    spec = importlib.util.find_spec(package)
    assert spec and spec.origin
    return _sources(CORE if package == "tuner" else Path(spec.origin).parent)


@cache
def _sources(folder: Path) -> str:
    return _digest(b"".join(path.read_bytes() for path in sorted(folder.rglob("*.py"))))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:20]
