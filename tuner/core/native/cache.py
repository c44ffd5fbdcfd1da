"""Compiled built-ins, kept on disk.

numba's own cache misses an edit to a helper in another file, and its index can pair one signature
with another's code when processes compile at once. Here a file is named by all that decides it.
Users' code is never kept, since numba freezes global data into it and that may change unseen.
"""

import hashlib
import os
import pickle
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
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

CORE = Path(__file__).parent.parent


class KernelCache(NullCache):  # type: ignore[misc]
    def __init__(
        self, function: Callable[..., Any], on_miss: Callable[[], None], *, persistent: bool
    ) -> None:
        self.function = function
        self.on_miss = on_miss
        self.persistent = persistent and "<locals>" not in function.__qualname__

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        if self.persistent:
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                saved = pickle.loads(self.path(signature, context.codegen()).read_bytes())
                return CompileResult._rebuild(context, *saved)
        self.on_miss()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if not self.persistent:
            return
        path = self.path(signature, result.codegen)
        with suppress(OSError):  # without a writable folder, the next process compiles again
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_suffix(f".{uuid.uuid4().hex}")
            draft.write_bytes(dumps(result._reduce()))
            draft.replace(path)

    def path(self, signature: Any, codegen: Any) -> Path:
        function = self.function
        source = Path(function.__code__.co_filename)
        package = CORE if source.is_relative_to(CORE) else source.parent
        machine = (sys.version, numba.__version__, np.__version__, codegen.magic_tuple())
        key = repr((function.__module__, signature, _sources(package), machine))
        root = os.environ.get("TUNER_CACHE_DIR") or platformdirs.user_cache_dir("heuristic-tuner")
        return Path(root, _sources(CORE), f"{function.__qualname__}-{_digest(key.encode())}.nbc")


@cache
def _sources(folder: Path) -> str:
    return _digest(b"".join(path.read_bytes() for path in sorted(folder.rglob("*.py"))))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:20]
