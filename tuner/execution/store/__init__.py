"""The store: one SQLite file that holds a study's runs. All SQL lives in this package."""

from tuner.execution.store.merge import merge_stores
from tuner.execution.store.results import read_results
from tuner.execution.store.store import Store

__all__ = ["Store", "merge_stores", "read_results"]
