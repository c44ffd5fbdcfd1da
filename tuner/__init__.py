"""Tune the parameters of stochastic optimisers and rank them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tuner.api.report import Report
    from tuner.api.running import grid, refine
    from tuner.api.sources import load
    from tuner.core.compiled import compiled
    from tuner.core.errors import TunerError
    from tuner.search.sampler import Sampler

__all__ = ["Report", "Sampler", "TunerError", "compiled", "grid", "load", "refine"]

# Each is imported on first use, so that workers and `tuner --help` start quickly.
_HOMES = {
    "Report": "tuner.api.report",
    "Sampler": "tuner.search.sampler",
    "TunerError": "tuner.core.errors",
    "compiled": "tuner.core.compiled",
    "grid": "tuner.api.running",
    "load": "tuner.api.sources",
    "refine": "tuner.api.running",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("heuristic-tuner")
    if name not in _HOMES:
        raise AttributeError(f"module 'tuner' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
