"""Making a worker process look to users' code like the script that it was written for."""

import importlib
import sys
from contextlib import suppress
from types import FunctionType

from tuner.study.code.importer import ModuleCode
from tuner.study.code.objects import PickledCode
from tuner.study.model import Loadable


def make_importable(heuristic: Loadable | None, objective: Loadable | None) -> None:
    """Let `multiprocessing` find the user's functions, which it sends by their names."""
    codes = heuristic, objective
    if local := next((it for it in codes if isinstance(it, ModuleCode) and it.sources), None):
        local.keep_visible()
    for code in codes:
        if isinstance(code, PickledCode):
            _publish(code.load())


def _publish(function: object) -> None:
    """Put the copy of a function, and of those that it uses, where the originals were."""
    namespace = getattr(getattr(function, "func", function), "__globals__", {})
    name = namespace.get("__name__")
    if name != "__main__" and "multiprocessing" not in sys.modules:
        return  # importing the original may take long
    with suppress(ImportError, ValueError):
        module = importlib.import_module(name or "")
        for each in [function, *namespace.values()]:
            if isinstance(each, FunctionType | type) and each.__module__ == name:
                setattr(module, each.__qualname__, each)
        if name == "__main__" and (script := namespace.get("__file__")):
            module.__file__ = script  # which a spawned process imports, as it does outside
